"""Regular patterns over token kinds.

In a pattern, `<A|B>` matches one token of either kind or class, and the other syntax is that of `re`.
"""

import re
from collections.abc import Iterator
from functools import cache

from .tokens import ATTRIBUTE_KINDS, STYLE_KINDS, TERM_KINDS, Kind, Token

_INERT_KINDS = {Kind.FILLER, Kind.ARTICLE, Kind.STYLE_NOUN, Kind.POSSESSIVE}
_CLASSES = {
    "term": TERM_KINDS,
    "name": STYLE_KINDS,
    "person": {Kind.CALLIGRAPHER, Kind.UNKNOWN_NAME},
    "attribute": ATTRIBUTE_KINDS,
    "degree": {Kind.DEGREE, Kind.POST_DEGREE},
    "word": {Kind.UNKNOWN, Kind.IGNORED},
    "inert": _INERT_KINDS,
    # What may stand between a negation and its object: "do not [make it look too] bold", 不要[写得太]粗.
    "bridge": _INERT_KINDS
    | {Kind.USE, Kind.IMITATE, Kind.WRITE, Kind.WITH, Kind.BY, Kind.FOR, Kind.TO, Kind.TOO, Kind.MOSTLY}
    | {Kind.DEGREE, Kind.POST_DEGREE, Kind.SPACE},
}
_SYMBOLS = {kind: chr(0x100 + kind.value) for kind in Kind}


@cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    def expand(match: re.Match[str]) -> str:
        kinds = [kind for name in match[1].split("|") for kind in _CLASSES.get(name) or [Kind[name]]]
        return f"[{''.join(_SYMBOLS[kind] for kind in kinds)}]"

    return re.compile(re.sub(r"<([\w|]+)>", expand, pattern))


def find_matches(pattern: str, tokens: list[Token]) -> Iterator[list[list[Token]]]:
    """Yield the tokens of each capturing group, for each non-overlapping match of `pattern`."""
    symbols = "".join(_SYMBOLS[token.kind] for token in tokens)
    for match in _compile_pattern(pattern).finditer(symbols):
        yield [tokens[slice(*match.span(group))] for group in range(1, match.re.groups + 1)]
