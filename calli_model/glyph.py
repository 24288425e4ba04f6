"""One written character: its shape, and the ink density rendered from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np
from PIL import Image

from .defaults import SIZE
from .rendering.bristles import compute_bristle_fields
from .rendering.brush_state import BrushState, resolve_brush_state
from .rendering.drawable import Box, Shape, compute_ink_box
from .rendering.ink_renderer import InkRenderer, render_solid
from .rendering.ink_settings import AUTO, SOLID, InkSettings
from .rendering.shape_upscaler import smooth_outline, upscale_shape
from .rendering.stroke_paths import GRID_SIZE, StrokeEnd, StrokePath, estimate_stroke_paths, find_stroke_end
from .rendering.tips import sharpen_tips
from .skeleton.strokes import Strokes
from .skeleton.tracing import trace_strokes
from .types import Array

if TYPE_CHECKING:
    from .conditioning import GlyphCondition

_MIN_PROBABILITY = 1e-4
_POINTED_SCRIPTS = ("楷书", "行书", "草书")  # the others hide the tip of the brush inside the stroke


@dataclass(frozen=True, eq=False)
class Glyph:
    """A character's shape on the unit canvas. It is a `Drawable`: ink is rendered on demand, at any size.

    Every `ink` argument overrides the glyph's own `ink`, which overrides the defaults of its script.
    """

    char: str | None  # None for a restyled image
    script: str
    after: str  # the break that follows in the text
    logits: Array = field(repr=False)  # square float32, positive on ink
    known_strokes: Strokes = field(repr=False)  # the skeleton that the shape was generated from; empty if none
    condition: "GlyphCondition" = field(repr=False)
    ink: InkSettings = AUTO
    seed: int = 0  # with `position`, it selects the texture and the phase of the brush load cycle
    position: int = 0  # index in the text

    @cached_property
    def box(self) -> Box:
        """The center x, center y, width and height of the shape, as fractions of the canvas."""
        return compute_ink_box(self.logits)

    @property
    def skeleton(self) -> Strokes:
        """`known_strokes` or, if there are none, the centerlines traced from the shape on first use."""
        return self.known_strokes or self._traced_strokes

    @property
    def entry(self) -> StrokeEnd | None:
        """The estimated start of the first stroke, or None if the glyph is blank."""
        return find_stroke_end(self._paths, is_exit=False)

    @property
    def exit(self) -> StrokeEnd | None:
        """The estimated end of the last stroke, or None if the glyph is blank."""
        return find_stroke_end(self._paths, is_exit=True)

    @cached_property
    def stroke_width(self) -> float:
        """The mean stroke width as a fraction of the canvas: twice the area over the perimeter."""
        probability = self._compute_probability()
        perimeter = cv2.magnitude(*np.gradient(probability)).sum()
        return float(2 * probability.sum() / max(perimeter, 1) / GRID_SIZE)

    def coverage(self, size: int) -> Array:
        """Return the solid, untextured shape as (size, size) float32: 1 on ink and 0 on paper."""
        return self.render_coverage(*_create_canvas_window(size), SOLID)

    def density(self, size: int, ink: InkSettings = AUTO) -> Array:
        """Return the opacity of the textured ink as (size, size) float32, from 0 to 1."""
        return self.render_density(*_create_canvas_window(size), ink)

    def image(self, size: int = 512, ink: InkSettings = AUTO) -> Image.Image:
        """Return `density` as a square "L" image, black on white."""
        return Image.fromarray(255 - cv2.convertScaleAbs(self.density(size, ink), alpha=255))

    def render_density(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        return self._render(matrix, shape, ink, has_tone=True)

    def render_coverage(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        return self._render(matrix, shape, ink, has_tone=False)

    def get_brush_state(self, ink: InkSettings = AUTO) -> BrushState:
        """Return this glyph's dryness, bleed and tone after the brush load cycle."""
        return resolve_brush_state(self.ink.override(ink), self.script, self.seed, self.position)

    def with_stroke_offset(self, offset: float) -> Self:
        """Return a copy whose edges lie up to `offset` (normalized) further out, or further in if negative.

        The shape is warped rather than dilated, and hairlines and narrow gaps are held in place so that they remain.
        """
        probability, distance = self._compute_probability(), offset * GRID_SIZE
        sigma = max(1.3, 1.3 * abs(distance))
        # A blurred straight edge has a slope of 1 / (sigma * sqrt(2 pi)).
        shift = np.gradient(cv2.GaussianBlur(probability, (0, 0), sigma) * np.float32(distance * sigma * 2.5))
        narrow_parts = cv2.morphologyEx(
            probability, cv2.MORPH_BLACKHAT if offset > 0 else cv2.MORPH_TOPHAT, np.ones((3, 3))
        )
        mobility = 1 - cv2.GaussianBlur(cv2.dilate(narrow_parts, np.ones((3, 3))), (0, 0), 0.8)
        map_y, map_x = np.indices(probability.shape, np.float32) + mobility**2 * np.array(shift)
        warped = cv2.remap(probability, map_x, map_y, cv2.INTER_CUBIC).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        return replace(self, logits=np.log(warped / (1 - warped)))

    def _compute_probability(self) -> Array:
        """Return (GRID_SIZE, GRID_SIZE) float32 ink probabilities."""
        interpolation = cv2.INTER_AREA if len(self.logits) > GRID_SIZE else cv2.INTER_CUBIC
        logits = cv2.resize(np.asarray(self.logits, np.float32), (GRID_SIZE, GRID_SIZE), interpolation=interpolation)
        return 0.5 + 0.5 * np.tanh(logits / 2)

    @cached_property
    def _traced_strokes(self) -> Strokes:
        return trace_strokes(self._compute_probability() > 0.5)

    @cached_property
    def _paths(self) -> list[StrokePath]:
        # Known strokes may lie a few cells off the generated shape, and streaks must follow the shape.
        return estimate_stroke_paths(self._compute_probability() > 0.5, self._traced_strokes)

    def _render(self, matrix: Array, shape: Shape, ink: InkSettings, has_tone: bool) -> Array:
        # The fields take about 2 MB, too much to keep for every glyph of a long text.
        state, probability = self.get_brush_state(ink), self._compute_probability()
        distance = upscale_shape(probability)
        if state.dryness:
            distance = smooth_outline(distance, probability)
        if self.script in _POINTED_SCRIPTS:
            sharpen_tips(distance, self._paths)
        if not (has_tone or state.dryness) or not self._paths:
            return render_solid(distance, self.box, matrix, shape)
        bristles = compute_bristle_fields(self._paths, (GRID_SIZE, GRID_SIZE), state)
        return InkRenderer(distance, bristles, state, self.box).render(matrix, shape, has_tone)


def _create_canvas_window(size: int) -> tuple[Array, Shape]:
    size = int(SIZE.validate(size))
    return np.eye(2, 3) * size, (size, size)
