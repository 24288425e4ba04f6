"""Measure the error of traditional conversion on traditional texts, by converting their simplified form back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from calli_model.text.context_model import BlockLoader
from calli_model.text.conversion import convert_to_traditional
from calli_model.text.readings import DISTINCT_READINGS
from calli_model.text.variants import convert_with_opencc

from .conversion import normalize_spelling, simplify


@dataclass(frozen=True)
class ErrorCounts:
    """Counts over the characters in `DISTINCT_READINGS`."""

    word_count: int = 0
    error_count: int = 0
    opencc_error_count: int = 0
    warning_count: int = 0
    warned_error_count: int = 0


def measure_conversion_error(texts: Iterable[str], loader: BlockLoader) -> ErrorCounts:
    """`texts` are the output of `normalize_spelling`."""
    counts: Counter[str] = Counter()
    for text in texts:
        simplified = simplify(text)
        conversions = convert_to_traditional(simplified, loader=loader)
        baseline = normalize_spelling(convert_with_opencc(simplified, "s2t"))
        for expected, char, conversion, baseline_char in zip(text, simplified, conversions, baseline, strict=True):
            if expected in DISTINCT_READINGS.get(char, ""):
                is_error, is_warned = conversion.char != expected, bool(conversion.alternatives)
                counts.update(
                    word_count=1,
                    error_count=int(is_error),
                    opencc_error_count=int(baseline_char != expected),
                    warning_count=int(is_warned),
                    warned_error_count=int(is_error and is_warned),
                )
    return ErrorCounts(**counts)
