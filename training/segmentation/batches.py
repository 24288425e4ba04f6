"""Training batches of synthetic page tiles, and the segmentation loss."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from calli_model.imaging.segmentation_network import CHARACTER_SIZE, OUTPUT_STRIDE, SegmentationOutput
from calli_model.types import Array

from .page_layout import PAGE_SIZE, arrange_writing, sample_log_uniform
from .page_synthesis import render_page

TILE_SIZE = 128  # px
_TILE_SIZES = (64, 80, 96, *[TILE_SIZE] * 8)
_POOL_SIZE = 300  # pages that tiles are drawn from
_TILES_PER_PAGE = 8  # a page is rendered for every this many tiles
# Probability, then the range of character sizes in px. Outside the first two ranges the center map is trained to be
# empty, so that the network's confidence tells at which scale to read a page.
_SIZE_RANGES = ((0.52, 32, 58), (0.3, 28, 80), (0.08, 5, 17), (0.1, 110, 200))


class SegmentationBatch(NamedTuple):
    images: Tensor  # (B, 3, H, W) RGB from 0 to 1
    ink: Tensor  # (B, 1, H, W) from 0 to 1
    maps: Tensor  # (B, 5, H / 4, W / 4): center heat map, x and y offsets, log size, and the weight of those three


def synthesize_page(
    styles: Sequence[Sequence[Array]], backgrounds: Sequence[Array], rng: Generator
) -> tuple[Array, Array, Array]:
    """One page in the layout of `SegmentationBatch`, with the image and the ink as uint8."""
    range_index = rng.choice(len(_SIZE_RANGES), p=[probability for probability, *_ in _SIZE_RANGES])
    glyphs = styles[int(rng.integers(len(styles)))]
    writing = arrange_writing(glyphs, sample_log_uniform(rng, *_SIZE_RANGES[range_index][1:]), rng)
    image = render_page(writing, glyphs, backgrounds, rng)

    side = PAGE_SIZE // OUTPUT_STRIDE

    def split_cells(values: Array) -> Array:
        return values.reshape(side, OUTPUT_STRIDE, side, OUTPUT_STRIDE).transpose(0, 2, 1, 3).reshape(side, side, -1)

    cell_ink = split_cells(writing.target)
    labels = np.take_along_axis(split_cells(writing.labels), cell_ink.argmax(2)[..., None], 2)[..., 0]
    instances = np.array([(0, 0, 1, 1), *writing.instances], np.float32)
    axis = (np.arange(side, dtype=np.float32) + 0.5) * OUTPUT_STRIDE
    sizes = instances[:, 2:].max(1)
    sigmas = 0.07 * (sizes[:, None] + instances[:, 2:]) + 0.8
    profiles = np.exp(-0.5 * ((axis - instances[:, :2, None]) / sigmas[..., None]) ** 2)
    profiles[0] = 0
    heat_maps = profiles[:, 1, :, None] * profiles[:, 0, None, :]
    heat = heat_maps.max(0)
    labels = np.where((labels == 0) & (heat > 0.5), heat_maps.argmax(0), labels)
    maps = [
        heat * (range_index < 2),
        (instances[labels, 0] - axis) / CHARACTER_SIZE,
        (instances[labels, 1] - axis[:, None]) / CHARACTER_SIZE,
        np.log(sizes[labels] / CHARACTER_SIZE),
        (labels > 0) * np.maximum(np.minimum(3 * cell_ink.mean(2), 1), heat) * (1 if range_index < 2 else 0.1),
    ]
    return image.transpose(2, 0, 1), (writing.target[None] * 255).astype(np.uint8), np.array(maps, np.float32)


class TileSampler:
    """Random tiles from a rolling pool of pages. Each style is a list of uint8 glyph bitmaps with 255 on ink."""

    def __init__(self, styles: Sequence[Sequence[Array]], backgrounds: Sequence[Array] = ()) -> None:
        self.styles, self.backgrounds = styles, backgrounds
        self.pages: deque[tuple[Array, Array, Array]] = deque(maxlen=_POOL_SIZE)

    def sample_batch(self, batch_size: int, rng: Generator) -> SegmentationBatch:
        page_count = -(-batch_size // _TILES_PER_PAGE) if self.pages else batch_size
        self.pages.extend(synthesize_page(self.styles, self.backgrounds, rng) for _ in range(page_count))
        # Some batches have more and smaller tiles, each around one character, as in a photo of a single character.
        tile_size = rng.choice(_TILE_SIZES)
        side, page_side, tiles = tile_size // OUTPUT_STRIDE, PAGE_SIZE // OUTPUT_STRIDE, []
        for index in rng.integers(len(self.pages), size=batch_size * TILE_SIZE**2 // tile_size**2):
            top, left = rng.integers(page_side - side + 1, size=2)
            if tile_size < TILE_SIZE and len(centers := np.argwhere(self.pages[index][2][0] > 0.3)):
                top, left = np.clip(rng.choice(centers) - side // 2, 0, page_side - side)
            tiles.append(
                [
                    values[:, top * scale : (top + side) * scale, left * scale : (left + side) * scale]
                    for values, scale in zip(self.pages[index], (OUTPUT_STRIDE, OUTPUT_STRIDE, 1), strict=True)
                ]
            )
        images, ink, maps = (torch.from_numpy(np.stack(values)) for values in zip(*tiles, strict=True))
        return SegmentationBatch(images / 255, ink / 255, maps)


def compute_losses(output: SegmentationOutput, batch: SegmentationBatch) -> dict[str, Tensor]:
    """Weighted scalar losses, to be summed. Centers use the quality focal loss (Li et al., 2020)."""
    heat, offsets, log_sizes, weights = batch.maps.split([1, 2, 1, 1], 1)
    center_errors = F.binary_cross_entropy_with_logits(output.center_logits, heat, reduction="none")
    total_weight = weights.sum().clamp(min=1)
    return {
        "ink": 3 * F.binary_cross_entropy_with_logits(output.ink_logits, batch.ink),
        "center": 40 * (center_errors * (output.center_logits.sigmoid() - heat).square()).mean(),
        "offset": 2 * ((output.offsets - offsets).abs() * weights).sum() / total_weight,
        "size": 0.7 * ((output.log_sizes - log_sizes).abs() * weights).sum() / total_weight,
    }
