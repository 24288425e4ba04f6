"""The stroke that joins two characters of a cursive column."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..glyph import Glyph
from ..skeleton.strokes import compute_arc_lengths, resample_stroke
from ..types import Array
from .bristles import compute_bristle_fields
from .brush_state import BrushState
from .drawable import INK_MARGIN, Box, Shape
from .ink_renderer import InkRenderer, render_solid
from .ink_settings import AUTO, InkSettings
from .shape_upscaler import MAX_DISTANCE, UPSCALE_FACTOR
from .stroke_paths import GRID_SIZE, POINT_SPACING, StrokePath, find_nearest_points

_MIN_RADIUS = 0.3  # cells; paper roughness would break a thinner line


@dataclass(frozen=True, eq=False)
class LinkStroke:
    """A `Drawable` ligature that takes its dryness and tone from the glyphs at its ends."""

    points: Array = field(repr=False)  # (n, 2) centerline in writing order, in normalized coordinates
    widths: Array = field(repr=False)  # (n,) in normalized coordinates
    previous: Glyph
    following: Glyph

    @cached_property
    def box(self) -> Box:
        radii = self.widths[:, None] / 2
        low, high = (self.points - radii).min(0), (self.points + radii).max(0)
        return (*((low + high) / 2).tolist(), *(high - low).tolist())

    def render_density(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        return self._create_renderer(ink).render(matrix, shape, has_tone=True)

    def render_coverage(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        renderer = self._create_renderer(ink)
        if not renderer.state.dryness:
            return render_solid(renderer.distance, self.box, matrix, shape, renderer.origin)
        return renderer.render(matrix, shape, has_tone=False)

    def _create_renderer(self, ink: InkSettings) -> InkRenderer:
        size = np.array(self.box[2:]) + 2 * INK_MARGIN
        origin = self.box[:2] - size / 2
        width, height = np.ceil(size * GRID_SIZE).astype(int).tolist()
        arc_lengths = compute_arc_lengths(self.points)
        point_count = int(arc_lengths[-1] * GRID_SIZE / POINT_SPACING) + 2
        widths = np.interp(np.linspace(0, arc_lengths[-1], point_count), arc_lengths, self.widths)
        path = StrokePath(
            (resample_stroke(self.points, point_count) - origin) * GRID_SIZE,
            np.maximum(widths * GRID_SIZE / 2, _MIN_RADIUS),
            alignment=np.ones(point_count),
        )
        first, second = self.previous.get_brush_state(ink), self.following.get_brush_state(ink)
        state = BrushState(
            dryness=(first.dryness + second.dryness) / 2,
            bleed=(first.bleed + second.bleed) / 2,
            tone=(first.tone + second.tone) / 2,
            seed=first.seed + second.seed,
        )
        bristles = compute_bristle_fields([path], (height, width), state, is_continuation=True)
        return InkRenderer(_compute_path_distance(path, (height, width)), bristles, state, self.box, tuple(origin))


def _compute_path_distance(path: StrokePath, shape: Shape) -> Array:
    """Return the signed distance in cells to the edge of a stroke, with UPSCALE_FACTOR samples per cell."""
    y, x = (np.arange(length, dtype=np.float32) + 0.5 for length in shape)
    nearest = find_nearest_points(x, y, path.points).repeat(UPSCALE_FACTOR, 0).repeat(UPSCALE_FACTOR, 1)
    positions = (np.indices(nearest.shape)[::-1].transpose(1, 2, 0) + 0.5) / UPSCALE_FACTOR
    offsets, tangents = positions - path.points[nearest], path.tangents[nearest]
    along = (offsets * tangents).sum(2).clip(-POINT_SPACING, POINT_SPACING)
    radii = np.interp(nearest + along / POINT_SPACING, np.arange(len(path.radii)), path.radii)
    distance = radii - np.linalg.norm(offsets - along[..., None] * tangents, axis=2)
    return distance.clip(-MAX_DISTANCE, MAX_DISTANCE).astype(np.float32)
