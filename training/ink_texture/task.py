"""The training task of the shape upscaler."""

import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor, nn

from calli_model.rendering.shape_upscaler import (
    PATCH_SIZE,
    UPSCALE_FACTOR,
    extract_patches,
    find_edge_cells,
    remove_haze,
)
from calli_model.rendering.stroke_paths import GRID_SIZE
from calli_model.types import Array
from training.task import TrainingTask

from .outlines import compute_target_distance, crop_scan, degrade_outline, draw_brush_strokes

_HIDDEN_SIZE = 64
_CROPS_PER_SCAN = 6
_SIMULATED_PER_CROP = 3
_CELLS_PER_VIEW = 700
_EDGE_SHARPNESS = 2.5  # per cell; the loss weights samples near the outline most


def read_scan_masks(directory: Path, rng: Generator) -> Iterator[Array]:
    """Yield ink masks of the scans in the `file_name` column of metadata.csv, whose `char_px` is a character's size."""
    with (directory / "metadata.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            red_channel = np.asarray(Image.open(directory / row["file_name"]).convert("RGB").getchannel("R"))
            for _ in range(_CROPS_PER_SCAN):
                yield crop_scan(red_channel, float(row["char_px"]), rng)


def _sample_cells(cells: Array, distance: Array, rng: Generator) -> Array:
    """Sample columns of (2, n) `cells`, favoring tips and corners, which a uniform sample teaches to round off."""
    mask = (distance > 0).astype(np.float32)
    detail = np.abs(mask - (cv2.GaussianBlur(mask, (0, 0), UPSCALE_FACTOR) > 0.5))
    weights = 0.03 + cv2.blur(cv2.resize(detail, (GRID_SIZE, GRID_SIZE), interpolation=cv2.INTER_AREA), (3, 3))
    keys = rng.exponential(size=cells.shape[1]) / weights[cells[0], cells[1]]
    return cells[:, keys.argsort()[:_CELLS_PER_VIEW]]


def create_examples(mask: Array, rng: Generator) -> Iterator[tuple[Array, Array]]:
    """Yield float16 patches (n, PATCH_SIZE ** 2) and target distances (n, UPSCALE_FACTOR ** 2) of rotated views."""
    distance = compute_target_distance(mask)
    for turn_count in range(4):
        view = np.ascontiguousarray(np.rot90(distance, turn_count))
        probability = remove_haze(degrade_outline(view, rng))
        rows, columns = _sample_cells(find_edge_cells(probability), view, rng)
        targets = view.reshape(GRID_SIZE, UPSCALE_FACTOR, GRID_SIZE, UPSCALE_FACTOR)[rows, :, columns]
        patches = extract_patches(probability, rows, columns)
        yield patches.astype(np.float16), targets.reshape(-1, UPSCALE_FACTOR**2).astype(np.float16)


class ShapeUpscalerTask(TrainingTask):
    """Regress the signed distances within a cell from the probabilities around it."""

    def __init__(self, scan_directory: Path, seed: int = 0) -> None:
        torch.manual_seed(seed)
        super().__init__(
            nn.Sequential(
                nn.Linear(PATCH_SIZE**2, _HIDDEN_SIZE),
                nn.ReLU(),
                nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE),
                nn.ReLU(),
                nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE),
                nn.ReLU(),
                nn.Linear(_HIDDEN_SIZE, UPSCALE_FACTOR**2),
            )
        )
        rng = np.random.default_rng(seed)
        examples = [
            example
            for scan_mask in read_scan_masks(scan_directory, rng)
            for mask in (scan_mask, *(draw_brush_strokes(rng) for _ in range(_SIMULATED_PER_CROP)))
            for example in create_examples(mask, rng)
        ]
        self.patches, self.targets = (torch.from_numpy(np.concatenate(part)) for part in zip(*examples, strict=True))

    def sample_batch(self, batch_size: int, rng: Generator) -> tuple[Tensor, Tensor]:
        indices = torch.from_numpy(rng.integers(len(self.patches), size=batch_size))
        return self.patches.index_select(0, indices).float(), self.targets.index_select(0, indices).float()

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        patches, targets = batch
        distances = self.network(patches).float()
        edge_loss = nn.functional.mse_loss((_EDGE_SHARPNESS * distances).tanh(), (_EDGE_SHARPNESS * targets).tanh())
        return edge_loss + 0.5 * nn.functional.l1_loss(distances, targets)
