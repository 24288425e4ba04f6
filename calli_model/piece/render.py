"""Rasterize a piece. The image is rendered in horizontal bands, so that memory use is close to the result's size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ..errors import CalliError
from ..export.frame import CROP_MARK_WIDTH_MM, Frame, check_image_size
from ..export.options import DPI, OutputOptions
from ..export.palette import Palette
from ..messages import translate
from ..progress import ProgressCallback
from ..rendering.colors import Color
from ..rendering.drawable import INK_MARGIN
from ..rendering.ink_settings import AUTO, InkSettings
from ..rendering.papers import Paper, load_paper
from ..rendering.pigments import Pigment
from ..rendering.surface import Window
from ..types import Array
from .geometry import Piece, Placement

MOUNT = (226, 222, 212)  # around a fan or a couplet, where the image cannot be transparent
_WHITE = (255, 255, 255)
_BAND_PIXELS = 3_200_000  # most pieces at their default size are one band
_PAPER_SEED = 0  # fixed, so that the library, the command and the nodes give the same pixels


@dataclass(frozen=True)
class Painting:
    pixels: Image.Image  # RGBA if any part has no paper, and RGB otherwise
    mask: Image.Image  # L, the opacity of ink and seals
    dpi: float = DPI.default
    backdrop: Color = _WHITE  # what `image` shows where there is no paper

    @cached_property
    def image(self) -> Image.Image:
        """RGB."""
        if self.pixels.mode == "RGB":
            return self.pixels
        image = Image.new("RGB", self.pixels.size, self.backdrop)
        image.paste(self.pixels, mask=self.pixels)
        return image

    @cached_property
    def rgba(self) -> Image.Image:
        """RGBA, transparent wherever there is neither paper nor ink."""
        return self.pixels if self.pixels.mode == "RGBA" else self.pixels.convert("RGBA")


def paint(
    piece: Piece, width: int = 0, height: int = 0, paper: str | Image.Image = "rice", ink: str = "", **options: Any
) -> Painting:
    """`render_piece`, with the fields of `OutputOptions` as arguments."""
    return render_piece(piece, OutputOptions(width=width, height=height, paper=paper, ink=ink, **options))


def render_piece(
    piece: Piece, options: OutputOptions, progress: ProgressCallback | None = None, *, is_opaque: bool = False
) -> Painting:
    """`is_opaque` discards transparency band by band, which halves the memory that a large JPEG takes."""
    frame, palette = Frame.create(piece, options), Palette.create(options.paper or "rice", options.ink)
    check_image_size(*frame.pixel_size)
    paper = palette.paper
    has_alpha = paper.color is None or bool(piece.sheets)
    backdrop = MOUNT if paper.is_textured else paper.color or _WHITE
    pixels = Image.new("RGBA" if has_alpha and not is_opaque else "RGB", frame.pixel_size, backdrop)
    mask = Image.new("L", frame.pixel_size)
    for window in _split_into_bands(frame, progress):
        band = _render_paper(piece, frame, paper, window, has_alpha)
        band_mask = _draw_piece(band, piece, frame, palette, options.texture, window)
        band_image = Image.fromarray(band)
        pixels.paste(band_image, window[:2], band_image if has_alpha and is_opaque else None)
        mask.paste(Image.fromarray(band_mask), window[:2])
    return Painting(pixels, mask, frame.dpi, backdrop)


def check_inscription_position(x: float, y: float, size: float) -> None:
    if not (0 <= x <= 1 and 0 <= y <= 1 and 0 < size <= 1):
        raise CalliError(
            translate(
                "The position and size of a piece on an image must be from 0 to 1, not {x:g}, {y:g} and {size:g}.",
                x=x,
                y=y,
                size=size,
            )
        )


def inscribe(
    piece: Piece,
    image: Image.Image,
    x: float = 0.95,
    y: float = 0.05,
    size: float = 0.5,
    ink: str = "",
    *,
    texture: InkSettings = AUTO,
    progress: ProgressCallback | None = None,
) -> Painting:
    """Draw a piece on a copy of `image`, whose resolution it keeps.

    `x` and `y` run from 0, against the left or top edge, to 1, against the right or bottom edge. `size` is the
    fraction of the image's width and height that the piece may take.
    """
    check_inscription_position(x, y, size)
    background = load_paper(image).image
    assert background is not None
    scale = size * min(background.width / piece.width, background.height / piece.height)
    width, height = piece.width * scale, piece.height * scale
    left, top = x * (background.width - width), y * (background.height - height)
    frame = Frame(*background.size, scale, left, top)
    # The default ink contrasts with the part of the image that the piece covers.
    covered = background.crop((int(left), int(top), math.ceil(left + width), math.ceil(top + height)))
    palette = Palette.create(covered, ink)
    pixels, mask = background.copy(), Image.new("L", background.size)
    for window in _split_into_bands(frame, progress):
        band = np.array(pixels.crop(window))
        mask.paste(Image.fromarray(_draw_piece(band, piece, frame, palette, texture, window)), window[:2])
        pixels.paste(Image.fromarray(band), window[:2])
    dpi = float(image.info.get("dpi", (0,))[0])
    return Painting(pixels, mask, dpi if DPI.minimum <= dpi <= DPI.maximum else DPI.default)


def render_paper_image(paper: Paper, size: tuple[int, int]) -> Image.Image:
    """The blank paper as an RGB image of `size` (width, height), for embedding in vector files."""
    image = Image.new("RGB", size)
    for window in _split_into_bands(Frame(*size, 1, 0, 0), None):
        image.paste(Image.fromarray(paper.render(window, size, _PAPER_SEED)), window[:2])
    return image


def _split_into_bands(frame: Frame, progress: ProgressCallback | None) -> Iterator[Window]:
    width, height = frame.pixel_size
    band_height = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, band_height):
        bottom = min(top + band_height, height)
        yield 0, top, width, bottom
        if progress:
            progress(bottom, height)


def _render_paper(piece: Piece, frame: Frame, paper: Paper, window: Window, has_alpha: bool) -> Array:
    """(height, width, 3 or 4) uint8: a full-width band of blank paper, white outside the printer's bleed."""
    _, top, width, bottom = window
    band = np.full((bottom - top, width, 3 + has_alpha), 255, np.uint8)
    inset = math.floor(frame.bleed_inset)
    paper_size = (width - 2 * inset, frame.pixel_size[1] - 2 * inset)
    first_row, last_row = max(top, inset), min(bottom, inset + paper_size[1])
    if paper.color is not None and first_row < last_row:
        paper_window = (0, first_row - inset, paper_size[0], last_row - inset)
        region = band[first_row - top : last_row - top, inset : width - inset, :3]
        region[:] = paper.render(paper_window, paper_size, _PAPER_SEED)
    if has_alpha:
        alpha = np.zeros(band.shape[:2], np.uint8)
        for sheet in piece.sheets if paper.color is not None else ():
            polygon = np.rint((frame.transform_points(sheet) - (0.5, top + 0.5)) * 16).astype(np.int32)
            cv2.fillPoly(alpha, [polygon], 255, cv2.LINE_AA, 4)
        band[..., 3] = alpha
    return band


