"""Reference skeletons from open fonts and from the Make Me a Hanzi stroke medians."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np

from calli_model.references.font_file import FontFile
from calli_model.references.sources import KOUZAN, LIU_JIAN, LONG_CANG, MEDIANS, TW_KAI, TW_KAI_SUPPLEMENT
from calli_model.references.storage import save_references
from calli_model.skeleton.strokes import CANVAS_SIZE, SKELETON_EXTENT, Strokes, compute_bounds, simplify_stroke
from calli_model.skeleton.tracing import trace_strokes
from calli_model.text.charsets import BRACKETS, SIGNS, get_charset
from calli_model.text.normalization import is_ideograph

from ..parallel import map_in_parallel
from .downloads import find_downloads, read_common_characters


@dataclass(frozen=True)
class Source:
    pattern: str  # glob of its files within the directory of downloads
    notice: str


_TW_KAI_NOTICE = "TW-Kai, from Taiwan's CNS 11643 database. OGDL-Taiwan-1.0."
SOURCES = {
    MEDIANS: Source(
        "hanzi-writer-data/?.json",
        "Make Me a Hanzi, from Arphic PL KaitiM GB and UKai, copyright 1999 Arphic Technology. Arphic Public License. "
        "Changed in January 2027: only the stroke medians are kept, scaled, simplified and quantised.",
    ),
    TW_KAI: Source("TW-Kai-98_1.ttf", _TW_KAI_NOTICE),
    TW_KAI_SUPPLEMENT: Source("TW-Kai-[9E]*.ttf", _TW_KAI_NOTICE),
    LONG_CANG: Source("long-cang-*[0-9n]-400-normal.woff2", "Long Cang. SIL Open Font License 1.1."),
    LIU_JIAN: Source("liu-jian-mao-cao-*[0-9]-400-normal.woff2", "Liu Jian Mao Cao. SIL Open Font License 1.1."),
    KOUZAN: Source("KouzanBrushFontSousyo.ttf", "Kouzan Sousho, by Aoyagi Kouzan. Public domain."),
}
_CHARS_PER_JOB = 1000


def build_font_references(downloads: Path, output_directory: Path) -> Iterator[tuple[str, int]]:
    """Write one file for each source. Yields its name and its number of characters."""

    def save(name: str, skeletons: Mapping[str, Strokes], scale: float) -> tuple[str, int]:
        normalized = {char: normalize_skeleton(char, strokes, scale) for char, strokes in sorted(skeletons.items())}
        save_references(output_directory / f"{name}.safetensors", normalized, SOURCES[name].notice)
        return name, len(normalized)

    paths = find_downloads(downloads, SOURCES[MEDIANS].pattern)
    medians = {path.stem: _read_medians(path) for path in paths if is_ideograph(path.stem)}
    yield save(MEDIANS, medians, compute_scale(medians))

    tw_kai = trace_source(downloads, SOURCES[TW_KAI], lambda char: char not in medians and _is_ideograph_or_sign(char))
    scale = compute_scale(tw_kai)
    yield save(TW_KAI, tw_kai, scale)
    supplement = select_supplement(downloads, medians, tw_kai)
    yield save(TW_KAI_SUPPLEMENT, trace_source(downloads, SOURCES[TW_KAI_SUPPLEMENT], supplement.__contains__), scale)

    long_cang = trace_source(downloads, SOURCES[LONG_CANG], _is_ideograph_or_sign)  # its ideographs only set the scale
    signs = {char: strokes for char, strokes in long_cang.items() if not is_ideograph(char)}
    yield save(LONG_CANG, signs, compute_scale(long_cang))

    for name in (LIU_JIAN, KOUZAN):
        skeletons = trace_source(downloads, SOURCES[name], is_ideograph)
        yield save(name, skeletons, compute_scale(skeletons))


def select_supplement(downloads: Path, medians: Iterable[str], tw_kai: Iterable[str]) -> set[str]:
    """Big5 characters that the medians draw in mainland shapes, common ones beyond the Basic Plane, and brackets."""
    medians = set(medians)
    return (medians & set(get_charset("big5"))) | (
        {*read_common_characters(downloads), *BRACKETS} - medians - set(tw_kai)
    )


def _is_ideograph_or_sign(char: str) -> bool:
    """Signs are Latin, Greek, Cyrillic, kana, bopomofo, digits and punctuation. Solid shapes (■) have no skeleton."""
    name = unicodedata.name(char, "")
    is_letter = name.startswith(("LATIN", "GREEK", "CYRILLIC", "HIRAGANA", "KATAKANA", "BOPOMOFO")) and char.isalpha()
    return is_ideograph(char) or is_letter or (char in SIGNS + "〇々°×÷±¥£€≈≠≤≥" and char not in BRACKETS)


def _read_medians(path: Path) -> Strokes:
    return [np.array(stroke) * (1, -1) / 1024 + (0, 0.88) for stroke in json.loads(path.read_text("utf-8"))["medians"]]


def trace_source(downloads: Path, source: Source, is_selected: Callable[[str], bool]) -> dict[str, Strokes]:
    """Trace each selected character in the first of the source's font files that maps it."""
    jobs: list[tuple[Path, tuple[str, ...]]] = []
    assigned: set[str] = set()
    for path in find_downloads(downloads, source.pattern):
        chars = sorted(filter(is_selected, FontFile(path).chars - assigned))
        jobs += [(path, batch) for batch in batched(chars, _CHARS_PER_JOB)]
        assigned.update(chars)
    return {
        char: strokes for result in map_in_parallel(trace_chars, jobs, "Tracing") for char, strokes in result.items()
    }


def trace_chars(job: tuple[Path, tuple[str, ...]]) -> dict[str, Strokes]:
    path, chars = job
    font = FontFile(path)
    return {char: trace_strokes(mask) for char in chars if (mask := font.render_char(char)) is not None}


def compute_scale(skeletons: Mapping[str, Strokes]) -> float:
    """One factor for a whole source, so that 口 stays smaller than 國."""
    extents = [compute_bounds(strokes)[1].max() for char, strokes in skeletons.items() if is_ideograph(char)]
    return float(SKELETON_EXTENT / np.median(extents))


def normalize_skeleton(char: str, strokes: Strokes, scale: float) -> Strokes:
    """Scale, center and simplify. A sign keeps its height on the line."""
    center, size = compute_bounds(strokes)
    if not is_ideograph(char):
        if char in "，。、；：？！（）《》" + BRACKETS:  # full-width punctuation keeps to its side of the square
            center[0] = 0.5
        center[1] = np.clip(0.5, center[1] + size[1] / 2 - 0.42 / scale, center[1] - size[1] / 2 + 0.42 / scale)
    factor = min(scale, 0.88 / max(size.max(), 0.01))
    return [simplify_stroke((stroke - center) * factor + 0.5, 0.55 / CANVAS_SIZE) for stroke in strokes]
