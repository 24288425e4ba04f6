from dataclasses import replace

import cv2
import numpy as np
import pytest
from glyph_factory import create_glyph

from calli_model import CalliError


def count_regions(mask):
    """Return the numbers of ink components and of paper components."""
    ink = mask.view(np.uint8)
    return cv2.connectedComponents(ink)[0], cv2.connectedComponents(1 - ink, connectivity=4)[0]


def rasterize_polygon(vertices, size):
    mask = cv2.fillPoly(np.zeros((2048, 2048), np.uint8), [np.int32(np.array(vertices) * 2048)], 255)
    return cv2.resize(mask, (size, size), interpolation=cv2.INTER_AREA) / np.float32(255)


def replace_shape(glyph, coverage):
    probability = coverage.clip(0.001, 0.999)
    return replace(glyph, logits=np.log(probability / (1 - probability)))


@pytest.mark.parametrize("script", ["楷书", "行书", "隶书"])
def test_coverage_keeps_the_shape_and_topology_of_generated_logits(pipe, script):
    for glyph in pipe.write("己已日永", script):
        expected = cv2.resize(glyph.logits, (512, 512), interpolation=cv2.INTER_CUBIC) > 0
        actual = glyph.coverage(512) > 0.5
        assert (actual & expected).sum() / (actual | expected).sum() > 0.92
        assert count_regions(actual)[0] == count_regions(expected)[0]


def test_upscaler_restores_corners_better_than_bicubic_interpolation():
    angles = np.arange(14) * np.pi / 7 + 0.2
    star = 0.5 + np.column_stack([np.cos(angles), np.sin(angles)]) * np.resize([0.4, 0.12], 14)[:, None]
    coarse, expected = rasterize_polygon(star, 128), rasterize_polygon(star, 1024) > 0.5
    rounded = 0.5 + 0.5 * np.tanh(8 * (cv2.GaussianBlur(coarse, (0, 0), 0.9) - 0.5))
    bicubic = cv2.resize(rounded, (1024, 1024), interpolation=cv2.INTER_CUBIC) > 0.5
    actual = replace_shape(create_glyph(script="隶书"), rounded).coverage(1024) > 0.5
    assert (actual != expected).sum() < 0.8 * (bicubic != expected).sum()


def test_tapering_stroke_ends_in_a_point_unless_it_would_touch_another():
    wedge = rasterize_polygon([(0.2, 0.46), (0.7, 0.492), (0.7, 0.508), (0.2, 0.54)], 128)
    column_heights = (replace_shape(create_glyph(), wedge).coverage(1024) > 0.5).sum(0)
    tip = np.flatnonzero(column_heights)[-1]
    assert tip > 0.715 * 1024
    assert column_heights[tip - 6] <= 6
    wall = rasterize_polygon([(0.72, 0.2), (0.76, 0.2), (0.76, 0.8), (0.72, 0.8)], 128)
    assert count_regions(replace_shape(create_glyph(), wedge + wall).coverage(1024) > 0.5)[0] == 3


def test_faint_haze_is_not_drawn():
    coverage = rasterize_polygon([(0.2, 0.2), (0.8, 0.2), (0.8, 0.26), (0.2, 0.26)], 128)
    coverage[40:100, 64] = 0.4
    assert replace_shape(create_glyph(), coverage).density(256)[80:].max() == 0


def test_skeleton_is_traced_only_when_no_strokes_are_known():
    glyph = create_glyph([[(0.2, 0.3), (0.8, 0.3)]])
    (traced,) = glyph.skeleton
    assert np.allclose(sorted(traced[[0, -1]].tolist()), [(0.2, 0.3), (0.8, 0.3)], atol=0.03)
    known = [np.zeros((2, 2))]
    assert replace(glyph, known_strokes=known).skeleton is known


def test_entry_exit_and_width_are_estimated_from_the_shape():
    glyph = create_glyph([[(0.8, 0.3), (0.2, 0.3)], [(0.5, 0.9), (0.5, 0.45)]], radius=3)
    assert np.allclose([glyph.entry.point, glyph.exit.point], [(0.2, 0.3), (0.5, 0.9)], atol=0.03)
    assert np.allclose([glyph.entry.direction, glyph.exit.direction], [(1, 0), (0, 1)], atol=0.2)
    assert glyph.stroke_width == pytest.approx(6 / 128, rel=0.15)


@pytest.mark.parametrize("offset", [-1.5, -0.5, 0.5, 1.5])
def test_stroke_offset_changes_width_but_not_topology(offset):
    glyph = create_glyph("国", radius=2.5)
    result = glyph.with_stroke_offset(offset / 128)
    assert 0.4 < (result.stroke_width - glyph.stroke_width) * 128 / (2 * offset) < 1.2
    assert count_regions(result.logits > 0) == count_regions(glyph.logits > 0)


@pytest.mark.parametrize("logit", [-9, 9])
def test_blank_and_filled_glyphs_render(logit):
    glyph = replace(create_glyph(), logits=np.full((128, 128), logit, np.float32))
    assert glyph.density(64)[8:-8, 8:-8].mean() == pytest.approx(float(logit > 0), abs=0.1)


@pytest.mark.parametrize("logit_size", [64, 256])
def test_logits_of_other_sizes_render_the_same_shape(logit_size):
    glyph = create_glyph()
    resized = replace(glyph, logits=cv2.resize(glyph.logits, (logit_size, logit_size), interpolation=cv2.INTER_AREA))
    assert np.abs(resized.coverage(128) - glyph.coverage(128)).mean() < 0.015


def test_image_is_black_on_white_and_its_size_is_checked():
    image = create_glyph().image(64)
    assert (image.mode, image.size, image.getpixel((0, 0))) == ("L", (64, 64), 255)
    assert image.getextrema()[0] < 20
    with pytest.raises(CalliError):
        create_glyph().image(0)
