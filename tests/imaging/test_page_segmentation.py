import cv2
import numpy as np
import pytest
from conftest import get_error_message
from page_fixtures import POEM, draw_glyph, draw_page
from PIL import Image, ImageDraw, ImageOps

from calli_model.imaging import segmenter
from calli_model.imaging.page_segmentation import split_page, split_pages


def count_components(image):
    return cv2.connectedComponents((np.asarray(image) < 128).view(np.uint8))[0]


@pytest.mark.parametrize("direction", ["columns", "rows"])
@pytest.mark.parametrize("tilt", [0, 5])
def test_a_page_is_split_in_reading_order_into_whole_characters(direction, tilt):
    text = "川三心非一小八二儿水明永"
    image = draw_page(text, 4, direction, 170).rotate(tilt, Image.Resampling.BICUBIC, True, fillcolor="white")
    page = split_page(image, text, direction)
    assert page.text == text
    expected = [count_components(draw_glyph(char, 14, 256)) for char in text[:9]]
    assert [count_components(glyph) for glyph in page.glyphs[:9]] == expected


def test_a_mounted_rubbing_is_split_and_read():
    page = split_page(ImageOps.expand(draw_page(POEM, 5, colors=("#33281f", "#d8b880")), 40, "#f6efd5"))
    assert len(page.boxes) == 20 and not page.warnings
    assert all(char in ("", expected) for char, expected in zip(page.chars, POEM, strict=True))
    assert sum(map(bool, page.chars)) >= 15
    assert page.render_preview().getcolors(10**6) != page.thumbnail.getcolors(10**6)


def test_a_long_scroll_is_cut_at_its_own_resolution():
    calls = []
    page = split_page(draw_page(POEM * 9, 3, cell=72), progress=lambda done, total: calls.append(done / total))
    assert len(page.boxes) == 180
    assert np.median([max(box[2:]) for box in page.boxes]) > 50
    assert calls == sorted(calls) and calls[-1] == 1


def test_tiles_join_without_seams(monkeypatch):
    pixels = np.asarray(draw_page(POEM * 2, 5, cell=56))
    expected = segmenter.segment_image(pixels, 1)
    monkeypatch.setattr(segmenter, "_TILE_SIZE", 160)
    actual = segmenter.segment_image(pixels, 1)
    assert np.abs(actual.ink - expected.ink).max() < 0.1
    assert np.abs(actual.center_scores - expected.center_scores).max() < 0.1


def test_two_small_characters_in_one_cell_are_separated():
    image = Image.new("L", (560, 900), 255)
    for column, text in enumerate(["永和九年山", "天地之内水", "春風明月人"]):
        top = 20
        for char in text:
            glyph = draw_glyph(char).resize((112, 112) if char in "之内" else (170, 170))
            image.paste(0, (455 - 175 * column - glyph.width // 2, top), ImageOps.invert(glyph))
            top += 92 if char == "之" else glyph.height
    assert len(split_page(image).boxes) == 15


def test_grid_lines_are_not_ink():
    image = draw_page("口田國山水人", 2, cell=180, colors=("#ece0c4", "#141414"))
    for left in (45, 225, 405):
        for top in (45, 225):
            ImageDraw.Draw(image).rectangle((left, top, left + 180, top + 180), outline="#c83c32", width=2)
    boxes = split_page(image).boxes
    assert len(boxes) == 6 and max(max(box[2:]) for box in boxes) < 160


def test_a_text_is_aligned_across_pages_and_differences_are_named():
    text = POEM.replace("河", "").replace("千里", "千万里")
    pages = split_pages([draw_page(POEM[:10], 5), draw_page(POEM[10:], 5)], f"{text[:9]}，{text[9:]}。")
    assert "".join(page.text for page in pages) == POEM.replace("河", "□")
    missing, extra = pages[1].warnings
    assert "万" in missing and extra.endswith(": 7.")


def test_an_unrelated_text_is_rejected():
    image = draw_page(POEM, 5)
    assert "does not match" in get_error_message(split_page, image, POEM, "rows")
    message = get_error_message(split_page, image, POEM[:11])
    assert "20" in message and "11" in message


@pytest.mark.parametrize("content", ["blank", "noise", "dot", "line"])
def test_a_page_without_writing_is_rejected(content):
    image = Image.new("L", (1, 900) if content == "line" else (500, 500), 255)
    if content == "noise":
        image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8))
    elif content == "dot":
        ImageDraw.Draw(image).ellipse((240, 240, 256, 256), 0)
    assert "cannot be split" in get_error_message(split_page, image)
