"""The frozen split. It is by character, so that every score is on characters that were never trained on."""

import zlib
from functools import cache
from typing import Literal

from calli_model.text.variants import convert_with_opencc

Split = Literal["train", "validation", "test"]


@cache
def _get_variant_groups() -> dict[str, frozenset[str]]:
    chars = [chr(code) for code in range(0x3400, 0xA000)]
    groups: dict[str, frozenset[str]] = {}
    for direction in ("s2t", "t2s", "s2tw", "s2hk", "tw2s", "hk2s"):
        for char, other in zip(chars, convert_with_opencc("\n".join(chars), direction).split("\n"), strict=True):
            if char != other:
                group = groups.get(char, frozenset(char)) | groups.get(other, frozenset(other))
                groups.update(dict.fromkeys(group, group))
    return groups


def get_variants(char: str) -> list[str]:
    """Return `char` and every character that conversion links it with: 发 gives 发, 發 and 髮."""
    return sorted(_get_variant_groups().get(char, [char]))


@cache
def get_split(char: str) -> Split:
    """5% test, 3% validation. A character's variants go with it, whatever else the data set holds."""
    bucket = zlib.crc32(get_variants(char)[0].encode()) % 100
    return "test" if bucket < 5 else "validation" if bucket < 8 else "train"
