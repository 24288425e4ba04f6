"""Break a text into lines, and place a line's glyphs. A line is a column unless the text is horizontal.

Lengths are in characters. "Along" runs down a column, and "across" runs from one column to the next. The space that
a character reserves never depends on its glyph, so redoing a glyph changes neither line breaks nor the sheet's size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ..glyph import Glyph
from ..text.normalization import is_small_kana
from ..text.selection import parse_glyph_selection
from ..types import Array
from .geometry import Band, Placement
from .option_parsing import Adjustment, parse_adjustments
from .rhythm import FLOWING_SCRIPTS, SCRIPT_METRICS, GlyphFit, Variation, fit_glyphs, is_full_cell, sample_variations
from .settings import LayoutOptions

CLEARANCE = 0.03  # the smallest gap between two characters
_RULED_CLEARANCE = 0.1  # the smallest gap that a rule runs through
_FLOWING_LENGTH = 0.94  # a flowing character's mean height
_FLOWING_OVERHANG = 0.24  # how much of the column gap flowing characters may take
_MAX_GROWTH = 1.12
_ROTATED_IN_COLUMNS = "ー〜~～"
_MAX_WORD_LENGTH = 24


@dataclass(frozen=True)
class Cell:
    """A glyph, and the space reserved for it."""

    glyph: Glyph
    fit: GlyphFit
    variation: Variation
    adjustment: Adjustment
    length: float
    breadth: float
    offset: tuple[float, float]  # the adjustment's, along and across
    is_letter: bool  # whether it is set at its own width, as part of a word
    space: float  # the extra gap that follows it, between words


type Line = list[Cell]


def resolve_adjustments(text: str, glyphs: Sequence[Glyph]) -> list[Adjustment]:
    """Return one adjustment for each glyph. A later entry overrides the same field of an earlier one."""
    adjustments = [Adjustment()] * len(glyphs)
    for selection, values in parse_adjustments(text):
        for index in parse_glyph_selection(selection, [glyph.char for glyph in glyphs]):
            adjustments[index] = replace(adjustments[index], **values)
    return adjustments


def _estimate_letter_width(char: str) -> float:
    return 0.3 if char in "iljI1.,:'" else 0.8 if char in "mwMW@%" else 0.52 if char.islower() else 0.64


@dataclass(frozen=True)
class Typesetter:
    """A measured text and its spacing."""

    cells: Line = field(repr=False)
    is_vertical: bool
    is_flowing: bool  # whether characters take their own heights, rather than equal cells
    is_grid: bool
    character_gap: float
    line_gap: float

    @classmethod
    def create(
        cls,
        glyphs: Sequence[Glyph],
        options: LayoutOptions,
        seed: int,
        *,
        is_vertical: bool = True,
        allow_flow: bool = True,
        phrase_space: float = 0.0,
    ) -> Self:
        """`phrase_space` is the extra gap at punctuation, which Chinese columns ignore."""
        metrics, is_grid = SCRIPT_METRICS[glyphs[0].script], options.rules == "grid"
        is_flowing = allow_flow and is_vertical and not is_grid and glyphs[0].script in FLOWING_SCRIPTS
        vertical_gaps = (metrics.character_gap, metrics.column_gap)
        usual_gaps = (0.24, 0.24) if is_grid else vertical_gaps if is_vertical else (0.1, 0.32)
        given_gaps = (options.character_spacing, options.column_spacing)
        if is_grid:  # one given spacing keeps the cells square
            usual_gaps = (next((gap for gap in given_gaps if gap is not None), usual_gaps[0]),) * 2
        character_gap, line_gap = (
            max(usual if given is None else given, CLEARANCE if options.rules == "none" else _RULED_CLEARANCE)
            for usual, given in zip(usual_gaps, given_gaps, strict=True)
        )
        overhang = min(line_gap - (CLEARANCE if options.rules == "none" else _RULED_CLEARANCE), _FLOWING_OVERHANG)
        overhang *= is_flowing
        # A title or an aligned text varies less than a long flowing one.
        usual_rhythm = min(0.3 + len(glyphs) / 20, 1) if is_flowing else 0.25
        variations = sample_variations(
            len(glyphs), metrics, usual_rhythm if options.rhythm is None else options.rhythm, seed
        )
        cells = []
        for (glyph, following), fit, variation, adjustment in zip(
            pairwise([*glyphs, glyphs[-1]]),
            fit_glyphs(glyphs, metrics, is_flowing, fills_cell=len(glyphs) == 1 and not options.character_size),
            variations,
            resolve_adjustments(options.adjust, glyphs),
            strict=True,
        ):
            is_letter = not (is_vertical or is_grid or is_full_cell(glyph))
            is_word_end = not is_full_cell(glyph) and not is_full_cell(following)
            length = _FLOWING_LENGTH * variation.size if is_flowing else 1.0
            length = _estimate_letter_width(str(glyph.char)) if is_letter else length
            cos, sin = (abs(function(math.radians(adjustment.rotate))) for function in (math.cos, math.sin))
            cells.append(
                Cell(
                    glyph,
                    fit,
                    variation,
                    adjustment,
                    adjustment.scale * (length * cos + sin),
                    adjustment.scale * (cos + length * sin + overhang),
                    (adjustment.y, -adjustment.x) if is_vertical else (adjustment.x, adjustment.y),
                    is_letter,
                    bool(glyph.after) * ((0.9 if is_vertical else 0.3) if is_word_end else phrase_space),
                )
            )
        if is_grid:  # every square is as large as the largest character needs
            side = max(max(cell.length, cell.breadth) + 2 * max(map(abs, cell.offset)) for cell in cells)
            cells = [
                replace(cell, length=side, breadth=side, space=bool(cell.space) * (side + character_gap))
                for cell in cells
            ]
        return cls(cells, is_vertical, is_flowing, is_grid, character_gap, line_gap - overhang)

    def get_gap_after(self, cell: Cell) -> float:
        return max(self.character_gap - 0.03 * cell.is_letter, CLEARANCE) + cell.space

    def measure_length(self, line: Line) -> float:
        """Return the length that a line reserves, without `measure_overruns`."""
        return sum(cell.length + self.get_gap_after(cell) for cell in line) - self.get_gap_after(line[-1])

    def measure_overruns(self, lines: Sequence[Line]) -> tuple[float, float]:
        """Return the space that offset characters need before the lines' start, and after their end."""
        if self.is_grid:
            return 0.0, 0.0
        before, after = (max(sum(max(sign * cell.offset[0], 0) for cell in line) for line in lines) for sign in (-1, 1))
        return before, after

    def measure_sides(self, line: Line) -> tuple[float, float]:
        """Return a line's extent from its axis, toward the previous line and toward the next."""
        max_free_offset = math.inf if self.is_grid else max(self.line_gap - _RULED_CLEARANCE, 0) / 2
        near, far = (
            max(cell.breadth / 2 + max(sign * cell.offset[1] - max_free_offset, 0) for cell in line) for sign in (-1, 1)
        )
        return near, far

    def break_lines(self, keep_lines: bool, max_length: float = math.inf, max_count: float = math.inf) -> list[Line]:
        """Fill lines up to a length or a character count. A word of letters moves whole, unless it is too long."""
        lines: list[Line] = [[]]
        used_length = 0.0
        for cell in self.cells:
            line = lines[-1]
            if line and keep_lines and line[-1].glyph.after == "\n":
                lines.append([])
                used_length = 0.0
            elif line and (len(line) >= max_count or used_length + cell.length > max_length + 1e-9):
                start = len(line)
                while cell.is_letter and start and line[start - 1].is_letter and not line[start - 1].glyph.after:
                    start -= 1
                word = line[start:] if start and len(line) - start < _MAX_WORD_LENGTH else []
                if word and self.measure_length([*word, cell]) > max_length:
                    word = []
                del line[len(line) - len(word) :]
                lines.append(word)
                used_length = sum(each.length + self.get_gap_after(each) for each in word)
            lines[-1].append(cell)
            used_length += cell.length + self.get_gap_after(cell)
        return lines

    def place_line(self, line: Line, role: str, length: float, alignment: float = 0.0, justify: bool = False) -> Band:
        """Place a line between 0 and `length` along, which must be at least `measure_length(line)`.

        `alignment` runs from 0, at the start, to 1, at the end. `justify` makes a flowing line fill `length`.
        """
        growth = 1.0
        if justify and self.is_flowing:  # a short column is first written a little larger, and then spread
            height = sum(self.measure_mark(self._scale_glyph(cell, role)[0])[0] + self.character_gap for cell in line)
            growth = min(max((length + self.character_gap) / height, 1.0), _MAX_GROWTH)
        marks, across = zip(*(self._scale_glyph(cell, role, growth) for cell in line), strict=True)
        own_lengths = np.array([self.measure_mark(mark)[0] for mark in marks])
        is_packed = np.array([self.is_flowing or cell.is_letter for cell in line])
        lengths = np.where(is_packed, own_lengths, [cell.length for cell in line])
        gaps = np.array([self.get_gap_after(cell) for cell in line[:-1]])
        if self.is_flowing:
            padding = np.maximum(0.3 - lengths, 0) / 2  # a flat character such as 一 needs more paper around it
            gaps = np.maximum(gaps * [cell.variation.gap for cell in line[:-1]], CLEARANCE) + padding[1:] + padding[:-1]
        scale, gaps = _fit_line(lengths, gaps, length, justify and self.is_flowing)
        lengths *= scale
        along = np.cumsum(lengths + np.append(0, gaps)) - lengths / 2
        along += alignment * (length - lengths.sum() - gaps.sum())
        along += (lengths - own_lengths * scale) * [self._get_cell_position(cell) for cell in line]
        _apply_offsets(along, own_lengths * scale, [cell.offset[0] for cell in line])
        near, far = self.measure_sides(line)
        band = Band((), near + far, 0.0, length, self.is_vertical)
        return band.add_marks(
            (replace(mark, scale=mark.scale * scale), position, near + shift + cell.offset[1])
            for mark, position, shift, cell in zip(marks, along, across, line, strict=True)
        )

    def measure_mark(self, mark: Placement) -> tuple[float, float]:
        """Return the rotated bounding box's extent along and across."""
        cos, sin = abs(math.cos(mark.angle)), abs(math.sin(mark.angle))
        width, height = mark.width * cos + mark.height * sin, mark.width * sin + mark.height * cos
        return (height, width) if self.is_vertical else (width, height)

    def _get_cell_position(self, cell: Cell) -> float:
        """Return where a small glyph lies along its cell, from -0.5 at the start to 0.5 at the end."""
        if not self.is_vertical or cell.offset[0]:
            return 0.0
        if is_small_kana(cell.glyph.char or " "):
            return -0.4
        return 0.0 if is_full_cell(cell.glyph) else cell.glyph.box[1] - 0.5

    def _scale_glyph(self, cell: Cell, role: str, growth: float = 1.0) -> tuple[Placement, float]:
        """Return the glyph, scaled and rotated to lie inside its cell, and its shift across from the axis."""
        glyph, adjustment = cell.glyph, cell.adjustment
        char = glyph.char or " "
        angle = cell.variation.lean + (math.pi / 2 if self.is_vertical and char in _ROTATED_IN_COLUMNS else 0)
        factor = cell.variation.size * growth if is_full_cell(glyph) else 1.0
        if factor > 1:  # chance never turns a simple character into a large one
            factor **= min(cell.fit.size, 1) ** 4
        scale = cell.fit.scale * adjustment.scale * factor
        mark = Placement(glyph, role, 0, 0, scale, angle + math.radians(adjustment.rotate))
        length, breadth = self.measure_mark(mark)
        max_length, max_breadth = (
            side - 2 * abs(offset) * self.is_grid
            for side, offset in zip((cell.length, cell.breadth), cell.offset, strict=True)
        )
        if self.is_flowing or cell.is_letter:
            max_length = 1.6 * cell.breadth
        shrink = min(max_length / length, max_breadth / breadth, 1)
        mark = replace(mark, scale=scale * shrink)
        if is_small_kana(char):
            shift = -0.24 if self.is_vertical else 0.2  # the upper right in columns, and low in rows
        elif self.is_vertical:  # the center of mass, not the box, lies on the axis
            shift = cell.variation.sway + cell.fit.centroid_offset * mark.scale * (1 if self.is_flowing else 0.5)
        else:
            shift = 0 if is_full_cell(glyph) else (glyph.box[1] - 0.5) * mark.scale
        limit = (max_breadth - breadth * shrink) / 2
        return mark, min(max(shift, -limit), limit)


