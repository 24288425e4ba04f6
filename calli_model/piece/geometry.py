"""A piece as plain geometry. The unit of length is one full character, with y pointing down."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from ..glyph import Glyph
from ..rendering.drawable import Drawable
from ..types import Array

type Bounds = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Placement:
    """A glyph, seal or link stroke at its position on a piece."""

    item: Drawable
    role: str  # text, title, inscription, seal or link
    x: float  # the center of the item's bounding box
    y: float
    scale: float = 1.0
    angle: float = 0.0  # radians, clockwise
    opacity: float = 1.0

    @property
    def glyph(self) -> Glyph:
        """The item of a mark whose role is text, title or inscription."""
        return cast(Glyph, self.item)

    @property
    def width(self) -> float:
        """The width of the item's bounding box, before rotation."""
        return self.item.box[2] * self.scale

    @property
    def height(self) -> float:
        """The height of the item's bounding box, before rotation."""
        return self.item.box[3] * self.scale

    def translate(self, dx: float, dy: float) -> Self:
        return replace(self, x=self.x + dx, y=self.y + dy)

    def matrix(self) -> Array:
        """Return the (2, 3) affine transform from the item's unit canvas to the piece."""
        cos, sin = self.scale * math.cos(self.angle), self.scale * math.sin(self.angle)
        linear = np.array([[cos, -sin], [sin, cos]])
        return np.column_stack([linear, (self.x, self.y) - linear @ self.item.box[:2]])

    def transform_points(self, points: Array) -> Array:
        """Map (..., 2) points from the item's unit canvas to the piece."""
        matrix = self.matrix()
        return points @ matrix[:, :2].T + matrix[:, 2]

    def corners(self) -> Array:
        """Return the (4, 2) corners of the item's bounding box on the piece."""
        x, y, width, height = self.item.box
        return self.transform_points(create_rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2))


@dataclass(frozen=True, eq=False)
class Rule:
    """A ruled line, drawn under the marks with square caps."""

    points: Array  # (N, 2) polyline
    width: float
    color: str | tuple[int, int, int] = "ink"  # "ink", "seal" (the paper's seal color) or RGB
    dash: float = 0.0  # the length of each dash and gap; 0 is solid


def create_rectangle(left: float, top: float, right: float, bottom: float) -> Array:
    """Return the (4, 2) corners, clockwise from the top left."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def compute_bounds(marks: Sequence[Placement]) -> Bounds:
    corners = np.concatenate([mark.corners() for mark in marks])
    return (*corners.min(0), *corners.max(0))


@dataclass(frozen=True)
class Piece:
    """One page, margins included."""

    width: float
    height: float
    marks: list[Placement]  # each role's marks are in reading order
    sheets: list[Array]  # (N, 2) outlines of the paper; empty if paper covers the whole page
    rules: Sequence[Rule] = ()
    millimeters_per_unit: float | None = None  # the character size; None if the piece has no physical size
    format: str = ""  # the English name of the format that laid it out

    @property
    def size_mm(self) -> tuple[float, float] | None:
        """The page's width and height in mm, if it has a physical size."""
        scale = self.millimeters_per_unit
        return (round(self.width * scale, 6), round(self.height * scale, 6)) if scale else None

    def translate(self, dx: float, dy: float) -> Self:
        """Move everything on the page."""
        return replace(
            self,
            marks=[mark.translate(dx, dy) for mark in self.marks],
            sheets=[sheet + np.array([dx, dy]) for sheet in self.sheets],
            rules=[replace(rule, points=rule.points + np.array([dx, dy])) for rule in self.rules],
        )


@dataclass(frozen=True)
class Band:
    """Marks in a strip that runs along the text: one line, an inscription, or several of these side by side.

    A vertical band runs down from y = 0 and extends left of x = 0. A horizontal one runs right, and extends down.
    """

    marks: Sequence[Placement]
    breadth: float
    start: float  # the interval that it reserves along the text
    end: float
    is_vertical: bool = True

    def to_xy(self, along: float, across: float) -> tuple[float, float]:
        return (-across, along) if self.is_vertical else (along, across)

    def add_marks(self, positions: Iterable[tuple[Placement, float, float]]) -> Self:
        """Add marks, each translated by a distance along and across."""
        added = [mark.translate(*self.to_xy(along, across)) for mark, along, across in positions]
        return replace(self, marks=[*self.marks, *added])

    def translate(self, along: float, across: float = 0.0) -> Self:
        """Move the band. A move across leaves a blank strip before it, which adds to its breadth."""
        band = replace(self, marks=(), breadth=self.breadth + across, start=self.start + along, end=self.end + along)
        return band.add_marks((mark, along, across) for mark in self.marks)

    def scale(self, factor: float) -> Self:
        marks = [replace(mark, x=mark.x * factor, y=mark.y * factor, scale=mark.scale * factor) for mark in self.marks]
        return replace(
            self, marks=marks, breadth=self.breadth * factor, start=self.start * factor, end=self.end * factor
        )

    def pad(self, before: float, after: float) -> Self:
        """Add blank strips on the two sides."""
        return replace(self.translate(0, before), breadth=before + self.breadth + after)

    def to_piece(self, length: float, rules: Sequence[Rule] = ()) -> Piece:
        """Return a page without margins that spans 0 to `length` along. `rules` are in the band's coordinates."""
        if not self.is_vertical:
            return Piece(length, self.breadth, list(self.marks), [], rules)
        return Piece(self.breadth, length, list(self.marks), [], rules).translate(self.breadth, 0)


def join_bands(bands: Sequence[Band], gap: float = 0.0) -> Band:
    """Put one or more bands side by side, in reading order."""
    marks: list[Placement] = []
    across = 0.0
    for band in bands:
        marks += band.translate(0, across).marks
        across += band.breadth + gap
    start, end = min(band.start for band in bands), max(band.end for band in bands)
    return Band(marks, across - gap, start, end, bands[0].is_vertical)


def merge_bands(first: Band, second: Band, gap: float) -> Band:
    """Put two bands on one axis if they are `gap` apart along it, and otherwise side by side."""
    if max(first.start - second.end, second.start - first.end) < gap - 1e-9:
        return join_bands([first, second], gap)
    breadth = max(first.breadth, second.breadth)
    marks = [mark for band in (first, second) for mark in band.translate(0, (breadth - band.breadth) / 2).marks]
    return Band(marks, breadth, min(first.start, second.start), max(first.end, second.end), first.is_vertical)
