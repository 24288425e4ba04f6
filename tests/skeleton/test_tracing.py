import cv2
import numpy as np
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st
from page_fixtures import draw_glyph
from PIL import ImageOps

from calli_model.skeleton.skeletonize import read_skeleton, skeletonize
from calli_model.skeleton.strokes import compute_distance_transform, draw_strokes
from calli_model.skeleton.thinning import thin
from calli_model.skeleton.tracing import trace_strokes


def test_guo_hall_retains_the_dots_and_diagonals_that_zhang_suen_erases():
    dot, diagonal = np.zeros((2, 40, 40), bool)
    dot[5:7, 5:7] = True
    for index in range(5, 35):
        diagonal[index, index : index + 2] = True
    assert thin(dot).sum() == 1 and thin(diagonal).sum() >= 30
    assert thin(dot, "zhang-suen").sum() == 0 and thin(diagonal, "zhang-suen").sum() == 2


@given(st.integers(0, 10**6))
def test_every_connected_component_is_traced(seed):
    rng, ink = np.random.default_rng(seed), np.zeros((256, 256), np.uint8)
    for _ in range(8):
        start = rng.integers(0, 256, 2)
        end = start + rng.integers(-1, 2, 2) * rng.integers(0, 70, 2)
        cv2.line(ink, start.tolist(), end.tolist(), 1, int(rng.integers(1, 18)))
    count, labels = cv2.connectedComponents(ink)
    lines = draw_strokes(trace_strokes(ink > 0), 256)
    assert set(labels[compute_distance_transform(lines) < 1.5]) >= set(range(1, count))
    assert compute_distance_transform(ink)[lines > 0].max() < 5


def test_crossing_strokes_are_traced_whole():
    assert [len(read_skeleton(skeletonize(draw_glyph(char)))) for char in "一十三井"] == [1, 2, 3, 4]


def test_a_glyph_image_is_rejected_as_a_skeleton():
    assert "Skeletonize" in get_error_message(read_skeleton, ImageOps.invert(draw_glyph("永")))
