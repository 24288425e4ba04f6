"""Recognition of numbers, fractions and ratios, in digits, Chinese and English."""

import re
from collections.abc import Callable

from .tokens import Quantity

_CHINESE_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2}
_ENGLISH_NUMBERS = {
    **dict(
        zip(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"], range(10), strict=True)
    ),
    **dict(
        zip(
            ["ten", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"],
            range(10, 101, 10),
            strict=True,
        )
    ),
    "fifteen": 15,
}
_DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}

_DIGIT = f"[{''.join(_CHINESE_DIGITS)}]"
_WORD = rf"(?:{'|'.join(_ENGLISH_NUMBERS)})\b"
_NUMBER = (
    rf"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+|一?百|{_DIGIT}?十{_DIGIT}?|{_DIGIT}"
    rf"|one hundred\b|{_WORD}(?:(?<=ty)[ -](?![a-z]+ty){_WORD})?)"
)
_DENOMINATOR = "|".join(_DENOMINATORS)


def _parse_number(text: str) -> float:
    if text.endswith(("百", "hundred")):
        return 100
    if "十" in text:
        tens, _, ones = text.partition("十")
        return 10 * _CHINESE_DIGITS.get(tens, 1) + _CHINESE_DIGITS.get(ones, 0)
    if text[0].isalpha():
        return sum((_CHINESE_DIGITS | _ENGLISH_NUMBERS)[word] for word in re.split("[ -]", text))
    return min(float(text), 1e9)


def _find_numbers(text: str) -> tuple[float, ...]:
    return tuple(map(_parse_number, re.findall(_NUMBER, text)))


def _create_fraction(numerator: float, denominator: float) -> Quantity:
    return Quantity((numerator / denominator if denominator else 0.0,), is_fraction=True)


# In order of precedence: a longer construction comes before its prefixes.
_RULES: list[tuple[str, Callable[[re.Match[str]], Quantity]]] = [
    (rf"({_NUMBER}) ?(?:%|percent\b|per cent\b|pct\b)", lambda m: _create_fraction(_parse_number(m[1]), 100)),
    (rf"({_NUMBER})分之({_NUMBER})", lambda m: _create_fraction(_parse_number(m[2]), _parse_number(m[1]))),
    (rf"({_DIGIT})({_DIGIT})[开分]", lambda m: Quantity(_find_numbers(m[0]))),
    (rf"({_NUMBER})成(半)?", lambda m: _create_fraction(_parse_number(m[1]) + 0.5 * bool(m[2]), 10)),
    (rf"({_NUMBER})分(?!钟)", lambda m: _create_fraction(_parse_number(m[1]), 10)),
    (r"(?:half and half|half[ -]half|fifty[ -]fifty)\b|一半一半|对半|参半", lambda m: Quantity((1, 1))),
    (
        rf"(?:({_NUMBER})[ -])?({_DENOMINATOR})s?\b",
        lambda m: _create_fraction(_parse_number(m[1] or "1"), _DENOMINATORS[m[2]]),
    ),
    (r"一?半", lambda m: _create_fraction(1, 2)),
    # 3/4 is a fraction, but 60/40 and 3/7 are ratios, whose terms sum to a round number.
    (r"(?!1/9|2/8|3/7|4/6)([1-9])[/⁄]([2-9]|10)(?![0-9/])", lambda m: _create_fraction(int(m[1]), int(m[2]))),
    (rf"{_NUMBER}(?:(?: ?[:∶比/-] ?| to ){_NUMBER})++(?! ?%)", lambda m: Quantity(_find_numbers(m[0]))),
    (rf"({_NUMBER})(?: ?(?:parts?\b|份))?", lambda m: Quantity((_parse_number(m[1]),))),
]


def match_quantity(text: str, start: int) -> tuple[Quantity, int] | None:
    """Return the quantity at index `start` of folded `text` and the index after it, or None if there is none."""
    for pattern, create_quantity in _RULES:
        if match := re.compile(pattern).match(text, start):
            return create_quantity(match), match.end()
    return None
