"""Where full-width punctuation lies in its em square, in horizontal and vertical text (GB/T 15834-2011).

Curves are on the unit em square, with y pointing down.
"""

import unicodedata

import numpy as np

from ..text.normalization import is_full_width, is_small_kana
from ..types import Array
from .outlines import Curves

# Unicode shares these with Latin text. A Chinese font sets them full width.
_AMBIGUOUS_WIDTH = "“”‘’—―…⋯·～"
_PAUSES, _STOPS = "，。、．", "：；！？"
_DASHES, _ELLIPSES = "—―", "…⋯"
_ROTATED = _DASHES + _ELLIPSES + "ー～〜－＿"
# The longer side of small marks, in ems. Their reference skeletons come in unrelated sizes.
_MARK_SIZES = {"，": 0.27, "。": 0.24, "、": 0.22, "：": 0.42, "；": 0.54, "·": 0.14}
_ELLIPSIS_DOT_SIZE = 0.11
# In vertical text, corner brackets replace quotation marks.
VERTICAL_QUOTES = {"“": "『", "”": "』", "‘": "「", "’": "」"}


def has_full_advance(char: str) -> bool:
    return char in _AMBIGUOUS_WIDTH or is_full_width(char)


def _compute_bounds(curves: Curves) -> tuple[Array, Array]:
    """The center and the size, each (2,)."""
    points = np.concatenate(curves)
    return (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)


def _move_center(curves: Curves, x: float, y: float) -> Curves:
    offset = np.array([x, y]) - _compute_bounds(curves)[0]
    return [curve + offset for curve in curves]


def _resize(curves: Curves, longer_side: float) -> Curves:
    scale = longer_side / _compute_bounds(curves)[1].max()
    return [curve * scale for curve in curves]


def position_horizontal_form(char: str, curves: Curves, is_centered: bool) -> Curves:
    """Move punctuation to its standard position. `is_centered` follows Taiwan, where pauses and stops are centered."""
    curves = _resize(curves, _MARK_SIZES[char]) if char in _MARK_SIZES else curves
    center, size = _compute_bounds(curves)
    category = unicodedata.category(char)
    if char in _DASHES:  # slightly over an em, so that a pair joins into one dash
        return _move_center([curve * (1.04 / size[0], 1) for curve in curves], 0.5, 0.5)
    if char in _ELLIPSES:  # a pair gives six evenly spaced dots
        dot = _resize([min(curves, key=lambda curve: abs(curve[:, 0].mean() - center[0]))], _ELLIPSIS_DOT_SIZE)
        return [curve for index in range(3) for curve in _move_center(dot, (2 * index + 1) / 6, 0.5)]
    if char == "·" or (is_centered and char in _PAUSES + _STOPS):
        return _move_center(curves, 0.5, 0.5)
    if char in _PAUSES + _STOPS:
        return _move_center(curves, 0.26, 0.88 - size[1] / 2)
    if category in ("Ps", "Pi", "Pe", "Pf"):  # a bracket or a quotation mark lies beside the text that it encloses
        x = 0.92 - size[0] / 2 if category in ("Ps", "Pi") else 0.08 + size[0] / 2
        return _move_center(curves, x, 0.1 + size[1] / 2 if category in ("Pi", "Pf") else center[1])
    return curves


def create_vertical_form(char: str, curves: Curves, is_centered: bool) -> Curves | None:
    """The form for vertical text, from the horizontal one. None if they are the same."""
    if char in _ROTATED or unicodedata.category(char) in ("Ps", "Pe", "Pi", "Pf"):
        return [np.column_stack([1 - curve[:, 1], curve[:, 0]]) for curve in curves]  # a quarter turn clockwise
    if is_small_kana(char):
        return [curve + np.array([0.12, -0.12]) for curve in curves]
    if char in _PAUSES + _STOPS and not is_centered:
        return _move_center(curves, 0.74, 0.1 + _compute_bounds(curves)[1][1] / 2)
    return None
