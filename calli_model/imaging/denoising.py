"""Erase ruled lines and specks by their size relative to the stroke width, with no network."""

import cv2
import numpy as np

from ..skeleton.strokes import compute_distance_transform
from ..types import Array

_KERNEL = np.ones((3, 3), np.uint8)


def estimate_stroke_radius(mask: Array) -> float:
    """Half the width of a typical stroke of the (H, W) boolean `mask`, in px.

    Ridge pixels are weighted by their squared radius, so that fine noise hardly counts.
    """
    radii = compute_distance_transform(np.pad(~mask, 1, constant_values=True))
    ridge = np.sort(radii[(radii >= cv2.dilate(radii, _KERNEL) - 0.3) & (radii > 0)])
    weights = np.cumsum(ridge**2)
    return float(ridge[np.searchsorted(weights, weights[-1] / 2)]) if len(ridge) else 0.0


def remove_rules(ink: Array) -> Array:
    """Erase from the (H, W) coverage `ink` straight lines much finer than the strokes that extend past the writing."""
    mask = ink > 0.5
    radius = estimate_stroke_radius(mask)
    if radius < 2.5:
        return ink
    rule_radius = max(min(0.42 * radius, 0.007 * max(ink.shape) + 1), 1.5)
    core = compute_distance_transform(~mask) > rule_radius
    _, labels, stats, _ = cv2.connectedComponentsWithStats(core.view(np.uint8))
    core &= (stats[:, cv2.CC_STAT_AREA] > 4 * rule_radius**2)[labels]  # crossing grid lines also have a small core
    is_thick = compute_distance_transform(core) <= rule_radius + 1
    is_thin = mask & ~is_thick
    x, y, width, height = cv2.boundingRect((is_thick & mask).view(np.uint8))
    length = 0.3 * min(max(width, height), min(ink.shape))
    if np.count_nonzero(is_thin) < length:
        return ink
    lines = cv2.HoughLinesP(
        is_thin.view(np.uint8), 1, np.pi / 360, int(0.3 * length), minLineLength=length, maxLineGap=max(width, height)
    )
    if lines is None:
        return ink
    segments = lines.reshape(-1, 2, 2)
    segments = segments[[_is_continuous(mask, *segment) for segment in segments]]
    # A Song typeface has fine straight strokes too, but they end within the character.
    is_outside = ((segments < (x - 2, y - 2)) | (segments > (x + width + 2, y + height + 2))).any(2).all(1)
    # A rule spans the writing, unlike a fine tail below it.
    is_spanning = (np.abs(segments[:, 1] - segments[:, 0]) > (0.9 * width, 0.9 * height)).any(1)
    if not (is_outside & is_spanning).any():
        return ink
    is_rule = cv2.polylines(np.zeros(ink.shape, np.uint8), list(segments), False, 1, int(2 * rule_radius) + 4).view(
        bool
    )
    # The remains of a rule are disconnected fragments, whereas a hairline is connected to a stroke's core.
    _, labels = cv2.connectedComponents((mask & (is_thick | ~is_rule)).view(np.uint8))
    is_connected = np.isin(labels, labels[core]).view(np.uint8)
    return ink * (cv2.dilate(is_connected, _KERNEL) & (is_thick | ~is_rule))


def _is_continuous(mask: Array, start: Array, end: Array) -> bool:
    """Whether most of a segment is on ink, as even a dashed rule is, unlike a line fitted through specks."""
    x, y = np.linspace(start, end, 200).round().astype(int).T
    return bool(np.convolve(mask[y, x], np.ones(9), "same").astype(bool).mean() > 0.85)


def remove_specks(ink: Array, is_bilevel: bool = False) -> Array:
    """Erase from the (H, W) coverage `ink` components far smaller than a dot, which is about as wide as a stroke."""
    mask = ink > 0.5
    count, labels, stats, centroids = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count <= 2:
        return ink
    stroke_width = 2 * estimate_stroke_radius(mask) - 1
    areas = stats[:, cv2.CC_STAT_AREA].astype(float)
    areas[0] = 0
    dot_area = min(stroke_width**2, areas.sum() / 50)  # a bold style's small strokes can be far finer than the rest
    is_speck = areas < (0.1 if is_bilevel else 0.3) * dot_area
    if np.count_nonzero(is_speck) > 12:  # dense speckle includes larger specks
        is_speck = areas < 0.55 * dot_area
    body = ((areas > 2 * dot_area) | (areas == areas.max()))[labels]
    gaps = np.full(count, np.inf, np.float32)
    np.minimum.at(gaps, labels[mask], compute_distance_transform(body)[mask])
    x, y, width, height = cv2.boundingRect(body.view(np.uint8))
    is_speck |= (areas < 0.7 * dot_area) & (gaps > 0.22 * max(width, height))
    if not is_bilevel:  # the tip of a neighbor, cut off by the border of the crop
        is_outside = ((centroids < (x, y)) | (centroids > (x + width, y + height))).any(1)
        is_at_border = np.minimum(centroids, np.array(ink.shape[::-1]) - centroids).min(1) < 0.03 * max(ink.shape)
        is_speck |= is_outside & is_at_border & (areas < 0.03 * areas.sum())
    is_speck[0] = True
    return ink * cv2.dilate((~is_speck[labels]).view(np.uint8), _KERNEL)
