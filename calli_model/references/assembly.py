"""Assemble a character that a script lacks from that script's own components, as seal carvers do.

An attested donor with the same radical supplies the radical, in its positional form, and the box of the rest: 婷 is the
女 of another 女 character, with 亭 in that box. A component that never stands alone, such as 由, is cut out of a donor.
`training/references/components.py` selects the donors.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..skeleton.strokes import Strokes, compute_arc_lengths, compute_bounds, resample_stroke, transform_points
from ..text.charsets import get_charset
from ..text.conversion import convert_char
from ..text.ids_composition import join_strokes, split_sequence
from ..text.json_table import load_json_block
from ..types import Array
from .attested import ScriptFamily, SourceEntry, find_attested_entry

COMPONENTS_TABLE = "components"
BOX_SCALE = 100  # stored boxes are (left, top, right, bottom), in units of 1 / BOX_SCALE of the canvas
_BOX_MARGIN = 0.02
_MAX_DEPTH = 3
_MAX_STRETCH = 2.4  # the most by which a component's aspect ratio may change
# Without a donor, a partial enclosure is written side by side or stacked, as the two components were before it formed.
_JOIN_OPERATORS = {"⿰": "⿰", "⿺": "⿰", "⿱": "⿱", "⿸": "⿱", "⿹": "⿱"}
# The full character of each positional form.
_FULL_FORMS = dict(
    zip(
        "亻氵氺扌忄⺗灬犭礻衤刂艹⺮𥫗罒罓攵𧾷飠𩙿饣糹纟釒钅訁讠冫辶爫牜𤣩耂覀⺼𧘇",
        "人水水手心心火犬示衣刀艸竹竹网网攴足食食食糸糸金金言言仌辵爪牛玉老襾肉衣",
        strict=True,
    )
)

type StrokeLoader = Callable[[], Strokes]


@dataclass(frozen=True)
class Donor:
    """An attested character, and the box of one of its two components."""

    char: str
    box: Sequence[int]

    def split_strokes(self, family: ScriptFamily) -> tuple[Strokes, Strokes]:
        """The strokes outside the box, and those inside it."""
        entry = find_attested_entry(self.char, family)
        assert entry
        strokes = entry.load_strokes()
        is_inside = find_strokes_in_box(strokes, self.box)
        outside, inside = (
            [stroke for stroke, flag in zip(strokes, is_inside, strict=True) if flag == side] for side in (False, True)
        )
        return outside, inside


def find_strokes_in_box(strokes: Strokes, box: Sequence[int]) -> list[bool]:
    low, high = np.reshape(box, (2, 2)) / BOX_SCALE + [[-_BOX_MARGIN], [_BOX_MARGIN]]
    return [
        bool(((points >= low) & (points <= high)).all()) for points in map(partial(resample_stroke, count=8), strokes)
    ]


def measure_complexity(strokes: Strokes) -> float:
    """The total stroke length, once the bounding box is stretched to a unit square."""
    size = compute_bounds(strokes)[1]
    return sum(compute_arc_lengths(stroke / np.maximum(size, 0.3 * size.max() + 1e-3))[-1] for stroke in strokes) + 0.5


def _fit_to_canvas(strokes: Strokes, family: ScriptFamily) -> Strokes:
    """Give the strokes the usual proportions of a whole character, which is tall in seal script."""
    return _fit_to_box(strokes, np.full(2, 0.5), np.array([0.56 if family == "seal" else 0.75, 0.83]))


def _fit_to_box(strokes: Strokes, center: Array, size: Array) -> Strokes:
    own_center, own_size = compute_bounds(strokes)
    scale = size / np.maximum(own_size, 1e-3)
    scale = np.minimum(scale, _MAX_STRETCH * scale.min())
    return transform_points(strokes, lambda points: (points - own_center) * scale + center)


def get_variants(char: str) -> str:
    """Other spellings of the same word, nearest first."""
    return str(load_json_block(COMPONENTS_TABLE, "variants").get(char, ""))


def find_component_entry(component: str, family: ScriptFamily, variants: str = "") -> SourceEntry | None:
    """The attested form of a component that also stands alone."""
    full_form = _FULL_FORMS.get(component, component)
    traditional = "" if full_form in get_charset("big5") else convert_char(full_form)  # 宁 in 紵 is not 寧
    return next(filter(None, (find_attested_entry(char, family) for char in full_form + traditional + variants)), None)


def _fill_template(donors: Sequence[Donor], load_component: StrokeLoader, family: ScriptFamily) -> Strokes:
    """Replace the boxed component of the donor whose own is nearest in complexity."""
    component = load_component()
    complexity = measure_complexity(component)
    radical, replaced = min(
        (donor.split_strokes(family) for donor in donors),
        key=lambda parts: abs(math.log(measure_complexity(parts[1]) / complexity)),
    )
    return radical + _fit_to_box(component, *compute_bounds(replaced))


def _extract_component(donor: Donor, family: ScriptFamily) -> Strokes:
    return _fit_to_canvas(donor.split_strokes(family)[1], family)


def _plan_component(component: str, family: ScriptFamily, depth: int) -> StrokeLoader | None:
    if len(component) == 1 and (entry := find_component_entry(component, family, get_variants(component))):
        return entry.load_strokes
    return plan_assembly(component, family, depth + 1)


def plan_assembly(char: str, family: ScriptFamily, depth: int = 0) -> StrokeLoader | None:
    """A function that assembles `char`, a character or a description sequence. None if `family` lacks a component."""
    table: Mapping[str, Any] = load_json_block(COMPONENTS_TABLE, family)
    if char in table["bound_components"]:
        return partial(_extract_component, Donor(*table["bound_components"][char]), family)
    sequence = load_json_block(COMPONENTS_TABLE, "decompositions").get(char, char)
    if len(sequence) == 1 or depth >= _MAX_DEPTH:
        return None
    operator, first, second = split_sequence(sequence)
    load_first, load_second = (_plan_component(component, family, depth) for component in (first, second))
    # A template's key has _ in the place of the replaceable component. The radical with more donors is tried first.
    options = [
        (table["templates"][key], load_component)
        for key, load_component in ((f"{operator}{first}_", load_second), (f"{operator}_{second}", load_first))
        if key in table["templates"] and load_component
    ]
    if options:
        template, load_component = max(options, key=lambda option: option[0]["count"])
        return partial(_fill_template, [Donor(*donor) for donor in template["donors"]], load_component, family)
    if load_first and load_second and operator in _JOIN_OPERATORS:
        return lambda: _fit_to_canvas(join_strokes(_JOIN_OPERATORS[operator], load_first(), load_second()), family)
    return None
