"""Bounds on the ink that keep every stroke, whatever the style, seed or guidance.

They apply to the estimate at each step of sampling, so the later steps blend them into the brushwork.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from ..skeleton.strokes import CANVAS_SIZE, PROXIMITY_DECAY, Strokes, compute_distance_field, compute_distance_transform
from ..types import Array

_GAP_FRACTION = 0.18  # of the distance between two strokes stays background, even in a heavy style
# The corpus enlarges simple characters, and their strokes with them. Typed among others, those would be blots.
_MAX_RADIUS, _WIDTH_PENALTY = 6.0, 1.2  # px from a line, and the logits that each further px costs
_OPEN_DISTANCE = 10  # px of background beyond an edge; between strokes, the bound would thin heavy verticals
_END_MARGIN = 7  # px from a horizontal's end or corner, where a brush may flare as it likes
_BUMP_WIDTH = 23  # px; anything narrower that stands on an edge is a bump
_DOT_EXTENT = 26  # px; a line that fits a smaller square is a dot
_DOT_RADIUS = 3.2  # px in radius
_LIGATURE_PROFILE = 1.05, 4.5, 4.0  # px: its radius, the extra radius at a stroke, and that extra's decay length
_UNBOUNDED = 60.0  # a logit that binds nothing


def _convert_to_distance(proximity_map: Array) -> Array:
    """Return the distance from the skeleton, in px of a 128 px image."""
    return np.log(proximity_map.clip(1e-12)) * np.float32(-PROXIMITY_DECAY / 2)


def _compute_bounds(proximity_map: Array, gap_fraction: float) -> Array:
    distance = _convert_to_distance(proximity_map)
    # Midway between two facing strokes the slopes of the distance cancel. In a corner they do not, so it may fill.
    blurred = cv2.GaussianBlur(distance, (0, 0), 0.7)
    slope = cv2.magnitude(*(cv2.Sobel(blurred, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    ridge = cv2.Laplacian(blurred, -1) < 0
    # The wider a gap, the surer that it is meant; strokes under three pixels apart may run together.
    upper_bound = np.where(ridge, 22 * (slope - 0.4) + 9 * np.maximum(1.9 - distance, 0), _UNBOUNDED)
    upper_bound = np.where(upper_bound > 3, 3 + 8 * (upper_bound - 3), upper_bound)
    if gap_fraction:
        upper_bound = np.minimum(upper_bound, _compute_dot_clearance(distance))
        from_gap = cv2.GaussianBlur(compute_distance_transform(upper_bound < 0), (0, 0), 0.8).clip(max=40)
        upper_bound = np.minimum(upper_bound, 8 * (from_gap - gap_fraction * np.minimum(distance, 9) - 0.3))
    upper_bound[[0, -1]] = upper_bound[:, [0, -1]] = -4  # ink that reached the edge would look cut off
    # A lone point is a full stop or a pen's dot, and must be large enough to see.
    _, labels, stats, _ = cv2.connectedComponentsWithStats((distance < _DOT_RADIUS + 0.5).view(np.uint8))
    radius = np.where(stats[:, 2:4].max(1) <= 2 * _DOT_RADIUS + 4, _DOT_RADIUS, 0.85)[labels]
    lower_bound = np.where(distance < radius + 0.5, 9 * (radius - distance), -_UNBOUNDED)
    return np.stack([lower_bound, upper_bound, _find_horizontal_edges(blurred)]).astype(np.float32)


def _compute_dot_clearance(distance: Array) -> Array:
    """Upper bound that keeps background around each isolated short stroke, or a heavy style turns 玉 into 王."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((distance < 1.3).view(np.uint8))
    is_short = (stats[:, 2:4].max(1) < _DOT_EXTENT)[labels]
    if not is_short.any():
        return np.full_like(distance, _UNBOUNDED)
    to_short, to_long = (
        cv2.GaussianBlur(compute_distance_transform(each), (0, 0), 0.8) for each in (is_short, ~is_short & (labels > 0))
    )
    return 8 * (np.abs(to_short - to_long).clip(max=10) - 1.6).clip(-0.6)


def _find_horizontal_edges(distance: Array) -> Array:
    """From 0 to 1: the open background above and below the middle of each horizontal."""
    padded = np.pad(distance, ((_OPEN_DISTANCE, _OPEN_DISTANCE), (0, 0)), constant_values=np.inf)
    is_open = np.maximum(padded[: -2 * _OPEN_DISTANCE], padded[2 * _OPEN_DISTANCE :]) > distance + 0.85 * _OPEN_DISTANCE
    # Blurred along the rows, so that the tip of a stroke that only touches the horizontal does not count.
    is_level = np.abs(cv2.Sobel(cv2.blur(distance, (15, 1)), -1, 1, 0, scale=1 / 8)) < 0.33
    middle = cv2.erode(
        (is_open & is_level & (distance > 1.2)).view(np.uint8), np.ones((1, 2 * _END_MARGIN + 1), np.uint8)
    )
    return cv2.blur(middle.astype(np.float32), (5, 1))


