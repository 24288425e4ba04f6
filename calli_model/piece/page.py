"""Put laid-out content on a page: margins, physical size and ruled lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..errors import CalliError
from ..messages import translate
from .geometry import Band, Piece, Rule, create_rectangle
from .option_parsing import Length, parse_character_size, parse_margins
from .settings import LayoutOptions

type Sides = tuple[float, float, float, float]  # top, right, bottom, left
_RULE_WIDTH = 0.016  # characters
_SPACE_SETTINGS = (  # those that decide how much space a text takes
    "margin",
    "character_size",
    "character_spacing",
    "column_spacing",
    "characters_per_column",
    "rules",
    "adjust",
    "inscription_size",
    "seal_size",
)


def create_conflict_error(options: LayoutOptions) -> CalliError:
    """Return the error for a text that cannot be set within the page's margins."""
    settings = options.describe_changes(*_SPACE_SETTINGS) or "character size auto"
    if not options.page_size:
        return CalliError(
            translate("The text does not fit on its sheet with {settings}. Change one of them.", settings=settings)
        )
    width, height = options.page_size
    return CalliError(
        translate(
            "The text does not fit on a page of {width:g} x {height:g} mm with {settings}. Change one of them.",
            width=width,
            height=height,
            settings=settings,
        )
    )


@dataclass(frozen=True)
class PageFrame:
    """A page and its margins. Without a page size, the page is sized to its content."""

    options: LayoutOptions
    size: tuple[float, float] | None  # mm
    margins: Sequence[Length]  # top, right, bottom, left

    @classmethod
    def create(cls, options: LayoutOptions, usual_margins: Sides, is_landscape: bool = False) -> Self:
        """`usual_margins` are fractions of the shorter side. `is_landscape` orients a page that may be rotated."""
        size = options.page_size
        if size and options.allow_page_rotation and (size[0] > size[1]) != is_landscape:
            size = (size[1], size[0])
        return cls(options, size, parse_margins(options.margin) or [Length(fraction=each) for each in usual_margins])

    @property
    def character_size(self) -> float | None:
        """The requested character size in mm."""
        return parse_character_size(self.options.character_size)

    def compute_area(self) -> tuple[float, float]:
        """Return the width and height inside the margins of a page with a size, in mm."""
        assert self.size
        top, right, bottom, left = self._resolve_margins(min(self.size), 1.0)
        width, height = self.size[0] - left - right, self.size[1] - top - bottom
        if min(width, height) < 0.02 * min(self.size):
            raise create_conflict_error(self.options)
        return width, height

    def fit_character_size(self, content: Piece) -> float | None:
        """Return the requested character size in mm, or else the largest at which `content` fits on the page."""
        if not self.size:
            return self.character_size
        width, height = self.compute_area()
        largest = min(width / content.width, height / content.height)
        if self.character_size and self.character_size > largest * (1 + 1e-6):
            raise create_conflict_error(self.options)
        return self.character_size or largest

    def place(
        self, content: Piece, character_size: float | None, min_aspect: float = 0, is_square: bool = False
    ) -> Piece:
        """Center `content` inside the margins.

        A page that is sized to its content is padded to a square, or to a height / width of at least `min_aspect`.
        """
        millimeters = character_size or 1.0
        if self.size:
            width, height = (side / millimeters for side in self.size)
        else:
            width, height = self._compute_sheet_size(content, millimeters)
            if is_square:
                top, right, bottom, left = self.margins
                width = height = max(
                    self._solve_side(content.width, left, right, millimeters),
                    self._solve_side(content.height, top, bottom, millimeters),
                )
            elif not self.options.margin:
                height = max(height, min_aspect * width)
            if not math.isfinite(width + height):
                raise create_conflict_error(self.options)
        top_margin, right_margin, bottom_margin, left_margin = self._resolve_margins(min(width, height), millimeters)
        page = content.translate(
            (width + left_margin - right_margin - content.width) / 2,
            (height + top_margin - bottom_margin - content.height) / 2,
        )
        return replace(
            page,
            width=float(width),
            height=float(height),
            millimeters_per_unit=character_size and float(character_size),
        )

    def _resolve_margins(self, shorter_side: float, millimeters_per_unit: float) -> list[float]:
        return [margin.millimeters / millimeters_per_unit + margin.fraction * shorter_side for margin in self.margins]

    @staticmethod
    def _solve_side(extent: float, first: Length, second: Length, millimeters_per_unit: float) -> float:
        """Return the side that holds `extent` between two margins, given that it is the shorter side."""
        remainder = 1 - first.fraction - second.fraction
        fixed = extent + (first.millimeters + second.millimeters) / millimeters_per_unit
        return fixed / remainder if remainder > 0.02 else math.inf

    def _compute_sheet_size(self, content: Piece, millimeters_per_unit: float) -> tuple[float, float]:
        top, right, bottom, left = self.margins
        shorter_side = min(
            self._solve_side(content.width, left, right, millimeters_per_unit),
            self._solve_side(content.height, top, bottom, millimeters_per_unit),
        )
        margins = self._resolve_margins(shorter_side, millimeters_per_unit)
        return content.width + margins[1] + margins[3], content.height + margins[0] + margins[2]


def create_rules(
    band: Band,
    boundaries: Sequence[float],
    length: float,
    row_pitch: float,
    grid_spans: Sequence[tuple[float, float]],
    options: LayoutOptions,
) -> list[Rule]:
    """Return a frame with lines at `boundaries` across, in `band`'s coordinates.

    A grid also has a line every `row_pitch` along, over each interval across in `grid_spans`.
    """
    if options.rules == "none":
        return []
    is_red = options.rule_color == "red" or (options.rule_color == "auto" and options.rules == "grid")
    color, inset = "seal" if is_red else "ink", _RULE_WIDTH  # the frame's outer edge is the content's edge
    segments = [((inset, across), (length - inset, across)) for across in boundaries[1:-1]]
    if options.rules == "grid":
        for first, last in grid_spans:
            first, last = max(first, boundaries[0] + inset), min(last, boundaries[-1] - inset)
            segments += [
                ((row * row_pitch, first), (row * row_pitch, last)) for row in range(1, round(length / row_pitch))
            ]
    frame = create_rectangle(inset, boundaries[0] + inset, length - inset, boundaries[-1] - inset)[[0, 1, 2, 3, 0]]
    frame_rule = Rule(np.array([band.to_xy(*point) for point in frame]), 2 * _RULE_WIDTH, color)
    return [frame_rule] + [Rule(np.array([band.to_xy(*a), band.to_xy(*b)]), _RULE_WIDTH, color) for a, b in segments]
