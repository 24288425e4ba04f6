"""Synthetic glyph and page images, drawn from the reference skeletons."""

import numpy as np
from PIL import Image, ImageOps

from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import draw_strokes, transform_points

POEM = "白日依山尽黄河入海流欲穷千里目更上一层楼"


def draw_glyph(char, width=26, size=512, script="楷书"):
    """Return `char` in even lines of `width` px, black on white."""
    strokes = transform_points(get_exact_reference(char, script).strokes, lambda points: (points - 0.5) * 0.85 + 0.5)
    return Image.fromarray(255 - draw_strokes(strokes, size, width))


def draw_page(text, line_length, direction="columns", cell=96, colors=("white", "black"), script="楷书"):
    """Return `text` on a grid of `cell` px. `colors` are the background and the ink."""
    line_count, margin = -(-len(text) // line_length), cell // 4
    shape = (line_count, line_length) if direction == "columns" else (line_length, line_count)
    page = Image.new("RGB", tuple(count * cell + 2 * margin for count in shape), colors[0])
    masks = {
        char: ImageOps.invert(draw_glyph(char, 14, 256, script)).resize((cell, cell), Image.Resampling.BOX)
        for char in set(text)
    }
    for index, char in enumerate(text):
        line, position = divmod(index, line_length)
        x, y = (line_count - 1 - line, position) if direction == "columns" else (position, line)
        page.paste(colors[1], (margin + cell * x, margin + cell * y), masks[char])
    return page


def photograph(image):
    """Return the grayscale `image` as a photo: gray paper, uneven light and sensor noise."""
    values = np.asarray(image.convert("L"), float) * 0.65 + 45
    values *= np.linspace(1, 0.75, image.width)
    return Image.fromarray((values + np.random.default_rng(0).normal(0, 4, values.shape)).clip(0, 255).astype(np.uint8))
