"""Select glyphs of a text by number or by character."""

import re
from collections.abc import Sequence

from ..errors import CalliError
from ..messages import translate
from .conversion import simplify_char
from .normalization import normalize_text

_TOKEN = re.compile(r"([0-9]{1,9})(?:\s*[-–~－]\s*([0-9]{1,9}))?|([^\s,，、;；])")


def _find_char_indices(char: str, chars: Sequence[str | None]) -> list[int]:
    """Where `char` is, or else where its simplified or traditional form is."""
    indices = [index for index, other in enumerate(chars) if other == char] or [
        index for index, other in enumerate(chars) if other and simplify_char(other) == simplify_char(char)
    ]
    if not indices:
        raise CalliError(
            translate(
                "There is no {char!r} among the glyphs. Choose by character or by number, as in 2, 5-7.", char=char
            )
        )
    return indices


def parse_glyph_selection(selection: str, chars: Sequence[str | None]) -> list[int]:
    """Sorted indices from 0, for a selection such as "2, 5-7, 春" that counts from 1."""
    indices: set[int] = set()
    for match in _TOKEN.finditer(normalize_text(selection)):
        first, last, char = match.groups()
        if char:
            indices.update(_find_char_indices(char, chars))
        elif 1 <= int(first) <= int(last or first) <= len(chars):
            indices.update(range(int(first) - 1, int(last or first)))
        else:
            raise CalliError(
                translate(
                    "The glyphs are numbered from 1 to {count}, so {selection} cannot be chosen.",
                    count=len(chars),
                    selection=match[0],
                )
            )
    if not indices:
        raise CalliError(translate("No glyph is chosen. Give numbers or characters, as in 2, 5-7."))
    return sorted(indices)
