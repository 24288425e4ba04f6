"""Flat shapes for practice sheets: a glyph's outline, its separate strokes, and typeset pinyin."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..glyph import Glyph
from ..rendering.ink_settings import AUTO, SOLID, InkSettings
from ..skeleton.strokes import compute_arc_lengths, resample_stroke
from ..types import Array

_OUTLINE_RESOLUTION, _STROKE_RESOLUTION, _TYPE_RESOLUTION = 640, 256, 192  # px in a canvas
_PADDING = 4  # px


@dataclass(frozen=True, eq=False)
class Stencil:
    """A `Drawable` with no ink texture, stored as a cropped coverage bitmap."""

    bitmap: Array = field(repr=False)  # (height, width) uint8
    origin: tuple[int, int]  # the bitmap's left and top on the canvas, in px
    resolution: int  # px in a canvas

    @classmethod
    def create(cls, coverage: Array, resolution: int) -> Self:
        """Crop (height, width) uint8 `coverage`, whose top left is the canvas's."""
        left, top, width, height = cv2.boundingRect(coverage)
        bitmap = np.pad(coverage[top : top + height, left : left + width], _PADDING)
        return cls(bitmap, (left - _PADDING, top - _PADDING), resolution)

    @property
    def box(self) -> tuple[float, float, float, float]:
        size = np.array(self.bitmap.shape[::-1])
        x, y = (self.origin + size / 2) / self.resolution
        width, height = (size - 2 * _PADDING) / self.resolution
        return x, y, width, height

    def render_coverage(self, matrix: Array, shape: tuple[int, int], ink: InkSettings = AUTO) -> Array:
        linear = matrix[:, :2] / self.resolution
        offset = linear @ self.origin + matrix[:, 2]
        bitmap = self.bitmap.astype(np.float32) / 255
        if (scale := np.hypot(*linear[0])) < 1:  # warpAffine alone would alias
            size = np.ceil(np.array(bitmap.shape[::-1]) * scale).astype(int)
            linear = linear * (bitmap.shape[::-1] / size)
            bitmap = cv2.resize(bitmap, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
        between_pixel_centers = np.column_stack([linear, offset + linear.sum(1) / 2 - 0.5])
        return cv2.warpAffine(bitmap, between_pixel_centers, shape[::-1], flags=cv2.INTER_LINEAR)

    render_density = render_coverage


def _render_shape(glyph: Glyph, resolution: int) -> Array:
    """(resolution, resolution) uint8: 1 on the glyph's solid shape."""
    coverage = glyph.render_coverage(np.eye(2, 3) * resolution, (resolution, resolution), SOLID)
    return (coverage > 0.5).view(np.uint8)


def _smooth_mask(mask: Array) -> Array:
    return cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.8)


def create_outline(glyph: Glyph, line_width: float) -> Stencil:
    """A line just inside the glyph's edge (双钩). `line_width` is a fraction of the canvas."""
    shape = _render_shape(glyph, _OUTLINE_RESOLUTION)
    depth = cv2.distanceTransform(shape, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    outline = shape & (depth <= max(line_width * _OUTLINE_RESOLUTION, 3))
    return Stencil.create(_smooth_mask(outline), _OUTLINE_RESOLUTION)


def split_strokes(glyph: Glyph, stroke_count: int) -> list[Stencil]:
    """Divide the ink among the first `stroke_count` lines of the glyph's skeleton. A crossing belongs to both."""
    size = _STROKE_RESOLUTION
    shape = _render_shape(glyph, size)
    depth = cv2.distanceTransform(shape, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    paths, distances = [], []
    for stroke in glyph.skeleton[:stroke_count]:
        points = resample_stroke(stroke, int(compute_arc_lengths(stroke)[-1] * size) + 2)
        paths.append(path := (points * size).astype(int).clip(0, size - 1))
        background = np.ones_like(shape)
        background[path[:, 1], path[:, 0]] = 0
        distances.append(cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))
    # How far each pixel is outside each stroke's body, whose radius is measured away from the other strokes.
    excesses = []
    for index, (x, y) in enumerate(path.T for path in paths):
        others = [distance[y, x] for distance in distances[:index] + distances[index + 1 :]]
        is_clear = np.min(others, 0, initial=size) > 2.2 * np.median(depth[y, x]) if others else np.ones(len(x), bool)
        known = np.flatnonzero(is_clear) if is_clear.any() else np.array([np.argmin(depth[y, x])])
        radii = np.interp(np.arange(len(x)), known, depth[y, x][known])
        rows, columns = np.nonzero(shape)
        excesses.append((np.hypot(columns[:, None] - x, rows[:, None] - y) - radii).min(1))
    stencils = []
    for excess, path in zip(excesses, paths, strict=True):
        mask = np.zeros_like(shape)
        mask[shape > 0] = excess <= np.maximum(np.min(excesses, 0) + 1, 1.5)  # neighbors overlap, leaving no seam
        _, components = cv2.connectedComponents(mask)
        if own_components := set(components[path[:, 1], path[:, 0]].tolist()) - {0}:
            mask = np.isin(components, list(own_components)).view(np.uint8)  # not specks across a gap in the ink
        stencils.append(Stencil.create(_smooth_mask(mask), size))
    return stencils


@cache
def _load_typeface() -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), _TYPE_RESOLUTION)


def typeset_pinyin(syllable: str) -> Stencil:
    """One em is a canvas, and the baseline is at y = 1.25."""
    image = Image.new("L", (_TYPE_RESOLUTION * (len(syllable) + 1), 2 * _TYPE_RESOLUTION))
    position = (_TYPE_RESOLUTION / 2, 1.25 * _TYPE_RESOLUTION)
    ImageDraw.Draw(image).text(position, syllable, 255, _load_typeface(), anchor="ls")
    return Stencil.create(np.asarray(image), _TYPE_RESOLUTION)
