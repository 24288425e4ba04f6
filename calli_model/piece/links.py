"""Link strokes (连绵): a character's last stroke runs on into the next character's first."""

import math
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from ..rendering.link_stroke import LinkStroke
from ..rendering.stroke_paths import StrokeEnd
from ..skeleton.strokes import compute_arc_lengths, compute_distance_transform
from ..text.normalization import is_small_kana
from ..types import Array
from .geometry import Piece, Placement
from .link_legibility import preserves_readings
from .rhythm import is_full_cell
from .shape_statistics import measure_shape

DEFAULT_LINKING = {"行书": 0.3, "草书": 0.85}
MAX_GROUP_SIZE = 4  # characters
_MAX_GAP = 0.42  # between the two bounding boxes, in characters
_MAX_LENGTH = 0.95  # characters
_MIN_DESCENT = 0.3  # the sine of a link's slope; a flatter link would read as a horizontal stroke
_MIN_COMPLEXITY = 2.0  # stroke length / size; a link would change a simpler character, as 一 and 日 into 百
_MAX_RIGHTWARD_STEP = 0.14  # characters; the brush returns to the left, or drops straight down
_POINT_COUNT = 48
_WAIST = 0.3  # the width of a link's middle, relative to the characters' mean stroke width
_CLEARANCE = 0.012  # characters of paper between a link's middle and any stroke


def _transform_end(mark: Placement, end: StrokeEnd) -> StrokeEnd:
    """Map a stroke end from a glyph's canvas to the piece."""
    point, ahead = mark.transform_points(np.stack([end.point, end.point + end.direction]))
    return StrokeEnd(point, (ahead - point) / mark.scale, end.width * mark.scale)


def _measure_clearance(mark: Placement, points: Array) -> Array:
    """Return the (N,) distances from (N, 2) points of the piece to a glyph's ink, which are 0 on it."""
    mask = mark.glyph.logits > 0
    inverse = cv2.invertAffineTransform(mark.matrix())
    pixels = (points @ inverse[:, :2].T + inverse[:, 2]) * len(mask)
    inside = pixels.clip(0, len(mask) - 0.01)
    distances = compute_distance_transform(mask)[tuple(inside.astype(int).T[::-1])]
    return np.hypot(distances, np.hypot(*(pixels - inside).T)) * mark.scale / len(mask)


def _create_curve(start: StrokeEnd, end: StrokeEnd, tension: float) -> Array:
    """Return (_POINT_COUNT, 2) points of a cubic Bézier curve. At `tension` 0 it is nearly straight."""
    chord = end.point - start.point
    length = np.hypot(*chord)
    heading = chord / length
    handles = []
    for stroke_end, reach in ((start, 0.4), (end, 0.3)):
        # The brush follows through where the stroke heads its way, and turns sharply where it does not.
        tangent = heading + tension * 2.2 * max(stroke_end.direction @ heading + 0.35, 0.12) * stroke_end.direction
        handles.append(tangent / np.hypot(*tangent) * reach * length)
    controls = np.stack([start.point, start.point + handles[0], end.point - handles[1], end.point])
    t = np.linspace(0, 1, _POINT_COUNT)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls


def _compute_widths(points: Array, start: StrokeEnd, end: StrokeEnd, stroke_width: float) -> Array:
    """Return (N,) widths that thin from the exit's to a hairline, and swell again as the brush lands."""
    distances = compute_arc_lengths(points)
    length = distances[-1]
    # The brush lifts further over a longer link.
    waist = stroke_width * _WAIST * min(max(0.3 / length, 0.62), 1.25)
    first, last = (max(min(0.85 * each.width, stroke_width), waist) for each in (start, end))
    lift = np.exp(-distances / min(0.3 * length, 0.13))
    landing = np.exp((distances - length) / min(0.2 * length, 0.07))
    return waist + (first - waist) * lift + (last - waist) * landing


def _is_clear(points: Array, widths: Array, first: Placement, second: Placement) -> bool:
    """Whether a link leaves the first glyph once, enters the second once, and touches neither in between."""
    distances = compute_arc_lengths(points)
    for mark, own_distances in ((first, distances), (second, distances[-1] - distances)):
        # Near its own end a link may still be in, or beside, the stroke that it continues.
        is_away = own_distances > 1.3 * mark.glyph.stroke_width * mark.scale + 0.03
        if (_measure_clearance(mark, points) < widths / 2 + _CLEARANCE)[is_away].any():
            return False
    return True


