"""Read binary decompositions of characters from Yi Bai's Ideographic Description Sequences."""

import re
from pathlib import Path

from calli_model.text.ids_composition import OPERATORS, split_sequence

from .downloads import find_downloads

_MAX_SEQUENCE_LENGTH = 7
# Single strokes and fragments of 楷书 shapes. A character built from them would have the structure of 楷书.
_FRAGMENTS = set("丨丿丶乀乁乚乛亅𠃌𠃍𠃊𠃋𠄌𠄎𡿨亠丷⺈𠂊𠂉⺊⺌⺍𭕄龴𠂇⺀丆")
# Decompositions by origin, where the lists go by the modern shape. 髙 stands for the top of 高. Model-labelled.
_OVERRIDES = {
    "亮": "⿵髙儿",
    "彧": "⿰或彡",
    "党": "⿱尚儿",
    "哼": "⿰口享",
    "叼": "⿰口刀",
}
_UNSUPPORTED = re.compile("[\x00-\x7f⿻⿼⿽⿾⿿\u31c0-\u31ef]")


def _parse_sequence(sequence: str) -> str | None:
    """Remove the annotations, and rewrite the ternary operators as nested binary ones."""
    sequence = re.sub(r"\{.*?\}|\[.*?\]|(?<!#)\([^()]*\)$", "", sequence)
    sequence = sequence.replace("⿲", "⿰⿰").replace("⿳", "⿱⿱")
    is_usable = 1 < len(sequence) <= _MAX_SEQUENCE_LENGTH and sequence[0] in OPERATORS
    return sequence if is_usable and not _UNSUPPORTED.search(sequence) and _FRAGMENTS.isdisjoint(sequence) else None


def read_decompositions(downloads: Path) -> dict[str, str]:
    """Character -> its first usable sequence. Of the alternative sequences only 衣 round a component is used."""
    decompositions = {}
    for line in find_downloads(downloads, "ids_lv2.txt")[0].read_text("utf-8").splitlines():
        char, primary, *alternatives = line.split("\t")
        sequences = [each for each in "".join(alternatives).split(";") if each.startswith("⿴衣")] + primary.split(";")
        if sequence := next(filter(None, map(_parse_sequence, sequences)), None):
            operator, first, second = split_sequence(sequence)
            if first[0] == operator:  # (a b) c becomes a (b c), since the radical usually comes first
                _, outer, middle = split_sequence(first)
                sequence = f"{operator}{outer}{operator}{middle}{second}" if operator in "⿰⿱" else sequence
            decompositions[char] = sequence
    return decompositions | _OVERRIDES
