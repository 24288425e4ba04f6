"""Recover ink coverage at an image's own resolution from the network's coarser segmentation."""

import cv2
import numpy as np

from ..types import Array

WEAK_PROBABILITY = 0.06  # of ink that the network doubts
_MIN_STROKE_FRACTION = 0.04  # of a character's ink; a smaller component is retained only on the network's evidence
_MIN_CONTRAST = 0.05  # between ink and background, where black on white is 1


def _compute_weighted_blur(pixels: Array, weights: Array, sigma: float) -> Array:
    """The local mean of (H, W, 3) `pixels` under (H, W) `weights`, tending to the global mean where those are 0."""
    weighted = pixels * weights[..., None]
    prior = 1e-3 * weighted.sum((0, 1)) / max(weights.sum(), 1e-6)
    return (cv2.GaussianBlur(weighted, (0, 0), sigma) + prior) / (
        cv2.GaussianBlur(weights, (0, 0), sigma)[..., None] + 1e-3
    )


def estimate_coverage(pixels: Array, ink_probability: Array) -> Array:
    """(H, W) float32 coverage from 0 to 1 of everything that has the ink's color, writing or not.

    Args:
        pixels: (H, W, 3) uint8 RGB.
        ink_probability: (h, w) output of the network for the same region. It selects the samples from which the
            colors of the ink and of the local background are estimated.
    """
    size, magnification = pixels.shape[1::-1], pixels.shape[1] / ink_probability.shape[1]
    is_ink = ink_probability > 0.5
    is_background = cv2.dilate((ink_probability > 0.3).view(np.uint8), np.ones((3, 3), np.uint8)) == 0
    if not is_ink.any() or not is_background.any():
        return np.zeros(pixels.shape[:2], np.float32)
    values = pixels * np.float32(1 / 255)
    reduced = cv2.resize(values, ink_probability.shape[::-1], interpolation=cv2.INTER_AREA)
    background = _compute_weighted_blur(reduced, is_background.astype(np.float32), 2.5).astype(np.float32)
    # Fisher's discriminant, which discounts colors that also occur in the background, such as a seal's red.
    differences = reduced - background
    mean = differences[is_ink].mean(0)
    covariance = differences[is_background].T @ differences[is_background] / is_background.sum()
    direction = np.linalg.solve(covariance + (0.01 * mean @ mean + 1e-6) * np.eye(3), mean)
    direction = (direction / max(np.abs(direction).sum(), 1e-9)).astype(np.float32)
    background_level = background @ direction
    contrast = values @ direction - cv2.resize(background_level, size)
    if direction.sum() < 0:  # dark ink: a shadow scales its contrast
        brightness = np.abs(background_level) + 0.15
        contrast *= cv2.resize(np.median(brightness) / brightness, size)
    noise = float(np.median(np.abs(cv2.Laplacian(contrast, -1))))
    contrast = cv2.GaussianBlur(contrast, (0, 0), float(np.clip(6 * noise, 0.3, max(0.45 * magnification, 0.5))))
    # The network's strokes are wider than a fine line, so the ink's level is read from each cell's maximum.
    cell_maxima = cv2.dilate(contrast, np.ones((max(round(magnification), 1),) * 2, np.uint8))
    ink_level = np.percentile(cv2.resize(cell_maxima, is_ink.shape[::-1], interpolation=cv2.INTER_NEAREST)[is_ink], 55)
    if ink_level < _MIN_CONTRAST:
        return np.zeros_like(contrast)
    return np.clip(contrast * np.float32(1.1 / ink_level), 0, 1)


def select_components(mask: Array, region: Array, min_fraction: float) -> Array:
    """The connected components of the boolean `mask` that have more than `min_fraction` of their area in `region`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    areas, inside_areas = (np.bincount(labels[selection], minlength=count) for selection in (mask, mask & region))
    return np.asarray((inside_areas > min_fraction * areas)[labels])


def restrict_coverage(coverage: Array, mask: Array, weak_mask: Array) -> Array:
    """Erase the parts of the (H, W) `coverage` that the coarser boolean `mask` rejects.

    A connected component that is mostly in `weak_mask`, a superset of `mask`, and clear of the border is retained
    whole, so that a stroke survives the network's doubt. Any other, such as a stroke crossed by a rule, is cut.
    """
    is_inside, is_plausible = (
        cv2.resize(cv2.blur(each.astype(np.float32), (3, 3)), coverage.shape[::-1]) > 0.2 for each in (mask, weak_mask)
    )
    is_ink = coverage > 0.5
    count, labels, stats, _ = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    corners, extents, areas = stats[:, :2], stats[:, 2:4], stats[:, cv2.CC_STAT_AREA]
    inside, plausible = (np.bincount(labels[is_ink & each], minlength=count) for each in (is_inside, is_plausible))
    is_interior = ((corners > 0) & (corners + extents < coverage.shape[::-1])).all(1)
    is_stroke = is_interior & (plausible > 0.6 * areas) & (areas > _MIN_STROKE_FRACTION * inside.sum())
    is_retained = (is_stroke | (inside > 0.97 * areas))[labels] | (is_inside & (inside > 0.02 * areas)[labels])
    return coverage * (cv2.dilate(is_retained.view(np.uint8), np.ones((3, 3), np.uint8)) & (is_retained | ~is_ink))
