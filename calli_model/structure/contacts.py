"""Preserve how strokes meet and compare, which is all that distinguishes 田 from 由, or 未 from 末.

Control points are (strokes, points, 2), and distances are in normalized coordinates.
"""

import numpy as np
import torch

from ..types import Array

_OVERHANG = 0.04  # a stroke that passes another by less than this only touches it
_VISIBLE_OVERHANG = 0.075  # enough to show beyond a heavy stroke
_TOUCH_GAP, _SEPARATION_GAP = 0.022, 0.05
_JOINT_GAP = 0.048  # the font's own ink covers a smaller gap
_DISTINCT_GAP, _COLLISION_GAP = 0.05, 0.022
_DOT_LENGTH, _DOT_CLEARANCE = 0.25, 0.085  # the length of a short stroke, and its clearance
_END_CLEARANCE, _FACING_COSINE = 0.12, 0.4  # a free end's clearance, and the cosine within which it lies ahead
_MIN_LENGTH_RATIO = 1.5  # one horizontal against another
_TALL_ASPECT, _WIDE_ASPECT = 0.78, 1.02  # width over height
_MAX_EXTENSION = 0.12  # the furthest that an end is extended into a stroke
_MIN_SWEEP_SLOPE = 0.3  # drop divided by horizontal length
_MAX_SIMPLE_STROKE_COUNT = 8  # strokes; in denser characters the lengths of horizontals are a matter of style


def _compute_lengths(control_points: Array) -> Array:
    return np.hypot(*np.diff(control_points, axis=1).T).sum(0)


