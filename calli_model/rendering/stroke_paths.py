"""Estimate the path, width and direction of each brush movement from a glyph's shape alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from ..skeleton.strokes import Strokes, compute_arc_lengths, compute_distance_transform, resample_stroke
from ..types import Array

GRID_SIZE = 128  # cells on a side of the canvas; the ink renderer measures all lengths in these cells
POINT_SPACING = 1.5  # cells between the points of a path
_CORNER_ANGLE = 1.15  # radians; a sharper turn starts a new path
_CORNER_REACH = 4  # points on each side over which a turn is measured
_WRITING_DIRECTION = np.array([0.62, 1.0])  # strokes run down and to the right


@dataclass(frozen=True)
class StrokePath:
    """One brush movement between corners, in writing direction."""

    points: Array  # (n, 2) x and y in cells, about POINT_SPACING apart; n >= 2
    radii: Array  # (n,) half widths in cells, without the bulges at crossings
    alignment: Array  # (n,) 1 where the nearby edges are parallel to the path; 0 or less where strokes have merged

    @cached_property
    def tangents(self) -> Array:
        """(n, 2) unit vectors."""
        return _compute_tangents(self.points)


@dataclass(frozen=True)
class StrokeEnd:
    """Where the brush enters or leaves a glyph. `point` and `width` are in normalized coordinates."""

    point: Array  # (2,)
    direction: Array  # (2,) unit vector of the brush's travel
    width: float


def _compute_tangents(points: Array) -> Array:
    padded = np.concatenate([points[:1], points, points[-1:]])
    steps = padded[2:] - padded[:-2]
    return steps / np.maximum(np.hypot(steps[:, :1], steps[:, 1:]), 1e-9)


def _smooth_points(points: Array, sigma: float) -> Array:
    """Blur (n, 2) evenly spaced points by `sigma` points. Odd reflection keeps both ends and their directions."""
    reach = min(int(2.5 * sigma), len(points) - 1)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), 0, sigmaY=sigma)[reach:-reach]


def _find_corners(points: Array) -> list[int]:
    reach = _CORNER_REACH
    if len(points) <= 2 * reach:
        return []
    positions = points[:, 0] + 1j * points[:, 1]
    chords = positions[reach:] - positions[:-reach]
    turns = np.abs(np.angle(chords[reach:] * chords[:-reach].conj()))
    is_peak = turns == cv2.dilate(turns[None], np.ones((1, 2 * reach + 1), np.uint8))[0]
    return (np.flatnonzero(is_peak & (turns > _CORNER_ANGLE)) + reach).tolist()


def _compute_edge_orientation(mask: Array) -> Array:
    """Return the structure tensor as complex numbers: twice the edge normal's angle, with coherence as magnitude."""
    smoothed = cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 1)
    x, y = cv2.Sobel(smoothed, -1, 1, 0), cv2.Sobel(smoothed, -1, 0, 1)
    real, imaginary, energy = (
        cv2.GaussianBlur(part, (17, 17), 3) for part in (x * x - y * y, 2 * x * y, x * x + y * y)
    )
    return (real + 1j * imaginary) / (energy + 1e-3)


def _create_path(points: Array, radii: Array, orientations: Array) -> StrokePath:
    radii = cv2.morphologyEx(radii[None], cv2.MORPH_OPEN, np.ones((1, 9), np.uint8))[0]
    radii = cv2.GaussianBlur(radii[None], (9, 1), 2)[0]
    # The skeleton of a wide stroke wobbles more than that of a hairline.
    points = _smooth_points(points, 1.0 + 1.0 * float(radii.mean()))
    chord = points[-1] - points[0]
    # Hooks and rising strokes go against the writing direction, and are recognized by their taper.
    if chord @ _WRITING_DIRECTION / (np.hypot(*chord) + 8) + 0.9 * (radii[0] - radii[-1]) / (radii[0] + radii[-1]) < 0:
        points, radii, orientations = points[::-1], radii[::-1], orientations[::-1]
    headings = _compute_tangents(points) @ (1, -1j)
    return StrokePath(points, radii, -(orientations * headings**2).real)


def estimate_stroke_paths(mask: Array, skeleton: Strokes) -> list[StrokePath]:
    """Split the `skeleton` of a (GRID_SIZE, GRID_SIZE) boolean `mask` at its corners, and orient each part."""
    depth = (compute_distance_transform(~mask) - 0.3).clip(0.5, GRID_SIZE)
    orientation = _compute_edge_orientation(mask)
    paths = []
    for stroke in skeleton:
        stroke = np.asarray(stroke, np.float64) * GRID_SIZE
        length = compute_arc_lengths(stroke)[-1]
        if length < POINT_SPACING:
            stroke = stroke[0] + np.array([-0.5, 0.5])[:, None] * _WRITING_DIRECTION
        points = resample_stroke(stroke, int(length / POINT_SPACING) + 2)
        columns, rows = points.astype(int).clip(0, GRID_SIZE - 1).T
        samples = points, depth[rows, columns], orientation[rows, columns]
        for start, stop in pairwise([0, *_find_corners(points), len(points) - 1]):
            paths.append(_create_path(*(values[start : stop + 1] for values in samples)))
    return paths


def find_stroke_end(paths: list[StrokePath], is_exit: bool) -> StrokeEnd | None:
    """Return the start nearest the top left or, if `is_exit`, the end nearest the bottom right."""
    if not paths:
        return None
    index, sign = (-1, 1) if is_exit else (0, -1)
    path = max(paths, key=lambda path: sign * (path.points[index] @ (0.4, 1)))
    return StrokeEnd(path.points[index] / GRID_SIZE, path.tangents[index], 2 * float(path.radii[index]) / GRID_SIZE)


def find_nearest_points(x: Array, y: Array, points: Array) -> Array:
    """Return the index of the nearest of (n, 2) `points` for each position of a grid, as (len(y), len(x))."""
    points = points.astype(np.float32)
    return (np.square(y[:, None, None] - points[:, 1]) + np.square(x[:, None] - points[:, 0])).argmin(2)
