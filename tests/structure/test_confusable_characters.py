import cv2
import numpy as np
import pytest
from conftest import build_styled_strokes

from calli_model.skeleton.strokes import compute_bounds, resample_stroke


@pytest.mark.parametrize("prompt", ["伊秉绶", "金农", "魏碑", "傅山"])
def test_horizontal_lengths_distinguish_confusable_characters(pipe, prompt):
    for seed in range(4):
        widths = [
            [np.ptp(stroke[:, 0]) for stroke in strokes]
            for strokes in build_styled_strokes(pipe, "未末土士", prompt, seed)
        ]
        wei, mo, tu, shi = widths
        assert min(wei[1] / wei[0], mo[0] / mo[1], tu[2] / tu[0], shi[0] / shi[2]) > 1.3


@pytest.mark.parametrize("prompt", ["伊秉绶", "金农", "曹全碑"])
def test_a_vertical_extends_beyond_the_horizontal_that_it_crosses(pipe, prompt):
    for top, _, vertical, *_ in build_styled_strokes(pipe, "末" * 8, prompt):
        assert np.interp(vertical[0, 0], *top.T) - vertical[0, 1] > 0.045


@pytest.mark.parametrize("prompt", ["伊秉绶", "曹全碑", "智永"])
def test_a_sweep_keeps_its_slope_in_a_level_style(pipe, prompt):
    qian, gan = build_styled_strokes(pipe, "千干", prompt)
    slopes = [np.divide(*(strokes[0][0] - strokes[0][-1])[::-1]) for strokes in (qian, gan)]
    assert slopes[0] < min(-0.28, slopes[1])


@pytest.mark.parametrize("prompt", ["颜真卿", "伊秉绶", "邓石如", "隶书"])
def test_ink_closes_only_the_closed_character(pipe, prompt):
    def is_closed(glyph):
        _, _, stats, _ = cv2.connectedComponentsWithStats((glyph.coverage(256) < 0.5).view(np.uint8))
        return np.count_nonzero(stats[1:, cv2.CC_STAT_AREA] > 100) > 1

    assert [is_closed(glyph) for glyph in pipe.write("己已已巳", prompt, exact_strokes=True)] == [
        False,
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("prompt", ["何绍基", "王羲之", "孙过庭", "傅山", "曹全碑"])
def test_aspect_ratio_distinguishes_ri_from_yue(pipe, prompt):
    ri, yue = (np.divide(*compute_bounds(strokes)[1]) for strokes in build_styled_strokes(pipe, "日曰", prompt))
    assert ri < 0.82 and yue > 0.98


@pytest.mark.parametrize("prompt", ["伊秉绶", "曹全碑", "傅山", "赵孟頫"])
def test_hook_height_distinguishes_ji_yi_and_si(pipe, prompt):
    for seed in range(4):
        hook_heights = []
        for top, bar, hook in build_styled_strokes(pipe, "己已巳", prompt, seed):
            head = bar[0, 1] - top[0, 1]
            assert head > 0.17
            hook_heights.append((bar[0, 1] - hook[0, 1]) / head)
        assert hook_heights[0] <= 0 and 0.4 < hook_heights[1] < 0.6 and hook_heights[2] > 0.95


@pytest.mark.parametrize("prompt", ["伊秉绶", "曹全碑", "金农", "邓石如"])
def test_a_dot_keeps_its_distance_and_its_own_ink(pipe, prompt):
    for glyph in pipe.write("犬玉犬玉", prompt, exact_strokes=True):
        *others, dot = (resample_stroke(stroke, 60) for stroke in glyph.skeleton)
        assert np.linalg.norm(dot[30] - np.concatenate(others), axis=1).min() > 0.06
        assert cv2.connectedComponents((glyph.coverage(256) > 0.5).view(np.uint8))[0] >= 3


@pytest.mark.parametrize("prompt", ["金农", "隶书"])
def test_a_free_end_keeps_clear_of_the_stroke_ahead(pipe, prompt):
    for horizontal, _, _, sweep, _ in build_styled_strokes(pipe, "戊" * 8, prompt):
        assert np.linalg.norm(resample_stroke(horizontal, 60) - sweep[0], axis=1).min() > 0.095
