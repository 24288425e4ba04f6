"""Imposition: arrange several equal pages on one sheet, to be cut apart."""

from dataclasses import dataclass
from typing import Self

from ..errors import CalliError
from ..messages import translate
from ..types import Array
from .frame import CROP_MARK_LENGTH_MM, create_crop_marks, get_crop_mark_offset
from .page_size import parse_page_size

_MIN_MARGIN_MM = 5.0  # outside the bleed; office printers cannot print closer to the edge


@dataclass(frozen=True)
class Imposition:
    """Lengths are in mm, from the top left of the sheet."""

    sheet_size: tuple[float, float]
    page_size: tuple[float, float]
    print_bleed: float
    lefts: list[float]  # of each column's trimmed edge
    tops: list[float]  # of each row's trimmed edge

    @classmethod
    def create(cls, page_size: tuple[float, float], sheet_size: str, print_bleed: float) -> Self:
        """Fit as many pages as possible, turning the sheet if its orientation is free and that fits more."""

        def compute_offsets(sheet_side: float, page_side: float) -> list[float]:
            pitch = page_side + 2 * print_bleed
            count = int((sheet_side - 2 * _MIN_MARGIN_MM + 1e-6) / pitch)
            return [(sheet_side - count * pitch) / 2 + index * pitch + print_bleed for index in range(count)]

        sheets = [parse_page_size(sheet_size).orient(is_landscape).size for is_landscape in (False, True)]
        candidates = [cls(sheet, page_size, print_bleed, *map(compute_offsets, sheet, page_size)) for sheet in sheets]
        best = max(candidates, key=lambda candidate: len(candidate.positions))
        if not best.positions:
            raise CalliError(
                translate(
                    "A page of {width:.0f} x {height:.0f} mm with a printer's bleed of {bleed:g} mm does not fit "
                    "inside the margins of the sheet {sheet_size}. Choose a smaller page or a larger sheet.",
                    width=page_size[0],
                    height=page_size[1],
                    bleed=print_bleed,
                    sheet_size=sheet_size,
                )
            )
        return best

    @property
    def positions(self) -> list[tuple[float, float]]:
        """The top left of each trimmed page, row by row."""
        return [(left, top) for top in self.tops for left in self.lefts]

    def get_crop_marks(self) -> Array:
        """(N, 2, 2) line segments in the sheet's margins, one at each end of each cut."""
        xs, ys = (
            sorted({round(start + length, 4) for start in starts for length in (0, side)})
            for starts, side in zip((self.lefts, self.tops), self.page_size, strict=True)
        )
        return create_crop_marks(xs, ys, get_crop_mark_offset(self.print_bleed), CROP_MARK_LENGTH_MM)
