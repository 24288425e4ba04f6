"""Arrange glyph bitmaps into the writing of a synthetic page, with its ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from calli_model.types import Array

PAGE_SIZE = 256  # px on a side
MAX_INSTANCES = 255  # labels are uint8


@dataclass
class Writing:
    character_size: float  # px, nominal
    sheet: Array  # left, top, right and bottom of the sheet in px; may lie outside the page
    coverage: Array = field(default_factory=lambda: np.zeros((PAGE_SIZE, PAGE_SIZE), np.float32))  # 0 to 1
    target: Array = field(default_factory=lambda: np.zeros((PAGE_SIZE, PAGE_SIZE), np.float32))  # 1 on ink
    labels: Array = field(default_factory=lambda: np.zeros((PAGE_SIZE, PAGE_SIZE), np.uint8))  # 1 + instance index
    instances: list[tuple[float, float, float, float]] = field(default_factory=list)  # center x, y, width, height
    cells: list[Array] = field(default_factory=list)  # (4, 2) corners of each grid cell, clockwise from top left


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def resize_glyph(bitmap: Array, width: float, height: float) -> Array:
    """A uint8 bitmap, 255 on ink, as float32 coverage from 0 to 1."""
    size = max(round(width), 2), max(round(height), 2)
    return cv2.resize(bitmap, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def get_overlap(patch: Array, left: int, top: int) -> tuple[tuple[slice, slice], Array]:
    """The region of the page under `patch`, and the part of `patch` in it. Both may be empty."""
    x0, x1, y0, y1 = (
        min(max(value, 0), PAGE_SIZE) for value in (left, left + patch.shape[1], top, top + patch.shape[0])
    )
    return (slice(y0, y1), slice(x0, x1)), patch[y0 - top : y1 - top, x0 - left : x1 - left]


def _place_glyph(writing: Writing, glyph: Array, center: Array, angle: float, tone: float) -> None:
    height, width = glyph.shape
    margin = int(0.5 * abs(angle) * max(width, height)) + 1
    rotation = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -np.degrees(angle), 1)
    rotation[:, 2] += margin
    glyph = cv2.warpAffine(glyph, rotation, (width + 2 * margin, height + 2 * margin))
    left, top = round(center[0] - glyph.shape[1] / 2), round(center[1] - glyph.shape[0] / 2)
    region, visible = get_overlap(glyph, left, top)
    if not visible.size or len(writing.instances) == MAX_INSTANCES:
        return
    writing.instances.append((left + glyph.shape[1] / 2, top + glyph.shape[0] / 2, width, height))
    target = np.minimum(visible * (1.6 / max(glyph.max(), 0.05)), 1)  # a line finer than a pixel is still ink
    writing.labels[region][target > writing.target[region]] = len(writing.instances)
    np.maximum(writing.target[region], target, out=writing.target[region])
    np.maximum(writing.coverage[region], visible * tone, out=writing.coverage[region])


def _draw_ligature(writing: Writing, rng: Generator) -> None:
    """Join the last two characters with a fine line. Each owns the nearer half."""
    (x0, y0, width0, height0), (x1, y1, width1, height1) = writing.instances[-2:]
    start = np.array([x0 + rng.uniform(0, 0.3) * width0, y0 + 0.4 * height0])
    end = np.array([x1 - rng.uniform(-0.1, 0.3) * width1, y1 - 0.35 * height1])
    if 0 < end[1] - start[1] < 0.6 * writing.character_size:
        thickness = max(round(writing.character_size * rng.uniform(0.01, 0.05)), 1)
        for label, point in enumerate((start, end), len(writing.instances) - 1):
            line = [np.array([point, (start + end) / 2], np.int32)]
            for canvas, value in (
                (writing.coverage, rng.uniform(0.5, 1)),
                (writing.target, 1),
                (writing.labels, label),
            ):
                cv2.polylines(canvas, line, False, value, thickness)


def _iterate_glyphs(glyphs: Sequence[Array], size: float, size_deviation: float, rng: Generator) -> Iterator[Array]:
    """Endless glyphs of one style, with the page's aspect ratio and stroke weight."""
    aspect, weight_change = np.exp(rng.normal(0, 0.09)), rng.choice([0, 0, 0, 0, 3, -3, -3])
    while True:
        bitmap = glyphs[int(rng.integers(len(glyphs)))]
        # The corpus scales every glyph to one size, but writers make a character with few strokes smaller.
        complexity = np.count_nonzero(bitmap[1::4] != bitmap[:-1:4]) * 4 / max(bitmap.shape)
        scale = size / max(bitmap.shape) * np.exp(rng.normal(0, size_deviation))
        scale *= min(complexity / 7, 1.1) ** (1.8 * size_deviation) if complexity > 3 else 1
        if weight_change:
            changed = (cv2.dilate if weight_change > 0 else cv2.erode)(bitmap, np.ones((3, 3), np.uint8))
            bitmap = cv2.addWeighted(changed, 0.75, bitmap, 0.25, 0)
        stretch = aspect * np.exp(rng.normal(0, 0.6 * size_deviation))
        if size_deviation > 0.12 and bitmap.shape[0] > bitmap.shape[1] and rng.random() < 0.1:  # a long vertical
            scale, stretch = scale * 1.25, stretch / 1.2
        yield resize_glyph(bitmap, bitmap.shape[1] * scale * stretch, bitmap.shape[0] * scale / stretch)


