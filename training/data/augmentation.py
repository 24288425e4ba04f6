"""Augment a glyph for the ink model: an affine warp, synthetic attributes, and skeleton jitter."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from calli_model.prompt.style import StyleCondition
from calli_model.skeleton.strokes import (
    CANVAS_SIZE,
    Strokes,
    compute_distance_transform,
    draw_strokes,
    simplify_stroke,
    transform_points,
)
from calli_model.types import Array


def apply_random_affine(ink: Array, strokes: Strokes, style: StyleCondition, rng: Generator) -> tuple[Array, Strokes]:
    """Scale, stretch and shift a glyph. The ink becomes uint8 coverage.

    Corpus glyphs all fill the canvas, but a written 口 does not, so the simpler a glyph the more it may shrink.
    """
    length = float(np.count_nonzero(draw_strokes(strokes, 64))) / 64
    scale = 1.04 - rng.random() ** 1.6 * np.interp(length, [2.5, 7], [0.5, 0.2])
    aspect = np.exp(-np.abs(rng.normal(0, 0.05, 2)))
    angle = rng.normal(0, 0.012)
    linear = np.array([[1, -angle], [angle, 1]]) * scale * aspect * style.scale_factors
    shift = 0.5 - linear.sum(1) / 2 + rng.uniform(-1, 1, 2) * (0.025 + 0.2 * (1.04 - scale))
    in_pixels = np.column_stack([linear, shift * CANVAS_SIZE + (linear.sum(1) - 1) / 2])
    return cv2.warpAffine(ink.view(np.uint8) * 255, in_pixels, (CANVAS_SIZE, CANVAS_SIZE)), transform_points(
        strokes, lambda points: points @ linear.T + shift
    )


def apply_attributes(coverage: Array, strokes: Strokes, style: StyleCondition, rng: Generator) -> Array:
    """Thicken, thin or erode the ink. No stroke vanishes and no counter closes."""
    if not style.stroke_weight and not style.erosion:
        return coverage
    ink = coverage > 127
    signed_distance = cv2.GaussianBlur(
        compute_distance_transform(~ink) - compute_distance_transform(ink), (5, 5), 1
    )  # signed, in px; positive inside
    radius = np.maximum(
        signed_distance + compute_distance_transform(draw_strokes(strokes, CANVAS_SIZE)), 0
    )  # of the nearest stroke
    change = radius * np.float32(style.stroke_weight * (0.45 if style.stroke_weight > 0 else 0.38))
    half_gap = cv2.dilate(
        np.maximum(-signed_distance, 0), np.ones((13, 13), np.uint8)
    )  # half the gap to the next stroke
    change = np.clip(change, np.minimum(1.6 - radius, 0), np.minimum(0.5 * half_gap, 5))
    signed_distance += change
    if style.erosion:
        x, y = rng.integers(CANVAS_SIZE, size=2)
        grain = _get_stone_texture()[y : y + CANVAS_SIZE, x : x + CANVAS_SIZE]
        signed_distance += grain * np.minimum(0.26 * (radius + change), 1.7) * np.float32(style.erosion)
    return (np.clip(signed_distance / 1.5 + 0.5, 0, 1) * 255).astype(np.uint8)


@cache
def _get_stone_texture() -> Array:
    rng = np.random.default_rng(0)
    layers = [
        cv2.GaussianBlur(rng.standard_normal((2 * CANVAS_SIZE,) * 2, np.float32), (0, 0), sigma) for sigma in (1.8, 4.5)
    ]
    return 0.85 * layers[0] / layers[0].std() + 0.6 * layers[1] / layers[1].std()


def jitter_skeleton(strokes: Strokes, jitter_scale: float, rng: Generator) -> Strokes:
    """Remove a skeleton's fine style cues, so that the model has to take them from the prompt.

    Nothing moves more than a pixel or two. A model taught to correct larger errors invents and tangles strokes.
    """
    if not jitter_scale:
        return strokes
    unit = jitter_scale / CANVAS_SIZE
    strokes = [simplify_stroke(stroke, 2.2 * unit) for stroke in strokes] if rng.random() < 0.6 else strokes
    counts = np.array([len(stroke) for stroke in strokes])
    points = np.concatenate(strokes)
    last = counts.cumsum() - 1
    first = last - counts + 1
    for tip, inner in ((first, np.minimum(first + 1, last)), (last, np.maximum(last - 1, first))):
        heading = points[tip] - points[inner]
        length = np.hypot(*heading.T)[:, None] + 1e-6
        points[tip] += heading / length * np.maximum(rng.normal(0, 3 * unit, length.shape), -0.8 * length)
    waves = np.sin(points @ rng.normal(0, 16, (2, 6)) + rng.uniform(0, 2 * np.pi, 6)) @ rng.normal(
        0, 0.65 * unit, (6, 2)
    )
    return np.split(points + waves + rng.normal(0, 0.8 * unit, (len(counts), 2)).repeat(counts, 0), last[:-1] + 1)
