"""Segmentation of a prompt into tokens, by the cheapest path through the lexicon."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

from .aliases import fold_text, get_name_key, normalize_style_name
from .function_words import DEGREE_WORDS, FUNCTION_WORDS
from .quantities import match_quantity
from .tokens import STYLE_KINDS, TERM_KINDS, Kind, Token, merge_tokens
from .vocabulary import AMBIGUOUS_ALIASES, ATTRIBUTES, INK_ATTRIBUTES, SCRIPTS, STYLE_ALIASES, WORK_TITLES

MAX_NAME_UNITS = 12
# A unit is a Latin word, a number, a possessive, a line break or one other character.
UNIT_PATTERN = re.compile(r"[a-z]+|[0-9]+(?:\.[0-9]+)?|(?<=\w)'s\b|\n|[^\s_'-]")
_QUOTATION_PATTERN = re.compile(r"《[^》]+》|「[^」]+」|『[^』]+』|“[^”]+”|\"[^\"]+\"|(?<![a-z])['‘].+?'(?![a-z])")
_STYLE_CUE_PATTERN = re.compile(r"\s*(?:的?(?:风格|字体|笔法)|style\b)")
_STOP_CHARS = ",.;!?。|\n"
_UNKNOWN_COST, _INNER_SPACE_COST = 2.5, 0.1  # A known word costs 1.
_IMPERSONAL_ALIAS = re.compile(r"(体|楷|书|字|碑|文|说文解字|魏|金|style|ti|stele|bei|gold|wei)$")


def _get_style_kind(alias: str) -> Kind:
    if alias in WORK_TITLES:
        return Kind.WORK
    return Kind.STYLE if _IMPERSONAL_ALIAS.search(alias.lower()) else Kind.CALLIGRAPHER


@cache
def get_builtin_terms() -> dict[str, Token]:
    """Return a prototype token for the key of each alias of a script, style or attribute."""
    terms = {}
    tables = ((Kind.SHAPE, ATTRIBUTES), (Kind.INK, INK_ATTRIBUTES), (Kind.SCRIPT, SCRIPTS), (None, STYLE_ALIASES))
    for kind, table in tables:
        for name, aliases in table.items():
            for alias in (name, *aliases):
                key = get_name_key(alias)
                terms[key] = Token(kind or _get_style_kind(alias), alias, 0, name, key in AMBIGUOUS_ALIASES)
    for aliases in STYLE_ALIASES.values():  # Western order: Xizhi Wang.
        terms.setdefault(get_name_key("".join(aliases[0].split()[::-1])), terms[get_name_key(aliases[0])])
    return terms


@cache
def _get_function_words() -> dict[str, Token]:
    classes = [*((kind, 1.0, words) for kind, words in FUNCTION_WORDS.items()), *DEGREE_WORDS]
    return {
        word.replace("_", " "): Token(kind, word, 0, degree=degree)
        for kind, degree, words in classes
        for word in words.split()
    }


class Tokenizer:
    """A tokenizer for the built-in vocabulary and one model's style names."""

    def __init__(self, style_names: Iterable[str]) -> None:
        """Add `style_names` to the lexicon. A later name takes over all aliases of an earlier one."""
        self.terms = dict(get_builtin_terms())
        self._custom_keys = set()
        for name in style_names:
            canonical_name, key = normalize_style_name(name), get_name_key(name)
            if canonical_name not in STYLE_ALIASES:
                self.terms[key] = Token(Kind.STYLE, name, 0, name)
                self._custom_keys.add(key)
                continue
            for alias_key, term in get_builtin_terms().items():
                if term.value == canonical_name:
                    self.terms[alias_key] = replace(term, value=name)

    def tokenize(self, prompt: str) -> list[Token]:
        """Split a prompt, as `clean_text` returns it, into tokens. Brackets and symbols yield none."""
        folded = fold_text(prompt)
        units = list(UNIT_PATTERN.finditer(folded))
        unit_index_by_stop = {unit.end(): index for index, unit in enumerate(units)}
        # paths[index] is the cost of the best segmentation of units[index:], its first token and the next index.
        paths: dict[int, tuple[float, Token | None, int]] = {len(units): (0.0, None, 0)}
        for index in reversed(range(len(units))):
            candidates = [
                (cost + paths[unit_index_by_stop[token.stop] + 1][0], token, unit_index_by_stop[token.stop] + 1)
                for token, cost in self._find_candidates(prompt, folded, units[index : index + MAX_NAME_UNITS])
                if token.stop in unit_index_by_stop
            ]
            paths[index] = min(candidates, key=lambda candidate: (round(candidate[0], 3), -candidate[2]))
        tokens, (_, token, index) = [], paths[0]
        while token:
            if token.kind is not Kind.UNKNOWN or token.text[0].isalnum():
                tokens.append(token)
            _, token, index = paths[index]
        return _insert_spaces(_merge_quotations(tokens, prompt, folded), prompt)

    def _find_candidates(self, prompt: str, folded: str, units: list[re.Match[str]]) -> Iterator[tuple[Token, float]]:
        """Yield each token that starts at `units[0]`, with its cost. Of equal candidates, the first is preferred."""
        start, key, space_count = units[0].start(), "", 0
        for index, unit in enumerate(units):
            key += unit[0].lstrip("'")
            space_count += index > 0 and unit.start() > units[index - 1].end()
            text = prompt[start : unit.end()]
            word = _get_function_words().get(re.sub(r"[\s_-]+", " ", folded[start : unit.end()]))
            term = self.terms.get(key)
            if word and key not in self._custom_keys:
                yield replace(word, text=text, start=start), 1
            # Spaces may divide a name (颜 真 卿) but not a Chinese attribute: 瘦 长 is two attributes.
            elif term and (key.isascii() or not space_count or term.kind in {*STYLE_KINDS, Kind.SCRIPT}):
                yield replace(term, text=text, start=start), 1 + _INNER_SPACE_COST * space_count
        if found := match_quantity(folded, start):
            yield Token(Kind.QUANTITY, prompt[start : found[1]], start, quantity=found[0]), 1
        kind = Kind.STOP if units[0][0] in _STOP_CHARS else Kind.UNKNOWN
        yield Token(kind, prompt[start : units[0].end()], start), _UNKNOWN_COST


