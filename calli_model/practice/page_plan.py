"""The arrangement of a practice sheet's rows, which needs no glyphs. Lengths are in cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..errors import CalliError
from ..export.page_size import parse_page_size
from ..messages import translate
from .options import PracticeOptions

_MARGIN_MM = 12.0
_TITLE_HEIGHT_MM, _LABEL_HEIGHT_MM, _ROW_GAP_MM = 15.0, 7.0, 2.0
_HINT_HEIGHT_RANGE_MM = (6.0, 14.0)


@dataclass(frozen=True)
class RowPlan:
    top: float  # of the cells
    character_index: int | None  # None for a blank row
    hint_line_count: int = 0  # lines of pinyin and stroke order, directly above the cells
    is_first: bool = True  # whether this is the character's first row


@dataclass(frozen=True)
class PagePlan:
    """Each row is divided equally among the styles."""

    width: float
    height: float
    left: float
    top: float
    title_height: float
    label_height: float
    hint_height: float  # of one line of hints, which is also the pitch of the stroke-order diagrams
    row_gap: float
    style_count: int
    cells_per_style: int
    faint_count: int
    outline_count: int
    options: PracticeOptions

    @classmethod
    def create(cls, options: PracticeOptions, style_count: int) -> Self:
        cell = options.cell_size
        width, height = (side / cell for side in parse_page_size(options.page_size).orient(False).size)
        column_count = max(int(width - 2 * _MARGIN_MM / cell + 1e-6), 0)
        cells_per_style = column_count // style_count
        spare_count = max(cells_per_style - 1 - (options.faint_count or 0) - (options.outline_count or 0), 0)
        faint_count = (spare_count + 1) // 3 if options.faint_count is None else options.faint_count
        outline_count = spare_count // 4 if options.outline_count is None else options.outline_count
        if 1 + faint_count + outline_count > cells_per_style:
            raise CalliError(
                translate(
                    "A row of {page_size} holds {column_count} cells of {cell:g} mm, but {style_count} style(s) with "
                    "{faint_count} faint and {outline_count} outline copies need {required_count}. "
                    "Use smaller cells, fewer copies or a wider page.",
                    page_size=options.page_size,
                    column_count=column_count,
                    cell=cell,
                    style_count=style_count,
                    faint_count=faint_count,
                    outline_count=outline_count,
                    required_count=style_count * (1 + faint_count + outline_count),
                )
            )
        return cls(
            width=width,
            height=height,
            left=(width - cells_per_style * style_count) / 2,
            top=_MARGIN_MM / cell,
            title_height=_TITLE_HEIGHT_MM / cell * bool(options.title.strip()),
            label_height=_LABEL_HEIGHT_MM / cell,
            hint_height=min(max(0.48 * cell, _HINT_HEIGHT_RANGE_MM[0]), _HINT_HEIGHT_RANGE_MM[1]) / cell,
            row_gap=_ROW_GAP_MM / cell,
            style_count=style_count,
            cells_per_style=cells_per_style,
            faint_count=faint_count,
            outline_count=outline_count,
            options=options,
        )

    @property
    def column_count(self) -> int:
        return self.cells_per_style * self.style_count

    @property
    def pinyin_slot_count(self) -> int:
        """Pinyin takes the slots over the model character, at the start of the last line of hints."""
        return math.ceil(1 / self.hint_height - 0.2) * self.options.pinyin

    @property
    def slots_per_line(self) -> int:
        """Stroke-order diagrams on one line of hints."""
        return int(self.column_count / self.hint_height) - self.pinyin_slot_count

    def count_hint_lines(self, stroke_count: int) -> int:
        if stroke_count and self.slots_per_line < 1:
            raise self._create_overflow_error()
        return math.ceil(stroke_count / self.slots_per_line) if stroke_count else int(self.options.pinyin)

    def paginate(self, stroke_counts: Sequence[int]) -> list[list[RowPlan]]:
        """The rows of each page. `stroke_counts` has each character's number of stroke-order diagrams."""
        start, end = self.top + self.title_height + self.label_height, self.height - self.top
        hint_line_counts, pitch = list(map(self.count_hint_lines, stroke_counts)), 1 + self.row_gap
        free_height = end - start + self.row_gap - sum(hint_line_counts) * self.hint_height
        rows_each, extra_row_count = divmod(max(int(free_height / pitch), len(stroke_counts)), len(stroke_counts))
        pages: list[list[RowPlan]] = [[]]
        y = start
        for character_index, hint_line_count in enumerate(hint_line_counts):
            for row_index in range(self.options.row_count or rows_each + (character_index < extra_row_count)):
                line_count = hint_line_count * (row_index == 0)
                hints_height = line_count * self.hint_height
                if start + hints_height + 1 > end:
                    raise self._create_overflow_error()
                if y + hints_height + 1 > end + 1e-6:
                    pages.append([])
                    y = start
                pages[-1].append(RowPlan(y + hints_height, character_index, line_count, row_index == 0))
                y += hints_height + pitch
        pages[-1] += [RowPlan(y + index * pitch, None) for index in range(int((end - y + self.row_gap) / pitch))]
        return pages

    def _create_overflow_error(self) -> CalliError:
        return CalliError(
            translate(
                "A row of {cell:g} mm cells, with its labels, does not fit on {page_size}. "
                "Use smaller cells or a larger page.",
                cell=self.options.cell_size,
                page_size=self.options.page_size,
            )
        )
