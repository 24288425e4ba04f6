"""Thin ink to lines one pixel wide.

Both methods delete edge pixels by a rule on their eight neighbors, so each is a pair of 256-entry tables. Run through
OpenCV's filter and look-up, that is fast enough to prepare a corpus, and needs none of its optional modules.
"""

from functools import cache

import cv2
import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..options import THINNINGS
from ..types import Array

# One bit a neighbor, clockwise from north: the papers' P2 to P9.
_NEIGHBOR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)


def _is_deleted_by_guo_hall(neighbors: list[int], is_second_pass: bool) -> bool:
    """Guo and Hall, 1989, algorithm A1. It never erases a dot or shortens a diagonal."""
    p2, p3, p4, p5, p6, p7, p8, p9 = neighbors
    crossings = sum(
        not side and (corner or next_side)
        for side, corner, next_side in zip(
            neighbors[::2], neighbors[1::2], neighbors[2::2] + neighbors[:1], strict=True
        )
    )
    pairs = min((p9 | p2) + (p3 | p4) + (p5 | p6) + (p7 | p8), (p2 | p3) + (p4 | p5) + (p6 | p7) + (p8 | p9))
    is_retained = (p2 or p3 or not p5) and p4 if is_second_pass else (p6 or p7 or not p9) and p8
    return crossings == 1 and 2 <= pairs <= 3 and not is_retained


def _is_deleted_by_zhang_suen(neighbors: list[int], is_second_pass: bool) -> bool:
    """Zhang and Suen, 1984, as CalliffusionV2 uses it."""
    north, east, south, west = neighbors[::2]
    transition_count = sum(
        not here and next_side for here, next_side in zip(neighbors, neighbors[1:] + neighbors[:1], strict=True)
    )
    is_retained = north and west and (east or south) if is_second_pass else east and south and (north or west)
    return transition_count == 1 and 2 <= sum(neighbors) <= 6 and not is_retained


METHODS = dict(zip(THINNINGS, (_is_deleted_by_guo_hall, _is_deleted_by_zhang_suen), strict=True))
DEFAULT_METHOD = THINNINGS[0]


@cache
def _build_lookup_tables(method: str) -> list[Array]:
    neighborhoods = [[code >> bit & 1 for bit in range(8)] for code in range(256)]
    return [
        np.array([not METHODS[method](neighbors, is_second_pass) for neighbors in neighborhoods], np.uint8)
        for is_second_pass in (False, True)
    ]


def count_neighbors(lines: Array) -> Array:
    """How many of each pixel's eight neighbors are set, in a uint8 image of 0 and 1."""
    return cv2.boxFilter(lines, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) - lines


def thin(ink: Array, method: str = DEFAULT_METHOD) -> Array:
    """Thin the (H, W) boolean `ink` to an (H, W) uint8 image of 0 and 1."""
    if method not in METHODS:
        raise CalliError(
            translate(
                "Unknown thinning method {method!r}. Use one of {choices}.", method=method, choices=", ".join(METHODS)
            )
        )
    lines = ink.astype(np.uint8)
    count = -1
    while count != (count := cv2.countNonZero(lines)):
        for table in _build_lookup_tables(method):
            lines &= cv2.LUT(cv2.filter2D(lines, -1, _NEIGHBOR_BITS, borderType=cv2.BORDER_CONSTANT), table)
    return lines
