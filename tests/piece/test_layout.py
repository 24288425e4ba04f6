from dataclasses import fields, replace

import numpy as np
import pytest
from conftest import get_error_message
from glyph_stubs import create_glyphs, create_seal_stub, draw_logits, get_marks

from calli_model.piece.annotations import Annotations
from calli_model.piece.geometry import compute_bounds
from calli_model.piece.layout import arrange, arrange_pages
from calli_model.piece.option_parsing import parse_adjustments
from calli_model.piece.settings import LAYOUT_SETTINGS, LayoutOptions

A4, A3 = (210, 297), (297, 420)
POEM = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
COUPLET = "天增岁月人增寿\n春满乾坤福满门"
SIGNED = Annotations(
    create_glyphs("丙午冬日书", "行书"), seals=[create_seal_stub()], leading_seal=create_seal_stub(True)
)


def lay_out(text, format="auto", annotations=None, script="楷书", **options):
    return arrange_pages(create_glyphs(text, script), format, annotations, layout=LayoutOptions(**options))


def count_column_characters(page):
    x = np.array([mark.x for mark in get_marks([page])])
    return np.diff([0, *np.flatnonzero(np.diff(x) < -0.6) + 1, len(x)]).tolist()


def test_the_settings_table_covers_every_option():
    names = {field.name for field in fields(LayoutOptions)} - {"page_size", "allow_page_rotation"}
    assert {setting.name for setting in LAYOUT_SETTINGS} == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("福", "square"),
        ("山高水长", "banner"),
        (POEM, "scroll"),
        (POEM * 3, "hall"),
        (COUPLET, "couplet"),
        ("Calli 2", "lines"),
        ("古池や 蛙飛び込む 水の音", "hall"),
    ],
)
def test_the_automatic_format_suits_the_text(text, expected):
    assert lay_out(text)[0].format == expected


@pytest.mark.parametrize("page_size", [None, A3])
def test_one_character_fills_its_sheet(page_size):
    (page,) = lay_out("福", page_size=page_size)
    assert max(page.marks[0].width, page.marks[0].height) > 0.8 * page.width
    (page,) = lay_out("福", annotations=SIGNED, page_size=page_size)
    assert max(page.marks[1].width, page.marks[1].height) > 0.62 * page.width


@pytest.mark.parametrize("text", ["福", "山高水长", COUPLET, POEM, POEM * 10])
@pytest.mark.parametrize("inscription_length", [3, 40])
def test_an_inscription_is_much_smaller_than_the_text(text, inscription_length):
    pages = lay_out(text, annotations=Annotations(create_glyphs("永" * inscription_length, "行书")))
    text_areas, areas = (
        [mark.width * mark.height for mark in get_marks(pages, role)] for role in ("text", "inscription")
    )
    assert np.median(areas) < 0.5 * np.median(text_areas)
    assert sum(areas) < 0.35 * sum(text_areas)


def test_a_couplet_fills_strips_that_can_be_separate_pages():
    annotations = Annotations(title=create_glyphs("万象更新"))
    first, second, title = lay_out(COUPLET, annotations=annotations, separate_strips=True)
    assert ["".join(mark.item.char for mark in page.marks) for page in (first, second)] == COUPLET.split()
    assert [mark.y for mark in first.marks] == pytest.approx([mark.y for mark in second.marks])
    assert np.median([max(mark.width, mark.height) for mark in first.marks]) > 0.7 * first.width
    assert title.marks[0].x > title.marks[-1].x
    pages = lay_out(COUPLET, annotations=annotations, separate_strips=True, page_size=(340, 1380))
    assert [page.size_mm for page in pages] == [(340, 1380), (340, 1380), (1380, 340)]
    (mounted,) = lay_out(COUPLET, annotations=annotations)
    assert len(mounted.sheets) == 3
    assert mounted.marks[0].x > mounted.marks[7].x


def test_margins_sizes_and_spacings_are_as_given():
    (page,) = lay_out(
        "国" * 12,
        margin="10 20 30 40mm",
        character_size="2cm",
        character_spacing=0.5,
        column_spacing=1,
        characters_per_column=4,
    )
    assert page.size_mm == pytest.approx((40 + 5 * 20 + 20, 10 + 5.5 * 20 + 30))
    centers = np.array([(mark.x, mark.y) for mark in page.marks]) * page.millimeters_per_unit
    assert centers[[0, 1, 4]] == pytest.approx(np.array([(130, 20), (130, 50), (90, 20)]), abs=0.6)


