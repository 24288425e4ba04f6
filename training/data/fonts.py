"""Use a font as training samples."""

from itertools import islice

import numpy as np

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.references.font_file import FontFile
from calli_model.text.char_index import CharIndex
from calli_model.text.charsets import get_charset
from calli_model.types import Array


def render_font_glyphs(font: FontFile, text: str, max_count: int) -> list[tuple[str, Array]]:
    """Return each character of `text` with its bool ink; with no text, up to `max_count` random common ones."""
    if text.strip():
        chars = list(CharIndex.of(text).text)
    else:
        common = font.chars & set(get_charset("common") + get_charset("big5-common"))
        chars = np.random.default_rng(0).permutation(sorted(common)).tolist()
    rendered = ((char, ink) for char in dict.fromkeys(chars) if (ink := font.render_char(char)) is not None)
    glyphs = dict(islice(rendered, None if text.strip() else max_count))
    if text.strip() and (missing := [char for char in chars if char not in glyphs]):
        raise CalliError(translate("{font} has no {char}. Leave it out of the text.", font=font.name, char=missing[0]))
    if not glyphs:
        raise CalliError(
            translate(
                "{font} has no Chinese characters. Choose another font, or give the characters to learn from as text.",
                font=font.name,
            )
        )
    return list(glyphs.items())
