"""Find the ink in an image of one character, and fit it to the canvas."""

import cv2
import numpy as np

from ..errors import CalliError
from ..messages import translate
from ..skeleton.strokes import CANVAS_SIZE, GLYPH_EXTENT, compute_distance_transform
from ..types import Array
from .color_separation import MIN_CONTRAST, separate_ink
from .denoising import estimate_stroke_radius

_MAX_COMPACT_GAP = 0.2  # between the parts of a character, as a fraction of its long side
_MAX_NOISE_FRACTION = 0.01  # of the pixels of a black and white image


def find_ink(pixels: Array) -> Array:
    """(H, W, 3) RGB from 0 to 1 to (H, W) float32 coverage, which is above 0.5 on the character's ink.

    Grids, seals, speckle, proofreading marks and parts of neighboring characters are left out. A compact character
    in black and white is read without the networks.
    """
    ink = np.zeros(pixels.shape[:2], np.float32)
    if np.ptp(pixels.reshape(-1, 3)[:: max(pixels.size // 300_000, 1) | 1], axis=0).max() >= MIN_CONTRAST:
        ink = separate_ink(pixels)
        if not (ink.max() > 0.5 and _is_black_and_white(pixels[..., 1]) and _is_compact(ink > 0.5)):
            from .stray_marks import remove_stray_marks

            ink = remove_stray_marks(pixels, ink)
    if ink.max() <= 0.5:
        raise CalliError(
            translate("The image is blank, or its ink is too faint to find. Give an image of a character.")
        )
    return ink


def _is_black_and_white(gray: Array) -> bool:
    """Whether the (H, W) `gray` has midtones only at edges, and no dithering."""
    is_light = gray > 0.5
    is_edge = cv2.morphologyEx(is_light.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).view(bool)
    is_midtone = (gray > 0.2) & (gray < 0.97) & ~is_edge
    isolated_count = np.count_nonzero((is_light[:, 1:-1] != is_light[:, 2:]) & (is_light[:, 1:-1] != is_light[:, :-2]))
    return bool(max(np.count_nonzero(is_midtone), isolated_count) < _MAX_NOISE_FRACTION * gray.size)


def _is_compact(mask: Array) -> bool:
    """Whether no part of the (H, W) boolean `mask` lies apart from the rest, or alone at the image's border."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    margins = (left, top, mask.shape[1] - left - width, mask.shape[0] - top - height)
    if (
        min(margins) == 0
        and max(margins) > 0.1 * max(mask.shape)
        and cv2.connectedComponents(mask.view(np.uint8))[0] > 2
    ):
        return False
    distances = compute_distance_transform(mask[top : top + height, left : left + width])
    return cv2.connectedComponents((distances < _MAX_COMPACT_GAP / 2 * max(width, height)).view(np.uint8))[0] <= 2


def fit_to_canvas(ink: Array) -> Array:
    """Center the (H, W) float32 coverage `ink` on a (CANVAS_SIZE, CANVAS_SIZE) boolean image, with smooth edges."""
    x, y, width, height = cv2.boundingRect((ink > 0.5).view(np.uint8))
    scale = GLYPH_EXTENT * CANVAS_SIZE / max(width, height)
    size = (max(round(width * scale), 2), max(round(height * scale), 2))
    crop = ink[y : y + height, x : x + width]
    if scale < 0.9 and estimate_stroke_radius(crop > 0.5) * scale < 1.2:  # reducing would break a fine line
        crop = cv2.dilate(crop, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(2 / scale) | 1,) * 2))
    crop = cv2.resize(crop, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    canvas = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.float32)
    left, top = (CANVAS_SIZE - size[0]) // 2, (CANVAS_SIZE - size[1]) // 2
    canvas[top : top + size[1], left : left + size[0]] = crop
    return cv2.GaussianBlur(canvas, (0, 0), min(0.55 * scale, 1.2)) > 0.48
