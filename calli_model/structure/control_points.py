"""The deformation model's input: a fixed number of control points along each stroke, in normalized coordinates."""

import numpy as np

from ..skeleton.strokes import SKELETON_EXTENT, Strokes, compute_arc_lengths, fit_strokes, resample_stroke
from ..types import Array

CONTROL_POINT_COUNT = 12


def normalize_strokes(strokes: Strokes, has_stroke_order: bool) -> Strokes:
    """Fit the strokes to the canvas. Without a stroke order, sort and orient them from the top left."""
    strokes = fit_strokes(strokes, SKELETON_EXTENT)
    if has_stroke_order:
        return strokes
    return sorted(
        (stroke if stroke[0].sum() <= stroke[-1].sum() else stroke[::-1] for stroke in strokes),
        key=lambda stroke: stroke[0].sum(),
    )


def sample_control_points(strokes: Strokes) -> Array:
    """Return (strokes, CONTROL_POINT_COUNT, 2) float32 points, evenly spaced by arc length."""
    return np.stack([resample_stroke(stroke, CONTROL_POINT_COUNT) for stroke in strokes]).astype(np.float32)


def displace_strokes(strokes: Strokes, displacements: Array) -> Strokes:
    """Apply (strokes, CONTROL_POINT_COUNT, 2) displacements, keeping the corners between the control points."""
    result = []
    knots = np.linspace(0, 1, CONTROL_POINT_COUNT)
    for stroke, displacement in zip(strokes, displacements, strict=True):
        fractions = compute_arc_lengths(stroke)
        fractions /= max(fractions[-1], 1e-6)
        samples = np.union1d(fractions, knots)
        coordinates = [
            np.interp(samples, fractions, stroke[:, axis]) + np.interp(samples, knots, displacement[:, axis])
            for axis in (0, 1)
        ]
        result.append(np.column_stack(coordinates))
    return result
