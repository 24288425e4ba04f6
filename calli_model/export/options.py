"""The options that every output format shares. Importing this is instant."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..defaults import Setting
from ..errors import CalliError
from ..messages import translate
from ..rendering.ink_settings import AUTO, InkSettings
from .page_size import PageSize, parse_page_size

if TYPE_CHECKING:
    from PIL import Image

MM_PER_INCH = 25.4
MIN_IMAGE_SIDE, MAX_IMAGE_SIDE, MAX_IMAGE_PIXELS = 16, 65_000, 300_000_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")
VECTOR_SUFFIXES = (".svg", ".pdf")
DPI = Setting("resolution in dpi", 300, 10, 2400, "Pixels per inch.")
PRINT_BLEED = Setting("printer's bleed in mm", 0, 0, 50, "Millimeters of paper beyond each trimmed edge.")


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    width: int = 0  # px; 0 follows from the height
    height: int = 0  # px; 0 follows from the width
    page_size: str = ""  # the trimmed size, as `parse_page_size` reads it; empty follows the piece
    dpi: float = 0  # 0 is DPI.default, unless pixels and a physical size already determine it
    print_bleed: float = 0  # mm
    crop_marks: bool = False
    sheet_size: str = ""  # PDF only: impose several pages on each sheet of this size
    paper: "str | Image.Image | None" = None  # None is rice for images, and transparent for SVG and PDF
    ink: str = ""  # a color; empty is the paper's usual ink
    texture: InkSettings = AUTO

    def __post_init__(self) -> None:
        if not all(side == 0 or MIN_IMAGE_SIDE <= side <= MAX_IMAGE_SIDE for side in (self.width, self.height)):
            raise CalliError(
                translate(
                    "An image's sides must be from {minimum} to {maximum:,} pixels, not {width} x {height}.",
                    minimum=MIN_IMAGE_SIDE,
                    maximum=MAX_IMAGE_SIDE,
                    width=self.width,
                    height=self.height,
                )
            )
        if self.page and (self.width or self.height):
            raise CalliError(
                translate(
                    "The page size {page_size} conflicts with a width and height of {width} x {height} pixels. "
                    "Give a page size and a dpi, or pixels.",
                    page_size=self.page_size,
                    width=self.width,
                    height=self.height,
                )
            )
        if self.dpi:
            DPI.validate(self.dpi)
        PRINT_BLEED.validate(self.print_bleed)
        if self.sheet_size:
            parse_page_size(self.sheet_size)

    @property
    def page(self) -> PageSize | None:
        return parse_page_size(self.page_size) if self.page_size.strip() else None
