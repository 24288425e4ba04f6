"""Reference skeletons of 行书, traced from open fonts and filtered by the recognizer."""

from collections.abc import Mapping

from .lookup import ReferenceSkeleton
from .resolution import CONFUSABLE_CHARACTERS
from .sources import open_source

ZHI_MANG, LONG_CANG_RUNNING = "zhi-mang-xing", "long-cang-running"
LEGIBLE_CURSIVE = "liu-jian-mao-cao-legible"
# Relative probability of being tried first. Long Cang stays close to 楷书.
_SOURCE_WEIGHTS = {ZHI_MANG: 4.0, LONG_CANG_RUNNING: 1.0}
# The same for cursive skeletons, in the styles whose 行书 mixes them in.
_CURSIVE_WEIGHTS = {"傅山": 5.0, "王铎": 4.0}


def list_running_references(char: str, style_weights: Mapping[str, float]) -> list[tuple[ReferenceSkeleton, float]]:
    """Return the running forms of `char`, each with a positive sampling weight."""
    if char in CONFUSABLE_CHARACTERS:  # the recognizer cannot be trusted with these: it reads 已 as 巳
        return []
    cursive_weight = sum(weight * style_weights.get(name, 0.0) for name, weight in _CURSIVE_WEIGHTS.items())
    return [
        (ReferenceSkeleton(open_source(source)[char], source, char, is_deformable=True), weight)
        for source, weight in (_SOURCE_WEIGHTS | {LEGIBLE_CURSIVE: cursive_weight}).items()
        if weight > 0 and char in open_source(source)
    ]