def _can_link(first: Placement, second: Placement) -> bool:
    """Whether two marks are consecutive full-size characters of one phrase, close together in one column."""
    glyphs = first.glyph, second.glyph
    if first.glyph.after or not all(is_full_cell(glyph) and not is_small_kana(glyph.char or " ") for glyph in glyphs):
        return False
    if any(measure_shape(glyph.logits > 0).size_features[0] < math.log(_MIN_COMPLEXITY) for glyph in glyphs):
        return False
    step = complex(second.x - first.x, second.y - first.y) * np.exp(-1j * first.angle)
    gap = step.imag - (first.height + second.height) / 2
    return abs(second.angle - first.angle) < 0.5 and -0.1 < gap < _MAX_GAP and abs(step.real) < 0.4


def create_link(first: Placement, second: Placement, max_cost: float) -> LinkStroke | None:
    """Return the link between two characters, or None if it is not natural.

    Its cost runs from 0 to 1, and grows with its length and with the turn that the brush must make.
    """
    if not _can_link(first, second) or not ((glyph_exit := first.glyph.exit) and (glyph_entry := second.glyph.entry)):
        return None
    start, end = _transform_end(first, glyph_exit), _transform_end(second, glyph_entry)
    chord = end.point - start.point
    length = float(np.hypot(*chord))
    step = complex(*chord) * np.exp(-1j * first.angle)
    if not 0.02 < length < _MAX_LENGTH or step.imag < _MIN_DESCENT * length or step.real > _MAX_RIGHTWARD_STEP:
        return None
    # A character ends on its right and begins on its left. An estimate on the wrong side is of another stroke.
    exit_side, entry_side = (
        (stroke_end.point[0] - mark.glyph.box[0]) / mark.glyph.box[2]
        for mark, stroke_end in ((first, glyph_exit), (second, glyph_entry))
    )
    if exit_side < -0.2 or entry_side > 0.2:
        return None
    turn = (1 - start.direction @ chord / length) / 2
    if 0.7 * length / _MAX_LENGTH + 0.3 * turn > max_cost:
        return None
    stroke_width = (first.glyph.stroke_width * first.scale + second.glyph.stroke_width * second.scale) / 2
    for tension in (1.0, 0.4, 2.0, 0.0):
        points = _create_curve(start, end, tension)
        widths = _compute_widths(points, start, end, stroke_width)
        if _is_clear(points, widths, first, second):
            return LinkStroke(points, widths, first.glyph, second.glyph)
    return None


def add_links(page: Piece, linking: float, seed: int) -> Piece:
    """Link characters in groups of two to `MAX_GROUP_SIZE`. `linking` runs from 0, none, to 1, all that can be."""
    if not linking:
        return page
    marks = [mark for mark in page.marks if mark.role == "text"]
    obstacles = np.array([np.concatenate([(corners := mark.corners()).min(0), corners.max(0)]) for mark in page.marks])
    links, group_size = [], 1
    for (first, second), chance in zip(
        pairwise(marks), np.random.default_rng([1, seed]).random(len(marks)), strict=False
    ):
        # The more linking is asked for, the more awkward a link may be, and the fewer are skipped at random.
        is_candidate = group_size < MAX_GROUP_SIZE and chance < linking**0.8
        link = create_link(first, second, 0.5 + 0.5 * linking) if is_candidate else None
        if link and not (
            _is_confined(link, (first, second), page, obstacles) and preserves_readings(link, first, second)
        ):
            link = None
        group_size = group_size + 1 if link else 1
        links += [Placement(link, "link", *link.box[:2])] if link else []
    return replace(page, marks=[*page.marks, *links])


def _is_confined(link: LinkStroke, ends: tuple[Placement, Placement], page: Piece, obstacles: Array) -> bool:
    """Whether a link stays between its two characters, clear of the (N, 4) bounds of the page's other marks."""
    points, radius = link.points, link.widths.max() / 2
    hull = cv2.convexHull(np.concatenate([mark.corners() for mark in ends]).astype(np.float32))
    if any(cv2.pointPolygonTest(hull, point, True) < 0 for point in points[::4].tolist()):
        return False
    low, high = points.min(0) - radius, points.max(0) + radius
    overlapping = np.flatnonzero(((obstacles[:, :2] < high) & (obstacles[:, 2:] > low)).all(1))
    return all(
        page.marks[index] in ends
        or (page.marks[index].role != "seal" and _measure_clearance(page.marks[index], points).min() > 2 * radius)
        for index in overlapping
    )