def _merge_quotations(tokens: list[Token], prompt: str, folded: str) -> list[Token]:
    """Make each quoted text one token. Quotation marks around the whole prompt, a style or terms are dropped."""
    for match in _QUOTATION_PATTERN.finditer(folded):
        indices = [index for index, token in enumerate(tokens) if match.start() <= token.start < match.end()]
        quoted = [tokens[index] for index in indices]
        if len(quoted) in (0, len(tokens)) or _STYLE_CUE_PATTERN.match(folded, match.end()):
            continue
        if any(token.kind in TERM_KINDS for token in quoted) and all(
            token.kind in {*TERM_KINDS, Kind.STYLE_NOUN, Kind.DEGREE, Kind.POST_DEGREE} for token in quoted
        ):
            for token in quoted:
                token.kind = Kind.WORK if token.kind is Kind.CALLIGRAPHER else token.kind
        else:
            tokens[indices[0] : indices[-1] + 1] = [merge_tokens(quoted, Kind.QUOTATION, prompt)]
    return tokens


def _insert_spaces(tokens: list[Token], prompt: str) -> list[Token]:
    """Mark each separation that involves a Chinese word. Between Latin words a space carries no information."""
    result = tokens[:1]
    for previous, token in pairwise(tokens):
        separator = prompt[previous.stop : token.start]
        has_chinese = any(not each.is_latin and not each.text.isascii() for each in (previous, token))
        if has_chinese and separator.strip("《》「」『』“”\"'"):
            result.append(Token(Kind.SPACE, separator, previous.stop))
        result.append(token)
    return result
