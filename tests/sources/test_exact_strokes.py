import numpy as np
import pytest

from calli_model.diffusion.logit_constraints import LogitConstraints
from calli_model.skeleton.strokes import compute_bounds, compute_distance_transform, draw_strokes
from training.evaluation.metrics import compute_shape_statistics


@pytest.mark.parametrize("prompt", ["颜真卿", "伊秉绶", "金农"])
def test_heavy_styles_keep_their_counters(pipe, prompt):
    for glyph in pipe.write("目晶", f"{prompt} 粗", exact_strokes=True):
        background = glyph.coverage(256) < 0.5
        down = (
            background[:, int(256 * glyph.box[0])]
            if glyph.char == "目"
            else background[:, int(256 * glyph.skeleton[2][:, 0].mean())][:128]
        )
        assert np.count_nonzero(np.diff(down.astype(int)) == -1) >= (4 if glyph.char == "目" else 3)


@pytest.mark.parametrize("prompt", ["邓石如", "伊秉绶"])
@pytest.mark.parametrize("seed", range(2))
def test_no_dot_grows_on_a_top_stroke(pipe, prompt, seed):
    for glyph, top in zip(
        pipe.write("王田天曰已万", prompt, seed, exact_strokes=True), (0, 1, 0, 1, 0, 0), strict=True
    ):
        ink, lines = glyph.coverage(256) > 0.5, draw_strokes([glyph.skeleton[top]], 256) > 0
        x = round(256 * compute_bounds([glyph.skeleton[top]])[0][0])
        heights = lines[:, x - 24 : x + 25].argmax(0) - ink[:, x - 24 : x + 25].argmax(0)
        assert heights.max() <= max(heights[0], heights[-1]) + 4


def test_a_decimal_point_is_visible(pipe):
    assert (pipe.write("3.14", "行书", exact_strokes=True)[1].coverage(128) > 0.5).sum() > 20


def test_sizes_come_from_the_references(pipe):
    for script in ("楷书", "隶书", "行书", "篆书"):
        small, large = pipe.write("口國", script, exact_strokes=True)
        assert max(small.box[2:]) < 0.9 * max(large.box[2:])


def test_stele_edges_are_rougher(pipe):
    text = "春眠不觉晓处处闻啼鸟"  # the grain is random, so a glyph or two may take little of it
    plain, eroded = (
        compute_shape_statistics([glyph.coverage(256) for glyph in pipe.write(text, prompt, exact_strokes=True)])
        for prompt in ("隶书", "隶书 碑刻")
    )
    assert eroded["roughness"] > plain["roughness"] + 0.03


@pytest.mark.parametrize("prompt", ["柳公权 很细", "金农 很粗", "篆书 邓石如"])
def test_the_network_inks_the_skeleton_without_any_constraint(pipe, monkeypatch, prompt):
    monkeypatch.setattr(LogitConstraints, "clamp_logits", lambda _, logits, penalize_width: logits)
    monkeypatch.setattr(LogitConstraints, "remove_artifacts", lambda _, logits: logits)
    for glyph in pipe.write("藏心", prompt, seed=3, exact_strokes=True):
        ink, centerlines = glyph.coverage(256) > 0.5, draw_strokes(glyph.skeleton, 256) > 0
        assert (compute_distance_transform(ink)[centerlines] <= 3).mean() > 0.97
        assert ink.mean() < 0.55  # and not by inking everything