def _draw_piece(
    band: Array, piece: Piece, frame: Frame, palette: Palette, texture: InkSettings, window: Window
) -> Array:
    """Draw the rules, marks and crop marks on `band` in place. Return the (height, width) uint8 mask of the marks."""
    shape = band.shape[:2]
    rule_layers: dict[Color, Array] = {}
    for rule in piece.rules:
        layer = rule_layers.get(color := palette.get_rule_color(rule))
        if layer is None:
            layer = rule_layers[color] = np.zeros(shape, np.float32)
        points = frame.transform_points(rule.points) - window[:2]
        _draw_polyline(layer, points, rule.width * frame.scale, rule.dash * frame.scale)
    for segment in frame.get_crop_marks():
        layer = rule_layers.setdefault((0, 0, 0), np.zeros(shape, np.float32))
        _draw_polyline(layer, segment - window[:2], CROP_MARK_WIDTH_MM * frame.pixels_per_mm)
    for color, layer in rule_layers.items():
        _composite(band, Pigment(color), layer, window, frame)

    marks_by_style: dict[tuple[Pigment, float], list[Placement]] = {}
    for mark in piece.marks:
        marks_by_style.setdefault((palette.get_pigment(mark), mark.opacity), []).append(mark)
    mask = np.zeros(shape, np.uint8)
    for (pigment, opacity), marks in marks_by_style.items():
        layer = _render_marks(marks, frame, texture, window)
        layer *= opacity
        _composite(band, pigment, layer, window, frame)
        np.maximum(mask, cv2.convertScaleAbs(layer, alpha=255), out=mask)
    return mask


