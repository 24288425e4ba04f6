"""High-resolution ink outlines, from scans and from a simulated brush, and their low-resolution counterparts."""

import cv2
import numpy as np
from numpy.random import Generator

from calli_model.rendering.shape_upscaler import MAX_DISTANCE, UPSCALE_FACTOR
from calli_model.rendering.stroke_paths import GRID_SIZE
from calli_model.skeleton.strokes import compute_distance_transform
from calli_model.types import Array

_MASK_FACTOR = 2 * UPSCALE_FACTOR  # px of a mask per cell
MASK_SIZE = GRID_SIZE * _MASK_FACTOR


def crop_scan(red_channel: Array, char_size: float, rng: Generator) -> Array:
    """Return a (MASK_SIZE, MASK_SIZE) boolean ink mask about one character wide. Seals vanish in the red channel."""
    side = min(int(char_size * rng.uniform(1.0, 1.6)), *red_channel.shape)
    corners = rng.integers(0, np.subtract(red_channel.shape, side) + 1, (6, 2))
    crop = min((red_channel[top : top + side, left : left + side] for top, left in corners), key=np.mean)
    threshold, _ = cv2.threshold(crop, 0, 255, cv2.THRESH_OTSU)
    smoothed = cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 0.7)
    return cv2.resize(smoothed, (MASK_SIZE, MASK_SIZE), interpolation=cv2.INTER_CUBIC) < threshold


def draw_brush_strokes(rng: Generator) -> Array:
    """Return a (MASK_SIZE, MASK_SIZE) boolean mask of strokes swept by a pointed footprint.

    Scans blur the finest tips, corners and hairlines; these strokes keep them exact.
    """
    mask = np.zeros((MASK_SIZE, MASK_SIZE), np.uint8)
    time = np.linspace(0, 1, 33)
    for _ in range(rng.integers(12, 22)):
        length = rng.uniform(8, 70)
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.6) * time + rng.normal(0, 0.6) * time**2
        centers = complex(*rng.uniform(10, GRID_SIZE - 10, 2)) + (np.exp(1j * headings) * length / len(time)).cumsum()
        pressures = rng.uniform(0.5, 1.2, 4) * rng.choice([0.06, 1], 4, p=[0.12, 0.88])
        pressures[[0, -1]] *= rng.random(2) < 0.55
        radii = np.interp(time, np.linspace(0, 1, 4), pressures)
        radii = np.convolve(np.pad(radii, 3, "reflect", reflect_type="odd"), np.ones(7) / 7, "valid")
        radii *= min(rng.lognormal(1.05, 0.45), length / 3)
        radii = np.maximum(radii, 0.3 * np.sin(np.pi * time).clip(0) ** 0.5)
        angles = (np.arange(4) + rng.uniform(-0.3, 0.3, 4)) * np.pi / 2 + rng.uniform(0, 2 * np.pi)
        footprint = np.exp(1j * angles) * (rng.uniform(1.2, 2), 1, rng.uniform(0.9, 1.4), 1)
        vertices = (centers[:, None] + radii[:, None] * footprint) * (16 * _MASK_FACTOR)
        polygons = np.stack([vertices.real, vertices.imag], 2).astype(np.int32)
        for index in range(len(time) - 1):
            cv2.fillConvexPoly(mask, cv2.convexHull(polygons[index : index + 2].reshape(-1, 2)), 1, cv2.LINE_8, 4)
    return mask.view(bool)


def compute_target_distance(mask: Array) -> Array:
    """Return the clipped signed distance in cells, with UPSCALE_FACTOR samples per cell."""
    distance = compute_distance_transform(~mask) - compute_distance_transform(mask) + np.float32(0.5) - mask
    size = GRID_SIZE * UPSCALE_FACTOR
    distance = cv2.resize(distance / _MASK_FACTOR, (size, size), interpolation=cv2.INTER_AREA)
    return distance.clip(-MAX_DISTANCE, MAX_DISTANCE)


def degrade_outline(distance: Array, rng: Generator) -> Array:
    """Return (GRID_SIZE, GRID_SIZE) probabilities like a generator's: jagged as its data, or rounded by regression."""

    def resize(image: Array, size: int, interpolation: int = cv2.INTER_AREA) -> Array:
        return cv2.resize(image, (size, size), interpolation=interpolation)

    coverage = (0.5 + UPSCALE_FACTOR * distance).clip(0, 1)
    if rng.random() < 0.5:
        # Training glyphs are one-bit images of about 160 px, enlarged to 256 px and binarized again.
        bitmap = resize(coverage, int(rng.integers(135, 200))) > rng.uniform(0.36, 0.5)
        coverage = (resize(bitmap.astype(np.float32), 256, cv2.INTER_CUBIC) > 0.5).astype(np.float32)
    probability = resize(coverage, GRID_SIZE)
    sigma = rng.uniform(0, 1.25)
    if sigma < 0.35:
        return probability
    logits = (cv2.GaussianBlur(probability, (0, 0), sigma) - 0.48) * rng.uniform(6, 10 + 14 * sigma)
    return 0.5 + 0.5 * np.tanh(logits / 2)
