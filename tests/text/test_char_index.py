import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st

from calli_model import CharIndex
from calli_model.text.charsets import get_charset
from calli_model.text.normalization import is_cjk, is_full_width, is_small_kana
from calli_model.text.pinyin import get_pinyin
from calli_model.text.selection import parse_glyph_selection
from training.data.split import get_split, get_variants


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("春眠，不觉晓。", "春眠不觉晓"),
        ("3.14", "3.14"),
        ("３．１４", "3.14"),
        ("约.5", "约.5"),
        ("1,000 12:30 1—9", "1,00012:301-9"),
        ("-5%", "-5%"),
        ("don’t stop.", "don'tstop"),
        ("2²", "2²"),
        ("\ufeff春\u200b眠\u3000不\ufe00觉\r\n晓\U000e0100", "春眠不觉晓"),
        ("\uf967\u2f08", "不人"),
        ("ｶﾞｷか\u3099ー", "ガキがー"),
    ],
)
def test_signs_are_written_and_punctuation_is_a_separator(typed, expected):
    assert CharIndex.of(typed).text == expected


def test_separators_are_kept():
    assert [character.after for character in CharIndex.of("一二，三。\r\n\r\n四").characters] == ["", " ", "\n", ""]


@given(st.text(st.sampled_from(get_charset("gb2312")), min_size=1))
def test_characters_are_written_as_typed(text):
    assert CharIndex.of("，".join(text)).indices == list(map(ord, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "nothing"), ("。， \n", "nothing"), ("永" * 5001, "5,000"), ("⿰山", "two parts"), ("⿰山\ud800", "UTF-8")],
    ids=range(5),
)
def test_invalid_text_is_refused(text, cause):
    assert cause in get_error_message(CharIndex.of, text)


def test_standalone_characters_are_normalized_one_for_one():
    assert CharIndex.of_each("Ａ１％，\uf967").text == "A1%，不"
    assert [is_full_width(char) for char in "Ａ１A永"] == [True, True, False, True]


def test_kana_are_cjk_text():
    assert [is_cjk(char) for char in "のアー々永A1"] == [True] * 5 + [False] * 2
    assert [is_small_kana(char) for char in "ゃやッa"] == [True, False, True, False]


def test_pinyin_is_chosen_by_phrase():
    assert get_pinyin(CharIndex.of("銀行，行走a⿰山上长大")) == ["yín", "háng", "xíng", "zǒu", "", "", "zhǎng", "dà"]


def test_glyphs_are_selected_by_number_or_character():
    assert parse_glyph_selection("２， 4-5、春", "春眠不觉晓") == [0, 1, 3, 4]
    assert parse_glyph_selection("晓覺", "春眠不觉曉") == [3, 4]
    assert parse_glyph_selection("髮", "髮發") == [0]
    for selection in ("", "0", "6", "4-2", "夏"):
        get_error_message(parse_glyph_selection, selection, "春眠不觉晓")


def test_the_split_is_frozen_and_keeps_variants_together():
    assert get_variants("发") == ["发", "發", "髮"]
    assert all(get_split(other) == get_split(char) for char in get_charset("common") for other in get_variants(char))
    assert [get_split(char) for char in "永鼻春"] == ["validation", "validation", "train"]
