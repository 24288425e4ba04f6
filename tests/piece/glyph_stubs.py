"""Glyphs and seals drawn from random strokes, so that layout tests need no network."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from calli_model.glyph import Glyph
from calli_model.references.lookup import get_stroke_order
from calli_model.rendering.seals import Seal
from calli_model.text.char_index import CharIndex


@cache
def draw_logits(char, variant=0):
    """Draw a character's bundled strokes, or a zigzag if it has none. `variant` changes the proportions and weight."""
    rng = np.random.default_rng([ord(char), variant])
    strokes = get_stroke_order(char) or [rng.random((5, 2)) * (1, 0.1 if char == "ー" else 1)]
    points = np.concatenate(strokes)
    scale = 100 / np.ptp(points, axis=0).max() * (rng.uniform(0.6, 1, 2) if variant else 1)
    center = (points.min(0) + points.max(0)) / 2
    image = np.zeros((128, 128), np.uint8)
    thickness = int(rng.integers(3, 10)) if variant else 6
    cv2.polylines(image, [np.int32((stroke - center) * scale + 64) for stroke in strokes], False, 1, thickness)
    return cv2.GaussianBlur(np.float32(image) * 16 - 8, (0, 0), 0.7)


def create_glyphs(text, script="楷书", variant=0):
    return [
        Glyph(character.char, script, character.after, draw_logits(character.char, variant), [], None, position=index)
        for index, character in enumerate(CharIndex.of(text).characters)
    ]


def redraw_glyphs(glyphs, variant):
    return [replace(glyph, logits=draw_logits(glyph.char, variant)) for glyph in glyphs]


def create_seal_stub(is_oblong=False):
    inset = 8 if is_oblong else 1
    return Seal("", (), np.pad(np.ones((30, 32 - 2 * inset), np.float32), ((1, 1), (inset, inset)), constant_values=-1))


def get_marks(pages, role="text"):
    return [mark for page in pages for mark in page.marks if mark.role == role]


def get_ink_points(mark):
    """Return the (N, 2) positions of a glyph's ink pixels on the piece."""
    return mark.transform_points((np.argwhere(mark.item.logits > 0)[:, ::-1] + 0.5) / len(mark.item.logits))


def is_on_ink(mark, points):
    inverse = cv2.invertAffineTransform(mark.matrix())
    size = len(mark.item.logits)
    x, y = np.floor((points @ inverse[:, :2].T + inverse[:, 2]) * size).astype(int).clip(-1, size).T
    return np.pad(mark.item.logits > 0, 1)[y + 1, x + 1]
