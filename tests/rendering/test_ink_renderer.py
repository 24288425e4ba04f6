from dataclasses import replace

import cv2
import numpy as np
import pytest
from glyph_factory import create_glyph
from hypothesis import example, given, settings
from hypothesis import strategies as st

from calli_model import CalliError
from calli_model.rendering.brush_state import compute_depletion
from calli_model.rendering.drawable import INK_MARGIN, compute_pixel_bounds, shift_window
from calli_model.rendering.ink_settings import AUTO, SOLID, InkSettings
from calli_model.rendering.link_stroke import LinkStroke
from calli_model.rendering.shape_upscaler import smooth_outline, upscale_shape

HORIZONTAL = [[(0.1, 0.5), (0.9, 0.5)]]
CROSS = [*HORIZONTAL, [(0.5, 0.1), (0.5, 0.9)]]
DRY = InkSettings(dryness=1, bleed=0, ink_tone=1)


def count_components(mask, min_area):
    return int((cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA] >= min_area).sum())


@pytest.mark.parametrize("name", ["dryness", "bleed", "ink_tone"])
@pytest.mark.parametrize("value", [-0.1, 1.1, float("nan")])
def test_out_of_range_settings_are_refused(name, value):
    with pytest.raises(CalliError, match=name):
        InkSettings(**{name: value})


def test_argument_overrides_prompt_which_overrides_script_default():
    glyph = create_glyph(ink=InkSettings(dryness=1, bleed=0))
    state = glyph.get_brush_state(InkSettings(dryness=0))
    assert (state.dryness, state.bleed) == (0, 0)
    assert state.tone == replace(glyph, ink=AUTO).get_brush_state().tone
    assert create_glyph(script="楷书").get_brush_state().dryness < create_glyph(script="草书").get_brush_state().dryness


@given(st.integers(0, 2**64 - 1))
@settings(max_examples=10)
def test_brush_dries_steadily_and_is_reloaded_every_three_to_six_characters(seed):
    depletion = np.array([compute_depletion(seed, position) for position in range(46)])
    reloads = np.flatnonzero(depletion == 0)
    assert reloads[0] == 0
    assert set(np.diff(reloads)) <= {3, 4, 5, 6}
    assert all((np.diff(cycle) > 0).all() for cycle in np.split(depletion, reloads[1:]))


def test_ink_thins_along_the_load_cycle():
    glyph = create_glyph()
    totals = [
        sum(replace(glyph, seed=seed, position=index).density(160).sum() for seed in range(5)) for index in (0, 2)
    ]
    assert totals[1] < 0.98 * totals[0]


def test_texture_depends_on_seed_and_position_only():
    expected = create_glyph(seed=3, position=1).density(200, DRY)
    assert np.array_equal(create_glyph(seed=3, position=1).density(200, DRY), expected)
    assert np.abs(create_glyph(seed=4, position=1).density(200, DRY) - expected).max() > 0.8
    assert np.abs(create_glyph(seed=3, position=2).density(200, DRY) - expected).max() > 0.8


@given(st.floats(-3, 3), st.sampled_from([70, 300, 1400]), st.integers(1, 150), st.integers(1, 150))
@settings(max_examples=12)
def test_window_equals_crop_of_larger_window(angle, scale, left, top):
    glyph = create_glyph(ink=InkSettings(dryness=0.7, bleed=0.5))
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = np.column_stack([linear, 170 - linear @ (0.5, 0.5)])
    expected = glyph.render_density(matrix, (300, 300))[top:, left:]
    difference = np.abs(glyph.render_density(shift_window(matrix, left, top), expected.shape) - expected)
    assert expected.max() > 0.9
    assert difference.mean() < 0.002
    assert np.mean(difference > 0.2) < 0.0005


def test_larger_output_shows_the_same_streaks():
    glyph = create_glyph()
    interior = cv2.erode(glyph.coverage(256), np.ones((3, 3))) > 0.99
    reduced = cv2.resize(glyph.density(1280, DRY), (256, 256), interpolation=cv2.INTER_AREA)
    assert np.corrcoef(reduced[interior], glyph.density(256, DRY)[interior])[0, 1] > 0.9


def test_zero_dryness_gives_solid_ink_and_dryness_removes_ink_monotonically():
    glyph = create_glyph()
    interior = cv2.erode(glyph.coverage(400), np.ones((5, 5))) > 0.99
    densities = [glyph.density(400, InkSettings(dryness=dryness))[interior] for dryness in (0, 0.3, 0.6, 1)]
    assert densities[0].min() > 0.85
    assert (np.diff([density.mean() for density in densities]) < 0).all()
    assert 0.45 < densities[-1].mean() < 0.85


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (0.7, 0.7), (-0.6, 0.8)])
def test_streaks_follow_the_stroke_and_grow_toward_its_end(direction):
    direction = np.array(direction)
    glyph = create_glyph([[0.5 - 0.4 * direction, 0.5 + 0.4 * direction]], radius=5)
    rotation = 512 * np.array([direction, direction[::-1] * (-1, 1)])
    matrix = np.column_stack([rotation, (200, 14) - rotation @ (0.5, 0.5)])
    strips = np.array([replace(glyph, seed=seed).render_coverage(matrix, (28, 400), DRY) for seed in range(6)])
    assert np.abs(strips[:, 5:] - strips[:, :-5]).mean() > 1.5 * np.abs(strips[..., 5:] - strips[..., :-5]).mean()
    assert strips[..., :80].mean() > strips[..., 240:320].mean() + 0.15


