"""Each character's size, lean, sway and stroke width.

The constants of 行书 and 草书 are fitted to scans of real works, as measured by `training.layout.rhythm`. Merged
strokes hide some of a scan's complexity, so the slope of size on it is that of the fit without boldness, 0.45.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..glyph import Glyph
from ..skeleton.strokes import GLYPH_EXTENT
from ..text.normalization import is_cjk, is_kana, is_small_kana
from ..types import Array
from .geometry import Placement
from .shape_statistics import measure_shape

FLOWING_SCRIPTS = ("行书", "草书")


class ScriptMetrics(NamedTuple):
    """Lengths are in characters. Each spread is a standard deviation."""

    character_gap: float
    column_gap: float
    size_slopes: tuple[float, float, float]  # of log size on `ShapeStatistics.size_features`
    size_spread: float = 0.0  # of log size
    lean_spread: float = 0.0  # degrees, added to the glyph's own lean
    gap_spread: float = 0.0  # of the log gap
    axis_spread: float = 0.0


SCRIPT_METRICS = {
    "楷书": ScriptMetrics(0.16, 0.26, (0.36, 0.0, -0.42)),
    "隶书": ScriptMetrics(0.1, 0.14, (0.1, 0.0, -0.12)),
    "篆书": ScriptMetrics(0.16, 0.14, (0.1, 0.0, -0.12)),
    "行书": ScriptMetrics(0.19, 0.33, (0.45, -0.15, -0.47), 0.12, 0.8, 0.65, 0.055),
    "草书": ScriptMetrics(0.06, 0.33, (0.45, -0.3, -0.32), 0.13, 2.6, 0.8, 0.08),
}
_TYPICAL_FEATURES = np.log([4.0, 0.06, 0.58])  # of a character that just fills a grid cell
_STROKE_WIDTH_SLOPES = (0.2, -0.2)  # of log stroke width on log size and on log complexity
_AXIS_CORRELATION = 0.6  # between consecutive characters
_SMALL_KANA_SIZE = 0.52
_KANA_SIZE = 0.86


class Variation(NamedTuple):
    """One character's random variation. It depends on the seed and the position, and never on the glyph."""

    size: float  # a factor
    lean: float  # radians, clockwise
    gap: float  # a factor on the gap that follows
    sway: float  # characters off the column's axis


def is_full_cell(glyph: Glyph) -> bool:
    """Whether a glyph takes a square cell, as CJK characters and restyled images do, unlike letters and digits."""
    return glyph.char is None or is_cjk(glyph.char)


def sample_variations(count: int, metrics: ScriptMetrics, strength: float, seed: int) -> list[Variation]:
    """`strength` multiplies every spread of `metrics`."""
    noise = np.random.default_rng(seed).standard_normal((count, 4)).clip(-1.7, 1.7) * strength
    for index in range(1, count):
        noise[index, 3] = _AXIS_CORRELATION * noise[index - 1, 3] + (1 - _AXIS_CORRELATION**2) ** 0.5 * noise[index, 3]
    noise *= (metrics.size_spread, np.radians(metrics.lean_spread), metrics.gap_spread, metrics.axis_spread)
    noise[:, 0] -= noise[:, 0].mean()
    noise[:, ::2] = np.exp(noise[:, ::2])
    return [Variation(*row) for row in noise.tolist()]


@dataclass(frozen=True)
class GlyphFit:
    """How a glyph is scaled to a character size of 1."""

    scale: float
    size: float  # the resulting longer side, in characters
    centroid_offset: float  # the center of mass, right of the bounding box's center, in normalized coordinates


def fit_glyphs(glyphs: Sequence[Glyph], metrics: ScriptMetrics, is_flowing: bool, fills_cell: bool) -> list[GlyphFit]:
    """Size glyphs as calligraphers do: simple, compact characters smaller than dense or elongated ones.

    Flowing sizes average 1. Sizes on a grid are at most 1, and each depends on its own glyph alone.
    `fills_cell` makes every size 1, for a character that stands alone.
    """
    shapes = [measure_shape(glyph.logits > 0) for glyph in glyphs]
    features = np.array([shape.size_features for shape in shapes]) - _TYPICAL_FEATURES
    canvas_sizes = np.array([max(glyph.box[2:]) for glyph in glyphs])
    is_full = np.array([is_full_cell(glyph) for glyph in glyphs])
    if is_flowing and is_full.any():
        sizes = np.exp((features - features[is_full].mean(0)) @ metrics.size_slopes).clip(0.55, 1.5)
    else:
        # Boldness means something only relative to the other glyphs, so a grid leaves it out.
        slopes = np.multiply(metrics.size_slopes, (1, 0, 1))
        sizes = np.minimum(np.exp(features @ slopes) * np.sqrt(canvas_sizes / GLYPH_EXTENT), 1)
    if fills_cell:
        sizes[:] = 1
    for index, glyph in enumerate(glyphs):
        if glyph.char and is_kana(glyph.char):
            sizes[index] = min(sizes[index], _SMALL_KANA_SIZE if is_small_kana(glyph.char) else _KANA_SIZE)
    scales = np.where(is_full, sizes / canvas_sizes, 1 / GLYPH_EXTENT)
    return [
        GlyphFit(scale, size, shape.centroid_offset / len(glyph.logits))
        for scale, size, shape, glyph in zip(scales, sizes, shapes, glyphs, strict=True)
    ]


def equalize_stroke_widths(marks: Sequence[Placement]) -> list[Placement]:
    """Thicken or thin placed glyphs, so that scaling them does not look like a change of brush.

    Each stroke width moves most of the way to the width that real writing has at that size and complexity.
    """
    shapes = [measure_shape(mark.glyph.logits > 0) for mark in marks]
    units_per_pixel = np.array([mark.scale / len(mark.glyph.logits) for mark in marks])
    log_widths: Array = np.log([shape.stroke_width for shape in shapes] * units_per_pixel)
    log_sizes = np.log([shape.size for shape in shapes] * units_per_pixel)
    expected = np.column_stack([log_sizes, [shape.size_features[0] for shape in shapes]]) @ _STROKE_WIDTH_SLOPES
    residuals = log_widths - expected
    factors = np.exp(0.6 * (np.median(residuals) - residuals)).clip(0.78, 1.2)
    equalized = []
    for mark, shape, factor in zip(marks, shapes, factors, strict=True):
        offset = (factor - 1) * shape.stroke_width / 2 / len(mark.glyph.logits)
        if abs(offset) < 0.002:
            equalized.append(mark)
            continue
        # Thickening closes narrow counters, so it is limited to one pixel of 128.
        glyph = mark.glyph.with_stroke_offset(min(offset, 0.008))
        shrink = min(mark.glyph.box[2] / glyph.box[2], mark.glyph.box[3] / glyph.box[3], 1)  # stays inside its box
        equalized.append(replace(mark, item=glyph, scale=mark.scale * shrink))
    return equalized
