"""Reference skeletons of 行书: trace open fonts, and keep each skeleton that the recognizer reads as its character."""

import tomllib
from collections.abc import Iterator, Mapping
from itertools import batched, compress
from pathlib import Path

import numpy as np
import torch

from calli_model.models.recognizer import check_characters, load_recognizer
from calli_model.references.attested import get_drawn_char
from calli_model.references.running import LEGIBLE_CURSIVE, LONG_CANG_RUNNING, ZHI_MANG
from calli_model.references.sources import LIU_JIAN, LONG_CANG, open_source
from calli_model.references.storage import save_references
from calli_model.skeleton.strokes import Strokes, draw_strokes
from calli_model.text.conversion import convert_char
from calli_model.text.normalization import is_ideograph

from .fonts import SOURCES, Source, compute_scale, normalize_skeleton, trace_source

RUNNING_SOURCES = {
    ZHI_MANG: Source("zhi-mang-xing-*[0-9]-400-normal.woff2", "Zhi Mang Xing. SIL Open Font License 1.1."),
    LONG_CANG_RUNNING: SOURCES[LONG_CANG],
}
# These draw many traditional characters under simplified code points, and 行书 writes the character as typed.
_TRADITIONAL_UNDER_SIMPLIFIED = (ZHI_MANG, LEGIBLE_CURSIVE)
_IMAGE_SIZE, _LINE_WIDTH = 256, 10  # px; a wider line hides lost strokes
_BATCH_SIZE = 128


def select_legible_skeletons(skeletons: Mapping[str, Strokes]) -> dict[str, Strokes]:
    """Drop the skeletons that thinning has damaged, and those of another character or variant."""
    legible: dict[str, Strokes] = {}
    for chars in batched(skeletons, _BATCH_SIZE):
        images = np.stack([draw_strokes(skeletons[char], _IMAGE_SIZE, _LINE_WIDTH) for char in chars])
        is_legible = check_characters(load_recognizer(), torch.from_numpy(images)[:, None] / 255, chars)
        legible |= {char: skeletons[char] for char in compress(chars, is_legible)}
    return legible


def build_running_references(downloads: Path, output_directory: Path) -> Iterator[tuple[str, int]]:
    """Write one file for each source. Yields its name and its number of characters."""
    excluded = tomllib.loads(Path(__file__).with_name("running_exclusions.toml").read_text("utf-8"))

    def save(name: str, skeletons: Mapping[str, Strokes], notice: str) -> tuple[str, int]:
        if name in _TRADITIONAL_UNDER_SIMPLIFIED:
            skeletons = {char: strokes for char, strokes in skeletons.items() if convert_char(char) == char}
        legible = select_legible_skeletons({char: skeletons[char] for char in skeletons if char not in excluded[name]})
        save_references(output_directory / f"{name}.safetensors", legible, notice)
        return name, len(legible)

    for name, source in RUNNING_SOURCES.items():
        traced = trace_source(downloads, source, is_ideograph)
        scale = compute_scale(traced)
        yield save(
            name, {char: normalize_skeleton(char, traced[char], scale) for char in sorted(traced)}, source.notice
        )

    cursive = open_source(LIU_JIAN)
    chars = [char for char in load_recognizer().chars if char in cursive and get_drawn_char(LIU_JIAN, char) == char]
    yield save(LEGIBLE_CURSIVE, {char: cursive[char] for char in chars}, SOURCES[LIU_JIAN].notice)
