"""The color of ink: flat, or metallic gold and silver."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..types import Array
from .colors import Color, normalize_color_name, parse_color
from .papers import Paper
from .surface import ImageSize, Surface, Window, shade_color
from .textures import get_cloud_texture, get_grain_texture

_METAL_COLORS = {"gold": (216, 174, 86), "silver": (196, 200, 206)}


@dataclass(frozen=True)
class Pigment:
    color: Color  # the mean color, which vector formats use
    is_metallic: bool = False

    def render(self, window: Window, image_size: ImageSize, seed: int) -> Array:
        """Return the color of opaque ink over a window, as (height, width, 3) uint8."""
        surface = Surface(window, image_size, seed)
        if self.is_metallic:
            return surface.render_bands(self._render_metal)
        return np.tile(np.array(self.color, np.uint8), (*surface.shape, 1))

    def composite(self, background: Array, density: Array, window: Window, image_size: ImageSize, seed: int) -> None:
        """Blend the ink over a (height, width, 3) uint8 `background` in place.

        `density` is the ink's (height, width) opacity: float32 from 0 to 1, or uint8.
        """
        opacity = density * np.float32(1 / 255) if density.dtype == np.uint8 else density
        background[:] = cv2.blendLinear(self.render(window, image_size, seed), background, opacity, 1 - opacity)

    def _render_metal(self, surface: Surface) -> Array:
        """Metal powder reflects in broad bands where the paper undulates, and each flake has its own brightness."""
        left, top, right, bottom = surface.window
        columns, rows = np.arange(left, right, dtype=np.float32), np.arange(top, bottom, dtype=np.float32)[:, None]
        phase = (0.6 * columns + 0.8 * rows) / (55 * surface.scale) + 0.9 * surface.sample(get_cloud_texture(), 9, 10)
        sheen, flakes = np.sin(phase), surface.sample(get_grain_texture(), 0.31, 11)
        shading = 24 * sheen + 4 * surface.sample(get_cloud_texture(), 0.9, 12) + (8 + 2 * sheen) * flakes
        shading += 30 * (flakes - 1.7).clip(min=0)
        return shade_color(self.color, shading, (1, 1.05, 1.05))


def parse_pigment(name: str, paper: Paper) -> Pigment:
    """Return the ink of a color name. Gold and silver are metallic, and an empty name gives the paper's usual ink."""
    if not name.strip():
        return Pigment(paper.ink_color)
    metal_color = _METAL_COLORS.get(normalize_color_name(name))
    return Pigment(metal_color, is_metallic=True) if metal_color else Pigment(parse_color(name))
