"""Sample a style's version of a reference skeleton.

The predicted displacements are split in two. The smooth part warps the whole glyph, so it cannot add, drop or cut a
stroke. The residual moves single strokes; it needs a stroke order, and is reduced wherever it would change a contact.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.random import Generator

from ..config import ModelConfig
from ..devices import get_module_device
from ..models.deformation_model import DeformationModel, StrokeBatch, get_structure_weights
from ..prompt.style import StyleCondition
from ..prompt.vocabulary import SCRIPTS
from ..references.lookup import ReferenceSkeleton
from ..skeleton.strokes import Strokes, compute_bounds, transform_points
from ..types import Array
from .contacts import compute_repairs, constrain_displacements
from .control_points import displace_strokes, normalize_strokes, sample_control_points
from .deformation_parameters import apply_deformation_parameters
from .heads import HOOK_HEIGHTS, rebuild_head

_DEFAULT_RESIDUAL_SCALE = 0.016  # for skeletons that the network was not trained on: seal script, letters and digits
_MAX_RESIDUAL_SCALE = 0.045
_MAX_EXTENT = 0.83  # of the canvas, which leaves room for the ink


class StructureCondition(NamedTuple):
    mixture_weights: Array  # (scripts + styles,)
    parameters: Array  # (PARAMETER_COUNT,); see `deformation_parameters`

    @classmethod
    def from_style(cls, style: StyleCondition, network: DeformationModel, config: ModelConfig) -> Self:
        """Any weight that the script's own styles leave over gets the mean of their parameters."""
        is_same_script = np.array([scripts[0] == style.script for scripts in config.styles.values()], float)
        mixture_weights = np.array(get_structure_weights(style, config))
        weights = mixture_weights[len(SCRIPTS) :] * is_same_script
        weights += (1 - weights.sum()) * is_same_script / max(is_same_script.sum(), 1)
        return cls(mixture_weights, weights @ network.deformation_table.cpu().numpy())


def _fit_smooth_warp(control_points: Array, displacements: Array) -> Callable[[Array], Array]:
    """Fit a displacement field by ridge regression on an 8 x 8 grid of Gaussian basis functions."""
    grid = np.linspace(0.03, 0.97, 8)

    def compute_features(points: Array) -> Array:
        x, y = (np.exp(-0.5 * ((points[:, axis, None] - grid) / 0.125) ** 2) for axis in (0, 1))
        gaussians = (x[:, :, None] * y[:, None]).reshape(len(points), -1)
        return np.column_stack([gaussians, 5 * (points - 0.5), np.full(len(points), 5)])

    # In torch, because NumPy's BLAS threads would compete with torch's.
    basis = torch.from_numpy(compute_features(control_points.reshape(-1, 2)))
    targets = torch.from_numpy(displacements.reshape(-1, 2)).double()
    weights = torch.linalg.solve(basis.T @ basis + 1.5 * torch.eye(basis.shape[1]), basis.T @ targets).numpy()
    return lambda points: compute_features(points) @ weights


def _sample_random_warp(points: Array, scale: float, rng: Generator) -> Array:
    """Return (N, 2) smooth random displacements: a slight shear and stretch, and a few long waves."""
    waves = np.sin(points @ rng.normal(0, 4.5, (2, 8)) + rng.uniform(0, 2 * np.pi, 8)) @ rng.normal(0, 0.12, (8, 2))
    return scale * (waves + (points - 0.5) @ rng.normal(0, 0.5, (2, 2)).clip(-0.7, 0.7))


def _deform_reference(
    reference: ReferenceSkeleton,
    normalized: Strokes,
    control_points: Array,
    displacements: Array,
    parameters: Array,
    residual_scale: float,
    rng: Generator,
) -> Strokes:
    warp = _fit_smooth_warp(control_points, displacements)
    residuals = np.zeros_like(displacements)
    if reference.has_stroke_order:
        offset, tilt = rng.normal(0, 0.14 * residual_scale, (len(control_points), 2, 1, 2)).swapaxes(0, 1)
        residuals = displacements - warp(control_points.reshape(-1, 2)).reshape(displacements.shape)
        residuals += offset + tilt * np.linspace(-1, 1, displacements.shape[1])[:, None]
        residuals = constrain_displacements(control_points, residuals.astype(np.float32))
    strokes = transform_points(
        displace_strokes(normalized, residuals),
        lambda points: points + warp(points) + _sample_random_warp(points, residual_scale, rng),
    )
    strokes = apply_deformation_parameters(strokes, parameters, reference.has_stroke_order)
    if reference.has_stroke_order:
        strokes = displace_strokes(strokes, compute_repairs(control_points, sample_control_points(strokes)))
        if reference.char in HOOK_HEIGHTS:
            strokes = rebuild_head(strokes, HOOK_HEIGHTS[reference.char])
    # The corpus normalizes every glyph's size, so the size comes from the reference. Keeping its diagonal lets a
    # narrow style also be tall.
    (center, size), (new_center, new_size) = compute_bounds(reference.strokes), compute_bounds(strokes)
    scale = min(np.hypot(*size) / max(np.hypot(*new_size), 0.04), _MAX_EXTENT / max(new_size.max(), 0.04))
    scale *= np.exp(residual_scale * rng.normal(0, 0.6))
    return transform_points(strokes, lambda points: (points - new_center) * scale + center)


@torch.no_grad()
def deform_references(
    network: DeformationModel,
    references: Sequence[ReferenceSkeleton],
    condition: StructureCondition,
    strength: float,
    rngs: Sequence[Generator],
) -> list[Strokes]:
    """Return one skeleton per reference, each sampled with its own generator. `strength` scales every change."""
    normalized = [normalize_strokes(reference.strokes, reference.has_stroke_order) for reference in references]
    control_points = [sample_control_points(strokes) for strokes in normalized]
    device = get_module_device(network)
    batch = StrokeBatch.collate(control_points, [reference.has_stroke_order for reference in references])
    mixture_weights = torch.tensor(condition.mixture_weights[None], dtype=torch.float32, device=device)
    outputs = network(StrokeBatch(*(tensor.to(device) for tensor in batch)), mixture_weights)
    displacements, residual_scales = (output.cpu().numpy() for output in outputs)
    skeletons = []
    for index, (reference, points) in enumerate(zip(references, control_points, strict=True)):
        learned_strength, residual_scale = 0.0, _DEFAULT_RESIDUAL_SCALE
        if reference.is_deformable:
            learned_strength = strength
            residual_scale = min(float(residual_scales[index, : len(points)].mean()), _MAX_RESIDUAL_SCALE)
        skeletons.append(
            _deform_reference(
                reference,
                normalized[index],
                points,
                learned_strength * displacements[index, : len(points)],
                learned_strength * condition.parameters,
                strength * residual_scale,
                rngs[index],
            )
        )
    return skeletons