def arrange_writing(glyphs: Sequence[Array], size: float, rng: Generator) -> Writing:
    """Gridded, freely spaced or isolated characters of about `size` px, from uint8 bitmaps with 255 on ink."""
    layout = rng.choice(["grid", "columns", "rows", "isolated"], p=[0.27, 0.41, 0.06, 0.26])
    is_free = layout in ("columns", "rows")
    sheet = np.array([-1.0, -1, 2, 2]) * PAGE_SIZE
    if rng.random() < 0.35:
        bounded = rng.random(4) < 0.6
        sheet[bounded] = (np.array([0, 0, PAGE_SIZE, PAGE_SIZE]) + rng.uniform(5, 75, 4) * (1, 1, -1, -1))[bounded]
    if size < 14:  # a whole page, which at this scale has the size of one character
        extent = size * rng.uniform(4, 9, 2)
        corner = rng.uniform(0, PAGE_SIZE - extent)
        sheet = np.concatenate([corner, corner + extent])
    writing = Writing(size, sheet)
    source = _iterate_glyphs(glyphs, size, rng.uniform(0.07, 0.22) if is_free else rng.uniform(0.01, 0.08), rng)
    pitch = size * (rng.uniform(1.7, 3.2) if layout == "isolated" else rng.uniform(0.98, 1.65))
    cell_length = pitch * (1 if rng.random() < 0.6 else rng.uniform(0.95, 1.25))
    gap, ligature_probability = rng.uniform(-0.03, 0.3), rng.choice([0, 0, 0.2, 0.6])
    angle, tone_range = rng.normal(0, 0.03), rng.choice([0.05, 0.2, 0.5])
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    axes = slice(None, None, -1 if layout == "rows" else 1)  # (across, along) to (x, y)
    origin = np.maximum(sheet[:2] + rng.uniform(0, 0.3) * size, -rng.random(2) * pitch - 0.2 * size)[axes]
    limit = np.minimum(sheet[2:], PAGE_SIZE + pitch)[axes]
    if rng.random() < 0.15:  # an empty margin, where collectors put their seals
        origin[0], limit[0] = (
            (rng.uniform(40, 130), limit[0]) if rng.random() < 0.5 else (origin[0], rng.uniform(130, 220))
        )
    for across in np.arange(origin[0] + pitch / 2, limit[0] - 0.5 * size, pitch):
        along = origin[1] - (rng.random() * size if is_free and origin[1] < 0 else 0)
        end = limit[1] if rng.random() < 0.85 else rng.uniform(0, PAGE_SIZE)
        for glyph in source:
            length = glyph.shape[layout != "rows"] if is_free else cell_length
            if along + length > end:
                break
            cell_center = np.array([across, along + length / 2])
            corners = cell_center + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (pitch / 2, length / 2)
            center = cell_center + rng.normal(0, size * 0.03, 2) * ((2, 0) if is_free else 1)
            points = (np.vstack([center, corners])[:, axes] - PAGE_SIZE / 2) @ rotation + PAGE_SIZE / 2
            _place_glyph(writing, glyph, points[0], angle + rng.normal(0, 0.035), 1 - tone_range * rng.random())
            if layout == "columns" and len(writing.instances) > 1 and rng.random() < ligature_probability:
                _draw_ligature(writing, rng)
            writing.cells.append(points[1:])
            along += length + (size * max(rng.normal(gap, 0.09), -0.12) + (length < 0.3 * size) * 0.15 * size) * is_free
    return writing
