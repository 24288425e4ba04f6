import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import compute_arc_lengths, compute_distance_transform, draw_strokes
from calli_model.structure.ligatures import add_ligatures
from calli_model.text.charsets import get_charset


def compute_distances(points, strokes):
    return np.linalg.norm(points[:, None] - np.concatenate(strokes), axis=2).min(1)


@given(st.sampled_from(get_charset("common")))
def test_ligatures_start_at_stroke_ends_and_cross_no_stroke(char):
    reference = get_exact_reference(char, "行书").strokes
    strokes, ligatures = add_ligatures(reference, 0.4)
    assert np.allclose([stroke[[0, -1]] for stroke in strokes], [stroke[[0, -1]] for stroke in reference], atol=1e-4)
    for ligature in ligatures:
        assert compute_distances(ligature[:1], [stroke[-1:] for stroke in strokes]) < 1e-4
        arc_lengths = compute_arc_lengths(ligature)
        assert (
            compute_distances(ligature, strokes)[np.minimum(arc_lengths, arc_lengths[-1] - arc_lengths) > 0.08] > 0.012
        ).all()


def test_running_script_has_every_stroke(pipe):
    glyphs = pipe.write("國員島鬱", "行书", exact_strokes=True)
    assert [len(glyph.skeleton) - len(glyph.condition.ligatures) for glyph in glyphs] == [11, 10, 10, 29]
    assert not any(
        glyph.condition.ligatures
        for glyph in pipe.write("國員", "楷书", exact_strokes=True) + pipe.write("己已", "行书", exact_strokes=True)
    )


@pytest.mark.parametrize("prompt", ["王铎 粗", "傅山 粗"])
def test_ligatures_stay_thin_in_a_heavy_style(pipe, prompt):
    radii = []
    for glyph in pipe.write("江少心小州以之不", prompt, exact_strokes=True):
        from_stroke = compute_distance_transform(draw_strokes(glyph.skeleton[: -len(glyph.condition.ligatures)], 256))
        radii += list(
            compute_distance_transform(glyph.coverage(256) < 0.5)[
                (draw_strokes(glyph.skeleton, 256) > 0) & (from_stroke > 18)
            ]
        )
    assert len(radii) > 20 and np.median(radii) > 0.9 and max(radii) < 5


def test_a_ligature_is_removed_with_its_stroke_or_erased_alone(pipe):
    (glyph,) = pipe.write("州", "米芾", exact_strokes=True)
    ligatures = glyph.condition.ligatures
    longest = max(ligatures, key=len)
    middle = longest[len(longest) // 2][None]
    (fewer,) = pipe.edit([glyph], "1", draw_strokes([middle], 512, 12) / 255, "erase")
    assert (len(fewer.skeleton), len(fewer.condition.ligatures)) == (len(glyph.skeleton) - 1, len(ligatures) - 1)
    source = next(stroke for stroke in glyph.skeleton if np.allclose(stroke[-1], longest[0]))
    (shifted,) = pipe.edit([glyph], "1", draw_strokes([source], 512, 12) / 255, "move", (0, 0.03))
    assert not any(ligature is longest for ligature in shifted.skeleton)
    assert len(shifted.skeleton) - len(shifted.condition.ligatures) == 6


@pytest.mark.parametrize("char", "入山千人")
def test_no_ligature_closes_a_large_loop(char):
    strokes, ligatures = add_ligatures(get_exact_reference(char, "行书").strokes, 0.5)
    areas = cv2.connectedComponentsWithStats(255 - draw_strokes(strokes + ligatures, 256, 7))[2][1:, cv2.CC_STAT_AREA]
    assert np.count_nonzero(areas > 500) == 1