def _slice_around(layer: Array, points: Array, margin: float) -> tuple[Array, int, int]:
    """The view of `layer` within `margin` px of the bounding box of (N, 2) `points`, and its left and top."""
    left, top = np.floor(points.min(0) - margin).clip(0).astype(int)
    right, bottom = np.ceil(points.max(0) + margin).clip(0).astype(int)
    return layer[top:bottom, left:right], left, top


def _render_marks(marks: Sequence[Placement], frame: Frame, texture: InkSettings, window: Window) -> Array:
    """(height, width) float32 ink density, from 0 to 1."""
    layer = np.zeros((window[3] - window[1], window[2] - window[0]), np.float32)
    for mark in marks:
        corners = frame.transform_points(mark.corners()) - window[:2]
        patch, left, top = _slice_around(layer, corners, INK_MARGIN * mark.scale * frame.scale + 2)
        if patch.size:
            matrix = frame.get_matrix(mark) - [[0, 0, window[0] + left], [0, 0, window[1] + top]]
            np.maximum(patch, mark.item.render_density(matrix, patch.shape, texture), out=patch)
    return layer


def _draw_polyline(layer: Array, points: Array, width: float, dash: float = 0) -> None:
    """Draw antialiased segments with square caps. OpenCV's lines cannot be fractions of a pixel wide."""
    for start, end in pairwise(points):
        patch, left, top = _slice_around(layer, np.array([start, end]), width + 1)
        length = math.dist(start, end)
        if not patch.size or not length:
            continue
        direction_x, direction_y = ((end - start) / length).tolist()
        x = np.arange(patch.shape[1], dtype=np.float32) + float(left + 0.5 - start[0])
        y = np.arange(patch.shape[0], dtype=np.float32)[:, None] + float(top + 0.5 - start[1])
        along, across = x * direction_x + y * direction_y, np.abs(x * direction_y - y * direction_x)
        coverage = (width / 2 + 0.5 - across).clip(0, min(width, 1))
        coverage *= ((length + width) / 2 + 0.5 - np.abs(along - length / 2)).clip(0, 1)
        if dash:
            coverage *= ((dash + width) / 2 + 0.5 - np.abs((along + dash / 2) % (2 * dash) - dash)).clip(0, 1)
        np.maximum(patch, coverage, out=patch)


def _composite(band: Array, pigment: Pigment, density: Array, window: Window, frame: Frame) -> None:
    """Lay `pigment` over an RGB or RGBA `band` in place."""
    colors = np.ascontiguousarray(band[..., :3])
    if band.shape[2] == 4:
        # Where there is no paper, an edge keeps the pigment's own color and fades by alpha, so it leaves no halo.
        alpha = density + band[..., 3] * np.float32(1 / 255) * (1 - density)
        band[..., 3] = cv2.convertScaleAbs(alpha, alpha=255)
        density = np.divide(density, alpha, out=np.ones_like(alpha), where=alpha > 0)
    pigment.composite(colors, density, window, frame.pixel_size, _PAPER_SEED)
    band[..., :3] = colors
