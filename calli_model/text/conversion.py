"""Convert simplified text to traditional, one character for one, leaving traditional text and surnames as typed."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from .context_model import BlockLoader, compute_log_softmax, load_block, score_readings
from .readings import (
    DISTINCT_READINGS,
    RARE_IN_TRADITIONAL,
    READINGS,
    SHARED_VARIANTS,
    STANDARD_CHARACTERS,
)
from .surnames import find_surname
from .variants import convert_with_opencc

_DOUBT_PROBABILITY = 0.2  # a rejected reading at least this probable is reported
_TYPED_FORM_BONUS = 2.5  # nats for leaving a character as typed in a text that mixes both systems


@dataclass(frozen=True)
class Conversion:
    char: str
    alternatives: str = ""  # other readings that the context does not rule out


@cache
def convert_char(char: str, taiwan: bool = False) -> str:
    """The traditional form of a character, without context."""
    converted = READINGS[char][0] if char in READINGS else convert_with_opencc(char, "s2tw" if taiwan else "s2t")
    return char if char in STANDARD_CHARACTERS else converted


@cache
def simplify_char(char: str) -> str:
    return convert_with_opencc(char, "t2s")


@cache
def is_simplified_only(char: str) -> bool:
    is_shared = char in READINGS.get(char, "") + SHARED_VARIANTS and char not in RARE_IN_TRADITIONAL
    return convert_char(char) != char and not is_shared


def _is_traditional_only(char: str) -> bool:
    return simplify_char(char) != char and char not in "乾藉瞭"  # simplified text has 乾坤, 慰藉 and 瞭望


def _find_traditional_spans(text: str) -> list[bool]:
    """For each character, whether its phrase was typed in traditional characters."""
    traditional_count, simplified_count = sum(map(_is_traditional_only, text)), sum(map(is_simplified_only, text))
    # One traditional character says little about the other phrases: 雨后 龍.
    is_traditional_text = traditional_count > 1 + 3 * simplified_count
    flags = []
    for phrase in re.findall(r"\S+|\s+", text):
        has_evidence = is_traditional_text or any(map(_is_traditional_only, phrase))
        flags += [has_evidence and not any(map(is_simplified_only, phrase))] * len(phrase)
    return flags


def convert_to_traditional(
    text: str, keep: str = "", *, has_names: bool = False, taiwan: bool = False, loader: BlockLoader = load_block
) -> list[Conversion]:
    """One result for each code point of `text`, in which whitespace separates phrases. Characters in `keep` stay."""
    is_fixed = [flag or char in keep for char, flag in zip(text, _find_traditional_spans(text), strict=True)]
    results = [
        Conversion(char if fixed else convert_char(char, taiwan)) for char, fixed in zip(text, is_fixed, strict=True)
    ]
    is_mixed = any(map(_is_traditional_only, text))
    simplified = "".join(map(simplify_char, text))
    for scores in score_readings(simplified, loader):
        index, char = scores.index, text[scores.index]
        if is_fixed[index] or char not in READINGS:
            continue
        readings = READINGS[char]
        is_typed_form = np.array(
            [reading == char and is_mixed and not is_simplified_only(char) for reading in readings]
        )
        probabilities = np.exp(compute_log_softmax(scores.logits + _TYPED_FORM_BONUS * is_typed_form))
        best = readings[probabilities.argmax()]
        is_plausible = probabilities >= _DOUBT_PROBABILITY
        if surname := find_surname(simplified, scores, has_names):
            best = surname
            is_plausible &= [any(word[0] == "_" and len(word) > 1 for word in words) for words in scores.words]
        alternatives = [reading for reading in compress(readings, is_plausible) if reading != best]
        results[index] = Conversion(
            "裡" if taiwan and best == "裏" else best, "".join(alternatives) if char in DISTINCT_READINGS else ""
        )
    return results
