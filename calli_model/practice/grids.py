"""The ruled lines of a row of practice cells. Lengths are in cells."""

import numpy as np

from ..piece.geometry import Rule, create_rectangle
from ..rendering.colors import Color

_BORDER_WIDTH_MM, _GUIDE_WIDTH_MM = 0.28, 0.13
_GUIDE_TINT = 0.3  # the fraction of white in a guide line's color
_CROSS = [[(0, 0.5), (1, 0.5)], [(0.5, 0), (0.5, 1)]]
_THIRDS = [line for offset in (1 / 3, 2 / 3) for line in ([(0, offset), (1, offset)], [(offset, 0), (offset, 1)])]
_INSET = create_rectangle(0.265, 0.12, 0.735, 0.88)[[0, 1, 2, 3, 0]].tolist()
# Polylines on a unit cell.
_GUIDES: dict[str, list] = {
    "star": [*_CROSS, [(0, 0), (1, 1)], [(1, 0), (0, 1)]],
    "cross": _CROSS,
    "nine": _THIRDS,
    "inset": [_INSET],
}


def create_row_rules(grid: str, left: float, top: float, count: int, color: Color, cell_size: float) -> list[Rule]:
    """The guides and borders of `count` cells in a row. `cell_size` is in mm, since line widths are physical."""
    red, green, blue = (round(value + _GUIDE_TINT * (255 - value)) for value in color)
    dash = 0 if grid == "inset" else 1 / 21
    guides = [
        Rule(np.array(line) + np.array([left + index, top]), _GUIDE_WIDTH_MM / cell_size, (red, green, blue), dash)
        for index in range(count)
        for line in _GUIDES[grid]
    ]
    borders = [[(left + index, top), (left + index, top + 1)] for index in range(count + 1)]
    borders += [[(left, y), (left + count, y)] for y in (top, top + 1)]
    return guides + [Rule(np.array(line), _BORDER_WIDTH_MM / cell_size, color) for line in borders]
