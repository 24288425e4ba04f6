import numpy as np
import pytest
from conftest import compute_iou, get_error_message
from hypothesis import given, settings
from hypothesis import strategies as st
from page_fixtures import draw_glyph, photograph
from PIL import Image, ImageDraw, ImageOps

from calli_model.imaging import segmenter
from calli_model.skeleton.skeletonize import extract_glyph_ink, read_skeleton, skeletonize
from training.evaluation.corruptions import CORRUPTIONS, compute_skeleton_f1

COLORS = [("white", "black"), ("white", "#222"), ("#222", "#ddd"), ("#b91c1e", "#e4ba50"), ("#ba9662", "#3c3026")]


def compute_ink_iou(*images):
    return compute_iou(*(255 * ~extract_glyph_ink(image) for image in images))


def draw_centered_glyph(char):
    image = Image.new("L", (400, 400), 255)
    image.paste(draw_glyph(char, 7, 220), (90, 90))
    return image


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_corrupted_glyph_gives_the_clean_skeleton(corruption):
    assert np.mean([compute_skeleton_f1(draw_glyph(char), corruption) for char in "田心"]) > 0.93


@settings(max_examples=10)
@given(
    st.sampled_from("一日人口國永"), st.integers(512, 1600), st.floats(0, 1), st.floats(0, 1), st.sampled_from(COLORS)
)
def test_margins_do_not_change_the_ink(char, side, x, y, colors):
    glyph, image = draw_glyph(char), Image.new("RGB", (side, side), colors[0])
    image.paste(colors[1], (int(x * (side - 512)), int(y * (side - 512))), ImageOps.invert(glyph))
    assert compute_ink_iou(image, glyph) > 0.85


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize("char", "心永小")
@pytest.mark.parametrize("mark", ["tick", "neighbor", "grid"])
def test_stray_marks_are_removed(mark, char, is_photo):
    clean = draw_centered_glyph(char)
    marked = clean.copy()
    draw = ImageDraw.Draw(marked)
    if mark == "tick":
        draw.line([(335, 35), (352, 58), (385, 15)], 0, 5)
    elif mark == "neighbor":
        marked.paste(draw_glyph("永", 7, 220), (90, 345))
    else:
        for position in (30, 370):
            draw.line([(position, 0), (position, 400)], 150, 4)
            draw.line([(0, position), (400, position)], 150, 4)
    assert compute_ink_iou(photograph(marked) if is_photo else marked, clean) > 0.8


@pytest.mark.parametrize("paper_level", [180, 225])
def test_dithered_paper_is_not_ink(paper_level):
    glyph = draw_glyph("春", 9, 300)
    assert compute_ink_iou(glyph.point(lambda value: min(value, paper_level)).convert("1"), glyph) > 0.75


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize(("char", "stroke_count"), [("心", 4), ("八", 2), ("川", 3), ("三", 3), ("小", 3)])
def test_separate_strokes_are_retained_in_a_tight_crop(char, stroke_count, is_photo):
    glyph = draw_glyph(char, 14)
    glyph = glyph.crop(ImageOps.invert(glyph).getbbox())
    assert len(read_skeleton(skeletonize(photograph(glyph) if is_photo else glyph))) == stroke_count


@pytest.mark.parametrize("size", [256, 3000])
def test_a_pen_line_retains_its_dots(size):
    assert len(read_skeleton(skeletonize(draw_glyph("心", 2, size)))) == 4


def test_a_clean_glyph_does_not_run_the_network(monkeypatch):
    monkeypatch.setattr(segmenter, "load_segmenter", lambda: pytest.fail("The network ran."))
    assert all(extract_glyph_ink(draw_glyph(char)).any() for char in "永國春")


@pytest.mark.parametrize(("mode", "side", "color"), [("L", 64, 255), ("RGB", 64, 0), ("RGBA", 64, 0), ("L", 1, 0)])
def test_a_blank_image_is_rejected(mode, side, color):
    assert "blank" in get_error_message(skeletonize, Image.new(mode, (side, side), color))