def test_a_long_text_continues_on_further_pages():
    pages = lay_out(POEM * 15, annotations=SIGNED, page_size=A4, character_size="15mm")
    assert len(pages) == 3
    assert {page.size_mm for page in pages} == {A4}
    assert get_marks(pages, "inscription") == get_marks(pages[-1:], "inscription")
    assert pages[1].marks[0].y == pytest.approx(pages[2].marks[0].y)
    assert "3 pages" in get_error_message(
        arrange, create_glyphs(POEM * 15), annotations=SIGNED, layout=LayoutOptions(page_size=A4, character_size="15mm")
    )
    assert [page.millimeters_per_unit for page in lay_out(POEM * 30, page_size=A4)] == [8, 8]


def test_a_sutra_is_centered_in_the_squares_of_one_grid():
    (page,) = lay_out(POEM * 13, page_size=A4, rules="方格")
    segments = np.array([rule.points for rule in page.rules[1:]])
    is_vertical = segments[:, 0, 0] == segments[:, 1, 0]
    x, y = np.unique(segments[is_vertical, 0, 0]), np.unique(segments[~is_vertical, 0, 1])
    pitch = x[1] - x[0]
    assert np.allclose([*np.diff(x), *np.diff(y)], pitch)
    cells = (np.array([(mark.x, mark.y) for mark in page.marks]) - (x[0], y[0])) / pitch
    assert np.abs(cells % 1 - 0.5).max() < 0.08
    assert {rule.color for rule in page.rules} == {"seal"}


def test_ruled_columns_have_one_line_between_columns():
    (page,) = lay_out(POEM, rules="columns", characters_per_column=5)
    assert [rule.color for rule in page.rules] == ["ink"] * 4  # the frame and three dividers


def test_texts_of_any_length_can_share_one_character_size():
    names, card = ["王力", "王小明", "欧阳修远"], {"format": "lines", "page_size": (90, 55)}
    size = min(lay_out(name, **card)[0].millimeters_per_unit for name in names)
    for name in names:
        (page,) = lay_out(name, character_size=f"{size:.6f}mm", **card)
        left, _, right, _ = compute_bounds(page.marks)
        assert page.millimeters_per_unit == pytest.approx(size)
        assert np.ptp([mark.y for mark in page.marks]) < 1e-6
        assert (left + right) / 2 == pytest.approx(page.width / 2, abs=0.12)


def test_a_named_page_turns_to_suit_the_text():
    assert lay_out("山高水长", page_size=A4, allow_page_rotation=True)[0].size_mm == (297, 210)
    assert lay_out(POEM * 13, page_size=A4, allow_page_rotation=True)[0].size_mm == A4
    assert lay_out("山高水长", page_size=A4)[0].size_mm == A4


def test_an_adjustment_changes_its_character_as_given():
    def lay_out_column(adjust):
        return lay_out("国国国", "scroll", adjust=adjust, character_spacing=0.5)[0].marks

    _, before, _ = plain = lay_out_column("")
    first, after, _ = lay_out_column("2 x=0.4 y=-0.2")
    assert (after.x - first.x, after.y - first.y) == pytest.approx((0.4, before.y - plain[0].y - 0.2), abs=1e-6)
    assert lay_out_column("2 scale=1.5")[1].scale == pytest.approx(1.5 * before.scale)
    assert [mark.angle for mark in lay_out_column("国 rotate=90; 1 rotate=0")] == pytest.approx(
        [0, np.pi / 2, np.pi / 2]
    )


def test_adjustments_are_read_as_typed_with_a_chinese_keyboard():
    expected = [("2,4-5", {"scale": 1.3, "x": -0.1}), ("春", {"rotate": 8})]
    assert parse_adjustments("２，4-5：Scale＝1.3，x = -.1；\r\n春 rotate=8°") == expected


def test_inscriptions_and_seals_take_their_size_and_position():
    def get_bounds(role, index=slice(None), **options):
        return compute_bounds(get_marks(lay_out(POEM, annotations=SIGNED, **options), role)[index])

    _, top, _, bottom = get_bounds("text")
    assert get_bounds("inscription", inscription_position=0)[1] == pytest.approx(top, abs=0.25)
    assert get_bounds("seal", slice(1, 2), inscription_position=1)[3] == pytest.approx(bottom, abs=0.25)
    assert get_bounds("seal", slice(0, 1), leading_seal_position=1)[3] == pytest.approx(bottom, abs=0.25)
    small, large = (get_bounds("inscription", inscription_size=size, characters_per_column=10) for size in (0.2, 0.4))
    assert large[3] - large[1] == pytest.approx(2 * (small[3] - small[1]))
    assert np.diff(get_bounds("seal", slice(1, 2), seal_size=0.7)[::2]) == pytest.approx(0.7)
    corner = {"seal_position": "lower-right"}
    assert get_bounds("seal", slice(1, 2), **corner)[0] > get_bounds("text", **corner)[2]
    corner = {"seal_position": "lower-left"}
    assert get_bounds("seal", slice(1, 2), **corner)[2] < get_bounds("text", **corner)[0]


