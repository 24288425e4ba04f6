"""The chipped edge of a carved stroke. It is finer than a few sampling steps can draw, so it is applied after them."""

import cv2
import numpy as np

from ..types import Array

_INTERIOR_LOGIT = 6.5  # larger logits are deep inside a stroke, where erosion does not reach


def erode_edges(logits: Array, noise: Array, proximity_map: Array, erosion: float) -> Array:
    """All arrays are (size, size). `noise` is the glyph's own, so edits keep the pattern. Centerlines stay inked."""
    if not erosion:
        return logits
    grain = cv2.GaussianBlur(np.ascontiguousarray(noise.T), (0, 0), 1.0)
    depth = np.clip(grain * (3.6 * erosion / grain.std()), 0, _INTERIOR_LOGIT - 1.5)  # never negative: no gap closes
    return logits.clip(-_INTERIOR_LOGIT, _INTERIOR_LOGIT) - depth * np.clip(6 * (0.9 - proximity_map), 0, 1)
