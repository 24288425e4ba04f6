"""Measure the rhythm of 行书 and 草书 columns, for the constants in `calli_model.piece.rhythm`.

Usage: python -m training.layout.rhythm SCAN...
"""

import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from calli_model.imaging.image_io import open_image
from calli_model.imaging.page_segmentation import split_page
from calli_model.piece.shape_statistics import measure_shape
from calli_model.types import Array

# One page in reading order: each character's (left, top, width, height) and its boolean mask, in the same pixels.
type SegmentedPage = tuple[Sequence[tuple[int, int, int, int]], Sequence[Array]]


def compute_spread(values: Array | Sequence[float]) -> float:
    """Estimate the standard deviation from the interquartile range, which resists segmentation errors."""
    return float(np.subtract(*np.percentile(values, [75, 25])) / 1.349)


def fit_linear_model(features: Array, targets: Array) -> tuple[Array, float]:
    """Return the (K,) slopes of a Huber regression on (N, K) features, and the residuals' spread."""
    design = np.column_stack([features, np.ones(len(targets))])
    weights = np.ones(len(targets))
    for _ in range(10):
        coefficients = np.linalg.lstsq(design * weights[:, None], targets * weights, rcond=None)[0]
        residuals = targets - design @ coefficients
        weights = np.sqrt(np.minimum(1, 1.345 * compute_spread(residuals) / (np.abs(residuals) + 1e-9)))
    return coefficients[:-1], compute_spread(residuals)


def measure_lean(mask: Array) -> float:
    """Return the mean direction of the edges within 30 degrees of vertical, in degrees clockwise."""
    smooth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), max(mask.shape) / 60)
    dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    angles = np.degrees(np.arctan2(dy * np.sign(dx), np.abs(dx)))
    return float(np.average(angles, weights=np.hypot(dx, dy) ** 2 * (np.abs(angles) < 30) + 1e-12))


def measure_rhythm(pages: Sequence[SegmentedPage]) -> dict[str, float]:
    """Pool the pages' statistics. Lengths are in each page's median character size; spreads are standard deviations."""
    characters, gaps, column_pitches, offsets, axis_steps = [], [], [], [], []
    for boxes, masks in pages:
        shapes = [measure_shape(mask) for mask in masks]
        unit = np.median([shape.size for shape in shapes])
        values = np.array(
            [
                (np.log(shape.size), np.log(shape.stroke_width), measure_lean(mask), *shape.size_features)
                for shape, mask in zip(shapes, masks, strict=True)
            ]
        )
        characters.append(values - np.median(values, 0))
        left, top, width, height = np.array(boxes).T / unit
        centroids = left + width / 2 + np.array([shape.centroid_offset for shape in shapes]) / unit
        columns = np.split(np.arange(len(boxes)), np.flatnonzero(np.diff(top + height / 2) < 0) + 1)
        column_pitches += [centroids[right].mean() - centroids[other].mean() for right, other in pairwise(columns)]
        for column in columns:
            gaps += list(top[column][1:] - (top + height)[column][:-1])
            if len(column) >= 4:
                offsets += list(centroids[column] - centroids[column].mean())
                axis_steps += list(np.diff(centroids[column]))
    table = np.concatenate(characters)
    log_size, log_stroke_width, lean, features = table[:, 0], table[:, 1], table[:, 2], table[:, 3:]
    size_slopes, size_residual = fit_linear_model(features, log_size)
    weight_slopes, weight_residual = fit_linear_model(np.column_stack([log_size, features[:, 0]]), log_stroke_width)
    return {
        "character_count": len(table),
        "size_spread": compute_spread(log_size),
        **dict(zip(("size_by_complexity", "size_by_boldness", "size_by_compactness"), size_slopes, strict=True)),
        "size_residual": size_residual,
        "stroke_width_spread": compute_spread(log_stroke_width),
        **dict(zip(("stroke_width_by_size", "stroke_width_by_complexity"), weight_slopes, strict=True)),
        "stroke_width_residual": weight_residual,
        "lean_spread": compute_spread(lean),
        "gap": float(np.median(gaps)),
        "gap_spread": compute_spread(gaps),
        "axis_spread": compute_spread(offsets),
        "axis_step_spread": compute_spread(axis_steps),
        "column_pitch": float(np.median(column_pitches)) if column_pitches else float("nan"),
    }


def segment_scan(path: Path) -> SegmentedPage:
    page = split_page(open_image(path))
    return page.boxes, [np.asarray(image) < 128 for image in page.glyphs]


if __name__ == "__main__":
    for name, value in measure_rhythm([segment_scan(Path(argument)) for argument in sys.argv[1:]]).items():
        print(f"{name:28}{value:9.3f}")
