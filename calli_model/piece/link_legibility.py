"""Check that a link does not read as a stroke, as one that enters 王 from above may turn it into 主."""

import cv2
import numpy as np

from ..rendering.link_stroke import LinkStroke
from ..types import Array
from .geometry import Placement

_IMAGE_SIZE = 192  # px; the glyph's canvas takes the middle 128
_CANVAS_SIZE = 128
_REACHES = (0.08, 0.15)  # normalized distances from a glyph's box within which a link may read as part of the glyph
# The likeliest reading of an ambiguous glyph changes at any touch, so only a new reading this firm counts.
_MIN_MISREADING_PROBABILITY = {"行书": 0.2, "草书": 0.4}


def _draw_variants(mark: Placement, link: LinkStroke) -> list[Array]:
    """Return square float32 images, 1 on ink: the glyph alone, then with the link up to each of `_REACHES`."""
    border = (_IMAGE_SIZE - _CANVAS_SIZE) // 2
    plain = np.pad(cv2.resize(np.float32(mark.glyph.logits > 0), (_CANVAS_SIZE, _CANVAS_SIZE)), border)
    inverse = cv2.invertAffineTransform(mark.matrix())
    points = link.points @ inverse[:, :2].T + inverse[:, 2]
    distances = (np.abs(points - mark.glyph.box[:2]) - np.array(mark.glyph.box[2:]) / 2).max(1)
    # OpenCV takes fixed-point coordinates, here with 4 fractional bits.
    discs = np.rint(np.column_stack([points * _CANVAS_SIZE + border, link.widths / mark.scale * _CANVAS_SIZE / 2]) * 16)
    images = [plain]
    for reach in _REACHES:
        stub = np.zeros(plain.shape, np.uint8)
        for x, y, radius in discs[distances < reach].astype(int).tolist():
            cv2.circle(stub, (x, y), max(radius, 16), 1, cv2.FILLED, shift=4)
        images.append(np.maximum(plain, stub))
    return images


def preserves_readings(link: LinkStroke, first: Placement, second: Placement) -> bool:
    """Whether the recognizer reads both characters with the link as it does without."""
    import torch

    from ..models.recognizer import load_recognizer

    images = np.stack([image for mark in (first, second) for image in _draw_variants(mark, link)])
    probabilities = load_recognizer().predict(torch.from_numpy(images)[:, None]).numpy()
    probabilities = probabilities.reshape(2, 1 + len(_REACHES), -1)
    readings = probabilities.argmax(2)
    is_firm = probabilities.max(2) > _MIN_MISREADING_PROBABILITY[first.glyph.script]
    return not ((readings != readings[:, :1]) & is_firm).any()
