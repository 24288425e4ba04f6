"""Render synthetic writing as a scan or photo: backgrounds, marks that are not writing, and camera degradation."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from calli_model.rendering.noise import generate_noise
from calli_model.types import Array

from .page_layout import PAGE_SIZE, Writing, get_overlap, resize_glyph, sample_log_uniform

_SHAPE = (PAGE_SIZE, PAGE_SIZE)
_RED = np.array([0.8, 0.22, 0.18], np.float32)
_PROOF_MARKS = (  # polylines in a unit square: tick, cross, circle, underline
    [np.array([(-0.5, 0), (-0.2, 0.4), (0.5, -0.5)])],
    [np.array([(-0.4, -0.4), (0.4, 0.4)]), np.array([(0.4, -0.4), (-0.4, 0.4)])],
    [0.4 * np.stack([np.cos(np.linspace(0, 6.4, 14)), np.sin(np.linspace(0, 6.4, 14))], 1)],
    [np.array([(-0.5, 0.1), (-0.3, 0.35), (0.7, -0.6)])],
)


def _generate_page_noise(rng: Generator, wavelength: float, elongation: float = 1) -> Array:
    """(PAGE_SIZE, PAGE_SIZE) smooth noise with a deviation near 1. `wavelength` is in px."""
    return generate_noise(_SHAPE, wavelength * elongation, rng, 1 / elongation)


def _blend(image: Array, color: Array, opacity: Array) -> None:
    """Paint `color` over the (3, H, W) `image`, in place."""
    image += (color.astype(np.float32)[:, None, None] - image) * opacity


def _draw_lines(lines: Sequence[Array], width: float) -> Array:
    """Coverage of antialiased polylines. A `width` under 1.5 px gives a lighter line."""
    points = [np.rint(line * 16).astype(np.int32) for line in lines]
    canvas = cv2.polylines(np.zeros(_SHAPE, np.uint8), points, False, 255, max(round(width - 0.5), 1), cv2.LINE_AA, 4)
    return canvas * np.float32(min(width / 1.5, 1) / 255)


def _sample_colors(rng: Generator) -> tuple[Array, Array, bool]:
    """The RGB of the background and of the ink, and whether the page is a rubbing."""
    kind = rng.choice(["paper", "rubbing", "red paper", "colored ink"], p=[0.53, 0.33, 0.05, 0.09])
    light = rng.uniform(0.55, 1.05) * (1 - rng.random() ** 1.5 * np.array([0, 0.18, 0.48])) + rng.normal(0, 0.02, 3)
    dark = rng.random() ** 2 * 0.5 * light + rng.normal(0.02, 0.025, 3)
    if kind == "red paper":
        return _RED + rng.normal(0, 0.07, 3), np.array([0.92, 0.76, 0.35]) if rng.random() < 0.5 else dark / 2, False
    if kind == "colored ink":
        return light, (_RED if rng.random() < 0.5 else np.array([0.12, 0.18, 0.5])) + rng.normal(0, 0.06, 3), False
    return (dark, light, True) if kind == "rubbing" else (light, dark, False)


def _render_rules(writing: Writing, rng: Generator) -> Array:
    """Column rules, or a square, 田 or 米 practice grid, solid or dashed."""
    level, outer, inner = rng.integers(4), [], []
    for corners in writing.cells:
        if level == 0:
            outer += [corners[[0, 3]] + [(0, -9), (0, 9)], corners[[1, 2]] + [(0, -9), (0, 9)]]
            continue
        outer.append(corners[[0, 1, 2, 3, 0]])
        middles = (corners + np.roll(corners, -1, 0)) / 2
        inner += [middles[[0, 2]], middles[[1, 3]], corners[[0, 2]], corners[[1, 3]]][: 2 * level - 2]
    if rng.random() < 0.5:
        steps = np.linspace(0, 1, 2 * rng.integers(6, 12))[:, None]
        inner = [dash for start, end in inner for dash in (start + steps * (end - start)).reshape(-1, 2, 2)]
    width = writing.character_size * sample_log_uniform(rng, 0.008, 0.045)
    return np.maximum(_draw_lines(outer, width), _draw_lines(inner, width * rng.uniform(0.4, 0.9)))


def _render_small_text(glyphs: Sequence[Array], size: float, shape: Sequence[int], rng: Generator) -> Array:
    """Coverage of `shape` (rows, columns) glyphs of `size` px."""
    rows = rng.integers(len(glyphs), size=shape).tolist()
    cells = [[np.pad(resize_glyph(glyphs[index], size, size), (0, 1)) for index in row] for row in rows]
    return np.vstack([np.hstack(row) for row in cells])


def _draw_seals(image: Array, glyphs: Sequence[Array], size: float, rng: Generator) -> None:
    opacity = np.clip(1 + rng.uniform(0, 0.4) * _generate_page_noise(rng, 2), 0, 1)
    for _ in range(rng.integers(1, 10)):
        count = int(rng.integers(1, 4))
        seal = np.pad(_render_small_text(glyphs, size * rng.uniform(0.5, 1.7) / count, (count, count), rng), 2)
        seal = np.minimum(seal * np.float32(rng.uniform(1, 2.5)), 1)
        seal = 1 - seal if rng.random() < 0.35 else np.pad(seal, rng.integers(1, 3), constant_values=1)
        region, visible = get_overlap(seal, *rng.integers(-20, PAGE_SIZE - 10, 2))
        _blend(
            image[:, *region],
            _RED + rng.normal(0, 0.05, 3) + rng.random() * np.array([0, 0.12, 0]),
            visible * opacity[region] * np.float32(rng.uniform(0.3, 1)),
        )


def _render_stray_marks(writing: Writing, glyphs: Sequence[Array], rng: Generator) -> Array:
    """Ticks, crosses, circles and printed notes, each clear of the characters."""
    size, lines = writing.character_size, []
    boxes = np.array(writing.instances).reshape(-1, 4)
    printed_text = np.zeros(_SHAPE, np.float32)

    def is_clear(center: Array, extent: Array | float) -> bool:
        return bool((np.abs(boxes[:, :2] - center) > (boxes[:, 2:] + extent) / 2 + 0.05 * size).any(1).all())

    for center in rng.uniform(0, PAGE_SIZE, (14, 2)):
        if rng.random() < 0.6:
            extent = size * rng.uniform(0.18, 0.55)
            if is_clear(center, extent):
                mark = _PROOF_MARKS[int(rng.integers(len(_PROOF_MARKS)))]
                lines += [center + extent * (line + rng.normal(0, 0.04, line.shape)) for line in mark]
            continue
        shape = (int(rng.choice([1, 4, 9])), 1)[:: rng.choice([1, 1, -1])]
        note_size = min(size, 60) * rng.uniform(0.12, 0.28)
        extent = np.array(shape[::-1]) * (note_size + 1)
        if is_clear(center, extent):
            note = _render_small_text(glyphs, note_size, shape, rng)
            region, visible = get_overlap(note, *(center - extent / 2).astype(int))
            printed_text[region] = visible
    return np.maximum(printed_text, _draw_lines(lines, size * rng.uniform(0.015, 0.05)))


def _render_damage(size: float, rng: Generator) -> Array:
    """The pits, scratches and cracks of a stone, which print in the color of the strokes."""
    density = rng.uniform(0.2, 0.7) * _generate_page_noise(rng, 40, int(rng.choice([1, 4])))
    pits = _generate_page_noise(rng, max(size * rng.uniform(0.025, 0.06), 1.3)) + density - rng.uniform(1.3, 3)
    damage = np.clip(pits * rng.uniform(0.4, 1.5), 0, rng.uniform(0.4, 1))
    if rng.random() < 0.4:
        patches = _generate_page_noise(rng, size * 0.4) + 0.4 * _generate_page_noise(rng, 3) - rng.uniform(2.1, 2.9)
        damage = np.maximum(damage, np.clip(4 * patches, 0, 1))
    if rng.random() < 0.3:
        steps = rng.normal(0, 4, 2) + rng.normal(0, 2.5, (rng.integers(10, 70), 2))
        crack = rng.uniform(0, PAGE_SIZE, 2) + steps.cumsum(0)
        for start, end in pairwise(np.linspace(0, len(crack), 4).astype(int)):
            damage = np.maximum(damage, _draw_lines([crack[start : end + 1]], sample_log_uniform(rng, 0.5, 5)))
    return damage


def _render_background(color: Array, backgrounds: Sequence[Array], is_plain: bool, rng: Generator) -> Array:
    if is_plain:
        return np.ones((3, *_SHAPE), np.float32) * color.astype(np.float32)[:, None, None]
    if backgrounds and rng.random() < 0.3:
        scan = backgrounds[int(rng.integers(len(backgrounds)))]
        top, left = rng.integers(np.array(scan.shape[:2]) - PAGE_SIZE + 1)
        crop = scan[top : top + PAGE_SIZE, left : left + PAGE_SIZE].transpose(2, 0, 1).astype(np.float32, order="C")
        return crop / 255 + (color - crop.mean((1, 2)) / 255).astype(np.float32)[:, None, None]
    texture = np.sum(
        [
            _generate_page_noise(rng, wavelength, int(rng.choice([1, 1, 8]))) * sample_log_uniform(rng, 0.003, 0.045)
            for wavelength in (2, 7, 40)
        ],
        axis=0,
    )
    return np.asarray(color.astype(np.float32)[:, None, None] + texture)


def _degrade(image: Array, rng: Generator) -> Array:
    """Shadows, defocus, sensor or dither noise and JPEG compression: (3, H, W) float to (H, W, 3) uint8."""
    if rng.random() < 0.4:
        shadow = np.clip(_generate_page_noise(rng, 200) * sample_log_uniform(rng, 0.4, 25) + 0.3, 0, 1)
        image *= 1 - np.float32(rng.uniform(0.1, 0.55)) * shadow
    if rng.random() < 0.5:
        image += rng.standard_normal(_SHAPE, np.float32) * np.float32(sample_log_uniform(rng, 0.005, 0.09))
    pixels = cv2.merge(list((image.clip(0, 1) * 255).astype(np.uint8)))
    if rng.random() < 0.35:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 0.9))
    if rng.random() < 0.2:
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, rng.integers(40, 90)])[1], 1)
    return pixels


def render_page(writing: Writing, glyphs: Sequence[Array], backgrounds: Sequence[Array], rng: Generator) -> Array:
    """(PAGE_SIZE, PAGE_SIZE, 3) uint8 RGB. `backgrounds` are uint8 RGB scans without writing, at least that large."""
    background, ink, is_rubbing = _sample_colors(rng)
    size, coverage = writing.character_size, writing.coverage
    image = _render_background(background, backgrounds, rng.random() < 0.15, rng)
    is_red = np.abs(np.array([ink, background]) - _RED).max(1).min() < 0.25
    if rng.random() < 0.4:
        color = (ink, ink, _RED, np.array([0.4, 0.7, 0.5]), background * 0.6)[rng.integers(5)]
        _blend(image, color, _render_rules(writing, rng) * np.float32(rng.uniform(0.35, 1)))
    if rng.random() < (0.85 if is_rubbing else 0.15):
        _blend(image, ink, _render_damage(size, rng))
    if not is_red and rng.random() < (0.15 if is_rubbing else 0.45):
        _draw_seals(image, glyphs, size, rng)
    if rng.random() < 0.5:  # dry brush or worn stone
        dryness = _generate_page_noise(rng, 2, int(rng.choice([1, 3]))) + _generate_page_noise(rng, 20)
        coverage = coverage * (1 - np.clip(dryness * np.float32(rng.uniform(0.05, 0.3)), 0, 0.8))
    _blend(image, ink, coverage)
    if writing.sheet[:2].max() > 0 or writing.sheet[2:].min() < PAGE_SIZE:
        mount = np.ones(_SHAPE, np.float32)
        left, top, right, bottom = writing.sheet.clip(0).astype(int)
        mount[top:bottom, left:right] = 0
        color = ink if rng.random() < 0.35 else rng.random() ** 0.6 + rng.normal(0, 0.07, 3)
        _blend(image, color, mount * (writing.target == 0))
        if rng.random() < 0.4:
            frame = writing.sheet + rng.uniform(0, 14) * np.array([-1, -1, 1, 1])
            outline = frame[[0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
            _blend(image, ink if rng.random() < 0.6 else background, _draw_lines([outline], rng.uniform(1, 5)))
    if rng.random() < 0.5:
        color = (ink, ink, ink, _RED, background)[rng.integers(5)]
        _blend(image, color, _render_stray_marks(writing, glyphs, rng))
    return _degrade(image, rng)


def extract_background(scan: Array) -> Array:
    """A uint8 RGB scan of dark writing, with the writing inpainted and mirrored out to at least PAGE_SIZE."""
    mask = cv2.threshold(scan[..., 0], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    background = cv2.inpaint(scan, cv2.dilate(mask, np.ones((5, 5), np.uint8)), 2, cv2.INPAINT_TELEA)
    return np.pad(background, [*((0, max(PAGE_SIZE - side, 0)) for side in mask.shape), (0, 0)], "reflect")
