"""Look up the reference skeleton of each character of a text in a script."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..errors import CalliError
from ..messages import translate
from ..skeleton.strokes import SKELETON_EXTENT, Strokes, compute_bounds, fit_strokes
from ..skeleton.tracing import trace_strokes
from ..text.char_index import Character, CharIndex
from ..text.ids_composition import OPERATORS, compose_ids_strokes
from ..text.normalization import is_ideograph
from .attested import SCRIPT_FAMILIES, SourceEntry, find_attested_entry, get_drawn_char
from .font_file import FontFile
from .resolution import CONFUSABLE_CHARACTERS, Resolution, resolve_assembled, resolve_character, resolve_sign
from .sources import ASSEMBLED, FONT, JOINED, KOUZAN, LIU_JIAN, MEDIANS, SHUOWEN, STANDARD_SOURCES, open_source

_SEAL_EXTENT = 0.86
_MAX_LISTED_COUNT = 12


@dataclass(frozen=True)
class ReferenceSkeleton:
    strokes: Strokes
    source: str  # one of the names in `sources.py`
    char: str  # the character that is drawn, which in 草书 and 篆书 may differ from the typed one
    is_deformable: bool = False  # whether the structure model was trained on skeletons of this kind
    has_ligatures: bool = False  # whether ligatures are to join its strokes

    @property
    def has_stroke_order(self) -> bool:
        """Whether these are the strokes as a brush makes them, rather than lines traced from an image."""
        return self.source == MEDIANS


def _load_reference(resolution: Resolution, script: str) -> ReferenceSkeleton:
    source, char, strokes = resolution.source, resolution.char, resolution.load_strokes()
    if source == SHUOWEN:  # all of one size, so a small character takes some of its size in 楷书
        standard = find_attested_entry(char, "standard")
        extent = compute_bounds(standard.load_strokes())[1].max() if standard else SKELETON_EXTENT
        strokes = fit_strokes(strokes, _SEAL_EXTENT * min(extent / SKELETON_EXTENT, 1) ** 0.6)
    elif source == ASSEMBLED:
        strokes = fit_strokes(strokes, _SEAL_EXTENT if script == "篆书" else SKELETON_EXTENT)
    has_ligatures = script == "行书" and source == MEDIANS and char not in CONFUSABLE_CHARACTERS
    return ReferenceSkeleton(strokes, source, char, is_ideograph(char) and script != "篆书", has_ligatures)


def get_exact_reference(char: str, script: str) -> ReferenceSkeleton | None:
    """The skeleton that a source of `script` files under `char`, with no conversion, variant or assembly."""
    family = SCRIPT_FAMILIES[script]
    if not is_ideograph(char):
        resolution = resolve_sign(char)
        return _load_reference(resolution, script) if resolution else None
    if family == "cursive" and char not in CONFUSABLE_CHARACTERS:
        sources = (source for source in (LIU_JIAN, KOUZAN) if char in open_source(source))
        entry = next((SourceEntry(source, char, get_drawn_char(source, char)) for source in sources), None)
    else:
        entry = find_attested_entry(char, "seal" if family == "seal" else "standard")
    return _load_reference(Resolution.from_entry(entry), script) if entry else None


def get_stroke_order(char: str) -> Strokes | None:
    """The 楷书 strokes in the mainland's standard order and direction, or None if these are unknown."""
    entry = find_attested_entry(char, "standard")
    return entry.load_strokes() if entry and entry.source == MEDIANS else None


class _Resolver:
    """Resolves the characters of one text, and records those that have no skeleton."""

    def __init__(self, index: CharIndex, script: str, font: FontFile | None) -> None:
        self._index, self._family, self._font = index, SCRIPT_FAMILIES[script], font
        self.missing_chars: list[str] = []
        distinct_characters = dict.fromkeys(map(_get_lookup_key, index.characters))
        resolutions = {character: self._resolve(character) for character in distinct_characters}
        self.resolutions = {character: resolution for character, resolution in resolutions.items() if resolution}

    def _resolve(self, character: Character) -> Resolution | None:
        char, resolution = character.char, None
        if char[0] in OPERATORS:
            return self._resolve_sequence(char)
        if not self._font:
            resolution = resolve_character(character, self._family, self._index)
        elif self._font.render_char(char) is not None:
            resolution = Resolution(FONT, char, partial(_trace_font_char, self._font, char))
        if not resolution:
            self.missing_chars.append(char)
        return resolution

    def _resolve_sequence(self, sequence: str) -> Resolution | None:
        if not self._font and self._family != "standard":
            for resolution in resolve_assembled(sequence, self._family):
                return resolution
        characters = CharIndex.of_each(char for char in dict.fromkeys(sequence) if char not in OPERATORS).characters
        parts = {character.char: part for character in characters if (part := self._resolve(character))}
        if len(parts) < len(characters):
            return None
        source = MEDIANS if all(part.source == MEDIANS for part in parts.values()) else JOINED
        return Resolution(
            source, sequence, partial(compose_ids_strokes, sequence, lambda char: parts[char].load_strokes())
        )


