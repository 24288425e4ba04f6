"""己, 已 and 巳 differ only in how far the last stroke rises beside the head, so each is written with a large head."""

import numpy as np

from ..skeleton.strokes import Strokes, compute_bounds, resample_stroke, transform_points
from ..types import Array

HOOK_HEIGHTS = {"己": -0.14, "已": 0.52, "巳": 1.0}  # fraction of the head's height
_HEAD_SIZE = 0.66, 0.47  # fractions of the character's width, at least, and of its height
_MIN_ASPECT = 0.85  # height over width: a flatter head has no room for both a stub and an opening
_OPENING_WIDTH = 0.11  # normalized distance from the stub across to the start of the top stroke
_ENTRY_LENGTH = 0.06  # normalized length of a stroke's entry, where the brush lands


def _move_start(stroke: Array, x: float) -> Array:
    """Trim or extend a rightward stroke so that it starts at `x`."""
    first = np.argmax(stroke[:, 0] >= min(max(x, stroke[0, 0]) + _ENTRY_LENGTH, stroke[:, 0].max() - _ENTRY_LENGTH))
    return np.vstack([(min(x, stroke[first, 0] - _ENTRY_LENGTH), stroke[first, 1] + 0.005), stroke[first:]])


def _enlarge_head(strokes: Strokes) -> Strokes:
    center, size = compute_bounds(strokes)
    corner = np.array([strokes[0][:, 0].max(), np.median(strokes[1][:, 1])])  # the head's lower right
    fraction = np.array([max(_HEAD_SIZE[0], (corner[0] - center[0]) / size[0] + 0.5), _HEAD_SIZE[1]])
    extent = np.array([size[0], max(size[1], _MIN_ASPECT * size[0])])
    old = np.column_stack([center - size / 2, corner, center + size / 2])
    new = np.column_stack([center - extent / 2, center + extent * (fraction - 0.5), center + extent / 2])
    return transform_points(strokes, lambda points: np.column_stack([*map(np.interp, points.T, old, new)]))


def rebuild_head(strokes: Strokes, hook_height: float) -> Strokes:
    """The three strokes of a deformed 己, 已 or 巳, with the head enlarged and its left side rebuilt."""
    top, bar, hook = _enlarge_head([resample_stroke(stroke, 60) for stroke in strokes])
    hook = hook[np.argmax(hook[:, 1] > bar[0, 1] + 2 * _ENTRY_LENGTH) :]
    left = min(hook[0, 0], hook[:, 0].min() + 0.02)
    hook[:, 0] += (left - hook[0, 0]) * np.linspace(1, -4, len(hook)).clip(0)
    top, bar = (
        _move_start(top, left + _OPENING_WIDTH * (0 < hook_height < 1)),
        _move_start(bar, left + 0.2 * min(hook_height, 0)),
    )
    return [top, bar, np.vstack([(left, bar[0, 1] + hook_height * (top[0, 1] - bar[0, 1])), hook])]
