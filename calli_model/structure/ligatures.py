"""In 行书 the brush rounds its turns, and leaves a ligature (牵丝) on its way to the next stroke."""

from itertools import pairwise

import cv2
import numpy as np

from ..skeleton.strokes import Strokes, compute_arc_lengths, draw_strokes, resample_stroke, smooth_stroke
from ..types import Array

# All lengths are in normalized coordinates.
_SMOOTHING_SIGMA = 0.02
MAX_LIGATURE_LENGTH = 0.3  # in an average style
_MAX_LOOP_LENGTH = 0.24  # the same between strokes that already meet: a large new loop would spoil 入 or 山
_TAIL_LENGTH = 0.055  # of a partial ligature, where the brush lifts
_CLEARANCE = 0.03  # between a ligature and any stroke that it does not join
_POINT_SPACING = 0.012
_RASTER_SIZE = 128  # px, at which to see which strokes meet


def _build_connection(stroke: Array, following: Array) -> Array:
    """Return a cubic Bezier curve from the end of `stroke` to the start of `following`, tangent to both."""
    end, start = stroke[-1], following[0]
    gap = np.hypot(*(start - end))
    leaving, arriving = (step / (np.hypot(*step) + 1e-6) for step in (end - stroke[-3], following[2] - start))
    tangent_length = min(0.22 * gap, 0.035)
    controls = np.array([end, end + tangent_length * leaving, start - tangent_length * arriving, start])
    t = np.linspace(0, 1, 12)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls


def _resample_densely(stroke: Array) -> Array:
    return resample_stroke(stroke, 3 + int(compute_arc_lengths(stroke)[-1] / _POINT_SPACING))


def _has_clearance(connection: Array, arc_lengths: Array, strokes: Strokes) -> Array:
    """Return whether each point is far enough from `strokes`, given its arc length from a joined end."""
    gaps = np.linalg.norm(connection[:, None] - np.concatenate(strokes), axis=2).min(1)
    return gaps >= np.minimum(0.3 * (arc_lengths - 0.035), _CLEARANCE)


def add_ligatures(strokes: Strokes, length_offset: float = 0) -> tuple[Strokes, Strokes]:
    """Return the smoothed strokes and their ligatures. No ligature crosses or grazes a stroke."""
    strokes = [_resample_densely(smooth_stroke(stroke, _SMOOTHING_SIGMA)) for stroke in strokes]
    max_length = MAX_LIGATURE_LENGTH + length_offset
    tail_length = min(_TAIL_LENGTH, 0.3 * max_length)
    component_labels = cv2.connectedComponents(draw_strokes(strokes, _RASTER_SIZE, 4))[1]

    def get_component(point: Array) -> int:
        x, y = (point * _RASTER_SIZE).astype(int).clip(0, _RASTER_SIZE - 1)
        return component_labels[y, x]

    ligatures: Strokes = []
    for stroke, following in pairwise(strokes):
        connection = _resample_densely(_build_connection(stroke, following))
        arc_lengths = compute_arc_lengths(connection)
        limit = (
            min(max_length, _MAX_LOOP_LENGTH)
            if get_component(connection[0]) == get_component(connection[-1])
            else max_length
        )
        if (
            arc_lengths[-1] < limit
            and _has_clearance(
                connection, np.minimum(arc_lengths, arc_lengths[-1] - arc_lengths), strokes + ligatures
            ).all()
        ):
            ligatures.append(connection)
        elif (
            arc_lengths[1] < tail_length
            and _has_clearance(connection, arc_lengths, strokes + ligatures)[arc_lengths < 2 * tail_length].all()
        ):
            ligatures.append(connection[arc_lengths < tail_length])
    return strokes, ligatures
