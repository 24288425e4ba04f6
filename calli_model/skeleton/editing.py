"""Add, erase or move strokes under a painted mask. Strokes that the mask does not touch stay exactly as they are."""

import cv2
import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..options import ACTIONS, parse_choice
from ..types import Array
from .strokes import CANVAS_SIZE, Strokes, compute_arc_lengths, resample_stroke
from .tracing import trace_strokes

_WHOLE_STROKE_FRACTION = 0.7  # a stroke with this fraction under the mask is selected whole
_MIN_SELECTED_LENGTH = 0.12  # normalized; a shorter masked run is only a crossing with another stroke


def _sample_mask(binary_mask: Array, stroke: Array) -> tuple[Array, Array]:
    """The stroke's points a pixel apart, and whether each is painted."""
    points = resample_stroke(stroke, int(compute_arc_lengths(stroke)[-1] * CANVAS_SIZE) + 2)
    x, y = (points * CANVAS_SIZE).astype(int).clip(0, CANVAS_SIZE - 1).T
    return points, binary_mask[y, x]


def edit_strokes(
    strokes: Strokes, ligatures: Strokes, mask: Array, action: str, shift: tuple[float, float] = (0, 0)
) -> tuple[Strokes, Strokes]:
    """The new strokes, and the ligatures that the mask does not touch.

    `mask` is square, from 0 to 1, over the glyph's canvas. `shift` is right and down, in normalized coordinates.
    """
    action = parse_choice(action, ACTIONS, "edit")
    if mask.shape[0] != mask.shape[1]:
        raise CalliError(
            translate(
                "The mask is {width} x {height}, and a glyph is square. Paint it on the glyph's own image.",
                width=mask.shape[1],
                height=mask.shape[0],
            )
        )
    binary_mask = cv2.resize(mask.astype(np.float32), (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_AREA) > 0.3
    if not binary_mask.any():
        raise CalliError(translate("The mask is empty. Paint over the glyph in the mask editor first."))
    retained_ligatures = [ligature for ligature in ligatures if not _sample_mask(binary_mask, ligature)[1].any()]
    if action == "add":
        return strokes + trace_strokes(binary_mask), retained_ligatures
    retained, selected = [], []
    for stroke in strokes:
        points, is_masked = _sample_mask(binary_mask, stroke)
        if is_masked.mean() >= _WHOLE_STROKE_FRACTION:
            selected.append(stroke)
            continue
        runs = np.split(np.arange(len(points)), np.flatnonzero(np.diff(is_masked)) + 1)
        is_run_selected = [bool(is_masked[run[0]]) and len(run) > _MIN_SELECTED_LENGTH * CANVAS_SIZE for run in runs]
        if not any(is_run_selected):
            retained.append(stroke)
            continue
        is_masked = np.repeat(is_run_selected, [len(run) for run in runs])
        for run in np.split(np.arange(len(points)), np.flatnonzero(np.diff(is_masked)) + 1):
            if is_masked[run[0]] or len(run) > 3:
                (selected if is_masked[run[0]] else retained).append(points[run])
    if not selected and (action == "move" or len(retained_ligatures) == len(ligatures)):
        raise CalliError(translate("The mask covers no stroke. Paint along the stroke that you want to change."))
    if action == "move":
        selected = [stroke + shift for stroke in selected]
        if any(stroke.min() < 0 or stroke.max() > 1 for stroke in selected):
            raise CalliError(translate("That would move the stroke off the glyph's canvas. Move it less far."))
        return retained + selected, retained_ligatures
    if not retained:
        raise CalliError(translate("That would erase the whole glyph. Paint over less of it."))
    return retained, retained_ligatures
