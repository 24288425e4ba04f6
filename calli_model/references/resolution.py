"""Decide where a script's skeleton of a character comes from, without loading it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..text.char_index import Character, CharIndex
from ..text.conversion import convert_char, is_simplified_only, simplify_char
from ..text.normalization import is_ideograph
from ..text.readings import DISTINCT_READINGS
from .assembly import StrokeLoader, find_component_entry, get_variants, plan_assembly
from .attested import ScriptFamily, SourceEntry, find_attested_entry
from .seal_substitutions import SEAL_SUBSTITUTIONS
from .sources import ASSEMBLED, LONG_CANG, TW_KAI, TW_KAI_SUPPLEMENT, open_source

# These keep their 楷书 strokes in 行书 and 草书, since ligatures and the cursive fonts make them indistinguishable.
CONFUSABLE_CHARACTERS = "己已巳未末土士日曰戊戌戍工于干"
_SIGN_SOURCES = (LONG_CANG, TW_KAI, TW_KAI_SUPPLEMENT)


@dataclass(frozen=True)
class Resolution:
    source: str
    char: str  # the character that is drawn
    load_strokes: StrokeLoader

    @classmethod
    def from_entry(cls, entry: SourceEntry) -> "Resolution":
        return cls(entry.source, entry.char, entry.load_strokes)


def resolve_sign(char: str) -> Resolution | None:
    """Letters and digits are handwritten where possible."""
    entries = (SourceEntry(source, char, char) for source in _SIGN_SOURCES if char in open_source(source))
    return next(map(Resolution.from_entry, entries), None)


def _resolve_attested(chars: str, family: ScriptFamily, taiwan: bool = False) -> Iterator[Resolution]:
    entries = map(partial(find_attested_entry, family=family, taiwan=taiwan), chars)
    return map(Resolution.from_entry, filter(None, entries))


def resolve_assembled(char: str, family: ScriptFamily) -> Iterator[Resolution]:
    if load_strokes := plan_assembly(char, family):
        yield Resolution(ASSEMBLED, char, load_strokes)


def _list_standard_resolutions(char: str, taiwan: bool) -> Iterator[Resolution]:
    yield from _resolve_attested(char, "standard", taiwan)
    yield from resolve_assembled(char, "standard")


def _list_historical_resolutions(character: Character, family: ScriptFamily, index: CharIndex) -> Iterator[Resolution]:
    """The options of 草书 and 篆书, best first. They go by meaning: the 听 of the Shuowen is another word."""
    meaning = character.traditional
    if family == "cursive" and meaning in CONFUSABLE_CHARACTERS:
        yield from _resolve_attested(meaning, "standard")
    yield from _resolve_attested(meaning, family)
    spellings = meaning + get_variants(meaning)
    if simplify_char(meaning) not in DISTINCT_READINGS:
        spellings += convert_char(simplify_char(meaning))
    yield from _resolve_attested(spellings, family)
    substitutes = "".join(SEAL_SUBSTITUTIONS.get(char, "") for char in spellings) if family == "seal" else ""
    if not index.has_names:  # 妙 is written 眇 in a poem, but a name keeps its own character if it can
        yield from _resolve_attested(substitutes, family)
    if character.typed and not is_simplified_only(character.typed):  # 秋千 for 鞦韆
        yield from _resolve_attested(character.typed, family)
    for char in spellings:
        yield from resolve_assembled(char, family)
    yield from _resolve_attested(substitutes, family)
    if entry := find_component_entry(meaning, family):  # a radical such as 氵
        yield Resolution.from_entry(entry)
    if family == "cursive" and index.invent:
        yield from _list_standard_resolutions(character.char, index.taiwan)


def resolve_character(character: Character, family: ScriptFamily, index: CharIndex) -> Resolution | None:
    """`character` is one code point. `index` gives the options of the text."""
    if not is_ideograph(character.char):
        return resolve_sign(character.char)
    if family == "standard":
        return next(_list_standard_resolutions(character.char, index.taiwan), None)
    return next(_list_historical_resolutions(character, family, index), None)
