"""What the SVG and PDF writers share: the paper's outline and image, and the document's title."""

import io
import math

from ..glyph import Glyph
from ..piece.geometry import Piece, create_rectangle
from ..piece.render import render_paper_image
from ..rendering.papers import Paper
from ..types import Array
from .frame import Frame

_MAX_PAPER_PIXELS = 24_000_000


def get_piece_text(piece: Piece) -> str:
    return "".join(mark.item.char or "" for mark in piece.marks if mark.role == "text" and isinstance(mark.item, Glyph))


def get_paper_polygons(piece: Piece, frame: Frame) -> list[Array]:
    """(N, 2) outlines of the paper, in the frame's pixels."""
    return [frame.transform_points(sheet) for sheet in piece.sheets] or [create_rectangle(*frame.bleed_bounds)]


def encode_paper_jpeg(paper: Paper, frame: Frame) -> bytes:
    """The paper that covers the frame's bleed bounds, reduced if it is very large."""
    left, top, right, bottom = frame.bleed_bounds
    scale = min(math.sqrt(_MAX_PAPER_PIXELS / ((right - left) * (bottom - top))), 1)
    size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    render_paper_image(paper, size).save(data := io.BytesIO(), "JPEG", quality=88)
    return data.getvalue()
