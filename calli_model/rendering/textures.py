"""Periodic noise textures that are sampled by position, so that any window and resolution shows the same pattern."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from ..types import Array
from .drawable import Shape, compute_sampling_matrix, compute_scale, sample_grid

_LEVEL_COUNT = 6


@dataclass(frozen=True)
class Texture:
    """A periodic float32 field of zero mean and unit variance, with its low-pass filtered mipmap levels."""

    levels: list[Array]
    variances: list[float]

    @classmethod
    def from_array(cls, field: Array, axes: tuple[int, int] = (2, 2)) -> Self:
        """Normalize `field` and build its levels. `axes` holds each level's reduction factor along x and y."""
        levels = [((field - field.mean()) / field.std()).astype(np.float32)]
        for _ in range(_LEVEL_COUNT - 1):
            levels.append(cv2.resize(levels[-1], None, fx=1 / axes[0], fy=1 / axes[1], interpolation=cv2.INTER_AREA))
        return cls(levels, [float(np.square(level).mean()) for level in levels])

    def select_level(self, texels_per_pixel: float) -> int:
        return min(max(math.floor(math.log2(texels_per_pixel) + 0.3), 0), _LEVEL_COUNT - 1)

    def sample(self, matrix: Array, shape: Shape, texel_size: Array | float, offset: Array) -> Array:
        """Return the texture over a window, filtered to the window's resolution.

        `matrix` maps canvas units to pixels. `texel_size` is in canvas units: one value, or x and y.
        `offset` is (2,), in periods.
        """
        index = self.select_level(1 / (compute_scale(matrix) * float(np.min(texel_size))))
        level = self.levels[index]
        sampling_matrix = compute_sampling_matrix(matrix, texel_size * 2**index, (0, 0))
        sampling_matrix[:, 2] += offset * level.shape[::-1]
        # Copying out the texels under the window is several times faster than OpenCV's BORDER_WRAP.
        corners = sampling_matrix @ [[0, shape[1], 0, shape[1]], [0, 0, shape[0], shape[0]], [1, 1, 1, 1]]
        start, stop = np.floor(corners.min(1)).astype(int), np.ceil(corners.max(1)).astype(int) + 1
        rows, columns = (np.arange(start[axis], stop[axis]) % level.shape[1 - axis] for axis in (1, 0))
        sampling_matrix[:, 2] -= start
        return sample_grid(level.take(rows, 0).take(columns, 1), sampling_matrix, shape)


def _sum_octaves(shape: Shape, octaves: Iterable[tuple[int, int, float]], seed: int) -> Array:
    """Sum periodic value noise. Each octave is (cell height, cell width, amplitude); the cells divide `shape`."""
    rng = np.random.default_rng(seed)
    total = np.zeros(shape, np.float32)
    for cell_height, cell_width, amplitude in octaves:
        cells = rng.standard_normal((shape[0] // cell_height, shape[1] // cell_width), np.float32) * amplitude
        octave = cv2.resize(
            np.pad(cells, 2, "wrap"), None, fx=cell_width, fy=cell_height, interpolation=cv2.INTER_CUBIC
        )
        # A random phase keeps the lattices of the octaves from coinciding.
        top, left = (
            rng.integers(3 * cell_height // 2, 5 * cell_height // 2),
            rng.integers(2 * cell_width, 5 * cell_width // 2 + 1),
        )
        total += octave[top : top + shape[0], left : left + shape[1]]
    return total


@cache
def get_grain_texture() -> Texture:
    """Return the tooth of paper: isotropic, with most of its energy between 2 and 8 texels."""
    return Texture.from_array(_sum_octaves((512, 512), [(2, 2, 0.85), (4, 4, 0.8), (8, 8, 0.3), (16, 16, 0.15)], 1))


@cache
def get_cloud_texture() -> Texture:
    """Return fractal noise with features from 4 to 32 texels."""
    return Texture.from_array(_sum_octaves((256, 256), [(32, 32, 1), (16, 16, 0.7), (8, 8, 0.5), (4, 4, 0.3)], 2))


@cache
def get_bristle_texture() -> Texture:
    """Return streaks along x, in clumps that vary in width and contrast and that converge and diverge."""
    shape = 1024, 256
    bundles = _sum_octaves(shape, [(64, 64, 0.55), (32, 64, 0.8), (16, 64, 0.7), (16, 8, 0.22), (8, 2, 0.15)], 3)
    bristles = _sum_octaves(shape, [(8, 32, 0.65), (4, 32, 0.5), (2, 16, 0.4)], 5)
    contrast = np.exp(0.55 * _sum_octaves(shape, [(32, 32, 1)], 6).clip(-1.5, 1.2))
    map_y, map_x = np.indices(shape, np.float32)
    map_y += _sum_octaves(shape, [(64, 32, 9), (32, 16, 3), (16, 8, 0.8)], 7)
    field = cv2.remap(bundles + contrast * bristles, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return Texture.from_array(field, axes=(1, 2))


@cache
def get_hair_texture() -> Texture:
    """Return narrow streaks along x with sparse peaks: the hairs that overshoot the outline of a stroke."""
    field = _sum_octaves((1024, 256), [(32, 64, 0.35), (16, 32, 0.55), (8, 32, 0.65), (4, 16, 0.5), (2, 16, 0.25)], 8)
    return Texture.from_array(np.exp(0.6 * field.clip(max=2)), axes=(1, 2))


@cache
def get_fiber_texture() -> Texture:
    """Return a mat of curved fibers, each one texel wide and about 20 long."""
    rng, size, padding, fiber_count = np.random.default_rng(4), 512, 64, 900
    total = np.zeros((size, size), np.float32)
    for weight in (1, 0.7, 0.5):
        steps = rng.normal(0, 3.2, (fiber_count, 1, 2)) + rng.normal(0, 1.1, (fiber_count, 5, 2)).cumsum(1)
        fibers = rng.random((fiber_count, 1, 2)) * size + padding + steps.cumsum(1)
        layer = np.zeros((size + 2 * padding,) * 2, np.uint8)
        cv2.polylines(layer, list((fibers * 16).astype(np.int32)), False, 255, 1, cv2.LINE_AA, 4)
        # Adding the padding to the opposite side makes the layer periodic.
        total += weight * np.pad(layer, (0, size - 2 * padding)).reshape(2, size, 2, size).sum((0, 2), np.float32)
    return Texture.from_array(total)
