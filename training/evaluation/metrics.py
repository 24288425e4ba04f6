"""Metrics of ink. Each image is (CANVAS_SIZE, CANVAS_SIZE) coverage from 0 to 1."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.metrics import structural_similarity

from calli_model.imaging.binarization import fit_to_canvas
from calli_model.skeleton.strokes import CANVAS_SIZE, Strokes, compute_distance_transform, draw_strokes
from calli_model.skeleton.tracing import trace_strokes
from calli_model.types import Array

_BASELINE_RADIUS = 6.0  # px; about the corpus's median
_EXTRA_STROKE_DISTANCE = 9  # px


def resize_ink(ink: Array, size: int = 128) -> Array:
    return cv2.resize(ink.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)


def normalize_ink(ink: Array) -> Array:
    """Return a bool image, centered and scaled like the corpus, so that size and position reveal nothing."""
    return fit_to_canvas(ink.astype(np.float32)) if (ink > 0.5).any() else ink > 0.5


def dilate_skeleton(strokes: Strokes) -> Array:
    """Return the baseline that needs no model: strokes of constant width."""
    return compute_distance_transform(draw_strokes(strokes, CANVAS_SIZE)) <= _BASELINE_RADIUS


def compute_iou(first: Array, second: Array) -> float:
    first, second = first > 0.5, second > 0.5
    return float((first & second).sum() / max(int((first | second).sum()), 1))


def compute_reconstruction_metrics(inks: Sequence[Array], targets: Sequence[Array]) -> dict[str, float]:
    """Return means over the pairs, at the 128 px that the models write."""
    pairs = [(resize_ink(ink), resize_ink(target)) for ink, target in zip(inks, targets, strict=True)]
    return {
        "L1": float(np.mean([np.abs(ink - target).mean() for ink, target in pairs])),
        "RMSE": float(np.mean([np.square(ink - target).mean() ** 0.5 for ink, target in pairs])),
        "SSIM": float(np.mean([structural_similarity(*pair, data_range=1) for pair in pairs])),
        "IoU": float(np.mean([compute_iou(*pair) for pair in pairs])),
    }


def compute_extra_stroke_fraction(ink: Array, skeleton: Strokes) -> float:
    """Return the fraction of the ink's own centerlines that lie away from the `skeleton` that it was to follow."""
    if not (traced := trace_strokes(ink > 0.5)):
        return 0.0
    distances = compute_distance_transform(draw_strokes(skeleton, CANVAS_SIZE))[draw_strokes(traced, CANVAS_SIZE) > 0]
    return float((distances > _EXTRA_STROKE_DISTANCE).mean())


def _compute_perimeter(ink: Array) -> float:
    contours = cv2.findContours((ink > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return max(sum(cv2.arcLength(contour, True) for contour in contours), 1.0)


def compute_stroke_width(inks: Sequence[Array]) -> float:
    """Return the mean of twice the area over the perimeter, in px. Smoothing keeps ragged edges from counting."""
    smoothed = (cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.5) for ink in inks)
    return float(np.mean([2 * (ink > 0.5).sum() / _compute_perimeter(ink) for ink in smoothed]))


def compute_shape_statistics(inks: Sequence[Array]) -> dict[str, float]:
    """Return what the prompt's attributes change: the ink fraction, the aspect ratio and the edges' roughness."""
    boxes = np.array([cv2.boundingRect((ink > 0.5).view(np.uint8)) for ink in inks])
    roughness = [_compute_perimeter(ink) / _compute_perimeter(cv2.GaussianBlur(ink, (0, 0), 2)) for ink in inks]
    return {
        "ink": float(np.mean(inks)),
        "width / height": float(np.mean(boxes[:, 2] / boxes[:, 3].clip(1))),
        "roughness": float(np.mean(roughness)),
    }
