"""Load the segmentation network, find the scale of the writing, and run the network at that scale in tiles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch

from ..defaults import WEIGHTS
from ..serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from ..types import Array
from .segmentation_network import CHARACTER_SIZE, INPUT_MULTIPLE, OUTPUT_STRIDE, SegmentationNetwork

SEGMENTER_PATH = WEIGHTS / "segmenter.safetensors"
MIN_CHARACTER_SIZE = 14  # px in the scan; smaller writing is not searched for
_TILE_SIZE = 768  # px of output per tile
_TILE_OVERLAP = 96  # px of context on each side of a tile
_PROBE_AREA = 352**2  # px that the scale search reads at each scale
_MIN_PEAK_SCORE = 0.2
_PEAK_RADIUS = 0.3  # in character sizes; the weaker of two closer peaks is dropped

type Progress = Callable[[int, int], object]  # called with (completed, total)


def save_segmenter(network: SegmentationNetwork, path: Path) -> None:
    """Save `network` with float16 convolution kernels."""
    state = {name: tensor.half() if tensor.ndim == 4 else tensor for name, tensor in network.state_dict().items()}
    save_safetensors_file(path, "segmenter", {name: tensor.cpu().numpy() for name, tensor in state.items()}, {})


@cache
def load_segmenter(path: Path = SEGMENTER_PATH) -> SegmentationNetwork:
    """Load the network for inference on the CPU. The result is cached and shared."""
    file = SafetensorsFile(path, "segmenter")
    with file.convert_read_errors(), torch.random.fork_rng(devices=[]):
        network = SegmentationNetwork()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in file.read_arrays().items()})
    return network.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


@dataclass(frozen=True)
class Segmentation:
    """The network's output for a resized image. Lengths are in px of that image."""

    ink: Array  # (H, W) probability
    center_scores: Array  # (H / 4, W / 4) from 0 to 1
    votes: Array  # (H / 4, W / 4, 2): the x and y of the center of each cell's character
    sizes: Array  # (H / 4, W / 4): the long side of each cell's character

    def get_votes(self, points: Array) -> Array:
        """The (N, 2) center that each of the (N, 2) integer pixel positions votes for."""
        return self.votes[points[:, 1] // OUTPUT_STRIDE, points[:, 0] // OUTPUT_STRIDE]

    def find_centers(self) -> tuple[Array, Array, Array]:
        """The (N, 2) positions, (N,) scores and (N,) sizes of the detected characters."""
        scores = self.center_scores
        is_peak = (scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8))) & (scores > _MIN_PEAK_SCORE)
        rows, columns = np.nonzero(is_peak)
        is_suppressed = np.zeros(scores.shape, np.uint8)
        retained = []
        for index in np.argsort(-scores[rows, columns], kind="stable").tolist():
            row, column = int(rows[index]), int(columns[index])
            if not is_suppressed[row, column]:
                retained.append(index)
                cv2.circle(
                    is_suppressed, (column, row), int(_PEAK_RADIUS * self.sizes[row, column] / OUTPUT_STRIDE), 1, -1
                )
        peaks = rows[retained], columns[retained]
        return self.votes[peaks], scores[peaks], self.sizes[peaks]


def resize_image(pixels: Array, width: int, height: int) -> Array:
    """Resample with area averaging when reducing, and bicubically when enlarging."""
    interpolation = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(pixels, (width, height), interpolation=interpolation)


