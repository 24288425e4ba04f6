"""Normalization of names, so that case, accents, spacing and traditional characters do not matter."""

import re
import unicodedata
from functools import cache, lru_cache

from ..errors import CalliError
from ..messages import translate
from ..text.normalization import normalize_text
from ..text.variants import convert_with_opencc
from .vocabulary import SCRIPTS, STYLE_ALIASES


def clean_text(text: str) -> str:
    """Return `text` in NFKC form without invisible characters, NUL or lone surrogates."""
    return unicodedata.normalize("NFKC", normalize_text(re.sub("[\0\ud800-\udfff]", " ", text)))


@lru_cache(8192)
def _fold_char(char: str) -> str:
    decomposed = unicodedata.normalize("NFD", char.lower())
    if decomposed[0].isascii():
        return decomposed[0]
    return "'" if char == "’" else convert_with_opencc(char.lower()[0], "t2s")[0]


def fold_text(text: str) -> str:
    """Map each character of cleaned `text` to one lower-case, unaccented or simplified character."""
    return "".join(map(_fold_char, text))


def get_name_key(name: str) -> str:
    """Return the key that all spellings of `name` share: folded, without spaces, hyphens or apostrophes."""
    return re.sub(r"[\s_'-]", "", fold_text(clean_text(name)))


def _index_aliases(table: dict[str, list[str]]) -> dict[str, str]:
    return {get_name_key(alias): name for name, aliases in table.items() for alias in (name, *aliases)}


@cache
def get_script_names() -> dict[str, str]:
    """Return each script's canonical name by the key of any of its aliases."""
    return _index_aliases(SCRIPTS)


@cache
def get_style_names() -> dict[str, str]:
    """Return each well-known style's canonical name by the key of any of its aliases."""
    return _index_aliases(STYLE_ALIASES)


@lru_cache(1024)
def normalize_script_name(name: str) -> str:
    """Return the canonical name of a script from any alias, or raise `CalliError`."""
    if script := get_script_names().get(get_name_key(name)):
        return script
    raise CalliError(
        translate("{name!r} is not a script. Use one of {scripts}.", name=name, scripts=", ".join(SCRIPTS))
    )


@lru_cache(1024)
def normalize_style_name(name: str) -> str:
    """Return the canonical name of a well-known style from any alias. Any other name is only stripped."""
    return get_style_names().get(get_name_key(name), name.strip())
