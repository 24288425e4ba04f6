"""Fit a style's deformation parameters, so that its deformed references have the statistics of its real glyphs."""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np

from calli_model.conditioning import STRUCTURE_STREAM, create_glyph_rng
from calli_model.models.deformation_model import DeformationModel
from calli_model.references.lookup import ReferenceSkeleton
from calli_model.skeleton.strokes import CANVAS_SIZE, SKELETON_EXTENT, Strokes, draw_strokes, fit_strokes
from calli_model.structure.deformation import StructureCondition, deform_references
from calli_model.structure.deformation_parameters import (
    ANGLE_BIN_COUNT,
    PARAMETER_COUNT,
    WARP_FIELD_COUNT,
    adjust_aspect,
    compute_angle_bins,
    compute_half_extents,
    compute_log_aspect,
    evaluate_warp_fields,
    resample_evenly,
    warp_interior,
)
from calli_model.structure.ligatures import MAX_LIGATURE_LENGTH, add_ligatures
from calli_model.types import Array

_MIN_SAMPLE_COUNT = 24  # of deformed references, so that their randomness averages out
# Ridge penalties, each as a number of glyphs' worth of evidence for no deformation.
_ASPECT_PENALTY, _WARP_PENALTY, _LIGATURE_PENALTY = np.array([1.1, 0.1]), 0.05, 2
_MAX_LIGATURE_SAMPLE_COUNT = 96
_CONNECTION_DISTANCE = 7  # px; strokes nearer than this are one connected component
_MAX_WARP_WEIGHT = 0.25  # beyond this a field would fold the glyph
_MAX_ROTATION = np.radians(18)
_AXIS_ANGLE_RANGE = np.radians([24, 40])  # from an axis: where strokes count as parallel to it, and where no longer


