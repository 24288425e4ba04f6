"""Find the source entry that draws exactly a given character."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..skeleton.strokes import Strokes
from ..text.conversion import convert_char, simplify_char
from .sources import KOUZAN, LIU_JIAN, MEDIANS, SHUOWEN, TW_KAI, TW_KAI_SUPPLEMENT, open_source

# Scripts of one family share their skeletons: 隶书 and 行书 start from the strokes of 楷书.
type ScriptFamily = Literal["standard", "cursive", "seal"]
SCRIPT_FAMILIES: dict[str, ScriptFamily] = {
    "楷书": "standard",
    "隶书": "standard",
    "行书": "standard",
    "草书": "cursive",
    "篆书": "seal",
}

# Entries of the medians that draw another encoded character: key -> character drawn. Model-labelled.
_MEDIANS_DRAWN = dict(zip("為偽說銳閱脫悅稅蛻兌戶啟內鎮", "爲僞説鋭閲脱悦税蜕兑户啓内鎭", strict=True))
_MEDIANS_KEYS = {drawn: key for key, drawn in _MEDIANS_DRAWN.items()}
# Liu Jian Mao Cao draws a traditional character under each simplified code point: `convert_char(key)`, except for
# these. Model-labelled.
_LIU_JIAN_DRAWN = dict(
    zip(
        "干钟冲制只范面涂准脏纤沈淀卤岳仑饥闲凄秋吁果升岩夸",
        "乾鍾沖製祇范麵涂准臟縴瀋淀鹵嶽侖饑閑凄龝唹菓昇巖夸",
        strict=True,
    )
)


@dataclass(frozen=True)
class SourceEntry:
    source: str
    key: str  # the character that the entry is filed under
    char: str  # the character that it draws

    def load_strokes(self) -> Strokes:
        return open_source(self.source)[self.key]


def get_drawn_char(source: str, key: str) -> str:
    if source == LIU_JIAN:
        return _LIU_JIAN_DRAWN.get(key) or convert_char(key)
    return _MEDIANS_DRAWN.get(key, key) if source == MEDIANS else key


def _list_candidates(char: str, family: ScriptFamily, taiwan: bool) -> Iterator[tuple[str, str]]:
    """(source, key) in order of preference."""
    if family == "seal":
        yield SHUOWEN, char
    elif family == "cursive":
        yield from ((LIU_JIAN, char), (LIU_JIAN, simplify_char(char)), (KOUZAN, char))
    else:
        if taiwan:
            yield from ((TW_KAI_SUPPLEMENT, char), (TW_KAI, char))
        yield from ((MEDIANS, char), (MEDIANS, _MEDIANS_KEYS.get(char, char)))
        yield from ((TW_KAI, char), (TW_KAI_SUPPLEMENT, char))


def find_attested_entry(char: str, family: ScriptFamily, taiwan: bool = False) -> SourceEntry | None:
    """`taiwan` prefers Taiwan's standard shapes in the standard family."""
    for source, key in _list_candidates(char, family, taiwan):
        if key in open_source(source) and get_drawn_char(source, key) == char:
            return SourceEntry(source, key, char)
    return None
