"""Sample textures over a window of a whole image, for papers and pigments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from ..types import Array
from .colors import Color
from .drawable import Shape
from .textures import Texture

type Window = tuple[int, int, int, int]  # left, top, right, bottom in px
type ImageSize = tuple[int, int]  # width, height in px
_LONG_SIDE = 1600  # surface units, so that a larger image shows the same paper in more detail
_BAND_AREA = 2**18  # px; bounds the float32 intermediates


@dataclass(frozen=True)
class Surface:
    """A window of an image. Lengths on it are in surface units, of which the image's long side has 1,600."""

    window: Window
    image_size: ImageSize
    seed: int

    @property
    def scale(self) -> float:
        """Pixels per surface unit."""
        return max(self.image_size) / _LONG_SIDE

    @property
    def shape(self) -> Shape:
        left, top, right, bottom = self.window
        return bottom - top, right - left

    def sample(self, texture: Texture, texel_size: float | tuple[float, float], stream: int) -> Array:
        """Return `texture` over the window as float32. Each `stream` has its own random offset."""
        matrix = np.array([[self.scale, 0, -self.window[0]], [0, self.scale, -self.window[1]]])
        offset = np.random.default_rng([stream, self.seed]).random(2)
        return texture.sample(matrix, self.shape, np.asarray(texel_size, float), offset)

    def render_bands(self, render_band: Callable[[Self], Array]) -> Array:
        """Assemble the window, as (height, width, 3) uint8, from calls of `render_band` on horizontal bands."""
        left, top, right, bottom = self.window
        output = np.empty((*self.shape, 3), np.uint8)
        band_height = _BAND_AREA // max(right - left, 1) + 1
        for y in range(top, bottom if output.size else top, band_height):
            band = replace(self, window=(left, y, right, min(y + band_height, bottom)))
            output[y - top : y - top + band_height] = render_band(band)
        return output


def shade_color(color: Color, shading: Array, gains: tuple[float, float, float]) -> Array:
    """Return `color + shading * gains` as (height, width, 3) uint8, saturated to the range of a byte."""
    channels = [
        cv2.addWeighted(shading, gain, shading, 0, value, dtype=cv2.CV_8U)
        for value, gain in zip(color, gains, strict=True)
    ]
    return cv2.merge(channels)
