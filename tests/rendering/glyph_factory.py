import numpy as np

from calli_model import Glyph
from calli_model.references.lookup import get_stroke_order
from calli_model.skeleton.strokes import compute_distance_field


def create_glyph(source="永", radius=3.5, script="行书", **fields):
    """Return a glyph with even strokes of `radius` cells, from a character or a list of polylines."""
    strokes = get_stroke_order(source) if isinstance(source, str) else [np.array(line) for line in source]
    logits = 4 * (radius - compute_distance_field(strokes, 128) / 2)
    return Glyph(None, script, "", logits, [], None, **fields)