def _fit_line(lengths: Array, gaps: Array, target: float, justify: bool) -> tuple[float, Array]:
    """Return a scale of at most 1 for (N,) `lengths`, and new (N - 1,) gaps, so that the line fits `target`."""
    excess = lengths.sum() + gaps.sum() - target
    if excess <= 1e-9:
        return 1.0, gaps + min(-excess / len(gaps), 0.35) if justify and len(gaps) else gaps
    spare = np.maximum(gaps - CLEARANCE, 0)
    ratio = target / (target + excess)
    # Gaps close first, by up to a half, and then glyphs and gaps shrink together.
    gaps = gaps - spare * max(min(excess / (spare.sum() + 1e-9), 0.5), 1 - ratio)
    gaps *= min(0.9 * target / (gaps.sum() + 1e-9), 1)
    return min((target - gaps.sum()) / lengths.sum(), 1.0), gaps


def _apply_offsets(positions: Array, lengths: Array, offsets: Sequence[float]) -> None:
    """Move (N,) `positions` in place. A character that an offset runs into is pushed ahead of it."""
    for sign in (-1, 1):
        order = list(range(len(positions)))[::sign]
        is_pushing = False
        for previous, index in pairwise([order[0], *order]):
            positions[index] += sign * max(sign * offsets[index], 0)
            distance = (lengths[previous] + lengths[index]) / 2 + CLEARANCE
            overlap = distance - sign * (positions[index] - positions[previous]) if is_pushing else 0
            positions[index] += sign * max(overlap, 0)
            is_pushing = overlap > 0 or sign * offsets[index] > 0
