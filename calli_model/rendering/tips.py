"""Extend tapering stroke ends to the fine points that the tip of a brush leaves."""

import numpy as np

from ..types import Array
from .shape_upscaler import UPSCALE_FACTOR
from .stroke_paths import StrokePath

_MAX_END_RADIUS = 1.7  # cells; a wider end is blunt on purpose
_TAPER_POINT_COUNT = 6
_MIN_RADIUS_GAIN = 0.25  # cells, over that many points from the end
_MIN_POINT_COUNT = 7  # a shorter path is a corner or a bulge, where a point would be a spur
_MAX_EXTENSION = 3.0  # cells
_CLEARANCE = 2.0  # cells of paper that must remain around an extension, so that it never joins two strokes


def sharpen_tips(distance: Array, paths: list[StrokePath]) -> None:
    """Add a cone to each free, tapering end of `paths` in the upscaled signed `distance` field, in place."""
    for path in paths:
        for step in (1, -1):
            points, radii = path.points[::step], path.radii[::step]
            radius_gain = radii[:_TAPER_POINT_COUNT].max() - radii[0]
            if len(points) >= _MIN_POINT_COUNT and radii[0] < _MAX_END_RADIUS and radius_gain > _MIN_RADIUS_GAIN:
                # The gentler the taper, the longer the point.
                extension = min(0.5 + 2.4 / radius_gain, _MAX_EXTENSION)
                _add_cone(distance, points[0], -step * path.tangents[::step][1], float(extension))


def _add_cone(distance: Array, end: Array, direction: Array, extension: float) -> None:
    reach = _MAX_EXTENSION + _CLEARANCE + 1
    (left, top), (right, bottom) = ((end + np.array([[-reach], [reach]])) * UPSCALE_FACTOR).astype(int).tolist()
    if min(left, top) < 0 or right > distance.shape[1] or bottom > distance.shape[0]:
        return
    patch = distance[top:bottom, left:right]
    (end_x, end_y), (direction_x, direction_y) = end.tolist(), direction.tolist()
    x = (np.arange(left, right, dtype=np.float32) + 0.5) / UPSCALE_FACTOR - end_x
    y = (np.arange(top, bottom, dtype=np.float32)[:, None] + 0.5) / UPSCALE_FACTOR - end_y
    along, across = x * direction_x + y * direction_y, y * direction_x - x * direction_y
    is_ink = (patch > 0) & (np.abs(across) < _CLEARANCE + 0.5)
    base = is_ink & (np.abs(along + 0.5) < 0.5)
    if not base.any() or (is_ink & (along > 2.5) & (along < extension + _CLEARANCE)).any():
        return
    # The cone follows the stroke's actual cross-section and tip, which the smoothed path may miss.
    base_radius, base_center = base.sum() / UPSCALE_FACTOR**2 / 2, across[base].mean()
    across -= base_center
    tip = is_ink & (along > 0) & (along <= 2.5)
    if tip.any():
        across -= (along + 0.5) * (across[tip].mean() / (along[tip].mean() + 0.5)).clip(-0.5, 0.5)
    cone = base_radius * ((extension - along) / (extension + 0.5)).clip(max=1) - np.abs(across)
    np.maximum(patch, np.minimum(cone, along + 1.5), out=patch)
