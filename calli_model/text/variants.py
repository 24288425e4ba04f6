"""Simplified, traditional and regional forms of a character, through OpenCC."""

from functools import cache

from opencc import OpenCC


@cache
def _load_converter(direction: str) -> OpenCC:
    return OpenCC(direction)


def convert_with_opencc(text: str, direction: str) -> str:
    """`direction` is an OpenCC configuration, such as "s2t"."""
    return str(_load_converter(direction).convert(text))
