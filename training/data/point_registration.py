"""Move a reference skeleton's control points onto the skeleton of a real glyph.

Matching is annealed, debiased Sinkhorn transport on position and direction. Between matchings the points follow
a Gaussian process, whose kernels let the character, a neighborhood and a single stroke each move a little.
"""

import numpy as np
import torch
from torch import Tensor

from calli_model.skeleton.strokes import Strokes, compute_arc_lengths
from calli_model.types import Array

BLUR_SCHEDULE: tuple[float, ...] = (0.085, 0.065, 0.05, 0.04, 0.03, 0.024, 0.018, 0.014, 0.011)  # normalized


def sample_point_cloud(strokes: Strokes, count: int) -> Array:
    """(count, 4): points spread evenly over the strokes, each with its direction. Dots count as short strokes."""
    strokes = [stroke if len(stroke) > 1 else stroke.repeat(2, 0) for stroke in strokes]
    points = np.concatenate(strokes)
    segments = np.diff(points, axis=0)
    lengths = np.diff(compute_arc_lengths(points))
    jumps = np.cumsum([len(stroke) for stroke in strokes])[:-1] - 1
    weights = (
        lengths + np.repeat([0.02 / (len(stroke) - 1) for stroke in strokes], [len(stroke) for stroke in strokes])[:-1]
    )
    weights[jumps] = 0
    ends = weights.cumsum()
    target = (np.arange(count) + 0.5) * (ends[-1] / count)
    indices = np.searchsorted(ends, target)
    samples = points[indices + 1] - segments[indices] * ((ends[indices] - target) / weights[indices])[:, None]
    return np.concatenate([samples, _encode_directions(torch.from_numpy(segments[indices])).numpy()], 1).astype(
        np.float32
    )


def _encode_directions(segments: Tensor) -> Tensor:
    """The doubled angle as a unit vector, so that a line and its reverse agree."""
    x, y = segments.unbind(-1)
    return torch.stack([x * x - y * y, 2 * x * y], -1) / (x * x + y * y + 1e-7)[..., None]


def _compute_squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return torch.baddbmm(a.square().sum(2)[:, :, None] + b.square().sum(2)[:, None], a, b.mT, alpha=-2)


def _evaluate_gaussian(squared: Tensor, width: float) -> Tensor:
    return (squared * (-0.5 / width**2)).clamp_(min=-25).exp_()  # the clamp avoids slow denormal numbers


def _compute_masses(control_points: Tensor) -> Tensor:
    """Each control point's fraction of the total length."""
    lengths = control_points.diff(dim=2).norm(dim=3) + 0.02 / control_points.shape[2]
    masses = (torch.nn.functional.pad(lengths, (1, 0)) + torch.nn.functional.pad(lengths, (0, 1))).flatten(1)
    return (masses / masses.sum(1, keepdim=True))[..., None]


def _build_kernel(control_points: Tensor, has_stroke_order: bool) -> Tensor:
    points = control_points.flatten(1, 2)
    squared = _compute_squared_distances(points, points)
    kernel = 0.07**2 * _evaluate_gaussian(squared, 0.4) + 0.03**2 * _evaluate_gaussian(squared, 0.13)
    if not has_stroke_order:
        return kernel + 0.008**2 * _evaluate_gaussian(squared, 0.06)
    arc_lengths = torch.nn.functional.pad(control_points.diff(dim=2).norm(dim=3).cumsum(2), (1, 0))
    squared_arc_distances = (arc_lengths[..., None] - arc_lengths[..., None, :]).square()
    self_term = (
        0.012**2
        + 0.025**2 * _evaluate_gaussian(squared_arc_distances, 0.2)
        + 0.008**2 * _evaluate_gaussian(squared_arc_distances, 0.06)
    )
    count, strokes, length = arc_lengths.shape
    kernel.view(count, strokes, length, strokes, length).diagonal(dim1=1, dim2=3).add_(self_term.permute(0, 2, 3, 1))
    return kernel


def align_moments(control_points: Tensor, targets: Tensor) -> Tensor:
    """Give (B, strokes, points, 2) control points the mean and variance of (B, M, 4) clouds, on each axis."""
    points, masses = control_points.flatten(1, 2), _compute_masses(control_points)
    points = points - (points * masses).sum(1, keepdim=True)
    deviation = ((points.square() * masses).sum(1, keepdim=True) + 1e-3).sqrt()
    target = (targets[..., :2].var(1, keepdim=True) + 1e-3).sqrt()
    return (points * target / deviation + targets[..., :2].mean(1, keepdim=True)).view_as(control_points)


@torch.no_grad()
def register(control_points: Tensor, targets: Tensor, has_stroke_order: bool, blurs: tuple[float, ...]) -> Tensor:
    """Return the registered control points. Strokes move independently only if they have a stroke order."""
    current = control_points
    start, kernel = control_points.flatten(1, 2), _build_kernel(control_points, has_stroke_order)
    for blur in blurs:
        points, masses = current.flatten(1, 2), _compute_masses(current)
        direction_weight = 0.012 + 0.55 * blur  # what a difference of direction costs, as a distance
        features = torch.cat(
            [points, direction_weight * _encode_directions(torch.gradient(current, dim=2)[0]).flatten(1, 2)], 2
        )
        cross_kernel = _evaluate_gaussian(
            _compute_squared_distances(features, targets * torch.tensor([1, 1, direction_weight, direction_weight])),
            blur,
        )
        self_kernel = _evaluate_gaussian(_compute_squared_distances(features, features), blur)
        rows = self_term = torch.ones_like(masses)
        for _ in range(5):
            # The powers below 1 let mass go unmatched: brushes add ligatures, and merge strokes.
            columns = ((masses * rows).mT @ cross_kernel + 1e-4).mT ** -0.8 / targets.shape[1]
            rows = (cross_kernel @ columns + 1e-4) ** -0.8
            self_term = (self_term * (self_kernel @ (masses * self_term) + 1e-4) ** -0.8).sqrt()
        matched_mass = cross_kernel @ columns
        # Blurred matching pulls the ends of strokes inward. Matching the reference to itself measures that pull.
        bias = self_kernel @ (masses * self_term * points) / (self_kernel @ (masses * self_term)) - points
        target = cross_kernel @ (columns * targets[..., :2]) / matched_mass - bias
        confidence = (masses * (rows * matched_mass).clamp(max=1.2) * 160).clamp(min=1e-3)
        system = kernel + torch.diag_embed((0.9 * blur) ** 2 / confidence[..., 0])
        current = (start + kernel @ torch.cholesky_solve(target - start, torch.linalg.cholesky(system))).view_as(
            control_points
        )
    return current


def compute_registration_error(control_points: Tensor, targets: Tensor) -> Tensor:
    """Return (B,) symmetric distances in normalized coordinates. The fourth power makes one missed stroke count."""
    dense = torch.nn.functional.interpolate(
        control_points, (3 * control_points.shape[2], 2), mode="bilinear", align_corners=True
    )
    squared = _compute_squared_distances(dense.flatten(1, 2), targets[..., :2]).clamp_(min=0)
    return (
        ((squared.amin(2).square() * _compute_masses(dense)[..., 0]).sum(1) + squared.amin(1).square().mean(1)) / 2
    ) ** 0.25
