"""Join components into a character that no font has, given an Ideographic Description Sequence such as ⿰山⿱上下."""

from collections.abc import Callable

import cv2
import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..options import ARRANGEMENTS, parse_choice
from ..skeleton.strokes import (
    SKELETON_EXTENT,
    Strokes,
    compute_arc_lengths,
    compute_bounds,
    draw_strokes,
    fit_strokes,
    transform_points,
)
from ..types import Array

OPERATORS = "⿰⿱⿴⿵⿶⿷⿸⿹⿺"
_MAX_COMPONENT_COUNT = 8
_GAP = 0.06  # between two components, as a fraction of the character's side


def build_ids(first: str, second: str, arrangement: str) -> str:
    """The sequence for two components, each a character or itself a sequence. `first` is left, above or outside."""
    components = [component.strip() for component in (first, second)]
    if any(not component or find_sequence_end(component, 0) != len(component) for component in components):
        raise CalliError(translate("Each part must be one character, or parts that are already joined."))
    operator_index = list(ARRANGEMENTS.values()).index(parse_choice(arrangement, ARRANGEMENTS, "arrangement"))
    return OPERATORS[operator_index] + "".join(components)


def find_sequence_end(text: str, start: int) -> int:
    """The index after the character or sequence that begins at `start`."""
    pending_count, index = 1, start
    while pending_count:
        if index >= len(text) or index - start >= 2 * _MAX_COMPONENT_COUNT or (index > start and text[index].isspace()):
            raise CalliError(
                translate(
                    "{operator} joins the two parts that follow it, up to {max_count} in all, as in ⿰山⿱上下.",
                    operator=text[start],
                    max_count=_MAX_COMPONENT_COUNT,
                )
            )
        pending_count += 1 if text[index] in OPERATORS else -1
        index += 1
    return index


def split_sequence(sequence: str) -> tuple[str, str, str]:
    """The operator and its two operands."""
    middle = find_sequence_end(sequence, 1)
    return sequence[0], sequence[1:middle], sequence[middle:]


def compose_ids_strokes(sequence: str, load_strokes: Callable[[str], Strokes]) -> Strokes:
    """`load_strokes` gives the skeleton of each single character."""
    if len(sequence) == 1:
        return load_strokes(sequence)
    operator, *operands = split_sequence(sequence)
    return join_strokes(operator, *(compose_ids_strokes(operand, load_strokes) for operand in operands))


def join_strokes(operator: str, first: Strokes, second: Strokes) -> Strokes:
    if operator not in "⿰⿱":
        first = _stretch_strokes(first, np.zeros(2), np.ones(2))
        return fit_strokes(first + _stretch_strokes(second, *_find_largest_empty_box(first)), SKELETON_EXTENT)
    # The denser component gets more of the split axis, and a small one does not fill the other axis.
    lengths = np.array([sum(compute_arc_lengths(stroke)[-1] + 0.05 for stroke in part) for part in (first, second)])
    weights = lengths**0.75
    fractions = (weights / weights.sum()).clip(0.3, 0.7) * (1 - _GAP)
    axes = [0, 1] if operator == "⿰" else [1, 0]
    strokes = []
    for part, start, fraction, weight in zip(
        (first, second), (0, fractions[0] + _GAP), fractions, weights, strict=True
    ):
        breadth = np.clip(weight / weights.max() + 0.1, 0.6, 1)
        corner, size = np.array([[start, (1 - breadth) * 0.42], [fraction, breadth]])[:, axes]
        strokes += _stretch_strokes(part, corner, size)
    return fit_strokes(strokes, SKELETON_EXTENT)


def _stretch_strokes(strokes: Strokes, corner: Array, size: Array) -> Strokes:
    center, own_size = compute_bounds(strokes)
    scale = size / np.maximum(own_size, 0.4 * own_size.max() + 1e-3)
    return transform_points(strokes, lambda points: (points - center) * scale + corner + size / 2)


def _find_largest_empty_box(outer: Strokes) -> tuple[Array, Array]:
    """The (x, y) corner and (width, height), from 0 to 1, of the largest rectangle that no stroke crosses."""
    side = 32
    sums = cv2.integral(cv2.dilate(draw_strokes(outer, side), np.ones((3, 3), np.uint8)))
    sizes = [(height, width) for height in range(7, side) for width in range(7, side)]
    for height, width in sorted(sizes, key=lambda size: -size[0] * size[1] * min(size)):
        box_sums = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
        if len(corners := np.argwhere(box_sums == 0)):
            return (corners[len(corners) // 2][::-1] + 1) / side, (np.array([width, height]) - 2) / side
    raise CalliError(
        translate("The outer part has no room inside it. Put the enclosing part first, such as 囗, 门, 广 or 辶.")
    )
