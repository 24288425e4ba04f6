"""Upscale a glyph's shape to a signed distance field, restoring the tips and corners that the grid rounds off.

A small multilayer perceptron reads the patch around each cell near the outline, and predicts the distances within
that cell. It runs in NumPy, so rendering does not import PyTorch.
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..defaults import WEIGHTS
from ..serialization.safetensors_file import SafetensorsFile
from ..types import Array

UPSCALE_FACTOR = 4  # samples per cell
PATCH_SIZE = 11  # cells
MAX_DISTANCE = 1.5  # cells; distances are clipped to this magnitude
WEIGHTS_PATH = WEIGHTS / "shape-upscaler.safetensors"
FILE_KIND = "shape upscaler"
_MIN_SLOPE = 0.45
_CROSS_KERNEL = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_EDGE_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@cache
def _load_layers() -> list[tuple[Array, Array]]:
    """Return each linear layer's (inputs, outputs) weight and its bias. The keys are those of an `nn.Sequential`."""
    arrays = SafetensorsFile(WEIGHTS_PATH, FILE_KIND).read_arrays()
    return [(arrays[f"{index}.weight"].T, arrays[f"{index}.bias"]) for index in range(0, len(arrays), 2)]


def remove_haze(probability: Array) -> Array:
    """Round the cells that touch no edge. The network would read a generator's uncertainty as a hairline or a gap."""
    kernel = np.ones((3, 3), np.uint8)
    return np.maximum(probability * (cv2.dilate(probability, kernel) > 0.45), cv2.erode(probability, kernel) > 0.55)


def find_edge_cells(probability: Array) -> Array:
    """Return the rows and columns, as (2, n), of the cells within two cells of the outline."""
    is_edge = (cv2.dilate(probability, _EDGE_KERNEL) > 0.25) & (cv2.erode(probability, _EDGE_KERNEL) < 0.6)
    return np.array(np.divmod(np.flatnonzero(is_edge), probability.shape[1]))


def extract_patches(probability: Array, rows: Array, columns: Array) -> Array:
    """Return the network's input for the given cells: (n, PATCH_SIZE ** 2) values from -1 to 1."""
    windows = sliding_window_view(2 * np.pad(probability, PATCH_SIZE // 2) - 1, (PATCH_SIZE, PATCH_SIZE))
    return windows[rows, columns].reshape(-1, PATCH_SIZE**2)


def smooth_outline(distance: Array, probability: Array) -> Array:
    """Round the facets and bumps of wide strokes in the upscaled `distance`. Hairlines, tips and gaps are kept."""
    kernel = np.ones((3, 3), np.uint8)
    narrow_parts = cv2.morphologyEx(probability, cv2.MORPH_CLOSE, kernel)
    narrow_parts -= cv2.morphologyEx(probability, cv2.MORPH_OPEN, _CROSS_KERNEL)
    protection = cv2.GaussianBlur(cv2.dilate((2.5 * narrow_parts - 0.75).clip(0, 1), kernel), (3, 3), 0)
    protection = cv2.resize(protection, distance.shape[::-1])
    return cv2.blendLinear(distance, cv2.GaussianBlur(distance, (17, 17), 4), protection, 1 - protection)


def upscale_shape(probability: Array) -> Array:
    """Return the signed distance in cells to the outline of float32 ink probabilities, positive on ink.

    The result has UPSCALE_FACTOR samples per cell along each axis.
    """
    probability = remove_haze(probability)
    height, width = probability.shape
    distance = np.where(probability > 0.5, np.float32(MAX_DISTANCE), np.float32(-MAX_DISTANCE))
    distance = cv2.resize(distance, None, fx=UPSCALE_FACTOR, fy=UPSCALE_FACTOR, interpolation=cv2.INTER_NEAREST)
    rows, columns = find_edge_cells(probability)
    if not len(rows):
        return distance
    activations = extract_patches(probability, rows, columns)
    for index, (weight, bias) in enumerate(_load_layers()):
        activations = (cv2.threshold(activations, 0, 0, cv2.THRESH_TOZERO)[1] if index else activations) @ weight
        activations += bias
    cells = activations.clip(-MAX_DISTANCE, MAX_DISTANCE).reshape(-1, UPSCALE_FACTOR, UPSCALE_FACTOR)
    distance.reshape(height, UPSCALE_FACTOR, width, UPSCALE_FACTOR)[rows, :, columns] = cells
    # Cells are predicted independently; the blur hides their seams.
    distance = cv2.GaussianBlur(distance, (3, 3), 0.7)
    # An uncertain prediction is too flat, and would render as a blurred edge.
    gradients = (cv2.Sobel(distance, -1, *order, ksize=1, scale=UPSCALE_FACTOR / 2) for order in ((1, 0), (0, 1)))
    distance /= cv2.magnitude(*gradients).clip(_MIN_SLOPE, 1)
    return distance.clip(-MAX_DISTANCE, MAX_DISTANCE, out=distance)