def _trace_font_char(font: FontFile, char: str) -> Strokes:
    mask = font.render_char(char)
    assert mask is not None
    return trace_strokes(mask)


def _get_lookup_key(character: Character) -> Character:
    return replace(character, after="", warning="")


def _format_missing_chars(chars: Sequence[str]) -> str:
    names = " ".join(
        char if is_ideograph(char) else f"{char!r} ({unicodedata.name(char, f'U+{ord(char):04X}')})"
        for char in chars[:_MAX_LISTED_COUNT]
    )
    if len(chars) <= _MAX_LISTED_COUNT:
        return names
    return translate("{characters} and {count} more", characters=names, count=len(chars) - _MAX_LISTED_COUNT)


def find_missing_references(index: CharIndex, script: str, font: FontFile | None = None) -> list[str]:
    """The distinct characters of `index` that cannot be written."""
    return list(dict.fromkeys(_Resolver(index, script, font).missing_chars))


def _resolve_all(index: CharIndex, script: str, font: FontFile | None) -> Mapping[Character, Resolution]:
    resolver = _Resolver(index, script, font)
    if not (missing_chars := list(dict.fromkeys(resolver.missing_chars))):
        return resolver.resolutions
    names = _format_missing_chars(missing_chars)
    if font:
        message = translate("The font has no {characters}. Choose another font, or change the text.", characters=names)
    elif script == "草书" and all(find_attested_entry(char, "standard") for char in missing_chars):
        message = translate(
            "草书 has no form for {characters}. Choose another script, change the text, or ask for invented forms.",
            characters=names,
        )
    else:
        message = translate(
            "There is no {script} form for {characters}. Change the text, or give a font or an image that has it.",
            script=script,
            characters=names,
        )
    raise CalliError(message)


def require_references(index: CharIndex, script: str, font: FontFile | None = None) -> None:
    """Raise CalliError if any character of `index` cannot be written."""
    _resolve_all(index, script, font)


def look_up_references(
    index: CharIndex, script: str, font: FontFile | None = None
) -> tuple[list[ReferenceSkeleton], list[str]]:
    """One skeleton for each character, and warnings on those that are not written in an attested form of their own."""
    resolutions = _resolve_all(index, script, font)
    references = {character: _load_reference(resolution, script) for character, resolution in resolutions.items()}
    warnings = [] if font else _collect_warnings(references, script)
    if not font and SCRIPT_FAMILIES[script] != "standard":
        warnings += dict.fromkeys(character.warning for character in index.characters if character.warning)
    return [references[_get_lookup_key(character)] for character in index.characters], warnings


def _collect_warnings(references: Mapping[Character, ReferenceSkeleton], script: str) -> list[str]:
    assembled: list[str] = []
    replaced: list[str] = []
    confusable: list[str] = []
    invented: list[str] = []
    for character, reference in references.items():
        char = character.char
        if len(char) > 1 or not is_ideograph(char):
            continue
        if reference.source == ASSEMBLED:
            assembled.append(char)
        elif script == "草书" and reference.source in STANDARD_SOURCES:
            (confusable if character.traditional in CONFUSABLE_CHARACTERS else invented).append(char)
        elif reference.char not in (char, character.traditional, character.typed):
            replaced.append(f"{char}→{reference.char}")

    def join(items: list[str]) -> str:
        return " ".join(dict.fromkeys(items))

    warnings = [
        assembled
        and translate(
            "{script} has no attested form for these, so they were assembled from their components: {characters}.",
            script=script,
            characters=join(assembled),
        ),
        replaced
        and translate(
            "{script} writes these in an older or variant form: {characters}.", script=script, characters=join(replaced)
        ),
        confusable
        and translate("草书 keeps the 楷书 strokes of these, for clarity: {characters}.", characters=join(confusable)),
        invented
        and translate("草书 has no form for these, so they were invented: {characters}.", characters=join(invented)),
    ]
    return [warning for warning in warnings if isinstance(warning, str)]
