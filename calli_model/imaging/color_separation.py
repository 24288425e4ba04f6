"""Separate the ink of one character from its background by color and tone, with no network."""

import cv2
import numpy as np

from ..types import Array
from .denoising import remove_rules, remove_specks

MIN_CONTRAST = 0.09  # between ink and background, where black on white is 1


def separate_ink(pixels: Array) -> Array:
    """(H, W, 3) RGB from 0 to 1 to (H, W) float32 coverage, without rules and specks. All 0 if there is no ink."""
    gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if sheet := _find_sheet(gray):
        ink = np.zeros_like(gray)
        ink[sheet] = separate_ink(np.ascontiguousarray(pixels[sheet]))
        return ink
    if _is_light_on_dark(gray):
        pixels, gray = 1 - pixels, 1 - gray
    is_bilevel = np.count_nonzero((gray > 0.03) & (gray < 0.97)) == 0
    ink = 1 - gray if is_bilevel else _compute_coverage(pixels)
    return remove_specks(remove_rules(ink), is_bilevel)


def _estimate_background(image: Array) -> Array:
    """`image` without its dark marks, shadows included."""
    scale = min(128 / max(image.shape[:2]), 1)
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    reduced = cv2.medianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 3)
    kernel = np.ones((int(0.45 * max(size)) | 1,) * 2, np.uint8)  # wider than any stroke
    return cv2.resize(cv2.morphologyEx(reduced, cv2.MORPH_CLOSE, kernel), image.shape[1::-1])


def _is_light_on_dark(gray: Array) -> bool:
    """The background is the tone that covers more, above all near the edges and corners. Ties favor dark ink."""
    reduced = cv2.resize(gray, (64, 64), interpolation=cv2.INTER_AREA)
    edge = np.abs(np.linspace(-1, 1, 64, dtype=np.float32)) ** 6
    weights = 0.25 + edge[:, None] + edge + 12 * edge[:, None] * edge
    # The second term accounts for wide margins, which the local estimate takes for background in either polarity.
    dark_cost, light_cost = (
        float(((np.abs(_estimate_background(image) - image) + 0.15 * (image.max() - image)) * weights).sum())
        for image in (reduced, 1 - reduced)
    )
    is_print = np.mean((gray > 0.97) | (gray < 0.03)) > 0.9 and (gray > 0.97).mean() > 0.2
    return light_cost < (0.42 if is_print else 0.85) * dark_cost


def _find_sheet(gray: Array) -> tuple[slice, slice] | None:
    """The region of a rubbing or a colored sheet within a white margin, if there is one."""
    is_tinted = gray < 0.9 * gray.max()
    x, y, width, height = cv2.boundingRect(is_tinted.view(np.uint8))
    inset = max(min(width, height) // 50, 1)
    region = slice(y + inset, y + height - inset), slice(x + inset, x + width - inset)
    sheet = is_tinted[region]
    if (height, width) == gray.shape or min(sheet.shape) < 16 or sheet.size < 0.3 * gray.size or gray.max() < 0.9:
        return None
    border = np.concatenate([sheet[0], sheet[-1], sheet[:, 0], sheet[:, -1]])
    return region if border.mean() > 0.995 and sheet.mean() > 0.62 else None


def _compute_coverage(pixels: Array) -> Array:
    """The coverage of dark ink on a lighter background."""
    noise = float(np.median(np.abs(cv2.Laplacian(np.ascontiguousarray(pixels[..., 1]), -1))))
    pixels = cv2.GaussianBlur(pixels, (0, 0), float(np.clip(6 * noise, 0.3, max(pixels.shape) / 260 + 0.5)))
    background = _estimate_background(pixels)
    red, green, blue = cv2.split((background - pixels) / (background + np.float32(0.15)))
    # Black ink darkens every channel and blue ink the red one, which a red seal or grid leaves unchanged.
    any_channel = np.maximum(np.maximum(red, green), blue)
    threshold = _compute_otsu_threshold(any_channel)
    marked_count = np.count_nonzero(any_channel > threshold)
    darkness = next(
        candidate
        for candidate in (np.minimum(np.minimum(red, green), blue), red, any_channel)
        if np.count_nonzero(candidate > threshold) >= 0.14 * marked_count
    )
    is_ink = darkness > _compute_otsu_threshold(darkness)
    if not is_ink.any() or is_ink.all():
        return np.zeros_like(darkness)
    background_level, ink_level = np.median(darkness[~is_ink]), np.percentile(darkness[is_ink], 60)
    if ink_level - background_level < MIN_CONTRAST:
        return np.zeros_like(darkness)
    return np.clip((darkness - background_level) * np.float32(1.06 / (ink_level - background_level)), 0, 1)


def _compute_otsu_threshold(darkness: Array) -> float:
    return (cv2.threshold((darkness.clip(0, 1) * 255).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[0] + 1) / 255
