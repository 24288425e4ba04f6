"""A couplet (对联): two strips and an optional title strip (横批), on one page or on a page each."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from .annotations import AnnotationLayout, Annotations
from .geometry import Band, Piece, create_rectangle, join_bands
from .page import PageFrame, create_rules
from .phrases import split_phrases
from .settings import LayoutOptions
from .typesetter import Typesetter

_SIDE_MARGIN = 0.13  # characters, from the text to a strip's long edges
_ANNOTATION_MARGIN = 0.07  # from an inscription to the edge
_END_MARGIN = 0.32
_STRIP_GAP = 0.3
_TITLE_SCALE = 0.85
_MOUNT_MARGINS = (0.04, 0.04, 0.04, 0.04)
_MAX_PAGE_BREADTH = 1.8  # a page up to this many times as broad as a strip of its length is itself the strip


def _count_line_characters(glyphs: Sequence[Glyph]) -> int:
    lines = split_phrases(glyphs, "\n")
    lines = lines if len(lines) > 1 else split_phrases(glyphs)
    if len(lines) != 2:
        raise CalliError(
            translate(
                "A couplet has two lines, and this text has {count}. Put one line break between them.", count=len(lines)
            )
        )
    if len(lines[0]) != len(lines[1]):
        raise CalliError(
            translate(
                "A couplet's lines must be equally long, and these have {first} and {second} characters.",
                first=len(lines[0]),
                second=len(lines[1]),
            )
        )
    return len(lines[0])


class CoupletLayout:
    """Lays out one couplet. The first line's strip is on the right, or on the first page."""

    def __init__(self, glyphs: Sequence[Glyph], annotations: Annotations, seed: int, options: LayoutOptions) -> None:
        self.options, self.count = options, _count_line_characters(glyphs)
        own_options = replace(options, column_spacing=None)  # here it is the gap between the strips
        self.text = Typesetter.create(glyphs, own_options, seed, allow_flow=False)
        self.title = None
        if annotations.title:
            self.title = Typesetter.create(annotations.title, replace(own_options, adjust=""), seed, allow_flow=False)
        self.annotations = AnnotationLayout(annotations, options, seed, len(glyphs), is_couplet=True)
        self.side_margin = _SIDE_MARGIN

    def arrange(self) -> list[Piece]:
        contents = self._place_contents()
        if not self.options.separate_strips:
            frame = PageFrame.create(self.options, _MOUNT_MARGINS)
            mounted = self._mount_strips([self._add_sheet(content, index) for index, content in enumerate(contents)])
            return [frame.place(mounted, frame.fit_character_size(mounted))]
        strips = [self._add_sheet(content, index) for index, content in enumerate(contents)]
        frame = PageFrame.create(self.options, _MOUNT_MARGINS)
        if frame.size and frame.size[0] / frame.size[1] > _MAX_PAGE_BREADTH * strips[0].width / strips[0].height:
            frames, contents = [frame] * len(strips), strips  # each strip is printed on its page, to be cut out
        else:
            frames = [self._create_strip_frame(*pair) for pair in zip(contents, strips, strict=True)]
        if self.title and frame.size:
            frames[2] = replace(frames[2], size=(max(frame.size), min(frame.size)))
        sizes = [frame.fit_character_size(content) for frame, content in zip(frames, contents, strict=True)]
        size = min(filter(None, sizes), default=None)
        if size and frame.size and contents is not strips:
            contents = self._fill_strips(contents, frames, size)
        return [frame.place(content, size) for frame, content in zip(frames, contents, strict=True)]

    def _place_contents(self, extra_gap: float = 0.0, extra_title_gap: float = 0.0) -> list[Piece]:
        """Return the first line, the second line and any title, each without margins."""
        typesetter = replace(self.text, character_gap=self.text.character_gap + extra_gap)
        cells = [replace(cell, space=0.0) for cell in typesetter.cells]
        lines = [cells[: self.count], cells[self.count :]]
        is_ruled = self.options.rules != "none"
        padding = typesetter.character_gap / 2 * is_ruled
        lead, tail = (overrun + padding for overrun in typesetter.measure_overruns(lines))
        text_length = max(map(typesetter.measure_length, lines))
        before, after = (band and band.translate(lead) for band in self.annotations.place(text_length))
        sides = [typesetter.measure_sides(line) for line in lines]
        half = max(map(max, sides)) + (typesetter.line_gap / 2 if is_ruled or self.options.adjust else 0.0)
        outer = max([0.0] + [band.breadth for band in (before, after) if band])
        self.side_margin = _ANNOTATION_MARGIN if outer else _SIDE_MARGIN
        length = max([lead + text_length + tail] + [band.end for band in (before, after) if band])
        contents = []
        for line, (near, far), first, last in zip(lines, sides, (before, None), (None, after), strict=True):
            band = typesetter.place_line(line, "text", text_length).translate(lead).pad(half - near, half - far)
            band = join_bands([each for each in (first, band, last) if each])
            band = band.pad(outer - (first.breadth if first else 0), outer - (last.breadth if last else 0))
            span, row_pitch = (outer, outer + 2 * half), cells[0].length + typesetter.character_gap
            rules = create_rules(band, span, lead + text_length + tail, row_pitch, [span], self.options)
            contents.append(band.to_piece(length, rules))
        if title := self.title:
            bands: list[Band] = [title.place_line([cell], "title", cell.length) for cell in title.cells]
            row = join_bands(bands, title.character_gap + extra_title_gap).scale(_TITLE_SCALE)
            contents.append(row.to_piece(row.end))
        return contents

    def _add_sheet(self, content: Piece, index: int) -> Piece:
        """Return strip number `index`, from 0, with its usual margins and the outline of its paper."""
        x, y = (self.side_margin, _END_MARGIN) if index < 2 else (_END_MARGIN, _SIDE_MARGIN + (1 - _TITLE_SCALE) / 2)
        width, height = content.width + 2 * x, content.height + 2 * y
        return replace(
            content.translate(x, y), width=width, height=height, sheets=[create_rectangle(0, 0, width, height)]
        )

    def _create_strip_frame(self, content: Piece, strip: Piece) -> PageFrame:
        """Return the frame of a page that is itself the strip."""
        shorter_side = min(strip.width, strip.height)
        x, y = (strip.width - content.width) / 2 / shorter_side, (strip.height - content.height) / 2 / shorter_side
        return PageFrame.create(self.options, (y, x, y, x))

    def _fill_strips(self, contents: list[Piece], frames: Sequence[PageFrame], size: float) -> list[Piece]:
        """Spread the characters along pages that are longer than they need."""
        if self.options.character_spacing is not None or self.options.rules != "none":
            return contents
        areas = [[side / size for side in frame.compute_area()] for frame in frames]
        extra_gap = (areas[0][1] - contents[0].height) / max(self.count - 1, 1)
        extra_title_gap = (areas[2][0] - contents[2].width) / len(self.title.cells) / _TITLE_SCALE if self.title else 0
        spread = self._place_contents(min(extra_gap, 0.8), min(extra_title_gap, 0.8))
        fits = all(
            each.width <= w + 1e-6 and each.height <= h + 1e-6 for each, (w, h) in zip(spread, areas, strict=True)
        )
        return spread if fits else contents

    def _mount_strips(self, strips: Sequence[Piece]) -> Piece:
        """Hang the strips as around a door, with the title above them."""
        first, second, *titles = strips
        gap = self.options.column_spacing
        if gap is None:
            gap = max(titles[0].width - first.width, _STRIP_GAP) if titles else _STRIP_GAP
        pair_width = 2 * first.width + gap
        width = max([pair_width] + [title.width for title in titles])
        top = sum(title.height + 0.6 * _STRIP_GAP for title in titles)
        left = (width - pair_width) / 2
        parts = [first.translate(left + first.width + gap, top), second.translate(left, top)]
        parts += [title.translate((width - title.width) / 2, 0) for title in titles]
        return Piece(
            width,
            top + first.height,
            [mark for part in parts for mark in part.marks],
            [sheet for part in parts for sheet in part.sheets],
            [rule for part in parts for rule in part.rules],
        )
