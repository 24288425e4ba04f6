"""Mandarin readings, for practice sheets."""

from .char_index import CharIndex
from .variants import convert_with_opencc


def get_pinyin(index: CharIndex) -> list[str]:
    """One tone-marked syllable for each character, chosen by phrase; "" for a character that has none."""
    from pypinyin import Style, lazy_pinyin  # loads 3 MB of dictionaries

    text = "".join(character.char[0] + character.after for character in index.characters)
    # pypinyin's phrase dictionary is in simplified characters, so 銀行 is read as 银行.
    syllables = lazy_pinyin(convert_with_opencc(text, "t2s"), Style.TONE, errors=lambda run: [""] * len(run))
    return [
        syllable or "".join(lazy_pinyin(char, Style.TONE, errors="ignore"))
        for char, syllable in zip(text, syllables, strict=True)
        if not char.isspace()
    ]