def test_line_breaks_can_be_kept_and_aligned():
    glyphs = create_glyphs("山高\n水长流\n风")
    assert count_column_characters(arrange(glyphs, "中堂", keep_lines=True)) == [2, 3, 1]
    marks = arrange(glyphs, "中堂", keep_lines=True, layout=LayoutOptions(align="center")).marks
    assert marks[5].y == pytest.approx(marks[3].y)


def test_words_wrap_whole():
    (page,) = lay_out("brush and ink", characters_per_column=7)
    assert [
        mark.item.char for mark, following in zip(page.marks, page.marks[1:], strict=False) if following.x < mark.x
    ] == ["h"]


def test_a_haiku_is_set_in_stepped_columns():
    (page,) = lay_out("古池や 蛙飛び込む 水の音")
    assert count_column_characters(page) == [3, 5, 3]
    assert page.marks[0].y < page.marks[3].y < page.marks[8].y


def test_long_vowel_marks_turn_and_small_kana_move_only_in_columns():
    full, small, long_vowel = lay_out("国ょー", "scroll")[0].marks
    assert long_vowel.angle == pytest.approx(np.pi / 2)
    assert max(small.width, small.height) < 0.6
    assert small.x > full.x + 0.15
    assert small.y < (full.y + long_vowel.y) / 2 - 0.15
    assert lay_out("国ょー", "lines")[0].marks[2].angle == 0


def test_a_staggered_title_zigzags_in_reading_order():
    marks = lay_out("山高水长", "错落")[0].marks
    assert np.sign(np.diff([mark.x for mark in marks])).tolist() == [-1, 1, -1]
    assert (np.diff([mark.y for mark in marks]) > 0.35).all()
    assert marks[0].scale > 1.2 * marks[1].scale
    assert (np.diff([mark.x for mark in lay_out("山高水长", "错落", page_size=(297, 210))[0].marks]) > 0.35).all()


def test_redoing_a_glyph_on_a_grid_moves_no_other():
    glyphs = create_glyphs(POEM)
    before, after = arrange(glyphs), arrange([replace(glyphs[0], logits=draw_logits("一")), *glyphs[1:]])
    assert (before.width, before.height, before.marks[1:]) == (after.width, after.height, after.marks[1:])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("福", {"page_size": A4, "character_size": "30cm"}, ["210 x 297", "30cm"]),
        ("福", {"page_size": A4, "margin": "11cm"}, ["210 x 297", "11cm"]),
        ("福", {"margin": "60%"}, ["60%"]),
        ("福", {"margin": "20mm"}, ["20mm", "page size"]),
        ("福", {"margin": "20"}, ["'20'", "mm"]),
        ("福", {"character_size": "big"}, ["'big'"]),
        ("福", {"linking": float("nan")}, ["linking", "nan"]),
        ("福", {"rule_color": "red"}, ["red", "rules none"]),
        ("福", {"adjust": "1 size=2"}, ["1 size=2"]),
        ("福", {"adjust": "1 scale=9"}, ["scale", "9"]),
        ("福", {"adjust": "3 scale=2"}, ["1 to 1", "3"]),
        (POEM, {"page_size": A4, "character_size": "20mm", "characters_per_column": 20}, ["20mm", "column 20"]),
        (POEM, {"format": "fan", "rules": "grid"}, ["fan", "rules grid"]),
        (POEM, {"format": "hall", "separate_strips": True}, ["hall", "separate strips"]),
        (POEM * 2, {"format": "staggered"}, ["24", "40"]),
        (COUPLET, {"page_size": A4, "character_size": "50mm"}, ["210 x 297", "50mm"]),
        ("山高，水长流", {"format": "对联"}, ["2 and 3"]),
        ("福", {"format": "poster"}, ["poster"]),
    ],
)
def test_impossible_settings_are_refused_with_their_values(text, options, expected):
    message = get_error_message(lay_out, text, **options)
    assert all(part in message for part in expected), message
