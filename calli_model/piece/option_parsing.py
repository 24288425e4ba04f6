"""Parse the layout options that are given as text: lengths, margins and per-character adjustments."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import CalliError
from ..messages import translate
from ..options import MM_PER_UNIT

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_LENGTH = re.compile(rf"({_NUMBER})\s*({'|'.join(MM_PER_UNIT)}|%)?[\s,]*")
_ASSIGNMENT = re.compile(rf"([a-z]+)\s*=\s*([-+]?{_NUMBER})°?[\s,]*", re.IGNORECASE)
_ADJUSTMENT_RANGES = {"scale": (0.2, 4), "x": (-3, 3), "y": (-3, 3), "rotate": (-360, 360)}
_CHARACTER_SIZE_RANGE = (0.5, 5000)  # mm


class Length(NamedTuple):
    """The sum of a physical length and a fraction of the sheet's shorter side."""

    millimeters: float = 0.0
    fraction: float = 0.0


@dataclass(frozen=True)
class Adjustment:
    """A change to one character's placement."""

    scale: float = 1.0
    x: float = 0.0  # characters, rightward
    y: float = 0.0  # characters, downward
    rotate: float = 0.0  # degrees, clockwise


def _parse_lengths(text: str) -> list[Length]:
    """Parse lengths separated by spaces or commas. Return [] if `text` is malformed.

    A bare number takes the last length's unit, so "20 15mm" is in mm. Only 0 needs no unit at all.
    """
    text = unicodedata.normalize("NFKC", text).lower()
    pairs = _LENGTH.findall(text)
    if not pairs or _LENGTH.sub("", text).strip():
        return []
    lengths = []
    for number, own_unit in pairs:
        value, unit = float(number), own_unit or pairs[-1][1]
        if value and not unit:
            return []
        lengths.append(Length(fraction=value / 100) if unit == "%" else Length(value * MM_PER_UNIT.get(unit, 0)))
    return lengths


def parse_margins(text: str) -> tuple[Length, Length, Length, Length] | None:
    """Return the top, right, bottom and left margins from CSS shorthand, or None if `text` is empty."""
    if not text:
        return None
    lengths = _parse_lengths(text)
    if not 1 <= len(lengths) <= 4:
        raise CalliError(
            translate(
                "The margin must be one to four lengths in mm, cm, in, pt or %, such as 20mm or 12% 8%, not {text!r}.",
                text=text,
            )
        )
    top, right = lengths[0], lengths[1 % len(lengths)]
    return top, right, lengths[2] if len(lengths) > 2 else top, lengths[3] if len(lengths) > 3 else right


def parse_character_size(text: str) -> float | None:
    """Return the size in mm, or None if `text` is empty."""
    if not text:
        return None
    lengths = _parse_lengths(text)
    minimum, maximum = _CHARACTER_SIZE_RANGE
    if len(lengths) != 1 or not minimum <= lengths[0].millimeters <= maximum:
        raise CalliError(
            translate(
                "The character size must be a length in mm, cm, in or pt, from {minimum:g}mm to {maximum:g}mm, "
                "not {text!r}.",
                minimum=minimum,
                maximum=maximum,
                text=text,
            )
        )
    return lengths[0].millimeters


def parse_adjustments(text: str) -> list[tuple[str, dict[str, float]]]:
    """Parse "2,4-5 scale=1.3 x=0.1; 春 rotate=8" into pairs of a glyph selection and `Adjustment` fields."""
    adjustments = []
    for entry in re.split(r"[;\r\n]", unicodedata.normalize("NFKC", text)):
        if not entry.strip():
            continue
        first = _ASSIGNMENT.search(entry)
        selection = entry[: first.start()].strip(" \t:,") if first else ""
        values = {name.lower(): float(number) for name, number in _ASSIGNMENT.findall(entry)}
        if (
            not (first and selection)
            or _ASSIGNMENT.sub("", entry[first.start() :])
            or values.keys() - _ADJUSTMENT_RANGES
        ):
            raise CalliError(
                translate(
                    "Cannot read the adjustment {entry!r}. Give characters or their numbers, then any of scale, x, y "
                    "and rotate, as in: 2 scale=1.3 x=0.1 rotate=-8.",
                    entry=entry.strip(),
                )
            )
        for name, value in values.items():
            minimum, maximum = _ADJUSTMENT_RANGES[name]
            if not minimum <= value <= maximum:
                raise CalliError(
                    translate(
                        "The {name} must be from {minimum:g} to {maximum:g}, not {value:g}.",
                        name=name,
                        minimum=minimum,
                        maximum=maximum,
                        value=value,
                    )
                )
        adjustments.append((selection, values))
    return adjustments
