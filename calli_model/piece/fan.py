"""A folding fan (扇面). Columns are set flat, then bent around the fan's pivot."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..glyph import Glyph
from .annotations import AnnotationLayout, Annotations
from .geometry import Piece, Placement, join_bands
from .page import PageFrame
from .settings import LayoutOptions
from .typesetter import Line, Typesetter

_SPAN = math.radians(128)
_MIN_RADIUS_RATIO = 0.65  # the radius at the foot of the long columns, over that at the foot of the short ones
_MARGIN = 0.42  # characters, from the text to the paper's edges


def _break_columns(cells: Line, counts: tuple[int, int], keep_lines: bool) -> list[Line]:
    """Break a text into columns whose character counts alternate between the two `counts`."""
    columns: list[Line] = [[]]
    for cell in cells:
        last = columns[-1]
        if len(last) >= counts[(len(columns) - 1) % 2] or (keep_lines and last and last[-1].glyph.after == "\n"):
            columns.append([])
        columns[-1].append(cell)
    return columns


def arrange_fan(
    glyphs: Sequence[Glyph], annotations: Annotations, keep_lines: bool, seed: int, options: LayoutOptions
) -> Piece:
    """Long and short columns alternate, because the paper narrows toward the pivot."""
    count = len(glyphs)
    long_count = options.characters_per_column or (1 if count <= 6 else 2 if count <= 16 else round(0.85 * count**0.5))
    short_count = long_count if long_count <= 2 or options.characters_per_column else max(round(0.36 * long_count), 1)
    typesetter = Typesetter.create(glyphs, options, seed, allow_flow=long_count > 1)
    if long_count == 1 and options.column_spacing is None and options.character_spacing is not None:
        typesetter = replace(typesetter, line_gap=typesetter.character_gap)
    columns = _break_columns(typesetter.cells, (long_count, short_count), keep_lines)
    lead, tail = typesetter.measure_overruns(columns)
    lengths = [typesetter.measure_length(column) for column in columns]
    text = join_bands(
        [
            typesetter.place_line(column, "text", length, justify=True)
            for column, length in zip(columns, lengths, strict=True)
        ],
        typesetter.line_gap,
    ).translate(lead)
    if options.adjust:  # an offset may take half of the gap beside its column
        text = text.pad(typesetter.line_gap / 2, typesetter.line_gap / 2)
    bands = AnnotationLayout(annotations, options, seed, count).place(max(text.end, 1.3))
    foot = max([text.end + tail] + [band.end for band in bands if band])
    # Down to this depth every column has a neighbor. Below it there are only long columns and annotations.
    alternates = long_count > short_count and len(columns) > 1 and not options.adjust
    crowded_depth = max(lengths[1::2]) if alternates else foot
    stretch = 1 / _MIN_RADIUS_RATIO if crowded_depth < foot else 1.0
    before, after = (
        band
        and replace(
            band, marks=[replace(mark, x=mark.x * stretch) for mark in band.marks], breadth=band.breadth * stretch
        )
        for band in bands
    )
    flat = join_bands([band for band in (before, text, after) if band], 0.15 + 0.6 * (stretch - 1))
    flat = flat.pad(_MARGIN * stretch, _MARGIN * stretch)
    radius = max(flat.breadth / _SPAN, (foot - crowded_depth) / (1 - _MIN_RADIUS_RATIO), 1.5)
    top_radius = radius + crowded_depth
    # A wide character's upper corners lie farther from the pivot than its center line's top does.
    outer_radius = math.hypot(top_radius, max(cell.breadth for cell in typesetter.cells) / 2) + 0.8 * _MARGIN
    inner_radius = min(top_radius - foot - 0.8 * _MARGIN, 0.52 * outer_radius)
    span = max(flat.breadth / radius, 0.85 * _SPAN)

    def bend_mark(mark: Placement) -> Placement:
        angle, distance = (mark.x / flat.breadth + 0.5) * span, top_radius - mark.y
        return replace(mark, x=distance * math.sin(angle), y=-distance * math.cos(angle), angle=mark.angle + angle)

    angles = np.linspace(-span / 2, span / 2, 96)
    arc = np.column_stack([np.sin(angles), -np.cos(angles)])
    outline = np.concatenate([outer_radius * arc, inner_radius * arc[::-1]])
    width, height = np.ptp(outline, axis=0)
    content = Piece(width, height, [bend_mark(mark) for mark in flat.marks], [outline]).translate(*-outline.min(0))
    frame = PageFrame.create(options, (0.06, 0.06, 0.06, 0.06), is_landscape=True)
    return frame.place(content, frame.fit_character_size(content))