def compute_ligature_upper_bound(strokes: Strokes, ligatures: Strokes, size: int) -> Array:
    """(size, size) upper bound that tapers `ligatures` to hairlines, so that they cannot be read as strokes."""
    if not ligatures:
        return np.full((size, size), _UNBOUNDED, np.float32)
    from_stroke, from_ligature = (
        compute_distance_field(lines, size) * (size / CANVAS_SIZE) for lines in (strokes, ligatures)
    )
    radius = _LIGATURE_PROFILE[0] + _LIGATURE_PROFILE[1] * np.exp(-from_stroke / _LIGATURE_PROFILE[2])
    # The second term frees whatever is nearer to a stroke, and leaves no seam where the two meet.
    return 8 * (radius - from_ligature).clip(-1) + 12 * (from_ligature - from_stroke + 0.5).clip(0)


def _erase_detached(ink: Array, mask: Array, lines: Array) -> None:
    count, labels = cv2.connectedComponents((mask | lines).view(np.uint8), connectivity=4)
    is_detached = np.bincount(labels[lines], minlength=count) == 0
    is_detached[0] = False
    near = cv2.dilate(is_detached[labels].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    ink[near & (is_detached[labels] | (labels == 0))] = -4


def _remove_detached_ink(logits: Tensor, lower_bound: Tensor) -> Tensor:
    """Erase any blot that no line of the skeleton runs through: it would read as an extra dot. Fill pinholes."""
    cleaned = logits.numpy().copy()
    for ink, lines in zip(cleaned[:, 0], lower_bound[:, 0].numpy() > 0, strict=True):
        # A ligature too faint to survive enlargement does not attach a blot.
        solid = cv2.GaussianBlur(np.tanh(ink / 8), (0, 0), 0.5) > 0.04
        _erase_detached(ink, solid, lines)
        _erase_detached(ink, ink > 0, lines)  # slivers, too fine to be solid
        # Where two ends nearly meet inside heavy ink, the gap kept between them is only a pinhole.
        _, holes, stats, _ = cv2.connectedComponentsWithStats((ink <= 0).view(np.uint8))
        ink[
            (stats[:, cv2.CC_STAT_AREA] <= 12)[holes] & (ink <= 0) & (cv2.blur(np.float32(ink > 0), (13, 13)) > 0.88)
        ] = 6
    return torch.from_numpy(cleaned)


def _remove_bumps(logits: Tensor, edge_weights: Tensor) -> Tensor:
    """Level the edge of the ink along the `edge_weights`. A bump there turns 王 into 主, and 曰 into 白."""
    level = np.ones((1, _BUMP_WIDTH), np.uint8)
    opened = np.stack([cv2.morphologyEx(each, cv2.MORPH_OPEN, level) for each in logits[:, 0].numpy()])
    return logits.lerp(logits.minimum(torch.from_numpy(opened)[:, None] + 1), edge_weights)


class LogitConstraints:
    """The bounds for one batch, on the CPU: ink on each centerline, and background between facing strokes."""

    def __init__(
        self,
        proximity_maps: Tensor,
        jitter_scale: float = 0,
        stroke_weight: float = 0,
        upper_bound: Tensor | None = None,
    ) -> None:
        """Tensors are (B, 1, size, size). Typed text has a `jitter_scale` of 1, and images 0."""
        maps = proximity_maps.float().cpu().numpy()
        bounds = np.stack([_compute_bounds(each[0], _GAP_FRACTION * jitter_scale) for each in maps])
        self._lower_bound, gap_bound, self._edge_weights = torch.from_numpy(bounds).split(1, 1)
        self._upper_bound = gap_bound if upper_bound is None else gap_bound.minimum(upper_bound)
        excess = _convert_to_distance(maps) - _MAX_RADIUS * (1 + 0.45 * max(stroke_weight, 0))
        self._width_penalty = torch.from_numpy(excess.clip(0) * np.float32(_WIDTH_PENALTY * jitter_scale))

    def clamp_logits(self, logits: Tensor, penalize_width: bool) -> Tensor:
        """Apply the bounds. Only early steps should `penalize_width`, so that later ones can shape corners and tips."""
        return (
            _remove_bumps(logits - penalize_width * self._width_penalty, self._edge_weights)
            .minimum(self._upper_bound)
            .maximum(self._lower_bound)
        )

    def remove_artifacts(self, logits: Tensor) -> Tensor:
        return _remove_detached_ink(logits, self._lower_bound)
