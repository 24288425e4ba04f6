"""Trace ink as smooth closed curves: quadratic B-splines, which SVG and TrueType both draw without conversion."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from fontTools.pens.basePen import AbstractPen

from ..rendering.drawable import INK_MARGIN, Drawable
from ..rendering.ink_settings import InkSettings
from ..types import Array

type Curves = list[Array]  # each (N, 2): the off-curve control points of one closed spline, on the item's canvas

DEFAULT_RESOLUTION = 768  # px in a canvas
_MIN_RESOLUTION, _MAX_RESOLUTION = 384, 2048
_TOLERANCE = 0.4  # px
_MIN_CONTOUR_LENGTH = 8  # px
_CORNER_RADIUS = 7  # px; a spline rounds a corner over half of each edge, so long edges get a point near each end
_TONE_RESOLUTION = 256
_OPAQUE_DENSITY = 0.9  # denser ink is printed solid, rather than as a halftone
_HALO_LEVELS = (0.08, 0.18, 0.32)  # fractions of the ink's own density
_MIN_HALO_AREA = 0.05  # as a fraction of the ink's area


@dataclass(frozen=True)
class InkLayer:
    curves: Curves
    opacity: float


def select_resolution(canvas_pixels: float) -> int:
    """The tracing resolution for a canvas that is `canvas_pixels` wide on the output page."""
    return int(np.clip(math.ceil(canvas_pixels / 128) * 128, _MIN_RESOLUTION, _MAX_RESOLUTION))


def _get_window(item: Drawable, resolution: int) -> tuple[Array, tuple[int, int]]:
    """The (2, 3) matrix from the item's canvas to a window that holds all its ink, and its (height, width)."""
    center, size = np.array(item.box[:2]), np.array(item.box[2:]) + 2 * INK_MARGIN
    origin = np.floor((center - size / 2) * resolution)
    width, height = np.ceil(size * resolution).astype(int) + 1
    return np.column_stack([np.eye(2) * resolution, -origin]), (int(height), int(width))


def trace_outlines(item: Drawable, texture: InkSettings, resolution: int = DEFAULT_RESOLUTION) -> Curves:
    """The edge of the ink, with any dry streaks. With y down, outer curves run clockwise and holes the other way."""
    matrix, shape = _get_window(item, resolution)
    return _trace_mask(item.render_coverage(matrix, shape, texture) > 0.5, matrix)


def trace_ink_layers(item: Drawable, texture: InkSettings, resolution: int) -> list[InkLayer]:
    """Layers to fill in order: the halo of wet ink, if there is one, and then the ink at its median tone."""
    fine_matrix, fine_shape = _get_window(item, resolution)
    coverage = item.render_coverage(fine_matrix, fine_shape, texture)
    scale = _TONE_RESOLUTION / resolution
    body = (cv2.resize(coverage, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) > 0.5).view(np.uint8)
    matrix = fine_matrix * scale
    density = item.render_density(matrix, body.shape, texture)
    core = cv2.erode(body, None)
    tone = float(np.median(density[(core if core.any() else body) > 0])) if body.any() else 1.0
    closed_body = cv2.morphologyEx(body, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))  # dry streaks are not halo
    outside = cv2.dilate(closed_body, None) == 0
    layers, opacity_below = [], 0.0
    for level in _HALO_LEVELS:
        halo = density > level * tone
        if np.count_nonzero(halo & outside) > _MIN_HALO_AREA * np.count_nonzero(body):
            opacity = 1.4 * level * tone
            layers.append(InkLayer(_trace_mask(halo, matrix), 1 - (1 - opacity) / (1 - opacity_below)))
            opacity_below = opacity
    opacity = 1.0 if tone >= _OPAQUE_DENSITY else 1 - (1 - tone) / (1 - opacity_below)
    return [*layers, InkLayer(_trace_mask(coverage > 0.5, fine_matrix), opacity)]


def _trace_mask(mask: Array, matrix: Array) -> Curves:
    """Fit splines to a boolean window. `matrix` is the uniform scale and shift from the canvas to that window."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    curves = []
    for contour in contours:
        if len(contour) < _MIN_CONTOUR_LENGTH:
            continue
        padded = np.pad(contour[::-1, 0].astype(np.float32), ((6, 6), (0, 0)), "wrap")
        points = cv2.GaussianBlur(padded, (1, 13), 0, sigmaY=2)[6:-6]
        tangents = np.roll(points, -1, 0) - np.roll(points, 1, 0)
        # A contour joins the centers of the outermost pixels, and the edge lies half a pixel further out.
        points = points + 0.5 + 0.6 * tangents[:, ::-1] * (1, -1) / (np.hypot(*tangents.T)[:, None] + 1e-6)
        corners = cv2.approxPolyDP(points.astype(np.float32), _TOLERANCE, closed=True)[:, 0]
        edges = np.roll(corners, -1, 0) - corners
        lengths = np.hypot(*edges.T)[:, None] + 1e-6
        insets = edges * (_CORNER_RADIUS / lengths)
        is_long = lengths[:, 0] > 4 * _CORNER_RADIUS
        candidates = np.stack([corners, corners + insets, corners + edges - insets], 1)
        curve = candidates[np.column_stack([np.ones_like(is_long), is_long, is_long])]
        if len(curve) > 2:
            curves.append((curve - matrix[:, 2]) / matrix[0, 0])
    return curves


def draw_outlines(curves: Curves, matrix: Array, pen: AbstractPen, decimals: int) -> None:
    """Draw `curves` through the (2, 3) affine `matrix`, with coordinates rounded to `decimals` places."""
    for curve in curves:
        pen.qCurveTo(*map(tuple, (curve @ matrix[:, :2].T + matrix[:, 2]).round(decimals).tolist()), None)
        pen.closePath()
