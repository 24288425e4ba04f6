"""A staggered title (错落): large and small characters zigzag, each nested against the ink of the one before."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from .annotations import AnnotationLayout, Annotations
from .geometry import Band, Piece, Placement, join_bands
from .page import PageFrame
from .phrases import split_phrases
from .settings import LayoutOptions
from .typesetter import CLEARANCE, Line, Typesetter

MAX_CHARACTER_COUNT = 24
_SIZES = (1.2, 0.8, 1.0, 0.76)  # repeated along a line, whose last character is large again
_NESTING = 0.8  # a line's typical length, as a fraction of its length without nesting
_PROFILE_STEP = 0.02  # characters


def _compute_ink_points(mark: Placement, is_vertical: bool) -> np.ndarray:
    """Return (N, 2) points on a glyph's contour, along and across from its center."""
    mask = (mark.glyph.logits > 0).view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    pixels = np.concatenate(contours)[:, 0] if contours else np.full((1, 2), len(mask) / 2)
    x, y = replace(mark, x=0, y=0).transform_points((pixels + 0.5) / len(mask)).T
    return np.column_stack([y, -x] if is_vertical else [x, y])


def _place_zigzag(typesetter: Typesetter, line: Line, amplitude: float, side: int) -> tuple[Band, float]:
    """Return a line that starts at 0, and its length without nesting. `side`, 1 or -1, is the first character's."""
    sizes = [_SIZES[index % len(_SIZES)] for index in range(len(line))]
    if len(line) > 2:
        sizes[-2:] = min(sizes[-2], 0.88), 1.14
    lanes = [side * (-1) ** index * amplitude * (len(line) > 1) + cell.offset[1] for index, cell in enumerate(line)]
    near = min(lane - size * cell.breadth / 2 for lane, size, cell in zip(lanes, sizes, line, strict=True))
    breadth = max(lane + size * cell.breadth / 2 for lane, size, cell in zip(lanes, sizes, line, strict=True)) - near
    reach = round(max(typesetter.character_gap, 0.08) / _PROFILE_STEP)
    profile = np.full(int(breadth / _PROFILE_STEP) + 2, -np.inf, np.float32)  # how far the ink reaches along
    positions, position, end, plain_length, lift = [], 0.0, 0.0, 0.0, 0.0
    for cell, size, lane in zip(line, sizes, lanes, strict=True):
        (mark,) = typesetter.place_line([replace(cell, offset=(0, 0))], "text", cell.length).scale(size).marks
        mark = replace(mark, x=0, y=0)
        along, across = _compute_ink_points(mark, typesetter.is_vertical).T
        bins = ((across + lane - near) / _PROFILE_STEP).astype(int).clip(0, len(profile) - 1)
        length = typesetter.measure_mark(mark)[0]
        # Characters rest against each other, so moving one along pushes all those ahead of it.
        shift, lift = max(cell.offset[0], 0) + lift, max(-cell.offset[0], 0)
        # It never starts before the middle of the previous character, so the reading order stays plain.
        position = max(float((profile[bins] - along).max()) + typesetter.character_gap, position + length / 2) + shift
        own_profile = np.full_like(profile, -np.inf)
        np.maximum.at(own_profile, bins, along + position)
        profile = np.maximum(profile, cv2.dilate(own_profile[None], np.ones((1, 2 * reach + 1), np.uint8))[0])
        positions.append((mark, position, lane - near))
        end = max(end, position + length / 2)
        plain_length += size * cell.length + typesetter.character_gap + abs(cell.offset[0])
    return Band((), breadth, 0, end, typesetter.is_vertical).add_marks(positions), plain_length


def arrange_staggered(glyphs: Sequence[Glyph], annotations: Annotations, seed: int, options: LayoutOptions) -> Piece:
    """Each phrase is a column, or on a landscape page a row from the left, and starts later than the one before."""
    if len(glyphs) > MAX_CHARACTER_COUNT:
        raise CalliError(
            translate(
                "A staggered title holds up to {maximum} characters, and this text has {count}. Choose another format.",
                maximum=MAX_CHARACTER_COUNT,
                count=len(glyphs),
            )
        )
    frame = PageFrame.create(options, (0.11, 0.11, 0.11, 0.11))
    is_vertical = not frame.size or frame.size[1] >= frame.size[0]
    spacing = 0.07 if options.character_spacing is None else options.character_spacing
    own_options = replace(options, character_spacing=spacing)
    typesetter = Typesetter.create(glyphs, own_options, seed, is_vertical=is_vertical, allow_flow=False)
    cells = iter(typesetter.cells)
    lines = [
        [next(cells) for _ in phrase[start : start + count]]
        for phrase in split_phrases(glyphs)
        for count in [options.characters_per_column or len(phrase)]
        for start in range(0, len(phrase), count)
    ]
    amplitude = (0.3 if is_vertical else 0.2) if len(lines) == 1 else 0.1
    bands, length = [], 0.0
    for index, line in enumerate(lines):
        band, plain_length = _place_zigzag(typesetter, line, amplitude, -1 if index % 2 == 0 else 1)
        bands.append(band.translate(0.75 * index))
        length = max(length, 0.75 * index + plain_length * (1 if frame.character_size or len(line) == 1 else _NESTING))
    text = join_bands(bands, CLEARANCE if options.column_spacing is None else typesetter.line_gap)
    # The sheet's size must not depend on the glyphs, so the nested text is fitted into the length reserved for it.
    breadth = text.breadth
    text = text.scale(min(length / text.end, 1))
    text = text.translate((length - text.end) / 2).pad(*[(breadth - text.breadth) / 2] * 2)
    before, after = AnnotationLayout(annotations, options, seed, len(glyphs), is_vertical=is_vertical).place(length)
    joined = join_bands([band for band in (before, text, after) if band])
    content = joined.to_piece(max(length, joined.end))
    return frame.place(content, frame.fit_character_size(content))
