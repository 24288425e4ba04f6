"""Seals, carved from the seal script references. A knife cuts an even line, so no brush model is involved."""

import math
import zlib
from dataclasses import dataclass, field
from functools import cached_property, partial

import cv2
import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..options import SEAL_KINDS, parse_choice
from ..references.lookup import look_up_references
from ..skeleton.strokes import (
    Strokes,
    compute_arc_lengths,
    compute_distance_transform,
    draw_strokes,
    resample_stroke,
    transform_points,
)
from ..text.char_index import CharIndex
from ..types import Array
from .drawable import Box, Shape, compute_ink_box, compute_sampling_matrix, compute_scale, render_tiles, sample_grid
from .ink_settings import AUTO, InkSettings
from .textures import get_cloud_texture, get_grain_texture

_SIZE = 384  # px on a side of the distance field
_MAX_SQUARE_CHARS, _MAX_OBLONG_CHARS = 16, 4
_FRAME_WIDTH = 0.028  # of the canvas


@dataclass(frozen=True, eq=False)
class Seal:
    """A `Drawable` seal impression. Its wear and paste depend on its text alone; ink settings have no effect."""

    text: str
    warnings: tuple[str, ...]
    distance: Array = field(repr=False)  # (_SIZE, _SIZE) float32 signed distance in px, positive where it prints

    @cached_property
    def box(self) -> Box:
        return compute_ink_box(self.distance)

    def render_density(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        return render_tiles(partial(self._render_tile, has_tone=True), self.box, matrix, shape)

    def render_coverage(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        return render_tiles(partial(self._render_tile, has_tone=False), self.box, matrix, shape)

    def _render_tile(self, matrix: Array, shape: Shape, has_tone: bool) -> Array:
        offsets = _create_rng(self.text, 1).random((3, 2))
        distance = sample_grid(self.distance, compute_sampling_matrix(matrix, 1 / _SIZE, (0, 0)), shape)
        pressure = get_cloud_texture().sample(matrix, shape, 1 / 85, offsets[0])
        grain = get_grain_texture().sample(matrix, shape, 1 / 520, offsets[1])
        # Thick paste spreads past the edge of the stone, and thin paste misses the hollows of the paper.
        edge = distance + 0.3 * pressure + 0.45 * grain
        paste = 2.5 + 0.62 * pressure + grain + 0.9 * (1 - distance / 5).clip(0, 1)
        coverage = (0.5 + edge * (compute_scale(matrix) / _SIZE / 1.3)).clip(0, 1) * (0.5 + paste).clip(0, 1)
        return coverage * (0.97 - 0.5 * np.exp(-0.5 * paste.clip(min=0))) if has_tone else coverage


def _create_rng(text: str, stream: int) -> np.random.Generator:
    return np.random.default_rng([stream, zlib.crc32(text.encode())])


def create_seal(text: str, kind: str = "白文", oblong: bool = False, invent: bool = False, keep: str = "") -> Seal:
    """Carve a seal that reads down the right column first.

    The `kind` 白文 has white characters on red, and 朱文 red ones in a frame. `text` is read as a name, so surnames
    keep their spelling, as do the characters in `keep`.
    """
    is_intaglio = parse_choice(kind, SEAL_KINDS, "kind of seal") == "white"
    index = CharIndex.of(text, keep=keep, invent=invent, has_names=True)
    count, max_count = len(index.characters), _MAX_OBLONG_CHARS if oblong else _MAX_SQUARE_CHARS
    if count > max_count:
        raise CalliError(
            translate(
                "This seal holds {max_count} characters at most, not {count}. Shorten its text.",
                max_count=max_count,
                count=count,
            )
        )
    references, warnings = look_up_references(index, "篆书")
    half_size = np.array([0.25 if oblong else 0.48, 0.48])
    column_count = 1 if oblong else math.ceil(math.sqrt(count))
    lines = _carve_lines([reference.strokes for reference in references], column_count, half_size, is_intaglio)
    stone = _compute_rounded_rectangle_distance(half_size, 0.17 if oblong else 0.04)

    offsets, matrix = _create_rng(index.text, 0).random((3, 2)), np.eye(2, 3) * _SIZE
    waviness, chips, cuts = (
        get_cloud_texture().sample(matrix, stone.shape, texel_size, offset)
        for texel_size, offset in zip((1 / 110, 1 / 230, 1 / 300), offsets, strict=True)
    )
    worn_stone = stone + 0.8 * waviness - 5 * (chips - 0.7).clip(0, 1.8)
    lines += 0.35 * cuts
    frame = np.minimum(worn_stone, _FRAME_WIDTH * _SIZE - stone - 0.9 * cuts)
    distance = np.minimum(worn_stone, -lines) if is_intaglio else np.maximum(lines, frame)
    return Seal(index.text, (*index.warnings, *warnings), cv2.GaussianBlur(distance, (0, 0), 1.2))


def _carve_lines(skeletons: list[Strokes], column_count: int, half_size: Array, is_intaglio: bool) -> Array:
    """Return the signed distance in px to the characters' lines, positive inside them."""
    # In a name of three characters, the surname has the right column to itself.
    columns = np.array_split(np.arange(len(skeletons))[::-1], column_count)[::-1]
    text_size = 2 * (half_size - (0.045 if is_intaglio else 0.06))
    margin = 0.028 if len(skeletons) <= 4 else 0.018
    distance = np.full((_SIZE, _SIZE), -np.inf, np.float32)
    for column_index, column in enumerate(columns):
        cell_size = text_size / (len(columns), len(column))
        for row_index, char_index in enumerate(column[::-1]):
            corner = 0.5 + text_size * (0.5, -0.5) + cell_size * (-column_index - 1, row_index)
            strokes = _fit_to_cell(skeletons[char_index], corner + margin, cell_size - 2 * margin)
            spacing = cell_size.prod() / sum(compute_arc_lengths(stroke)[-1] + 0.02 for stroke in strokes)
            radius = min(spacing * 0.235, margin * 0.85) if is_intaglio else min(spacing * 0.18, 0.0135)
            lines = draw_strokes(strokes, _SIZE)
            # A share of the Chebyshev distance squares the ends and corners, as a chisel does.
            line_distance = 0.5 * (compute_distance_transform(lines) + cv2.distanceTransform(~lines, cv2.DIST_C, 3))
            distance = np.maximum(distance, np.float32(radius * _SIZE) - line_distance)
    return distance


def _compute_rounded_rectangle_distance(half_size: Array, corner_radius: float) -> Array:
    """Return the signed distance in px to a centered rectangle, positive inside. The arguments are normalized."""
    y, x = np.abs((np.indices((_SIZE, _SIZE)) + 0.5) / _SIZE - 0.5) - (half_size[::-1, None, None] - corner_radius)
    distance = corner_radius - np.hypot(x.clip(min=0), y.clip(min=0)) - np.maximum(x, y).clip(max=0)
    return (distance * _SIZE).astype(np.float32)


def _fit_to_cell(skeleton: Strokes, corner: Array, size: Array) -> Strokes:
    """Fill a cell, partly equalizing the density of lines along each axis as a carver does."""
    strokes = [resample_stroke(stroke, int(compute_arc_lengths(stroke)[-1] * 100) + 2) for stroke in skeleton]

    def equalize_axis(values: Array) -> Array:
        span = np.ptp(values)
        if span < 0.12:  # 一 stays a straight line
            return values - values.mean() + 0.5
        normalized, knots = (values - values.min()) / span, np.linspace(0, 1, 33)
        ranks = (1 / (1 + np.exp((normalized[:, None] - knots) / 0.07))).mean(0)
        return 0.45 * normalized + 0.55 * np.interp(normalized, knots, (ranks - ranks[0]) / (ranks[-1] - ranks[0]))

    return transform_points(
        strokes, lambda points: corner + np.column_stack([equalize_axis(values) for values in points.T]) * size
    )
