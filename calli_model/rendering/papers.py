"""Procedural papers, and the ink and seal colors that suit each. Any window of a paper renders alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from PIL import Image

from ..errors import CalliError
from ..imaging.image_io import convert_to_rgb_array
from ..messages import translate
from ..options import MAX_SIDE, PAPERS, list_choice_labels, parse_choice
from ..types import Array
from .colors import Color, parse_color
from .surface import ImageSize, Surface, Window, shade_color
from .textures import get_cloud_texture, get_fiber_texture, get_grain_texture

_DARK_INK, _LIGHT_INK = (17, 15, 15), (230, 224, 208)
_SEAL_RED, _SEAL_RED_ON_RED = (188, 40, 30), (104, 10, 14)
_FLECK_AREA = 1300  # square surface units of paper per gold fleck
_MAX_FLECK_RADIUS = 7  # surface units


@dataclass(frozen=True)
class Paper:
    color: Color | None  # the mean color; None is transparent
    ink_color: Color = _DARK_INK
    seal_color: Color = _SEAL_RED
    render_texture: Callable[[Color, Surface], Array] | None = None
    image: Image.Image | None = None  # the user's own paper, in RGB

    @property
    def is_textured(self) -> bool:
        return self.render_texture is not None or self.image is not None

    def render(self, window: Window, image_size: ImageSize, seed: int) -> Array:
        """Return a window of the paper as (height, width, 3) uint8. Transparent paper is white."""
        surface, color = Surface(window, image_size, seed), self.color or (255, 255, 255)
        if self.image:
            # The image covers the output, centered and cropped.
            scale = min(self.image.width / image_size[0], self.image.height / image_size[1])
            corner = (self.image.size - np.multiply(image_size, scale)) / 2
            left, top, right, bottom = (np.reshape(window, (2, 2)) * scale + corner).clip(0, self.image.size).flat
            return np.array(
                self.image.resize(surface.shape[::-1], Image.Resampling.BICUBIC, (left, top, right, bottom))
            )
        if self.render_texture:
            return surface.render_bands(partial(self.render_texture, color))
        return np.full((*surface.shape, 3), color, np.uint8)


def _render_rice_paper(color: Color, surface: Surface) -> Array:
    shading = surface.sample(get_cloud_texture(), 6.3, 0) + 0.8 * surface.sample(get_cloud_texture(), 0.71, 1)
    shading += 1.9 * surface.sample(get_grain_texture(), 0.37, 2)
    shading -= surface.sample(get_fiber_texture(), 0.53, 3)
    return shade_color(color, shading, (1, 1.05, 1.3))


def _render_silk(color: Color, surface: Surface) -> Array:
    grain = get_grain_texture()
    shading = 2.9 * (surface.sample(grain, (9, 0.5), 0) + surface.sample(grain, (0.5, 9), 1))
    shading += 3.4 * surface.sample(get_cloud_texture(), 11, 2)
    return shade_color(color, shading, (1, 1.1, 1.2))


def _render_flecked_paper(color: Color, surface: Surface) -> Array:
    shading = 2.2 * (surface.sample(get_cloud_texture(), 7, 0) + surface.sample(get_grain_texture(), 0.45, 1))
    # OpenCV rasterizes a clipped polygon differently, so flecks are drawn whole on a padded window.
    padding = int(2 * _MAX_FLECK_RADIUS * surface.scale) + 4
    pixels = np.pad(shade_color(color, shading, (1.3, 0.5, 0.4)), ((padding, padding), (padding, padding), (0, 0)))
    rng = np.random.default_rng([2, surface.seed])
    size = np.divide(surface.image_size, surface.scale)
    # The count is that of a square image, so that rounding of the aspect ratio cannot change the flecks.
    count = round(size.max() ** 2 / _FLECK_AREA)
    angles = (np.arange(6) + rng.uniform(0, 1, (count, 6))) * (np.pi / 3)
    radii = (rng.lognormal(0.2, 0.55, (count, 1)) * rng.uniform(0.4, 1.5, (count, 6))).clip(max=_MAX_FLECK_RADIUS)
    centers = rng.random((count, 1, 2)) * size.max()
    colors = rng.uniform(0.85, 1.1, (count, 1)) * (226, 182, 88)
    vertices = (centers + radii[..., None] * np.stack([np.cos(angles), np.sin(angles)], 2)) * surface.scale
    is_visible = (
        (vertices.max(1) > np.subtract(surface.window[:2], 2)) & (vertices.min(1) < np.add(surface.window[2:], 2))
    ).all(1)
    fixed_point = ((vertices[is_visible] * 16).astype(int) + 16 * (padding - np.array(surface.window[:2]))).astype(
        np.int32
    )
    for fleck, fleck_color in zip(fixed_point, colors[is_visible].tolist(), strict=True):
        cv2.fillPoly(pixels, [fleck], fleck_color, cv2.LINE_AA, 4)
    return pixels[padding:-padding, padding:-padding]


def _render_rubbing(color: Color, surface: Surface) -> Array:
    clouds, grain = surface.sample(get_cloud_texture(), 5.3, 0), surface.sample(get_grain_texture(), 0.47, 1)
    pits = (0.45 * grain + 0.75 * surface.sample(get_grain_texture(), 1.3, 2) + 0.3 * clouds - 1.85).clip(0, 1)
    return shade_color(color, 3.5 * clouds + 4.5 * grain + 120 * pits, (1, 0.98, 0.92))


_PAPERS = {
    "rice": Paper((244, 238, 224), render_texture=_render_rice_paper),
    "silk": Paper((203, 171, 119), (27, 21, 16), (165, 38, 26), _render_silk),
    "red": Paper((188, 34, 32), (20, 14, 14), _SEAL_RED_ON_RED, _render_flecked_paper),
    "rubbing": Paper((36, 35, 35), _LIGHT_INK, (200, 58, 44), _render_rubbing),
    "white": Paper((255, 255, 255), (0, 0, 0)),
    "transparent": Paper(None, (0, 0, 0)),
}


def _select_colors(paper_color: Color) -> tuple[Color, Color]:
    """Return ink and seal colors that are legible on `paper_color`."""
    red, green, blue = paper_color
    is_dark = 0.4 * red + 0.5 * green + 0.1 * blue < 80
    is_red = np.linalg.norm(np.subtract(paper_color, _SEAL_RED)) < 50
    return _LIGHT_INK if is_dark else _DARK_INK, _SEAL_RED_ON_RED if is_red else _SEAL_RED


def load_paper(paper: str | Image.Image) -> Paper:
    """Return a named paper, rice paper dyed in any color that `parse_color` accepts, or the user's own image."""
    if isinstance(paper, Image.Image):
        if paper.mode != "RGB":
            paper = Image.fromarray(np.rint(convert_to_rgb_array(paper, MAX_SIDE) * 255).astype(np.uint8))
        red, green, blue = np.asarray(paper.resize((1, 1), Image.Resampling.BOX))[0, 0].tolist()
        return Paper((red, green, blue), *_select_colors((red, green, blue)), image=paper)
    try:
        return _PAPERS[parse_choice(paper, PAPERS, "paper")]
    except CalliError:
        pass
    try:
        color = parse_color(paper.strip().removesuffix("纸").removesuffix("紙"))
    except CalliError as error:
        raise CalliError(
            translate(
                "There is no paper {name!r}. Use one of {labels}, or a color such as 米黄 or #f0e4c8.",
                name=paper,
                labels=", ".join(list_choice_labels(PAPERS)),
            )
        ) from error
    return Paper(color, *_select_colors(color), _render_rice_paper)
