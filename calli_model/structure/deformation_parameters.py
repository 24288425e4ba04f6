"""A style's global deformation: its aspect ratio, its distribution of mass, its stroke angles and its ligature length.

The deformation model predicts each stroke's median position, and medians understate the first three. These parameters
are fitted after training, so that deformed skeletons have the statistics of real glyphs. They form one vector, which
blends and scales linearly. Lengths are in normalized coordinates.
"""

import numpy as np
import torch

from ..skeleton.strokes import Strokes, compute_arc_lengths, compute_bounds, resample_stroke, transform_points
from ..types import Array

WARP_FIELD_COUNT = 7
ANGLE_BIN_COUNT = 90  # over 180 degrees
# The parts of the parameter vector.
ASPECT, WARP_WEIGHTS, ROTATIONS = slice(0, 2), slice(2, 2 + WARP_FIELD_COUNT), slice(2 + WARP_FIELD_COUNT, -1)
LIGATURE_LENGTH_OFFSET = -1  # added to the maximum length of a ligature in 行书
PARAMETER_COUNT = 2 + WARP_FIELD_COUNT + ANGLE_BIN_COUNT + 1

_POINT_SPACING = 0.025
_MIN_EXTENT = 0.25  # the bounding box of 一 counts as this high
_CONTACT_DISTANCE = 0.02  # strokes this near each other move together
_FLAT_SWEEP_ANGLE = np.radians(40)


def resample_evenly(strokes: Strokes) -> Strokes:
    return [resample_stroke(stroke, 2 + int(compute_arc_lengths(stroke)[-1] / _POINT_SPACING)) for stroke in strokes]


def compute_half_extents(strokes: Strokes) -> tuple[Array, Array]:
    """Return the bounding box's center, and half its width and height."""
    center, size = compute_bounds(strokes)
    return center, np.maximum(size, _MIN_EXTENT) / 2


def compute_log_aspect(strokes: Strokes) -> float:
    return float(np.log(np.divide(*compute_half_extents(strokes)[1])))


def evaluate_warp_fields(points: Array) -> Array:
    """(N, 2) points from -1 to 1 in the bounding box -> (N, 2, WARP_FIELD_COUNT) displacements that preserve it."""
    x, y = points.T
    inner_x, inner_y, zeros = 1 - x * x, 1 - y * y, np.zeros_like(x)
    corners = 2 * x * y * np.minimum(inner_x, inner_y)
    horizontal = [inner_x, zeros, x * inner_x, zeros, y * corners, x * y * inner_x, zeros]
    vertical = [zeros, inner_y, zeros, y * inner_y, x * corners, zeros, x * y * inner_y]
    return np.array([horizontal, vertical]).transpose(2, 0, 1)


def compute_angle_bins(segments: Array) -> Array:
    """(N, 2) segment vectors -> (N,) fractional bin indices. A segment and its reverse share a bin."""
    return np.arctan2(segments[:, 1], segments[:, 0]) % np.pi * (ANGLE_BIN_COUNT / np.pi)


def adjust_aspect(strokes: Strokes, aspect: Array) -> Strokes:
    """`aspect` holds the intercept and slope of the change in log aspect, as a function of the log aspect."""
    center = compute_bounds(strokes)[0]
    factors = np.exp((aspect[0] + aspect[1] * compute_log_aspect(strokes)) * np.array([0.5, -0.5]))
    return transform_points(strokes, lambda points: (points - center) * factors + center)


def warp_interior(strokes: Strokes, weights: Array) -> Strokes:
    center, half = compute_half_extents(strokes)
    return transform_points(
        strokes, lambda points: points + evaluate_warp_fields((points - center) / half) @ weights * half
    )


def rotate_segments(strokes: Strokes, rotations: Array, has_stroke_order: bool) -> Strokes:
    """Rotate each segment of evenly resampled strokes by its bin's radians, as far as their contacts allow."""
    points = np.concatenate(strokes)
    stroke_indices = np.repeat(range(len(strokes)), [len(stroke) for stroke in strokes])
    starts = np.flatnonzero(stroke_indices[1:] == stroke_indices[:-1])
    segments = points[starts + 1] - points[starts]
    angles = np.interp(
        compute_angle_bins(segments), np.arange(ANGLE_BIN_COUNT) + 0.5, rotations, period=ANGLE_BIN_COUNT
    )
    if has_stroke_order:  # a flat sweep to the left keeps its slope, which is all that distinguishes 千 from 干
        angles[(segments[:, 0] < 0) & (np.abs(segments[:, 1]) < np.tan(_FLAT_SWEEP_ANGLE) * -segments[:, 0])] = 0
    changes = segments * (np.cos(angles) - 1)[:, None] + segments[:, ::-1] * (-1, 1) * np.sin(angles)[:, None]
    forces = np.zeros_like(points, np.float32)
    forces[starts + 1] += changes
    forces[starts] -= changes

    # Laplacian least squares. It runs in torch because NumPy's BLAS threads would compete with torch's.
    nodes = torch.from_numpy(points).float()
    stiffness = (0.3 - 0.3 * (torch.cdist(nodes, nodes) / (2 * _CONTACT_DISTANCE)).square()).clamp_(min=0)
    stiffness *= torch.from_numpy(stroke_indices[:, None] != stroke_indices)
    edges = torch.from_numpy(starts)
    stiffness[edges, edges + 1] = stiffness[edges + 1, edges] = 1
    laplacian = torch.diag(stiffness.sum(1) + 0.002) - stiffness
    displacements = torch.cholesky_solve(torch.from_numpy(forces), torch.linalg.cholesky(laplacian)).numpy()
    return transform_points(strokes, lambda _: points + displacements)


def apply_deformation_parameters(strokes: Strokes, parameters: Array, has_stroke_order: bool) -> Strokes:
    if not parameters.any():
        return strokes
    strokes = warp_interior(adjust_aspect(resample_evenly(strokes), parameters[ASPECT]), parameters[WARP_WEIGHTS])
    return rotate_segments(strokes, parameters[ROTATIONS], has_stroke_order)
