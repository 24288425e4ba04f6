import numpy as np
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st

from calli_model.imaging.labeling import Reading, align_text
from calli_model.imaging.reading_order import group_into_lines

CHARS = list("天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏")
UNREADABLE = Reading("口", 0.01, {})


def create_reading(char):
    return Reading(char, 0.9, {char: 0.9})


def get_accepted_chars(readings, chars):
    return [label.accepted_char for label in align_text(readings, chars)[0]]


@given(st.sets(st.integers(0, 23), max_size=4), st.sets(st.integers(0, 23), max_size=8), st.booleans())
def test_no_accepted_label_is_wrong_when_characters_are_omitted(omitted, unreadable, is_text_shorter):
    shortened = [char for index, char in enumerate(CHARS) if index not in omitted]
    written, typed = (CHARS, shortened) if is_text_shorter else (shortened, CHARS)
    readings = [UNREADABLE if index in unreadable else create_reading(char) for index, char in enumerate(written)]
    for index, (actual, expected) in enumerate(zip(get_accepted_chars(readings, typed), written, strict=True)):
        assert actual == expected or (not actual and (index in unreadable or expected not in typed))


def test_unreadable_glyphs_are_labeled_only_where_the_alignment_is_certain():
    assert get_accepted_chars([UNREADABLE] * 24, CHARS) == CHARS
    assert "24 characters, but the text has 23" in get_error_message(align_text, [UNREADABLE] * 24, CHARS[1:])


def test_a_traditional_text_matches_and_is_retained():
    assert get_accepted_chars([create_reading(char) for char in "张来发东"], list("張發東")) == ["張", "", "發", "東"]


@given(st.floats(-0.12, 0.12), st.lists(st.integers(1, 20), min_size=1, max_size=6), st.integers(0, 99))
def test_tilted_columns_of_any_length_are_read_from_the_right(slope, lengths, seed):
    rng = np.random.default_rng(seed)
    cells = np.array([(-1.3 * column, row) for column, length in enumerate([20, *lengths]) for row in range(length)])
    centers = cells @ np.array([[1, -slope], [slope, 1]]) + rng.normal(0, 0.04, cells.shape)
    permutation = rng.permutation(len(cells))
    order = np.concatenate(group_into_lines(centers[permutation], 1, is_vertical=True))
    assert permutation[order].tolist() == list(range(len(cells)))