def fit_deformation_parameters(
    network: DeformationModel,
    mixture_weights: Array,
    references: Sequence[ReferenceSkeleton],
    real_skeletons: Sequence[Strokes],
) -> Array:
    """Return (PARAMETER_COUNT,) parameters. `references` and `real_skeletons` are of the same characters."""
    repeat_count = -(-_MIN_SAMPLE_COUNT // len(references))
    rngs = [create_glyph_rng(0, STRUCTURE_STREAM, index) for index in range(repeat_count * len(references))]
    condition = StructureCondition(mixture_weights, np.zeros(PARAMETER_COUNT))
    deformed = deform_references(network, [*references] * repeat_count, condition, 1, rngs)
    sources, targets = (
        [resample_evenly(fit_strokes(strokes, SKELETON_EXTENT)) for strokes in group]
        for group in (deformed, real_skeletons)
    )
    aspect = _fit_aspect(sources, targets * repeat_count, repeat_count)
    sources = [adjust_aspect(strokes, aspect) for strokes in sources]
    warp_weights = _fit_warp_weights(sources, targets)
    rotations = _fit_rotations([warp_interior(strokes, warp_weights) for strokes in sources], targets)
    length_offset = 0.0
    if any(reference.has_ligatures for reference in references):
        count = _MAX_LIGATURE_SAMPLE_COUNT
        length_offset = _fit_ligature_length_offset(deformed[:count], real_skeletons[:count])
    return np.concatenate([aspect, warp_weights, rotations, [length_offset]])


def _fit_ligature_length_offset(sources: Sequence[Strokes], targets: Sequence[Strokes]) -> float:
    """Find the offset at which ligatures leave `sources` with as many connected components as `targets`."""

    def count_components(skeletons: Sequence[Strokes]) -> float:
        images = (draw_strokes(strokes, CANVAS_SIZE, _CONNECTION_DISTANCE) for strokes in skeletons)
        return float(np.mean([cv2.connectedComponents(image)[0] for image in images]))

    offsets = np.array([0.5, 0.35, 0.25, 0.15, 0]) - MAX_LIGATURE_LENGTH
    counts = [count_components([[*chain(*add_ligatures(each, offset))] for each in sources]) for offset in offsets]
    offset = np.interp(count_components(targets), np.maximum.accumulate(counts), offsets)
    return offset * len(targets) / (len(targets) + _LIGATURE_PENALTY)


def _fit_aspect(sources: Sequence[Strokes], targets: Sequence[Strokes], repeat_count: int) -> Array:
    before, after = (np.array([compute_log_aspect(strokes) for strokes in group]) for group in (sources, targets))
    # A style may bring every character nearer to one aspect ratio, but a few samples must not make 耳 a sliver.
    inputs = np.column_stack([np.ones(len(before)), before])
    line = np.linalg.solve(inputs.T @ inputs + repeat_count * np.diag(_ASPECT_PENALTY), inputs.T @ (after - before))
    slope = np.clip(line[1], -0.7, 0)
    return np.array(
        [(after - before - slope * before).sum() / (len(before) + repeat_count * _ASPECT_PENALTY[0]), slope]
    )


def _compute_moments(points: Array) -> Array:
    x, y = points.T
    return np.array([x, y, x * x, y * y, 2 * x * x * y * y, x * x * y, x * y * y]).mean(1)


def _get_normalized_midpoints(strokes: Strokes) -> Array:
    center, half = compute_half_extents(strokes)
    return (np.concatenate([(stroke[1:] + stroke[:-1]) / 2 for stroke in strokes]) - center) / half


def _fit_warp_weights(sources: Sequence[Strokes], targets: Sequence[Strokes]) -> Array:
    """Take one Gauss-Newton step from the moments of the sources' points to those of the targets'."""
    clouds = [_get_normalized_midpoints(strokes) for strokes in sources]
    moments = np.mean([_compute_moments(cloud) for cloud in clouds], 0)
    perturbed = [[_compute_moments(each + 0.01 * field.T) for field in evaluate_warp_fields(each).T] for each in clouds]
    jacobian = (np.mean(perturbed, 0) - moments) / 0.01  # (WARP_FIELD_COUNT, moments)
    residual = np.mean([_compute_moments(_get_normalized_midpoints(strokes)) for strokes in targets], 0) - moments
    penalty = _WARP_PENALTY / len(targets) * np.eye(WARP_FIELD_COUNT)
    return np.linalg.solve(jacobian @ jacobian.T + penalty, jacobian @ residual).clip(
        -_MAX_WARP_WEIGHT, _MAX_WARP_WEIGHT
    )


def _compute_angle_histogram(skeletons: Sequence[Strokes]) -> Array:
    """Return the fraction of the total stroke length in each angle bin."""
    segments = np.concatenate([np.diff(stroke, axis=0) for strokes in skeletons for stroke in strokes])
    bins = compute_angle_bins(segments).astype(int) % ANGLE_BIN_COUNT
    lengths = np.bincount(bins, np.hypot(*segments.T), ANGLE_BIN_COUNT) + 1e-4
    return lengths / lengths.sum()


def _fit_rotations(sources: Sequence[Strokes], targets: Sequence[Strokes]) -> Array:
    """Solve optimal transport on the circle of angles: match quantiles, from the origin that moves them least."""
    source, target, count = _compute_angle_histogram(sources), _compute_angle_histogram(targets), ANGLE_BIN_COUNT
    quantiles, edges = source.cumsum() - source / 2, np.append(0, np.tile(target, 3).cumsum()) - 1
    matched = np.interp(quantiles + np.linspace(-0.3, 0.3, 241)[:, None], edges, np.arange(-count, 2 * count + 1))
    rotations = (matched - np.arange(count) - 0.5) * (np.pi / count)
    return _remove_divergence(rotations[(rotations**2 @ source).argmin()], source).clip(-_MAX_ROTATION, _MAX_ROTATION)


def _remove_divergence(rotations: Array, histogram: Array) -> Array:
    """Let horizontals, and verticals, rotate together or converge in angle, but not diverge.

    Thinning adds noise, so the angles of real skeletons spread wider than those of their strokes.
    """
    count = ANGLE_BIN_COUNT
    for axis in (0, count // 2):
        offsets = ((np.arange(count) - axis + count // 2) % count - count // 2 + 0.5) * (np.pi / count)
        weights = np.interp(np.abs(offsets), _AXIS_ANGLE_RANGE, [1, 0])
        peak = (histogram * weights).argmax()
        outward = np.sign(offsets - offsets[peak])
        rotations = rotations - weights * outward * (outward * (rotations - rotations[peak])).clip(0)
    return rotations
