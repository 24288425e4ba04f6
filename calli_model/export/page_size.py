"""Physical page sizes, by name or by dimensions. Importing this is instant."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

from ..errors import CalliError
from ..messages import translate
from ..options import MM_PER_UNIT

MIN_SIDE_MM, MAX_SIDE_MM = 5, 5080  # PDF readers accept pages of up to 200 inches

_OFFICE_SIZES = {
    "A0": (841, 1189),
    "A1": (594, 841),
    "A2": (420, 594),
    "A3": (297, 420),
    "A4": (210, 297),
    "A5": (148, 210),
    "A6": (105, 148),
    "B3": (353, 500),
    "B4": (250, 353),
    "B5": (176, 250),
    "Letter": (215.9, 279.4),
    "Legal": (215.9, 355.6),
    "Tabloid": (279.4, 431.8),
    "8开": (260, 370),
    "16开": (185, 260),
    "半纸": (243, 333),
}
# Full sheets of 宣纸 as (short side, long side), in mm.
_XUAN_SHEETS = {
    "三尺": (550, 1000),
    "四尺": (690, 1380),
    "五尺": (840, 1530),
    "六尺": (970, 1800),
    "八尺": (1290, 2480),
    "丈二": (1440, 3670),
}
# The divisors of a full sheet's short and long sides for each cut.
_XUAN_CUTS = {
    "整张": (1, 1),
    "对开": (2, 1),
    "斗方": (1, 2),
    "三开": (1, 3),
    "四开": (2, 2),
    "六开": (2, 3),
    "八开": (2, 4),
}


def _cut_sheet(sheet: tuple[int, int], cut: str) -> tuple[float, float]:
    short, long = sorted(side / divisor for side, divisor in zip(sheet, _XUAN_CUTS[cut], strict=True))
    return (short, short) if cut == "斗方" else (short, long)


PAGE_SIZES: dict[str, tuple[float, float]] = _OFFICE_SIZES | {
    name + cut: _cut_sheet(sheet, cut) for name, sheet in _XUAN_SHEETS.items() for cut in _XUAN_CUTS
}
_SIZES_BY_KEY = {name.lower(): size for name, size in (PAGE_SIZES | _XUAN_SHEETS).items()}
_SPELLINGS = {"張": "张", "對": "对", "開": "开", "紙": "纸", "橫": "横", "豎": "竖", "縱": "纵", "全开": "整张"}
_SPELLINGS |= {"整纸": "整张", "毫米": "mm", "厘米": "cm", "公分": "cm", "英寸": "in", "inches": "in", "inch": "in"}
_ORIENTATION = re.compile("(?P<landscape>landscape|横[向版]?)|portrait|[竖纵][向版]?")
_LENGTH = rf"([0-9]+(?:\.[0-9]+)?)({'|'.join(MM_PER_UNIT)})"
_DIMENSIONS = re.compile(rf"{_LENGTH}?[x×*]{_LENGTH}")


@dataclass(frozen=True)
class PageSize:
    width: float  # mm
    height: float  # mm
    is_orientation_fixed: bool = True  # false for a bare name, which turns to suit its content

    def orient(self, is_landscape: bool) -> Self:
        """This size in the given orientation, unless its own is fixed."""
        if self.is_orientation_fixed:
            return self
        width, height = sorted((self.width, self.height), reverse=is_landscape)
        return type(self)(width, height)

    @property
    def size(self) -> tuple[float, float]:
        return self.width, self.height


def parse_page_size(text: str) -> PageSize:
    """Parse a name ("A4", "A3 landscape", "四尺对开") or a width and height ("90x55mm", "138 x 69 cm")."""
    key = re.sub(r"[\s_-]+(?=\D)|\s", "", unicodedata.normalize("NFKC", text).lower())
    for spelling, standard in _SPELLINGS.items():
        key = key.replace(spelling, standard)
    orientation = _ORIENTATION.search(key)
    key = _ORIENTATION.sub("", key, count=1)
    if key in _SIZES_BY_KEY:
        width, height = _SIZES_BY_KEY[key]
    elif dimensions := _DIMENSIONS.fullmatch(key):
        width = float(dimensions[1]) * MM_PER_UNIT[dimensions[2] or dimensions[4]]
        height = float(dimensions[3]) * MM_PER_UNIT[dimensions[4]]
    else:
        raise CalliError(
            translate(
                "{text!r} is not a page size. Use a name such as A4, A3 landscape or 四尺对开, "
                "or a width and height with a unit, such as 90x55mm.",
                text=text,
            )
        )
    if not MIN_SIDE_MM <= min(width, height) <= max(width, height) <= MAX_SIDE_MM:
        raise CalliError(
            translate(
                "A page's sides must be from {minimum} to {maximum} mm, not {width:g} x {height:g} mm.",
                minimum=MIN_SIDE_MM,
                maximum=MAX_SIDE_MM,
                width=width,
                height=height,
            )
        )
    if orientation:
        return PageSize(width, height, False).orient(bool(orientation["landscape"]))
    return PageSize(width, height, key not in _SIZES_BY_KEY)