def segment_image(pixels: Array, scale: float, progress: Progress | None = None) -> Segmentation:
    """Run the network on (H, W, 3) uint8 RGB `pixels`, resized by about `scale` to a multiple of INPUT_MULTIPLE."""
    height, width = (max(round(side * scale / INPUT_MULTIPLE), 2) * INPUT_MULTIPLE for side in pixels.shape[:2])
    resized = torch.from_numpy(resize_image(pixels, width, height)).permute(2, 0, 1)[None]
    ink = torch.empty(1, height, width)
    maps = torch.empty(4, height // OUTPUT_STRIDE, width // OUTPUT_STRIDE)
    corners = list(product(range(0, height, _TILE_SIZE), range(0, width, _TILE_SIZE)))
    for index, (top, left) in enumerate(corners, 1):
        y, x = max(top - _TILE_OVERLAP, 0), max(left - _TILE_OVERLAP, 0)
        tile = resized[..., y : top + _TILE_SIZE + _TILE_OVERLAP, x : left + _TILE_SIZE + _TILE_OVERLAP]
        ink_logits, *character_maps = load_segmenter()(tile / 255)
        for target, values, stride in ((ink, ink_logits, 1), (maps, torch.cat(character_maps, 1), OUTPUT_STRIDE)):
            side = _TILE_SIZE // stride
            interior = values[0, :, (top - y) // stride :, (left - x) // stride :][:, :side, :side]
            target[:, top // stride :, left // stride :][:, :side, :side] = interior
        if progress:
            progress(index, len(corners))
    cell_centers = (np.indices(maps.shape[1:], np.float32)[::-1] + 0.5) * OUTPUT_STRIDE
    votes = np.ascontiguousarray((cell_centers + CHARACTER_SIZE * maps[1:3].numpy()).transpose(1, 2, 0))
    sizes = CHARACTER_SIZE * maps[3].clamp(-2, 2).exp()
    return Segmentation(ink[0].sigmoid_().numpy(), maps[0].sigmoid().numpy(), votes, sizes.numpy())


def compute_weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)])


def _crop_probe(pixels: Array, scale: float, detail: Array) -> Array:
    """The window of `pixels` that has _PROBE_AREA at `scale` and the most `detail`, a reduced map of edge strength."""
    shape, area = np.array(pixels.shape[:2]), _PROBE_AREA / scale**2
    window = np.minimum(shape, int(area / min(shape.min(), area**0.5)))
    reduction = np.array(detail.shape) / shape
    kernel_size = np.maximum(window * reduction, 1).astype(int)[::-1].tolist()
    density = cv2.blur(detail, kernel_size, borderType=cv2.BORDER_CONSTANT)
    center = np.unravel_index(density.argmax(), density.shape) / reduction
    top, left = np.clip(center - window / 2, 0, shape - window).astype(int)
    return pixels[top : top + window[0], left : left + window[1]]


def estimate_character_size(pixels: Array) -> float | None:
    """The typical long side in px of the characters in (H, W, 3) uint8 RGB `pixels`, or None if none is detected.

    The network detects centers only near CHARACTER_SIZE, so the image is probed an octave apart, from coarse to fine.
    """
    height, width = pixels.shape[:2]
    reduction = min((512**2 / (height * width)) ** 0.5, 1)
    reduced = resize_image(pixels, max(int(width * reduction), 1), max(int(height * reduction), 1))
    detail = np.abs(cv2.Laplacian(cv2.GaussianBlur(reduced[..., 1], (0, 0), 1), cv2.CV_32F))
    best_evidence, best_count, best_size = 0.0, 0, None
    scale = 1.3 * CHARACTER_SIZE / min(max(height, width), 1.5 * min(height, width))
    while scale < 1.5 * CHARACTER_SIZE / MIN_CHARACTER_SIZE:
        source, source_scale = (reduced, reduction) if scale < reduction / 2 else (pixels, 1)
        probe = _crop_probe(source, scale / source_scale, detail)
        segmentation = segment_image(probe, scale / source_scale)
        _, scores, sizes = segmentation.find_centers()
        # Confident detections count by their area and by their number: a block of writing can pass for one character.
        weights = scores**6 * sizes**2
        count = int(np.count_nonzero(scores > 0.6))
        evidence = weights.sum() / segmentation.ink.size**0.75 * max(count, 1) ** 0.5
        if evidence > best_evidence:
            probe_scale = (segmentation.ink.size / (probe.shape[0] * probe.shape[1])) ** 0.5 * source_scale
            best_evidence, best_size = evidence, compute_weighted_median(sizes, weights) / probe_scale
            best_count = count
        elif best_count > 5:
            break
        scale *= 2
    return best_size