def _compute_overhangs(control_points: Array) -> Array:
    """(2, strokes, strokes): how far each stroke's start, and its end, reach past each crossing, or -1."""
    count, segment_count = len(control_points), control_points.shape[1] - 1
    starts, segments = control_points[:, :-1].reshape(-1, 2), np.diff(control_points, axis=1).reshape(-1, 2)
    lengths = np.hypot(*segments.T)
    dx, dy = (starts[None, :, axis] - starts[:, None, axis] for axis in (0, 1))
    cross_products = segments[:, None, 0] * segments[None, :, 1] - segments[:, None, 1] * segments[None, :, 0]
    fraction = (dx * segments[None, :, 1] - dy * segments[None, :, 0]) / np.where(
        cross_products == 0, 1e-12, cross_products
    )  # of the row's segment
    within = (fraction >= 0) & (fraction <= 1)
    rows, columns = np.nonzero(within & within.T)
    along = lengths.reshape(count, segment_count).cumsum(1)
    reached = along.ravel()[rows] - (1 - fraction[rows, columns]) * lengths[rows]
    overhangs = np.full((2, count, count), -1.0)
    overhangs[:, rows // segment_count, columns // segment_count] = reached, along[rows // segment_count, -1] - reached
    overhangs[:, range(count), range(count)] = -1
    return overhangs


def _compute_nearest_offsets(
    control_points: Array, point_indices: tuple[int, ...] = (0, -1), stroke_indices: Array | slice = slice(None)
) -> Array:
    """(point_indices, stroke_indices, strokes) complex offsets from those points to each stroke's nearest point."""
    points = control_points[..., 0] + 1j * control_points[..., 1]
    segments, offsets = np.diff(points), points[:, :-1] - points[stroke_indices].T[point_indices, :, None, None]
    offsets += segments * (-offsets / np.where(segments == 0, 1, segments)).real.clip(0, 1)
    return np.take_along_axis(offsets, np.abs(offsets).argmin(3, keepdims=True), 3)[..., 0]


def _compute_crossing_depths(overhangs: Array) -> Array:
    """How far the nearest of the four ends reaches past each crossing."""
    return np.minimum(overhangs.min(0), overhangs.min(0).T)


def _compute_contacts(control_points: Array) -> tuple[Array, Array]:
    """For each pair of strokes, the gap between them and the depth of their crossing."""
    count, points = len(control_points), 2 * control_points.shape[1] - 1
    dense = torch.nn.functional.interpolate(
        torch.from_numpy(control_points).mT, points, mode="linear", align_corners=True
    ).mT.flatten(0, 1)
    gaps = torch.cdist(dense, dense).view(count, points, -1).amin(1).view(count, count, points).amin(2).numpy()
    depths = _compute_crossing_depths(_compute_overhangs(control_points))
    return np.where(depths >= 0, 0, gaps), depths


def constrain_displacements(control_points: Array, displacements: Array) -> Array:
    """Reduce the displacements of any strokes that would newly cross, collide or come apart."""
    gaps, depth = _compute_contacts(control_points)
    fractions = np.ones(len(control_points), np.float32)
    while True:
        new_gaps, new_depth = _compute_contacts(control_points + displacements * fractions[:, None, None])
        changed = (new_depth > np.where(depth < 0.4 * _OVERHANG, _OVERHANG, np.inf)) | (
            (depth > _OVERHANG) & (new_depth < 0.7 * _OVERHANG)
        )
        changed |= ((gaps < _TOUCH_GAP) & (new_gaps > _SEPARATION_GAP)) | (
            (gaps > _DISTINCT_GAP) & (new_gaps < _COLLISION_GAP)
        )
        np.fill_diagonal(changed, False)
        violations = changed.any(1) & (fractions > 0)
        if not violations.any():
            return displacements * fractions[:, None, None]
        fractions[violations] -= 0.25


def compute_repairs(before: Array, after: Array) -> Array:
    """Displacements that restore whatever a warp has flattened away, and that confusable characters differ by."""
    gaps = np.abs(_compute_nearest_offsets(before))  # from each end to each stroke, in the reference
    repaired = after + _retract_free_ends(before, gaps, after)
    repaired += _restore_overhangs(before, gaps, repaired)
    repaired += _close_joints(gaps, repaired)
    for repair in (
        (_restore_horizontal_lengths, _restore_sweep_slope, _restore_aspect)
        if len(before) <= _MAX_SIMPLE_STROKE_COUNT
        else ()
    ):
        repair(before, repaired)
    _separate_dots(before, repaired)
    return repaired - after


def _retract_free_ends(before: Array, gaps: Array, after: Array) -> Array:
    """Displacements that retract a free end from a stroke that it came too near. Ink would join them, as in 戈."""
    distances, ahead = _compute_end_distances(after)
    facing = ahead / (distances + 1e-6)
    crowded = (facing > _FACING_COSINE) & (_compute_contacts(before)[0] > _JOINT_GAP)
    deficit = np.where(crowded, (np.minimum(gaps, _END_CLEARANCE) - distances) / facing.clip(_FACING_COSINE), 0).max(2)
    is_free = ((gaps > _JOINT_GAP) | np.eye(len(after), dtype=bool)).all(2) & (_compute_lengths(before) > _DOT_LENGTH)
    overhangs = _compute_overhangs(after)
    spare = np.where(overhangs < 0, np.inf, overhangs - _VISIBLE_OVERHANG).min(2)  # so that no crossing is undone
    return _extend_ends(after, -np.minimum(deficit, spare).clip(0, 0.2 * _compute_lengths(after)) * is_free)


def _restore_overhangs(before: Array, gaps: Array, after: Array) -> Array:
    """Displacements that extend tips beyond their crossings, and retract an end that should only touch."""
    old, new = _compute_overhangs(before), _compute_overhangs(after)
    # Measured straight across: a tip that curls along the stroke that it crosses does not show.
    deficit = np.minimum(gaps, _VISIBLE_OVERHANG) - np.abs(_compute_nearest_offsets(after))
    short = np.where((_compute_crossing_depths(old) > _OVERHANG) & (new >= 0), deficit, 0).max(2)
    through = (old < 0.6 * _OVERHANG) & (new > 0) & (new < 1.5 * _OVERHANG) & (new.min(0).T > _VISIBLE_OVERHANG)
    short -= np.where(through, new, 0).max(2) * (short == 0)
    return _extend_ends(after, short)


def _close_joints(gaps: Array, after: Array) -> Array:
    """Displacements that carry an end into the stroke that it meets. Medians stop short, which would leave a slit."""
    distances, ahead = _compute_end_distances(after)
    meets = (gaps < _JOINT_GAP) & (ahead > 0.6 * distances) & ~np.eye(len(after), dtype=bool)
    return _extend_ends(after, np.where(meets, ahead - 0.4 * _TOUCH_GAP, 0).max(2).clip(0, _MAX_EXTENSION))


def _compute_headings(control_points: Array) -> Array:
    """(2, strokes, 2) unit vectors, outward at each stroke's start and at its end."""
    segments = np.stack([control_points[:, 0] - control_points[:, 2], control_points[:, -1] - control_points[:, -3]])
    return segments / (np.linalg.norm(segments, axis=2, keepdims=True) + 1e-6)


def _compute_end_distances(control_points: Array) -> tuple[Array, Array]:
    """(2, strokes, strokes): the distance from each end to each stroke, and how much of it lies straight ahead."""
    headings, segments = _compute_headings(control_points) @ (1, 1j), _compute_nearest_offsets(control_points)
    return np.abs(segments), (segments * headings.conj()[..., None]).real


def _extend_ends(control_points: Array, lengths: Array) -> Array:
    """Displacements that add (2, strokes) `lengths` at each stroke's start, and at its end."""
    pulls = _compute_headings(control_points) * lengths[..., None]
    fade = np.linspace(1, -2, control_points.shape[1]).clip(0)[:, None]
    return pulls[0][:, None] * fade + pulls[1][:, None] * fade[::-1]


def _separate_dots(before: Array, after: Array) -> None:
    """A short stroke keeps its distance from the others, in place. Ink would swallow it, and make 大 of 犬."""
    dots = np.flatnonzero(_compute_lengths(before) < _DOT_LENGTH)
    point_indices = 0, before.shape[1] // 2, -1
    old, initial = (_compute_nearest_offsets(each, point_indices, dots) for each in (before, after))
    target, toward = np.minimum(np.abs(old), _DOT_CLEARANCE), np.exp(1j * np.angle(old))
    fractions = np.linspace(1, -1, before.shape[1])
    for _ in range(4):  # a dot that is pushed from both sides settles between
        new = _compute_nearest_offsets(after, point_indices, dots)
        # A dot may have slid round the end of a stroke, but not across it.
        deficit = target - np.abs(new) * np.where((new * toward.conj()).real < 0, -1, 1)
        pushes = -toward * deficit.clip(0, _DOT_CLEARANCE) * (np.abs(new) < _DOT_CLEARANCE)
        pulls = np.exp(1j * np.angle(new)) * (np.abs(new) - np.abs(initial)).clip(0)
        pushes = np.where(target < _JOINT_GAP, pulls, pushes)  # an end that meets a stroke stays with it
        start, middle, end = 0.6 * pushes.sum(2)[..., None]
        displacements = (start + middle + end) / 3 + (start - end) / 2 * fractions
        after[dots] += np.stack([displacements.real, displacements.imag], 2)


def _restore_aspect(before: Array, after: Array) -> None:
    """日 stays upright and 曰 squat, in place."""
    old, new = (np.divide(*(np.ptp(each.reshape(-1, 2), axis=0) + 1e-3)) for each in (before, after))
    if len(before) <= 5:
        target = min(new, _TALL_ASPECT) if old < _TALL_ASPECT else max(new, _WIDE_ASPECT) if old > _WIDE_ASPECT else new
        after[..., 0] += (after[..., 0] - after[..., 0].mean()) * (target / new - 1)


def _restore_horizontal_lengths(before: Array, after: Array) -> None:
    """The longer of two stays the longer, as in 未 and 末, in place."""
    spans, middles = before[:, -1] - before[:, 0], before.mean(1)
    level = (spans[:, 0] > 0.15) & (np.ptp(before[..., 1], axis=1) < 0.3 * spans[:, 0])
    for long, short in np.argwhere(np.outer(level, level) & (spans[:, None, 0] > 1.12 * spans[:, 0])):
        widths = np.ptp(after[[long, short], :, 0], axis=1)
        if abs(middles[long, 0] - middles[short, 0]) < 0.08 and widths[0] < _MIN_LENGTH_RATIO * widths[1]:
            fraction = widths[0] / (_MIN_LENGTH_RATIO * widths[1])
            for index, factor in ((long, fraction**-0.4), (short, fraction**0.6)):
                after[index] += (after[index] - after[index].mean(0)) * (factor - 1)


def _restore_sweep_slope(before: Array, after: Array) -> None:
    """An opening sweep to the left keeps its slope, as in 千 and 夭 against 干 and 天, in place."""
    (old_run, old_fall), (run, fall) = ((each[0, -1] - each[0, 0]) * (-1, 1) for each in (before, after))
    if old_run > 0.2 and old_fall > 0:
        deficit = max(_MIN_SWEEP_SLOPE * run - fall, 0)
        after[0, :, 1] -= deficit * np.linspace(1, -0.6, after.shape[1]) / 1.6
