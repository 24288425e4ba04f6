"""A bundled table of JSON blocks. Each block is compressed alone, so a lookup decompresses only what it needs."""

import json
import lzma
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults import WEIGHTS
from ..serialization.safetensors_file import SafetensorsFile, save_safetensors_file

TABLE_DIRECTORY = WEIGHTS / "forms"


def save_json_table(path: Path, blocks: Mapping[str, Mapping[str, Any]], notice: str) -> None:
    arrays = {
        key: np.frombuffer(lzma.compress(json.dumps(block, ensure_ascii=False, separators=(",", ":")).encode()), "u1")
        for key, block in blocks.items()
    }
    save_safetensors_file(path, "table", arrays, {"notice": notice})


@cache
def load_json_block(table_name: str, key: str) -> dict[str, Any]:
    file = SafetensorsFile(TABLE_DIRECTORY / f"{table_name}.safetensors", "table")
    with file.convert_read_errors():
        return dict(json.loads(lzma.decompress(file[key].tobytes())))
