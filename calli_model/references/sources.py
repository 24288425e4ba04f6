"""The bundled files of reference skeletons."""

from functools import cache
from typing import Protocol

from ..skeleton.strokes import Strokes
from ..text.json_table import TABLE_DIRECTORY
from .storage import ReferenceFile

MEDIANS, TW_KAI, TW_KAI_SUPPLEMENT = "medians", "tw-kai", "tw-kai-supplement"
LIU_JIAN, KOUZAN, LONG_CANG, SHUOWEN = "liu-jian-mao-cao", "kouzan-sousho", "long-cang", "shuowen"
STANDARD_SOURCES = (MEDIANS, TW_KAI, TW_KAI_SUPPLEMENT)
# Sources that are not files: components of the same script, a typed description sequence, and a user's font.
ASSEMBLED, JOINED, FONT = "assembled", "joined", "font"


class SkeletonSource(Protocol):
    def __contains__(self, char: str) -> bool: ...
    def __getitem__(self, char: str) -> Strokes: ...


@cache
def open_source(name: str) -> SkeletonSource:
    path = TABLE_DIRECTORY / f"{name}.safetensors"
    if name == SHUOWEN:
        from .seal_decoder import SealTable  # imports torch, which the other scripts do not need

        return SealTable(path)
    return ReferenceFile(path)
