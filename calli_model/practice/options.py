"""The options of a practice sheet. Importing this is instant."""

from dataclasses import dataclass

from ..defaults import Setting
from ..export.page_size import parse_page_size
from ..options import parse_choice

GRIDS = {"米字格": "star", "田字格": "cross", "九宫格": "nine", "回宫格": "inset"}
CELL_SIZE = Setting("cell size in mm", 18, 8, 200, "The side of a cell, in millimeters.")
FAINT_COUNT = Setting("number of faint copies", 3, 0, 100, "Faint copies to trace, after each model character.")
OUTLINE_COUNT = Setting("number of outline copies", 2, 0, 100, "Outline copies to fill in, after the faint ones.")
ROW_COUNT = Setting("number of rows", 1, 1, 100, "Rows for each character. By default a short text fills its page.")


@dataclass(frozen=True, kw_only=True)
class PracticeOptions:
    """A count of None is chosen to suit the page."""

    grid: str = "米字格"
    page_size: str = "A4"
    cell_size: float = CELL_SIZE.default  # mm
    faint_count: int | None = None
    outline_count: int | None = None
    row_count: int | None = None
    stroke_order: bool = False
    pinyin: bool = False
    grid_color: str = ""  # empty is red
    title: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "grid", parse_choice(self.grid.replace("宮", "宫"), GRIDS, "grid"))
        parse_page_size(self.page_size)
        CELL_SIZE.validate(self.cell_size)
        counts = ((FAINT_COUNT, self.faint_count), (OUTLINE_COUNT, self.outline_count), (ROW_COUNT, self.row_count))
        for setting, count in counts:
            if count is not None:
                setting.validate(count)
