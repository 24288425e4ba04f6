"""Find the downloaded sources, and read Unihan as the Debian package unicode-data ships it."""

import bz2
from pathlib import Path

from calli_model.errors import CalliError
from calli_model.messages import translate


def find_downloads(downloads: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(downloads.rglob(pattern))):
        raise CalliError(
            translate(
                "{directory} holds no {pattern}. docs/text.md lists the sources to unpack there.",
                directory=downloads,
                pattern=pattern,
            )
        )
    return paths


def read_unihan_field(downloads: Path, file_name: str, field: str) -> dict[str, str]:
    """Character -> value of `field`, from Unihan_`file_name`.txt."""
    with bz2.open(find_downloads(downloads, f"Unihan_{file_name}.txt.bz2")[0], "rt", encoding="utf-8") as file:
        rows = (line.rstrip("\n").split("\t") for line in file if f"\t{field}\t" in line and line[0] != "#")
        return {chr(int(code_point[2:], 16)): value for code_point, _, value in rows}


def read_common_characters(downloads: Path) -> set[str]:
    """Unihan's core set, which covers the national standards of China, Hong Kong and Japan, and the name variant 𠮷."""
    return {*read_unihan_field(downloads, "DictionaryLikeData", "kUnihanCore2020"), "𠮷"}
