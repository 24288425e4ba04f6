"""Write an installable TrueType font of any style."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from ..progress import ProgressCallback
from ..references.font_file import FontFile
from ..references.lookup import find_missing_references, require_references
from ..rendering.ink_settings import SOLID, InkSettings
from ..text.char_index import CharIndex
from ..text.charsets import SIGNS, get_charset
from ..text.normalization import remove_invisible
from .font_punctuation import VERTICAL_QUOTES, create_vertical_form, has_full_advance, position_horizontal_form
from .outlines import trace_outlines
from .truetype import TrueTypeFont

if TYPE_CHECKING:
    from ..pipeline import CalliPipeline

MAX_GLYPHS = 30_000
_MAX_NAME_LENGTH = 31  # Windows does not list a font with a longer family name
_CHUNK_SIZE = 128  # glyphs held in memory at once


def build_font(
    pipe: "CalliPipeline",
    chars: str,
    prompt: str,
    name: str = "",
    seed: int = 0,
    named_set: str | None = None,
    invent: bool = False,
    reference_font: FontFile | None = None,
    progress: ProgressCallback | None = None,
    *,
    taiwan: bool = False,
    exact_strokes: bool = False,
    dryness: float | None = None,
) -> tuple[bytes, list[str]]:
    """Return the TTF file and any warnings. Each character is written alone, punctuation included.

    Outlines are solid, unless `dryness` (0 to 1) or the prompt asks for a dry brush.
    """
    style, warnings = pipe.parse_prompt(prompt)
    description = f"Calli {style.requested.canonical_prompt}"
    name = " ".join(name.split()) or description[:_MAX_NAME_LENGTH].strip()
    if len(name) > _MAX_NAME_LENGTH or not name.isprintable():
        raise CalliError(
            translate(
                "A font's name must be at most {maximum} printable characters, or Windows will not list it.",
                maximum=_MAX_NAME_LENGTH,
            )
        )
    texture = SOLID.override(InkSettings(dryness=style.requested.ink.dryness)).override(InkSettings(dryness=dryness))
    keys = _list_characters(chars + (SIGNS + get_charset(named_set) if named_set else ""))
    brackets = [VERTICAL_QUOTES[key] for key in keys if key in VERTICAL_QUOTES]
    if brackets and not find_missing_references(CharIndex.of_each(brackets), style.script, reference_font):
        keys = sorted({*keys, *brackets})
    index = CharIndex.of_each(keys, invent, taiwan=taiwan)
    require_references(index, style.script, reference_font)  # before minutes of work, not after
    warnings = list(warnings)

    def generate_glyphs() -> Iterator[Glyph]:
        for start in range(0, len(keys), _CHUNK_SIZE):
            chunk = replace(index, characters=index.characters[start : start + _CHUNK_SIZE])
            conditioning = pipe.encode_text(
                chunk, style, seed, font=reference_font, start=start, exact_strokes=exact_strokes
            )
            warnings.extend(conditioning.warnings)
            yield from pipe.sample(conditioning, seed)

    if progress:
        progress(0, len(keys))
    font, vertical_forms = TrueTypeFont(), {}
    for done, (key, glyph) in enumerate(zip(keys, generate_glyphs(), strict=True), 1):
        curves = trace_outlines(glyph, texture)
        if not curves:
            raise CalliError(
                translate("The glyph of {char!r} is blank. Try another seed, or leave the character out.", char=key)
            )
        if has_full_advance(key):
            curves = position_horizontal_form(key, curves, taiwan)
            if vertical_form := create_vertical_form(key, curves, taiwan):
                vertical_forms[key] = vertical_form
        font.add_glyph(key, curves, is_proportional=not has_full_advance(key))
        if progress:
            progress(done, len(keys))
    for key, curves in vertical_forms.items():
        font.add_vertical_form(key, vertical_forms.get(VERTICAL_QUOTES.get(key, key), curves))
    return font.compile(name, description), list(dict.fromkeys(warnings))


def _list_characters(chars: str) -> list[str]:
    """The distinct visible characters, as typed: a font maps Ａ and A separately."""
    keys = sorted({char for char in remove_invisible(chars) if not char.isspace()})
    if not 0 < len(keys) <= MAX_GLYPHS:
        raise CalliError(
            translate(
                "A font takes from 1 to {maximum:,} characters, not {count:,}.", maximum=MAX_GLYPHS, count=len(keys)
            )
        )
    return keys
