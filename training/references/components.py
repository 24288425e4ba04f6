"""Select the donors from which `calli_model.references.assembly` takes radicals and bound components.

An attested character is split between groups of touching strokes. A split is accepted if one side matches the known
form of its component, by chamfer distance, and a box separates the two sides.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from calli_model.references.assembly import (
    BOX_SCALE,
    COMPONENTS_TABLE,
    find_component_entry,
    find_strokes_in_box,
    measure_complexity,
)
from calli_model.references.attested import SCRIPT_FAMILIES, ScriptFamily, SourceEntry, find_attested_entry
from calli_model.skeleton.strokes import Strokes, compute_arc_lengths, draw_strokes, resample_stroke
from calli_model.text.ids_composition import OPERATORS, split_sequence
from calli_model.text.json_table import save_json_table
from calli_model.types import Array

from .decompositions import read_decompositions
from .downloads import read_common_characters
from .variants import collect_variants

NOTICE = (
    "Decompositions from Yi Bai's IDS lists (MIT). Variants from OpenCC (Apache-2.0) and Unihan (Unicode License), "
    "with model-labelled additions."
)
# Mean chamfer distances, with both shapes stretched to a unit square. Cursive components vary more.
_MAX_DISTANCES: dict[ScriptFamily, float] = {"standard": 0.05, "cursive": 0.075, "seal": 0.055}
_MAX_RADICAL_DISTANCE = 0.09
_MAX_CANDIDATE_COUNT = 60  # donors examined for one radical
_DONOR_COUNT = 3
# The top of 高 has too few donors to pass the match, and the common name 亮 needs it. Model-labelled.
_EXTRA_TEMPLATES = {"seal": {"⿵髙_": {"count": 1, "donors": [["亳", [37, 50, 64, 93]]]}}}
# For each operator, points within the second component. Stroke groups are ordered by their distance from one.
_ANCHORS = {
    "⿰": [(3, 0.5), (0.7, 0.4)],
    "⿱": [(0.5, 3), (0.5, 0.65)],
    "⿴": [(0.5, 0.5)],
    "⿵": [(0.5, 0.7)],
    "⿶": [(0.5, 0.35)],
    "⿷": [(0.6, 0.5)],
    "⿸": [(0.65, 0.65), (3, 0.5), (0.5, 3)],
    "⿹": [(0.35, 0.65), (0.5, 3)],
    "⿺": [(0.7, 0.4), (3, 0.5)],
}


@dataclass(frozen=True)
class Split:
    char: str
    radical: Array  # (points, 2), normalized
    component: Array
    box: list[int]  # of the component
    complexity: float  # of the component


def _normalize_points(strokes: Strokes) -> Array:
    """(points, 2) along the strokes, with their bounding box stretched to a unit square."""
    points = np.concatenate([resample_stroke(each, int(compute_arc_lengths(each)[-1] * 28) + 2) for each in strokes])
    size = np.ptp(points, axis=0)
    return ((points - points.min(0) - size / 2) / np.maximum(size, 0.15 * size.max() + 1e-3)).astype(np.float32)


def _compute_chamfer_distance(first: Array, second: Array) -> float:
    distances = np.abs(first.view(np.complex64) - second.view(np.complex64).T)
    return float(np.sqrt((np.mean(distances.min(0) ** 2) + np.mean(distances.min(1) ** 2)) / 2))


@cache
def _load_strokes(entry: SourceEntry) -> Strokes:
    return entry.load_strokes()


def _enumerate_splits(char: str, operator: str, component_index: int, family: ScriptFamily) -> Iterator[Split]:
    """Each way to divide an attested character whose replaceable component is operand `component_index`."""
    entry = find_attested_entry(char, family)
    assert entry
    strokes = _load_strokes(entry)
    labels = cv2.connectedComponents(draw_strokes(strokes, 256, 2))[1]
    samples = [resample_stroke(stroke, 8) for stroke in strokes]
    groups = np.array([labels[tuple((points[3, ::-1] * 256).astype(int).clip(0, 255))] for points in samples])
    seen = set()
    for anchor in _ANCHORS[operator]:
        distances = np.abs(np.array(samples) - anchor).max(2).mean(1)
        order = sorted(set(groups), key=lambda group: distances[groups == group].mean())
        for count in range(1, len(order)):
            is_component = np.isin(groups, order[:count]) == bool(component_index)
            if is_component.tobytes() in seen:
                continue
            seen.add(is_component.tobytes())
            component, radical = ([strokes[index] for index in np.flatnonzero(is_component == side)] for side in (1, 0))
            points = np.concatenate(component) * BOX_SCALE
            box = [*np.floor(points.min(0)).astype(int).tolist(), *np.ceil(points.max(0)).astype(int).tolist()]
            # No stroke of the radical may be near to fitting the box, or rounding in the decoder could move it there.
            loose_box = np.add(box, [-2, -2, 2, 2]).tolist()
            if not any(find_strokes_in_box(radical, loose_box)):
                yield Split(
                    char, _normalize_points(radical), _normalize_points(component), box, measure_complexity(component)
                )


def _match_donor(
    char: str, key: str, index: int, entry: SourceEntry, family: ScriptFamily
) -> tuple[float, Split] | None:
    """The split of `char` whose operand `index` is most like `entry`, with its distance, if it is a good match."""
    expected, complexity = _normalize_points(_load_strokes(entry)), measure_complexity(_load_strokes(entry))
    splits = [
        split for split in _enumerate_splits(char, key[0], index, family) if 0.7 < split.complexity / complexity < 1.4
    ]
    # The modern shape can mislead: the 大 of 奠 is 丌 in seal script.
    radical = key[1:].replace("_", "")
    if (
        family == "seal"
        and key[0] == "⿱"
        and len(radical) == 1
        and (own_entry := find_attested_entry(radical, family))
    ):
        own_points = _normalize_points(_load_strokes(own_entry))
        splits = [
            split for split in splits if _compute_chamfer_distance(split.radical, own_points) < _MAX_RADICAL_DISTANCE
        ]
    scored = [(_compute_chamfer_distance(split.component, expected), split) for split in splits]
    return min((match for match in scored if match[0] < _MAX_DISTANCES[family]), key=itemgetter(0), default=None)


def _select_donors(splits: Sequence[tuple[float, Split]]) -> list[Split]:
    """Of the half whose radicals agree best with the others, the best match in each range of complexity."""
    candidates = [split for _, split in splits]
    disagreements = [
        np.median([_compute_chamfer_distance(split.radical, other.radical) for other in candidates[:20]]) + distance / 2
        for distance, split in splits
    ]
    best = np.argsort(disagreements)[: (len(splits) + 1) // 2]
    ranges = np.array_split(sorted(best, key=lambda index: candidates[index].complexity), min(_DONOR_COUNT, len(best)))
    return [candidates[min(indices, key=disagreements.__getitem__)] for indices in ranges]


def _list_operands(decompositions: Mapping[str, str], chars: Iterable[str]) -> Iterator[tuple[str, str, int, str]]:
    """(character, template key, index of the replaceable operand, that operand), for both operands."""
    for char in chars:
        if char in decompositions or char[0] in OPERATORS:
            operator, first, second = split_sequence(decompositions.get(char, char))
            yield from ((char, f"{operator}{first}_", 1, second), (char, f"{operator}_{second}", 0, first))


def _find_unattested(chars: Iterable[str], decompositions: Mapping[str, str], family: ScriptFamily) -> set[str]:
    """Those of `chars` that `family` lacks, and recursively the components of these that it lacks."""
    unattested: set[str] = set()
    pending = {char for char in chars if not find_attested_entry(char, family)}
    while pending:
        unattested |= pending
        operands = {operand for *_, operand in _list_operands(decompositions, pending)} - unattested
        pending = {operand for operand in operands if len(operand) > 1 or not find_attested_entry(operand, family)}
    return unattested


def select_family_donors(
    family: ScriptFamily, unattested: set[str], decompositions: Mapping[str, str], variants: Mapping[str, str]
) -> dict[str, Any]:
    """The table's block for one script family: its templates and its bound components."""
    required_keys = {key for _, key, _, _ in _list_operands(decompositions, unattested)}
    free: dict[str, list[tuple[str, int, SourceEntry]]] = defaultdict(list)
    bound: dict[str, list[tuple[str, int, str]]] = defaultdict(list)
    attested = [char for char in decompositions if find_attested_entry(char, family)]
    for char, key, index, operand in _list_operands(decompositions, sorted(attested, key=lambda char: char < "一")):
        if len(operand) == 1 and (entry := find_component_entry(operand, family, variants.get(operand, ""))):
            free[key].append((char, index, entry))
        elif len(operand) == 1 and operand in unattested:
            bound[operand].append((char, index, key))

    templates: dict[str, tuple[int, list[Split]]] = {}
    for key in sorted(free.keys() & (required_keys | {key for donors in bound.values() for *_, key in donors})):
        if len(free[key]) < 4 and (
            key[0] in "⿰⿱" or family == "cursive"
        ):  # not a radical, and joining two whole forms does as well
            continue
        candidates = free[key][:: len(free[key]) // _MAX_CANDIDATE_COUNT + 1]
        matches = [
            match for char, index, entry in candidates if (match := _match_donor(char, key, index, entry, family))
        ]
        if matches and (key[0] in "⿰⿱" or key[-1] == "_"):
            templates[key] = len(free[key]), _select_donors(sorted(matches, key=itemgetter(0)))

    bound_components = {}
    for component, donors in sorted(bound.items()):
        scored = [
            (min(_compute_chamfer_distance(split.radical, donor.radical) for donor in templates[key][1]), split)
            for char, index, key in donors[:_MAX_CANDIDATE_COUNT]
            if key in templates
            for split in _enumerate_splits(char, key[0], index, family)
        ]
        if scored and (best := min(scored, key=itemgetter(0)))[0] < _MAX_DISTANCES[family]:
            bound_components[component] = [best[1].char, best[1].box]
    return {
        "templates": {
            key: {"count": count, "donors": [[split.char, split.box] for split in splits]}
            for key, (count, splits) in templates.items()
            if key in required_keys
        }
        | _EXTRA_TEMPLATES.get(family, {}),
        "bound_components": bound_components,
    }


def build_components_table(downloads: Path, output_directory: Path) -> int:
    """Select donors among the installed reference skeletons. Returns the number of decompositions stored."""
    decompositions, variants = read_decompositions(downloads), collect_variants(downloads)
    chars = {*map(chr, range(0x3400, 0x4DC0)), *map(chr, range(0x4E00, 0xA000)), *read_common_characters(downloads)}
    blocks: dict[str, Mapping[str, Any]] = {"variants": variants}
    required: set[str] = set()
    for family in dict.fromkeys(SCRIPT_FAMILIES.values()):
        unattested = _find_unattested(chars, decompositions, family)
        blocks[family] = select_family_donors(family, unattested, decompositions, variants)
        required |= unattested
    blocks["decompositions"] = {char: decompositions[char] for char in sorted(required & decompositions.keys())}
    save_json_table(output_directory / f"{COMPONENTS_TABLE}.safetensors", blocks, NOTICE)
    return len(blocks["decompositions"])
