"""The phrases of a written text."""

from collections.abc import Sequence

from ..glyph import Glyph
from ..text.normalization import is_kana


def split_phrases(glyphs: Sequence[Glyph], breaks: str = " \n") -> list[list[Glyph]]:
    """Split after each glyph whose following break is in `breaks`."""
    phrases: list[list[Glyph]] = [[]]
    for glyph in glyphs:
        phrases[-1].append(glyph)
        if glyph.after and glyph.after in breaks:
            phrases.append([])
    return [phrase for phrase in phrases if phrase]


def is_japanese_verse(glyphs: Sequence[Glyph]) -> bool:
    """Whether a text is a haiku or a tanka, typed in phrases."""
    has_kana = any(glyph.char and is_kana(glyph.char) for glyph in glyphs)
    return has_kana and 7 <= len(glyphs) <= 36 and 2 <= len(split_phrases(glyphs)) <= 5