@given(st.integers(0, 1000), st.sampled_from("一乙了十口"), st.floats(0.8, 5))
@example(918, "一", 2.7999012455113816)
@example(601, "十", 3.809740667005001)
@settings(max_examples=25)
def test_driest_brush_cuts_no_stroke(seed, char, radius):
    glyph = create_glyph(char, radius, seed=seed)
    solid = glyph.coverage(384) > 0.5
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(
        (glyph.render_coverage(np.eye(2, 3) * 384, solid.shape, DRY) > 0.5).view(np.uint8)
    )
    component_count, solid_labels = cv2.connectedComponents(solid.view(np.uint8))
    for label in range(1, component_count):
        component = solid_labels == label
        largest = np.bincount(labels[component], minlength=2)[1:].argmax() + 1
        expected_size = np.array(cv2.boundingRect(component.view(np.uint8))[2:])
        assert (statistics[largest, 2:4] >= expected_size - 6 * radius - 12).all()


def test_stroke_end_splits_into_hairs():
    glyph, matrix = create_glyph(HORIZONTAL, radius=5), np.array([[1536, 0, -1300], [0, 1536, -728]])

    def measure_end_roughness(seed, dryness):
        mask = replace(glyph, seed=seed).render_coverage(matrix, (80, 230), InkSettings(dryness=dryness)) > 0.5
        return np.abs(np.diff(mask[:, ::-1].argmax(1))).mean()

    assert np.median([measure_end_roughness(seed, 0.16) for seed in range(5)]) > 3 * measure_end_roughness(0, 0)


def test_outline_smoothing_reduces_bumps_and_keeps_hairlines_and_gaps():
    probability = np.zeros((128, 128), np.float32)
    probability[20:30, 10:118] = probability[31:41, 10:118] = probability[80, 10:118] = 1
    probability[41, 60:63] = 1
    distance = upscale_shape(probability)
    before, after = distance > 0, smooth_outline(distance, probability) > 0
    assert count_components(after, 1) == 3
    assert after[300:340].sum() == pytest.approx(before[300:340].sum(), rel=0.05)
    assert after[166:180].sum() < before[166:180].sum()


def test_pale_ink_is_translucent_and_darker_at_crossings():
    density = create_glyph(CROSS).density(256, InkSettings(dryness=0, bleed=0, ink_tone=0.3))
    arms = np.mean([density[124:132, 95:105], density[124:132, 150:160]])
    assert 0.3 < arms < 0.7
    assert density[124:132, 124:132].mean() > arms + 0.06


def test_bleed_adds_a_soft_edge_within_the_margin_and_leaves_outlines_alone():
    glyph, matrix, wet = create_glyph(CROSS), np.eye(2, 3) * 384, InkSettings(dryness=0, bleed=1)
    outside = cv2.dilate(glyph.coverage(384), np.ones((5, 5))) == 0
    density = glyph.density(384, wet)
    assert glyph.density(384, SOLID)[outside].max() == 0
    assert np.count_nonzero((density[outside] > 0.05) & (density[outside] < 0.7)) > 1000
    assert np.array_equal(glyph.render_coverage(matrix, (384, 384), wet), glyph.coverage(384))
    left, top, right, bottom = compute_pixel_bounds(glyph.box, matrix, (384, 384), INK_MARGIN - 0.01)
    assert density[top:bottom, left:right].sum() == pytest.approx(density.sum(), abs=0.5)


@pytest.mark.parametrize("width", [0.002, 0.01, 0.04])
def test_link_is_unbroken_and_takes_the_dryness_of_its_glyphs(width):
    time = np.linspace(0, 1, 40)
    points = np.column_stack([7.5 - 0.4 * time, 3 + 0.3 * time**2])
    matrix, shape = np.array([[800, 0, -5640], [0, 800, -2360]]), (320, 400)
    solid, dry = (
        LinkStroke(points, np.full(40, width), create_glyph(ink=ink), create_glyph(ink=ink, position=1))
        for ink in (SOLID, DRY)
    )
    assert count_components(solid.render_coverage(matrix, shape) > 0.5, 1) == 1
    mask = dry.render_coverage(matrix, shape) > 0.5
    assert cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_WIDTH].max() > 310
    if width > 0.02:
        assert dry.render_density(matrix, shape).sum() < 0.9 * solid.render_density(matrix, shape).sum()


def test_pipeline_passes_the_prompts_ink_the_seed_and_the_position(pipe):
    glyph = pipe.write("一二", "楷书 枯笔", seed=5)[1]
    assert (glyph.seed, glyph.position) == (5, 1)
    assert glyph.get_brush_state().dryness > 0.8
