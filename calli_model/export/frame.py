"""Where a piece lies on its output page. Every output format draws from the same frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..piece.geometry import Bounds, Piece, Placement
from ..types import Array
from .options import DPI, MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE, MM_PER_INCH, OutputOptions

CROP_MARK_LENGTH_MM, CROP_MARK_WIDTH_MM = 5.0, 0.1
_CROP_MARK_MIN_OFFSET_MM = 2.0  # from the trimmed edge
_MAX_DEFAULT_SIDE = 8192  # px
_SIDE_MULTIPLE = 8  # px, for a side that the user did not give; a VAE crops any remainder


def get_crop_mark_offset(print_bleed: float) -> float:
    """The distance in mm from the trimmed edge to where a crop mark starts, which is outside the bleed."""
    return max(print_bleed, _CROP_MARK_MIN_OFFSET_MM)


def create_crop_marks(xs: list[float], ys: list[float], offset: float, length: float) -> Array:
    """(N, 2, 2) line segments that continue the cuts at `xs` and `ys`, `offset` beyond the outermost cuts."""
    ends = np.array([offset, offset + length])
    return np.array(
        [[(x, y) for y in span] for x in xs for span in (min(ys) - ends, max(ys) + ends)]
        + [[(x, y) for x in span] for y in ys for span in (min(xs) - ends, max(xs) + ends)]
    )


def check_image_size(width: int, height: int, max_side: int = MAX_IMAGE_SIDE) -> None:
    if max(width, height) > max_side or width * height > MAX_IMAGE_PIXELS:
        raise CalliError(
            translate(
                "The image would be {width} x {height} pixels, and the limits are {max_side:,} a side and "
                "{megapixels} megapixels. Lower the size or the dpi, or save a PDF.",
                width=width,
                height=height,
                max_side=max_side,
                megapixels=MAX_IMAGE_PIXELS // 10**6,
            )
        )


@dataclass(frozen=True)
class Frame:
    """Lengths are in pixels at `dpi`, from the top left of the whole page, and are not rounded."""

    width: float
    height: float
    scale: float  # px in one unit of the piece
    left: float  # of the piece
    top: float
    dpi: float = DPI.default
    trim_inset: float = 0  # from the page's edge to the trimmed edge
    bleed_inset: float = 0  # from the page's edge to where the paper starts
    has_crop_marks: bool = False

    @classmethod
    def create(cls, piece: Piece, options: OutputOptions) -> Self:
        """Center `piece` on the page that `options` describe."""
        width, height, dpi = _compute_trim_size(piece, options)
        scale = min(width / piece.width, height / piece.height)
        inset_mm = options.print_bleed
        if options.crop_marks:
            inset_mm = get_crop_mark_offset(options.print_bleed) + CROP_MARK_LENGTH_MM
        inset, bleed = (length * dpi / MM_PER_INCH for length in (inset_mm, options.print_bleed))
        width, height = width + 2 * inset, height + 2 * inset
        left, top = (width - piece.width * scale) / 2, (height - piece.height * scale) / 2
        return cls(width, height, scale, left, top, dpi, inset, inset - bleed, options.crop_marks)

    @property
    def pixel_size(self) -> tuple[int, int]:
        return max(round(self.width), 1), max(round(self.height), 1)

    @property
    def pixels_per_mm(self) -> float:
        return self.dpi / MM_PER_INCH

    @property
    def size_mm(self) -> tuple[float, float]:
        return round(self.width / self.pixels_per_mm, 3), round(self.height / self.pixels_per_mm, 3)

    @property
    def trim_bounds(self) -> Bounds:
        return self._inset_bounds(self.trim_inset)

    @property
    def bleed_bounds(self) -> Bounds:
        return self._inset_bounds(self.bleed_inset)

    def _inset_bounds(self, inset: float) -> Bounds:
        return inset, inset, self.width - inset, self.height - inset

    def get_crop_marks(self) -> Array:
        """(N, 2, 2) line segments; none unless they were asked for."""
        if not self.has_crop_marks:
            return np.zeros((0, 2, 2))
        left, top, right, bottom = self.trim_bounds
        length = CROP_MARK_LENGTH_MM * self.pixels_per_mm
        return create_crop_marks([left, right], [top, bottom], self.trim_inset - length, length)

    def get_matrix(self, mark: Placement) -> Array:
        """(2, 3), from the mark's canvas to pixels."""
        return mark.matrix() * self.scale + [[0, 0, self.left], [0, 0, self.top]]

    def transform_points(self, points: Array) -> Array:
        """(N, 2), from the piece's units to pixels."""
        return np.asarray(points) * self.scale + (self.left, self.top)


def share_scale(pieces: Piece | Sequence[Piece], options: OutputOptions | None) -> tuple[list[Piece], OutputOptions]:
    """Return pages that differ in size, such as a couplet's strips, with one scale: the one at which each fits."""
    pieces, options = [pieces] if isinstance(pieces, Piece) else list(pieces), options or OutputOptions()
    is_uniform = len({(piece.width, piece.height) for piece in pieces}) == 1
    if is_uniform or options.page or any(piece.size_mm or not piece.format for piece in pieces):
        return pieces, options
    scale = min(frame.scale / frame.pixels_per_mm for frame in (Frame.create(piece, options) for piece in pieces))
    return [replace(piece, millimeters_per_unit=scale) for piece in pieces], replace(options, width=0, height=0)


def _compute_trim_size(piece: Piece, options: OutputOptions) -> tuple[float, float, float]:
    """The trimmed width and height in pixels, and the dpi."""
    dpi, size_mm = options.dpi or DPI.default, piece.size_mm
    # A piece that was composed for this page keeps its orientation: a couplet's title lies across it.
    if (page := options.page) and not (size_mm and np.allclose(sorted(size_mm), sorted(page.size))):
        size_mm = page.orient(piece.width > piece.height).size
    if options.width or options.height:
        scale = min(options.width / piece.width or math.inf, options.height / piece.height or math.inf)
        if size_mm and options.dpi:
            raise CalliError(
                translate(
                    "The piece measures {width:.0f} x {height:.0f} mm, so its size in pixels conflicts with "
                    "{dpi:g} dpi. Give pixels or a dpi.",
                    width=size_mm[0],
                    height=size_mm[1],
                    dpi=dpi,
                )
            )
        if size_mm:
            dpi = scale * piece.width / size_mm[0] * MM_PER_INCH
    elif size_mm:
        return size_mm[0] * dpi / MM_PER_INCH, size_mm[1] * dpi / MM_PER_INCH, dpi
    else:  # about 256 px a glyph, and no fewer than 80
        long_side = max(piece.width, piece.height)
        scale = min(max(min(max(256 * long_side, 1024), 3072), 80 * long_side), _MAX_DEFAULT_SIDE) / long_side
    multiple = 1 if size_mm else _SIDE_MULTIPLE
    width, height = (multiple * math.ceil(round(side * scale, 6) / multiple) for side in (piece.width, piece.height))
    return options.width or width, options.height or height, dpi
