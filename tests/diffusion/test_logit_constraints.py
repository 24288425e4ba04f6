import numpy as np
import pytest
from conftest import build_styled_strokes

from calli_model.skeleton.strokes import compute_distance_transform, draw_strokes, resample_stroke


def compute_max_radius(glyph):
    """How far the ink lies from the skeleton at most, in px at 128."""
    return compute_distance_transform(draw_strokes(glyph.skeleton, 256))[glyph.coverage(256) > 0.5].max() / 2


@pytest.mark.parametrize("prompt", ["金农", "邓石如", "篆书 邓石如"])
def test_a_heavy_style_does_not_blot_simple_characters(pipe, prompt):
    plain, bold = (
        [compute_max_radius(glyph) for glyph in pipe.write("目日王人", each, exact_strokes=True)]
        for each in (prompt, f"{prompt} 粗")
    )
    assert max(plain) < 15 and np.mean(plain) < np.mean(bold)


@pytest.mark.parametrize("prompt", ["金农", "颜真卿", "米芾"])
def test_a_vertical_reaches_the_horizontal_below_it(pipe, prompt):
    for strokes in build_styled_strokes(pipe, "王王王王", prompt):
        assert np.linalg.norm(resample_stroke(strokes[3], 200) - strokes[2][-1], axis=1).min() < 0.02
