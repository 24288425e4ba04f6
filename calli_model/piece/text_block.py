"""The rectangular formats: a block of columns or horizontal lines, on one page or several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from ..glyph import Glyph
from .annotations import AnnotationLayout, Annotations
from .geometry import Band, Piece, compute_bounds, join_bands
from .page import PageFrame, Sides, create_conflict_error, create_rules
from .phrases import is_japanese_verse, split_phrases
from .settings import LayoutOptions
from .typesetter import Line, Typesetter


class _Format(NamedTuple):
    text_aspect: float  # the text's length / breadth
    min_aspect: float  # the sheet's height / width
    margins: Sides  # fractions of the shorter side; a hanging piece's top margin is its largest


_FORMATS = {
    "scroll": _Format(4.0, 2.8, (0.36, 0.13, 0.27, 0.13)),
    "hall": _Format(2.0, 1.5, (0.18, 0.11, 0.14, 0.11)),
    "square": _Format(1.0, 1.0, (0.08, 0.08, 0.08, 0.08)),
    "banner": _Format(0.4, 0.0, (0.14, 0.22, 0.14, 0.22)),
    "lines": _Format(2.0, 0.0, (0.18, 0.22, 0.18, 0.22)),
}
_MAX_SINGLE_LINE_COUNT = 7  # up to this many characters, a scroll is one column and a banner one row
_MIN_AUTO_SIZE = 8.0  # mm; a text that would be smaller continues on further pages
_MAX_EXTRA_GAPS = (0.3, 0.45)  # characters added between characters and between lines, to fill a page
_VERSE_INDENT = 0.9  # characters by which each line of a Japanese verse starts lower than the last
_ALIGNMENTS = {"auto": 0.0, "start": 0.0, "center": 0.5, "end": 1.0}


@dataclass(frozen=True)
class _Block:
    """Lines, and the annotations that go before and after them."""

    typesetter: Typesetter
    lines: list[Line]
    text_length: float
    lead: float  # from the block's start to the text's
    length: float
    line_breadths: list[float]  # with half the line gap on each side
    before: Band | None
    after: Band | None
    indent: float  # by which each line starts later than the one before
    edge: float  # the part of the first and last lines' breadths that may lie in the margins

    @property
    def breadth(self) -> float:
        sides = sum(band.breadth if band else -self.edge for band in (self.before, self.after))
        return sum(self.line_breadths) + sides


class BlockLayout:
    """Lays out one text in the format scroll, hall, square, banner or lines."""

    def __init__(
        self,
        glyphs: Sequence[Glyph],
        format: str,
        annotations: Annotations,
        keep_lines: bool,
        seed: int,
        options: LayoutOptions,
    ) -> None:
        self.format, self.options, self.count = format, options, len(glyphs)
        self.is_vertical, self.is_ruled = format != "lines", options.rules != "none"
        self.keep_lines = keep_lines or not self.is_vertical
        self.phrase_lengths = {len(phrase) for phrase in split_phrases(glyphs)}
        self.indent = 0.0
        if self.is_vertical and is_japanese_verse(glyphs) and not options.characters_per_column:
            glyphs = [replace(glyph, after="\n") if glyph.after and not keep_lines else glyph for glyph in glyphs]
            self.keep_lines = True
            self.indent = _VERSE_INDENT * (options.align == "auto" and not self.is_ruled)
        is_short = self.count <= _MAX_SINGLE_LINE_COUNT and not (
            self.keep_lines and len(split_phrases(glyphs, "\n")) > 1
        )
        self.is_row = options.characters_per_column == 1 or (
            is_short and format == "banner" and not options.characters_per_column
        )
        self.is_single_column = is_short and format == "scroll"
        if self.is_row and self.is_vertical and options.column_spacing is None and options.rules != "grid":
            spacing = options.character_spacing  # a row's characters are each a column of their own
            options = replace(options, column_spacing=0.14 if spacing is None else spacing)
        if self.count == 1 and not self.is_ruled and self.options.column_spacing is None:
            options = replace(options, column_spacing=0.0)  # a lone character's annotations lie close to it
        self.typesetter = Typesetter.create(
            glyphs,
            options,
            seed,
            is_vertical=self.is_vertical,
            allow_flow=not self.is_row and self.count > 1,
            phrase_space=0 if self.is_vertical else 0.5,
        )
        self.annotations = AnnotationLayout(annotations, options, seed, self.count, is_vertical=self.is_vertical)
        is_landscape = format == "banner" or (format == "lines" and self.count <= 40)
        self.frame = PageFrame.create(options, _FORMATS[format].margins, is_landscape)
        if self.frame.size:
            self.frame = PageFrame.create(options, _compute_page_margins(*self.frame.size), is_landscape)

    def arrange(self) -> list[Piece]:
        frame = self.frame
        if not frame.size:
            block = self._choose_block(_FORMATS[self.format].text_aspect, 1.0)
            content = self._place_page(block, range(len(block.lines)), has_after=True)
            return [
                frame.place(content, frame.character_size, _FORMATS[self.format].min_aspect, self.format == "square")
            ]
        width, height = frame.compute_area()
        length, breadth = (height, width) if self.is_vertical else (width, height)
        block = self._choose_block(length, breadth)
        largest = min(length / block.length, breadth / block.breadth)
        size = frame.character_size or min(_MIN_AUTO_SIZE, min(frame.size) / 14)
        if self.options.characters_per_column and not frame.character_size:
            size = min(size, length / block.length)
        fits = size <= largest * (1 + 1e-6)
        fills_rules = self.is_ruled and frame.character_size and len(block.lines) > 1 and not self.is_row
        if (fills_rules or not fits) and (pages := self._paginate(length / size, breadth / size, size)):
            return pages
        if not frame.character_size:
            size = largest
            block = self._expand_gaps(block, length / size, breadth / size)
        elif not fits:
            raise create_conflict_error(self.options)
        ruled_breadth = breadth / size if len(block.lines) > 1 and not self.is_row else 0
        content = self._place_page(block, range(len(block.lines)), True, ruled_breadth)
        if len(content.marks) == 1 and not (frame.character_size or self.options.adjust or self.is_ruled):
            content = _enlarge_single_mark(content, width / size, height / size)
        return [frame.place(content, size)]

    def _measure_block(
        self, typesetter: Typesetter, lines: list[Line], min_length: float = 0.0, indent: float = 0.0
    ) -> _Block:
        lead, tail = typesetter.measure_overruns(lines)
        padding = typesetter.character_gap / 2 if typesetter.is_grid else 0.16 * self.is_ruled
        text_length = max(typesetter.measure_length(line) + index * indent for index, line in enumerate(lines))
        spare = max(min_length - lead - tail - 2 * padding - text_length, 0)
        row_pitch = typesetter.cells[0].length + typesetter.character_gap
        text_length += spare // row_pitch * row_pitch if typesetter.is_grid else spare
        breadths = [sum(typesetter.measure_sides(line)) + typesetter.line_gap for line in lines]
        before, after = (band and band.translate(lead + padding) for band in self.annotations.place(text_length))
        if self.is_ruled:
            breadths = [pitch := max(breadths)] * len(lines)
            if after:  # centered in whole ruled columns
                gap = min(0.1, after.breadth / 3)
                spare = math.ceil((after.breadth + gap) / pitch) * pitch - after.breadth
                after = after.pad(max(spare - gap, 0) / 2, (spare + min(gap, spare)) / 2)
        elif len(lines) == 1 and self.count > 1 and self.is_vertical and (before or after):
            # A single column hangs near the middle of its sheet.
            empty = Band((), 0.0, 0.0, 0.0)
            before, after = before or empty, after or empty
            before = before.pad(0.6 * max(after.breadth - before.breadth, 0), 0)
        length = max([lead + padding + text_length + tail] + [band.end for band in (before, after) if band]) + padding
        edge = 0.0 if self.is_ruled else typesetter.line_gap / 2
        return _Block(typesetter, lines, text_length, lead + padding, length, breadths, before, after, indent, edge)

    def _choose_block(self, length: float, breadth: float) -> _Block:
        """Break the text so that it is largest in an area of these proportions, avoiding poor breaks."""
        typesetter, count = self.typesetter, self.options.characters_per_column
        unbroken = typesetter.break_lines(self.keep_lines)
        if count or self.is_row:
            return self._measure_block(typesetter, typesetter.break_lines(self.keep_lines, max_count=count or 1))
        if self.is_single_column or self.indent:
            return self._measure_block(typesetter, unbroken, indent=self.indent)
        if not self.is_vertical and not self.frame.size:
            return self._measure_block(typesetter, typesetter.break_lines(True, max(15.5, 1.6 * math.sqrt(self.count))))
        advance = (typesetter.measure_length(typesetter.cells) + typesetter.character_gap) / self.count
        pitch = min(cell.breadth for cell in typesetter.cells) + typesetter.line_gap
        ideal_count = min(math.sqrt(self.count * length / breadth * pitch / advance), self.count)
        candidates = [unbroken]
        for count in range(
            max(round(0.8 * ideal_count) - 2, 1), round(1.3 * ideal_count) + 4, int(ideal_count / 30) + 1
        ):
            # Flowing columns and proportional letters fill a length, so their counts differ from line to line.
            if (typesetter.is_flowing and count >= 6) or not self.is_vertical:
                candidates.append(typesetter.break_lines(self.keep_lines, max_length=(count + 0.4) * advance))
            if self.is_vertical and not (typesetter.is_flowing and count >= 6 and self.count > 28):
                candidates.append(typesetter.break_lines(self.keep_lines, max_count=count))

        def compute_cost(block: _Block) -> float:
            counts = [len(line) for line in block.lines]
            is_wrapped = len(counts) > len(unbroken)
            has_widow = is_wrapped and counts[0] > 2 and counts[-1] == 1
            follows_phrases = self.phrase_lengths == set(counts)
            is_last_full = len(counts) > 2 and counts[-1] >= counts[0] and not follows_phrases
            # Lines that the user broke, and short horizontal texts such as names, stay whole if they can.
            wrap_cost = 0.9 if self.count <= 16 else 0.45 if len(unbroken) > 1 else 0.0
            return (
                math.log(max(block.length / length, block.breadth / breadth))
                + 0.3 * has_widow / max(len(counts) / 6, 1)
                + 0.03 * is_last_full
                - 0.08 * follows_phrases
                + wrap_cost * (is_wrapped and self.keep_lines)
            )

        return min((self._measure_block(typesetter, lines) for lines in candidates), key=compute_cost)

    def _expand_gaps(self, block: _Block, length: float, breadth: float) -> _Block:
        """Widen the automatic gaps, so that the text reaches toward all four margins."""
        typesetter, options = block.typesetter, self.options
        if typesetter.is_grid or (not self.is_vertical and len(block.lines) == 1):
            return block
        extra_along = (length - block.length) / max(max(map(len, block.lines)) - 1, 1)
        extra_across = (breadth - block.breadth) / (len(block.lines) + 1 + 2 * self.is_ruled)
        extra_along *= options.character_spacing is None and self.is_vertical
        extra_across *= options.column_spacing is None and not (self.is_row and options.character_spacing is not None)
        for fraction in (1.0, 0.5):  # a longer text may need a wider inscription, which then overflows
            expanded = replace(
                typesetter,
                character_gap=typesetter.character_gap
                + fraction * min(extra_along, _MAX_EXTRA_GAPS[0] * (0.4 if typesetter.is_flowing else 1)),
                line_gap=typesetter.line_gap + fraction * min(extra_across, _MAX_EXTRA_GAPS[1]),
            )
            result = self._measure_block(expanded, block.lines, indent=block.indent)
            if result.length <= length + 1e-6 and result.breadth <= breadth + 1e-6:
                return result
        return block

    def _paginate(self, length: float, breadth: float, size: float) -> list[Piece]:
        """Fill pages whose areas are `length` by `breadth` characters, each of `size` mm. Return [] on failure."""
        typesetter, count = self.typesetter, self.options.characters_per_column
        padding = typesetter.character_gap if typesetter.is_grid else 0.32 * self.is_ruled
        max_length = length - padding - sum(typesetter.measure_overruns([typesetter.cells]))
        lines = typesetter.break_lines(self.keep_lines, math.inf if count else max_length, count or math.inf)
        block = self._measure_block(typesetter, lines, length if self.is_ruled and not count else 0.0)
        pages: list[list[int]] = [[]]
        used = block.before.breadth if block.before else -block.edge
        for index, line_breadth in enumerate(block.line_breadths):
            # The last line moves on with the inscription, rather than leave it alone on a page.
            trailing = block.after.breadth if block.after and index == len(lines) - 1 else -block.edge
            if pages[-1] and used + line_breadth + trailing > breadth + 1e-6:
                pages.append([])
                used = -block.edge
            pages[-1].append(index)
            used += line_breadth
        contents = [self._place_page(block, page, page is pages[-1], breadth) for page in pages]
        lengths, breadths = zip(*((c.height, c.width)[:: 1 if self.is_vertical else -1] for c in contents), strict=True)
        if max(lengths) > length + 1e-5 or max(breadths) > breadth + 1e-5:
            return []
        if len(pages) > 1:  # every page's first line lies at the same position
            contents = [
                replace(content.translate(max(breadths) - content.width, 0), width=max(breadths))
                if self.is_vertical
                else replace(content, height=max(breadths))
                for content in contents
            ]
        return [self.frame.place(content, size) for content in contents]

    def _place_page(self, block: _Block, indices: Sequence[int], has_after: bool, ruled_breadth: float = 0.0) -> Piece:
        """Place some of a block's lines, without margins. Empty ruled lines fill up to `ruled_breadth`."""
        typesetter = block.typesetter
        before, after = block.before if indices[0] == 0 else None, block.after if has_after else None
        bands = []
        for index in indices:
            line, indent = block.lines[index], index * block.indent
            room, alignment = block.text_length - indent, _ALIGNMENTS[self.options.align]
            spare = room - typesetter.measure_length(line)
            is_last = index == len(block.lines) - 1 or (self.keep_lines and line[-1].glyph.after == "\n")
            if len(block.lines) == 1 and self.options.align == "auto" and spare < 1e-6:
                alignment = 0.5
            if typesetter.is_grid:
                row_pitch = line[0].length + typesetter.character_gap
                alignment, indent = 0.0, math.floor(alignment * spare / row_pitch + 1e-6) * row_pitch
            band = typesetter.place_line(line, "text", room, alignment, justify=spare < (0.3 if is_last else 1.5))
            side = (block.line_breadths[index] - band.breadth) / 2
            bands.append(band.translate(block.lead + indent).pad(side, side))
        boundaries = list(accumulate((band.breadth for band in bands), initial=before.breadth if before else 0.0))
        grid_spans = [(boundaries[0], boundaries[-1])]
        if after:
            boundaries.append(boundaries[-1] + after.breadth)
        page = join_bands([band for band in (before, *bands, after) if band])
        if not self.is_ruled:
            return page.pad(0 if before else -block.edge, 0 if after else -block.edge).to_piece(block.length)
        pitch, end = block.line_breadths[0], boundaries[-1]
        boundaries += [end + pitch * number for number in range(1, int((ruled_breadth - end) / pitch + 1e-6) + 1)]
        if boundaries[-1] > end:
            grid_spans.append((end, boundaries[-1]))
        row_pitch = typesetter.cells[0].length + typesetter.character_gap
        rules = create_rules(page, boundaries, block.length, row_pitch, grid_spans, self.options)
        return page.pad(0, boundaries[-1] - end).to_piece(block.length, rules)


def _compute_page_margins(width: float, height: float) -> Sides:
    """Return a page's usual margins. They are larger at the ends of its longer side."""
    side = 0.085
    end = side * min(max(width, height) / min(width, height), 4) ** 0.8
    return (1.12 * end, side, 0.92 * end, side) if height > width else (side, end, side, end)


def _enlarge_single_mark(content: Piece, width: float, height: float) -> Piece:
    """Let a lone character that is not square fill an area of `width` by `height`."""
    left, top, right, bottom = compute_bounds(content.marks)
    factor = min(width / (right - left), height / (bottom - top), 1.4)
    (mark,) = content.marks
    return Piece(width, height, [replace(mark, x=width / 2, y=height / 2, scale=mark.scale * factor)], [])
