"""The interface shared by glyphs, link strokes and seals, and the tiling that bounds their memory."""

import math
from collections.abc import Callable
from typing import Protocol

import cv2
import numpy as np

from ..types import Array
from .ink_settings import AUTO, InkSettings

type Box = tuple[float, float, float, float]  # center x, center y, width, height
type Shape = tuple[int, int]  # height, width in px
INK_MARGIN = 0.06  # fraction of the canvas by which tips and bleed may exceed an item's box
_TILE_SIZE = 384  # px; a tile's float32 intermediates stay in the CPU cache
_MIN_RESOLUTION = 160  # px per canvas; smaller outputs are supersampled


class Drawable(Protocol):
    """An item that renders any window of itself at any resolution.

    `matrix` is a (2, 3) affine map from the item's canvas to the window, whose first pixel covers 0 to 1.
    Both methods return float32 arrays of `shape`, from 0 on paper to 1 on opaque ink.
    """

    @property
    def box(self) -> Box:
        """The bounding box of the ink on the item's canvas."""

    def render_density(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        """Return the opacity of the ink, with tone and bleed."""

    def render_coverage(self, matrix: Array, shape: Shape, ink: InkSettings = AUTO) -> Array:
        """Return where the brush touched the paper. Its 0.5 contour is the vector outline."""


def compute_ink_box(level_set: Array) -> Box:
    """Return the bounding box of a square field's positive part, in fractions of its side."""
    x, y, width, height = cv2.boundingRect((level_set > 0).view(np.uint8))
    side = len(level_set)
    return (x + width / 2) / side, (y + height / 2) / side, (width + 1) / side, (height + 1) / side


def compute_scale(matrix: Array) -> float:
    """Return the geometric mean of the scale factors of an affine map."""
    return math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))


def compute_pixel_bounds(box: Box, matrix: Array, shape: Shape, margin: float = 0) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom) of the window's pixels that `box` plus `margin` overlaps. It may be empty."""
    (xx, xy, x_offset), (yx, yy, y_offset) = matrix.tolist()
    half_width, half_height = box[2] / 2 + margin, box[3] / 2 + margin
    x, x_radius = xx * box[0] + xy * box[1] + x_offset, abs(xx) * half_width + abs(xy) * half_height
    y, y_radius = yx * box[0] + yy * box[1] + y_offset, abs(yx) * half_width + abs(yy) * half_height
    return (
        max(math.floor(x - x_radius), 0),
        max(math.floor(y - y_radius), 0),
        min(math.ceil(x + x_radius), shape[1]),
        min(math.ceil(y + y_radius), shape[0]),
    )


def shift_window(matrix: Array, left: float, top: float) -> Array:
    """Return the map to the sub-window whose origin is (`left`, `top`)."""
    return matrix - ((0, 0, left), (0, 0, top))


def compute_sampling_matrix(matrix: Array, texel_size: Array | float, origin: Array | tuple[float, float]) -> Array:
    """Return the map from pixel indices to the texel indices of a grid whose corner is at `origin` on the canvas."""
    inverse = cv2.invertAffineTransform(matrix)
    inverse[:, 2] += inverse[:, :2].sum(1) / 2 - origin
    inverse /= np.reshape(texel_size, (-1, 1))
    inverse[:, 2] -= 0.5
    return inverse


def sample_grid(grid: Array, sampling_matrix: Array, shape: Shape) -> Array:
    """Interpolate `grid` bilinearly at every pixel of a window."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grid, sampling_matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def render_tiles(render_tile: Callable[[Array, Shape], Array], box: Box, matrix: Array, shape: Shape) -> Array:
    """Assemble a window from calls of `render_tile(matrix, shape)` on the tiles that `box` overlaps."""
    matrix = np.asarray(matrix, np.float64)
    output = np.zeros(shape, np.float32)
    left, top, right, bottom = compute_pixel_bounds(box, matrix, shape, INK_MARGIN)
    factor = math.ceil(_MIN_RESOLUTION / max(compute_scale(matrix), 1))
    for y in range(top, bottom, _TILE_SIZE):
        for x in range(left, right, _TILE_SIZE):
            height, width = min(_TILE_SIZE, bottom - y), min(_TILE_SIZE, right - x)
            tile = render_tile(shift_window(matrix, x, y) * factor, (height * factor, width * factor))
            output[y : y + height, x : x + width] = cv2.resize(tile, (width, height), interpolation=cv2.INTER_AREA)
    return output
