"""Render a shape and its bristle fields to ink density at any resolution."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from ..types import Array
from .bristles import BRISTLE_TEXEL_SIZE, BristleFields
from .brush_state import BrushState
from .drawable import (
    Box,
    Shape,
    compute_pixel_bounds,
    compute_sampling_matrix,
    compute_scale,
    render_tiles,
    sample_grid,
)
from .shape_upscaler import UPSCALE_FACTOR
from .stroke_paths import GRID_SIZE
from .textures import get_bristle_texture, get_cloud_texture, get_fiber_texture, get_grain_texture, get_hair_texture

_GRAIN_TEXEL_SIZE = 0.12  # cells
_GRAIN_STRENGTH = 0.5  # relative to the bristle texture
_FINE_GRAIN_MIN_SCALE = 8  # px per cell
_MAX_EDGE_EROSION = 0.17  # cells; less than the radius of a hairline
_MAX_BLEED_DISTANCE = 7  # cells


def _ramp(values: Array, slope: float, offset: float = 0.5) -> Array:
    """Return `values * slope + offset`, clipped to the range from 0 to 1."""
    result = cv2.addWeighted(values, slope, values, 0, offset)
    cv2.threshold(result, 1, 1, cv2.THRESH_TRUNC, result)
    return cv2.threshold(result, 0, 0, cv2.THRESH_TOZERO, result)[1]


def render_solid(distance: Array, box: Box, matrix: Array, shape: Shape, origin: tuple[float, float] = (0, 0)) -> Array:
    """Return the untextured coverage of a signed distance field. `InkRenderer` describes the arguments."""

    def render_tile(tile_matrix: Array, tile_shape: Shape) -> Array:
        sampling_matrix = compute_sampling_matrix(tile_matrix, 1 / (GRID_SIZE * UPSCALE_FACTOR), origin)
        return _ramp(sample_grid(distance, sampling_matrix, tile_shape), compute_scale(tile_matrix) / GRID_SIZE)

    return render_tiles(render_tile, box, matrix, shape)


@dataclass(frozen=True, eq=False)
class InkRenderer:
    """Renders windows of one item. Every pixel is a function of its position alone, so tiles join without seams.

    In the private methods, `matrix` maps grid cells to the tile's pixels.
    """

    distance: Array  # float32 signed distance in cells, positive on ink, with UPSCALE_FACTOR samples per cell
    bristles: BristleFields
    state: BrushState
    box: Box
    origin: tuple[float, float] = (0, 0)  # canvas position of the grid's corner

    def render(self, matrix: Array, shape: Shape, has_tone: bool) -> Array:
        """Return `Drawable.render_density` if `has_tone`, and otherwise `Drawable.render_coverage`."""
        return render_tiles(partial(self._render_tile, has_tone=has_tone), self.box, matrix, shape)

    @cached_property
    def _texture_offsets(self) -> Array:
        return self.state.create_rng(1).random((6, 2))

    @cached_property
    def _cell_coverage(self) -> Array:
        mask = cv2.compare(self.distance, 0, cv2.CMP_GT)  # type: ignore[call-overload]
        return cv2.resize(mask, self.bristles.deposit.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)

    @cached_property
    def _water(self) -> Array:
        """The water that has spread through the paper, per cell: about 0.5 at the edge of a wet stroke."""
        absorbency = get_cloud_texture().sample(np.eye(2, 3), self._cell_coverage.shape, 0.9, self._texture_offsets[4])
        source = self._cell_coverage * self.bristles.wetness * self.bristles.deposit**2
        return cv2.GaussianBlur(source, (0, 0), 0.6 + 2.0 * self.state.bleed) * np.exp(0.3 * absorbency.clip(max=1.5))

    def _is_blank(self, matrix: Array, shape: Shape) -> bool:
        tile_box = shape[1] / 2, shape[0] / 2, shape[1], shape[0]
        left, top, right, bottom = compute_pixel_bounds(
            tile_box,
            cv2.invertAffineTransform(matrix),
            self._cell_coverage.shape,
            _MAX_BLEED_DISTANCE * compute_scale(matrix),
        )
        return not self._cell_coverage[top : max(bottom, 0), left : max(right, 0)].any()

    def _render_contact(self, matrix: Array, shape: Shape, level_index: int) -> tuple[Array, Array]:
        """Return by how much the bristles exceed their threshold, and the hair texture of the strongest stroke."""
        textures = get_bristle_texture().levels[level_index], get_hair_texture().levels[level_index]
        contact, hairs = np.full(shape, -8, np.float32), np.zeros(shape, np.float32)
        sampling_matrix = compute_sampling_matrix(matrix, 1.0, (0, 0))
        for ribbon in self.bristles.ribbons:
            _, height, width = ribbon.fields.shape
            box = ribbon.left + width / 2, ribbon.top + height / 2, width, height
            left, top, right, bottom = compute_pixel_bounds(box, matrix, shape)
            if left >= right or top >= bottom:
                continue
            ribbon_matrix = sampling_matrix.copy()
            ribbon_matrix[:, 2] = sampling_matrix @ (left, top, 1) - (ribbon.left, ribbon.top)
            along, across, threshold, core_offset = (
                sample_grid(field, ribbon_matrix, (bottom - top, right - left)) for field in ribbon.fields
            )
            across = across * 0.5**level_index - 0.5
            bristles, stroke_hairs = (
                cv2.remap(texture, along, across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) for texture in textures
            )
            # The core lifts the weakest bristles above the driest threshold, so no stroke is cut in two.
            core = 2.7 - 2.95 * core_offset * core_offset + 0.4 * np.maximum(bristles, -1)
            stroke_contact = np.maximum(bristles, core, out=core) - threshold
            region = contact[top:bottom, left:right]
            cv2.copyTo(stroke_hairs, (stroke_contact > region).view(np.uint8), hairs[top:bottom, left:right])
            np.maximum(region, stroke_contact, out=region)
        return contact, hairs

    def _sample_frayed_distance(self, matrix: Array, hairs: Array) -> Array:
        """Sample the distance field with each hair shifted along its stroke, which splits the stroke's ends."""
        cell_matrix = compute_sampling_matrix(matrix, 1.0, (0, 0))
        distance_matrix = compute_sampling_matrix(matrix, 1 / UPSCALE_FACTOR, (0, 0))
        rows = np.arange(hairs.shape[0], dtype=np.float32)[:, None]
        columns = np.arange(hairs.shape[1], dtype=np.float32)
        overshoot = hairs * np.float32(-UPSCALE_FACTOR)
        map_x, map_y = (
            sample_grid(fray, cell_matrix, hairs.shape) * overshoot + (x_step * columns + offset) + y_step * rows
            for fray, (x_step, y_step, offset) in zip(
                (self.bristles.fray_x, self.bristles.fray_y), distance_matrix.tolist(), strict=True
            )
        )
        return cv2.remap(self.distance, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _render_tile(self, canvas_matrix: Array, shape: Shape, has_tone: bool) -> Array:
        state, offsets = self.state, self._texture_offsets
        matrix = np.column_stack([canvas_matrix[:, :2] / GRID_SIZE, canvas_matrix @ (*self.origin, 1)])
        if self._is_blank(matrix, shape):
            return np.zeros(shape, np.float32)
        scale = compute_scale(matrix)  # px per cell
        sample = partial(sample_grid, sampling_matrix=compute_sampling_matrix(matrix, 1.0, (0, 0)), shape=shape)
        grain_texture, bristle_texture = get_grain_texture(), get_bristle_texture()
        grain = grain_texture.sample(matrix, shape, _GRAIN_TEXEL_SIZE, offsets[0])
        if scale > _FINE_GRAIN_MIN_SCALE:
            grain += 0.7 * grain_texture.sample(matrix, shape, _GRAIN_TEXEL_SIZE / 3.7, offsets[1])
        mottle = grain + 0.7 * get_cloud_texture().sample(matrix, shape, 0.23, offsets[2])
        level_index = bristle_texture.select_level(1 / (scale * BRISTLE_TEXEL_SIZE))
        contact, hairs = self._render_contact(matrix, shape, level_index)
        distance = self._sample_frayed_distance(matrix, hairs)
        roughness = 0.055 + 0.06 * state.dryness**0.3 + 0.08 * state.bleed
        # The edge of a dry stroke follows single bristles, and some of them stray outside it.
        edge_offset = roughness * mottle + (0.37 - 0.28 * sample(self.bristles.wetness)) * hairs
        edge = distance + np.maximum(edge_offset, -_MAX_EDGE_EROSION)
        coverage = _ramp(edge, 1 / (1.05 / scale + 0.06))
        pressure = get_cloud_texture().sample(matrix, shape, 0.55, offsets[5])
        contact += _GRAIN_STRENGTH * grain
        if state.dryness:
            # The brush presses least at its edge, so the outline breaks on the grain before the interior does.
            contact -= 0.6 * _ramp(edge, -1.6, 1) * _ramp(pressure, -0.5)
            # Even a moist brush skips the deepest hollows of the paper.
            contact -= 1.3 * _ramp(grain, -0.9, -0.9)
            # Detail finer than a pixel widens the transition, so that unresolved streaks average to gray.
            grain_variance = grain_texture.variances[grain_texture.select_level(1 / (scale * _GRAIN_TEXEL_SIZE))]
            unresolved = 1 - bristle_texture.variances[level_index] + _GRAIN_STRENGTH**2 * (1 - grain_variance)
            coverage *= _ramp(contact, 1 / (2.4 * math.sqrt(unresolved + 0.12)))
        if not has_tone:
            return coverage

        # Beer-Lambert law: opacity is 1 - exp(-absorbance). Water evens out the streaks.
        concentration = 0.3 * math.exp(3.2 * state.tone)
        streak_contrast = min(0.25 + 3 * state.dryness, 0.68) * (1 - 0.6 * state.bleed)
        absorbance = sample(self.bristles.deposit) * (1 - streak_contrast * _ramp(contact, -0.5, 1.15))
        # Water levels the ink; a drier brush leaves it on the peaks of the grain.
        unevenness = 0.11 + 0.24 * state.dryness**0.3
        local_concentration = concentration * cv2.exp(unevenness * (mottle + 0.55 * pressure))
        transmittance = 1 - coverage + coverage * cv2.exp(-local_concentration * absorbance)
        if state.bleed:
            fibers = get_fiber_texture().sample(matrix, shape, 0.065, offsets[3])
            water = sample(self._water) * (1 + 0.12 * fibers + 0.15 * mottle)
            # Blurring concentrates water in narrow gaps, which a little bleed must not fill.
            water *= _ramp(distance, 1 / (0.15 + 9 * state.bleed**1.8), 1)
            front = 0.5 - 0.38 * state.bleed**0.6
            halo = _ramp(water, 1 / (0.8 - front), -front / (0.8 - front))
            halo *= (0.12 + halo) * (1 - coverage)
            transmittance *= cv2.exp(-min(7 * state.bleed, 0.9) * local_concentration * halo)
        return 1 - transmittance
