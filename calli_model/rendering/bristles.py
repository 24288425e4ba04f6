"""The bristle model: stroke-aligned texture coordinates, and the ink that each stroke has left.

A bristle marks the paper where the bristle texture exceeds a threshold, which rises as the stroke dries. The fields
here are smooth and have one value per grid cell; the renderer interpolates them to any resolution.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..types import Array
from .brush_state import BrushState
from .drawable import Shape
from .stroke_paths import GRID_SIZE, POINT_SPACING, StrokePath, find_nearest_points

BRISTLE_TEXEL_SIZE = 1 / 16  # cells per texel across a stroke; along it, a texel is one cell
_WET_THRESHOLD, _DRY_THRESHOLD = -4.2, 0.4  # standard deviations of the bristle texture
_RIBBON_PADDING = 4  # cells around a stroke's edge


@dataclass(frozen=True)
class Ribbon:
    """The fields of one stroke over its bounding box, whose corner is (`left`, `top`) in cells.

    `fields` is (4, height, width) float32: the texture coordinates along and across the stroke, the threshold, and
    the offset from the bundle of bristles that never runs dry, which is -1 and 1 at that bundle's edges.
    """

    left: int
    top: int
    fields: Array


@dataclass(frozen=True)
class BristleFields:
    """The ribbons of an item, and float32 fields over its whole grid."""

    ribbons: list[Ribbon]
    deposit: Array  # relative amount of ink: 1 in an ordinary stroke, more at its start and at crossings
    wetness: Array  # from 0 on a dry stroke to 1
    fray_x: Array  # with `fray_y`, the cells by which a bristle of unit strength overshoots the outline
    fray_y: Array


class _BrushSamples(NamedTuple):
    """The state of the brush at each point of all paths. Lengths are in cells."""

    x: Array
    y: Array
    tangent_x: Array
    tangent_y: Array
    radius: Array
    dryness: Array  # 0 to 1
    load: Array  # about 1
    texture_x: Array  # texels, on the centerline
    texture_y: Array
    texel_density: Array  # texels per cell across the stroke; streaks converge where it tapers
    tilt: Array  # -1 to 1: the side of the stroke that the tip of the brush runs along, and keeps wet
    core_radius: Array
    fray: Array


def _smoothstep(values: Array, low: float | Array, high: float | Array) -> Array:
    ramp = np.minimum(np.maximum((values - low) / (high - low), 0), 1)
    return ramp * ramp * (3 - 2 * ramp)


def _simulate_brush(paths: list[StrokePath], state: BrushState, is_continuation: bool) -> _BrushSamples:
    counts = np.array([len(path.points) for path in paths])
    first_indices, last_indices = counts.cumsum() - counts, counts.cumsum() - 1
    points, radii = np.concatenate([path.points for path in paths]), np.concatenate([path.radii for path in paths])
    path_index = np.repeat(np.arange(len(paths)), counts)
    distance = (np.arange(len(points)) - first_indices[path_index]) * POINT_SPACING
    length = (counts - 1)[path_index] * POINT_SPACING
    mean_radius = (np.add.reduceat(radii, first_indices) / counts)[path_index]
    # Random values are looked up by location, so editing one stroke leaves the others' texture unchanged.
    columns, rows = (points[first_indices + counts // 2] // 8).astype(int)[path_index].T % 16
    speed, side, phase, texture_x, texture_y, splay, fineness = state.create_rng(0).random((7, 16, 16))[
        :, rows, columns
    ]
    modulation = np.sin(distance / 8 + 6.3 * phase) + 0.6 * np.sin(distance / 3.1 + 40 * phase)

    if is_continuation:
        travel, end_proximity = 0.8 * _smoothstep(np.minimum(distance, length - distance), -3, 6), 0 * distance
    else:
        # The brush pauses, and ink flows back into its tip, at a corner and where a stroke ends at full width.
        gaps = np.linalg.norm(points[last_indices, None] - points[np.append(first_indices, last_indices)], axis=2)
        is_corner = ((gaps < 2).sum(1) > 1)[path_index]
        pause = np.maximum(0.7 * _smoothstep(radii[last_indices][path_index] / mean_radius, 0.65, 1), 0.9 * is_corner)
        travel = _smoothstep(distance, 0, 8 + 4 * mean_radius) * (0.72 + 0.28 * distance / length + distance / 300)
        travel *= 1 - pause * _smoothstep(distance - length, -3 * mean_radius - 4, 0)
        end_proximity = 0.45 * _smoothstep(-distance, -5, 0) + (1.15 - 0.8 * pause) * _smoothstep(
            distance - length, -7, 0
        )
    # The brush slows down in a bend, where its ink has time to fill the gaps.
    tangents = np.concatenate([path.tangents for path in paths])
    bend = np.linalg.norm(np.diff(tangents, axis=0, prepend=tangents[:1]), axis=1) * (distance > 0) * (radii + 2)
    travel /= 1 + np.square(1.7 * cv2.GaussianBlur(bend[None], (11, 1), 2.5)[0])
    writing_order = (points @ (0.3, 0.7) / GRID_SIZE).clip(0, 1)
    # Dots and short, wide strokes are pressed rather than swept.
    speed = speed * _smoothstep(length / mean_radius, 2, 9)
    # Most strokes of a moist brush are solid and a few are streaked; an empty brush streaks them all.
    speed_weight = 0.85 - 0.5 * state.dryness
    dryness = (0.25 + 0.75 * travel) * (0.98 + speed_weight * (speed - 0.72) + 0.25 * writing_order + 0.05 * modulation)
    # Where strokes have merged, the path says little about the brush's direction, so the ink stays solid.
    alignment = cv2.GaussianBlur(np.concatenate([path.alignment for path in paths])[None], (13, 1), 3)[0]
    dryness *= 1.05 - (0.75 - 0.25 * state.dryness) * (1 - _smoothstep(alignment, 0.15, 0.75))
    # Thin strokes are fast and therefore dry, but a hairline has no room for streaks.
    dryness *= (radii.mean() / radii).clip(0.6, 1.5) ** 0.3 * (0.22 + 0.78 * _smoothstep(radii, 0.5, 2.0))
    # The brush lifts off the paper over the last cells of a sweep, so its tip breaks up on the grain.
    dryness += 0.35 * _smoothstep(end_proximity, 0.6, 1.15)
    return _BrushSamples(
        x=points[:, 0],
        y=points[:, 1],
        tangent_x=tangents[:, 0],
        tangent_y=tangents[:, 1],
        radius=radii,
        dryness=np.tanh((1.28 - 0.4 * state.bleed) * state.dryness**0.55 * dryness) * 1.06,
        load=1.15 + 0.3 * np.exp(-distance / 10) - 0.25 * distance / (length + 20) + 0.05 * modulation - 0.3 * speed,
        # Sampling the texture is fastest away from its border.
        texture_x=distance + 16 + 150 * texture_x,
        texture_y=200 + 624 * texture_y,
        texel_density=(4.5 / radii) ** 0.3 * (0.8 + 0.9 * fineness**2) / BRISTLE_TEXEL_SIZE,
        tilt=np.where(side < 0.5, side - 1, side) * (0.85 + 0.15 * np.sin(distance / 7 + 20 * phase)),
        core_radius=(0.55 + 0.15 * radii) * (1.1 + 0.3 * modulation),
        fray=state.dryness**0.3 * (0.7 + 1.5 * splay**2) * (0.12 + end_proximity) * (radii / 1.2).clip(max=1),
    )


def compute_bristle_fields(
    paths: list[StrokePath], shape: Shape, state: BrushState, is_continuation: bool = False
) -> BristleFields:
    """Simulate the brush along `paths` on a grid of `shape`. A continuation has no landing and no final pause."""
    boxes, point_indices, cell_indices, point_count = [], [], [], 0
    grid_indices = np.arange(shape[0] * shape[1]).reshape(shape)
    center_y, center_x = np.indices(shape, np.float32) + 0.5
    for path in paths:
        padding = float(path.radii.max()) + _RIBBON_PADDING
        left, top = (max(int(value - padding), 0) for value in path.points.min(0).tolist())
        right, bottom = (int(value + padding) + 1 for value in path.points.max(0).tolist())
        nearest = find_nearest_points(center_x[0, left:right], center_y[top:bottom, 0], path.points)
        boxes.append((left, top, *nearest.shape))
        point_indices.append(nearest.ravel() + point_count)
        cell_indices.append(grid_indices[top:bottom, left:right].ravel())
        point_count += len(path.points)

    # From here on, each array has one element for every cell of every ribbon.
    cells = np.concatenate(cell_indices)
    samples = np.array(_simulate_brush(paths, state, is_continuation), np.float32)
    brush = _BrushSamples(*samples.take(np.concatenate(point_indices), 1))
    x, y = center_x.take(cells) - brush.x, center_y.take(cells) - brush.y
    along, across = x * brush.tangent_x + y * brush.tangent_y, y * brush.tangent_x - x * brush.tangent_y
    edge_distance = np.sqrt(x * x + y * y) - brush.radius
    min_edge_distance = np.full(grid_indices.size, np.inf, np.float32)
    np.minimum.at(min_edge_distance, cells, edge_distance)
    # Ink that no stroke's width accounts for belongs to the nearest stroke.
    excess = np.maximum(edge_distance - np.maximum(min_edge_distance.take(cells), 0), 0)
    membership = np.maximum(1 - excess / 1.2, 0)

    def accumulate(values: Array | int) -> Array:
        """Sum each cell's values over the strokes that it belongs to."""
        total = np.bincount(cells, membership * values, grid_indices.size).astype(np.float32).reshape(shape)
        return cv2.GaussianBlur(total, (5, 5), 1.0)

    weight = accumulate(1) + np.float32(1e-3)
    # Round caps are left out: two paths that meet at a corner are one movement, not a crossing.
    overlap = (accumulate((np.minimum(0.8 - edge_distance, 2 - np.abs(along))).clip(0, 1)) - 1).clip(0, 1)
    # The side of the stroke away from the tip dries first, and its edge is ragged even when the rest is solid.
    heel_offset = (-brush.tilt * across / brush.radius).clip(-1.1, 1.1)
    dryness = brush.dryness * (1 + 0.2 * heel_offset) + 0.3 * np.sqrt(brush.dryness) * np.maximum(heel_offset, 0) ** 3
    # Crossings stay wet, and so do bulges, which may be dots that the tracing pruned.
    dryness = (
        np.minimum(dryness, 1) * (1 - 0.45 * overlap.take(cells)) * (1 - 0.25 * (edge_distance - 1.3).clip(0, 2.5))
    )
    fields = np.stack(
        [
            brush.texture_x + along,
            brush.texture_y + across * brush.texel_density,
            _WET_THRESHOLD + (_DRY_THRESHOLD - _WET_THRESHOLD) * dryness + 4 * excess,
            (across - 0.8 * brush.tilt * np.maximum(brush.radius - 1, 0)) / brush.core_radius,
        ]
    )
    parts = np.split(fields, np.cumsum([len(indices) for indices in cell_indices])[:-1], axis=1)
    return BristleFields(
        [Ribbon(left, top, part.reshape(4, *size)) for (left, top, *size), part in zip(boxes, parts, strict=True)],
        deposit=(accumulate(brush.load) + np.float32(1e-3)) / weight + 0.5 * overlap,
        wetness=1 - accumulate(_smoothstep(dryness, 0.25, 0.8)) / weight,
        fray_x=accumulate(brush.fray * brush.tangent_x) / (weight * weight + np.float32(0.1)),
        fray_y=accumulate(brush.fray * brush.tangent_y) / (weight * weight + np.float32(0.1)),
    )
