"""Augment the generator's batches on the device, with no branch on any tensor, so that a CUDA graph can hold them."""

import math
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from calli_model.models.generator import SCRIPTS, SKELETON_RADIUS
from calli_model.prompt.style import StyleCondition

from .corpus import CURSIVE_ID, FIELD_RADIUS, PEER_COUNT, SEAL_ID, DeviceCorpus
from .warping import create_identity_grid, sample_axis_noise, sample_smooth_field, warp_images

_LOG_STRETCH = math.log(min(StyleCondition(aspect=1).scale_factors))
_PEER_FRACTION = 0.09  # of the batch takes another calligrapher's skeleton, as restyling does


class GeneratorBatch(NamedTuple):
    ink: Tensor  # (B, 1, 128, 128), from 0 to 1
    noise: Tensor  # (B, 1, 128, 128)
    sigma: Tensor  # (B,)
    skeleton: Tensor  # (B, 1, 128, 128)
    style_weights: Tensor  # (B, scripts + styles)
    controls: Tensor  # (B, 5); see `models.generator.CONTROLS`


def convert_field_to_skeleton(fields: Tensor, scale: Tensor | float = 1.0) -> Tensor:
    """Narrow stored fields to the network's radius. `scale` is the factor by which they have been resized."""
    return (1 - (1 - fields) * (FIELD_RADIUS / SKELETON_RADIUS) * scale).clamp(min=0)


def encode_style_ids(script_ids: Tensor, style_ids: Tensor, style_count: int) -> Tensor:
    """Return (B, scripts + styles) one-hot weights. Ids count from 1, and 0 selects nothing."""
    pairs = (script_ids, len(SCRIPTS)), (style_ids, style_count)
    return torch.cat([ids[:, None] == torch.arange(1, count + 1, device=ids.device) for ids, count in pairs], 1).float()


def _per_image(values: Tensor) -> Tensor:
    return values.view(-1, 1, 1, 1)


def build_batch(corpus: DeviceCorpus, rows: Tensor, style_count: int, free_fraction: float = 0.76) -> GeneratorBatch:
    """Augment the glyphs at `rows`.

    About `free_fraction` of them are conditioned on their character's reference, and so teach the style's own
    structure. The others are conditioned on their own skeleton, warped within a tolerance, and teach restyling.
    """
    count, device = len(rows), rows.device
    rand, randn = partial(torch.rand, count, device=device), partial(torch.randn, count, device=device)
    scripts, choice = corpus.scripts[rows], rand()
    is_free = (choice < free_fraction) & (scripts != SEAL_ID) & corpus.has_label[rows]
    is_peer = is_free & (choice < _PEER_FRACTION)
    references = 2 * corpus.labels[rows] + ((scripts == CURSIVE_ID) & (rand() < 0.7))
    peers = corpus.peers[rows, torch.randint(PEER_COUNT, (count,), device=device)]
    fields = torch.where(is_free & ~is_peer, references, corpus.glyph_field_offset + torch.where(is_peer, peers, rows))
    tolerance = (1.5 * rand() - 0.4).clamp(0, 1) * ~is_free
    aspect = (2.8 * rand() - 1.4) * (rand() < 0.1)
    stretch = (_LOG_STRETCH * torch.stack([-aspect, aspect], 1).clamp(min=0)).exp()[..., None, None]

    identity = create_identity_grid(device)
    axis_noise, smooth_field = (
        partial(sample_axis_noise, count, device),
        partial(sample_smooth_field, count, device=device),
    )
    shared = identity * (1.01 + 0.025 * axis_noise().clamp(-2, 2)) + 0.015 * axis_noise()
    shared = shared + 0.018 * smooth_field(4) * _per_image(rand() < 0.4)
    jitter = 0.055 * smooth_field(4) + 0.026 * smooth_field(7) + identity * (0.05 + 0.09 * axis_noise())
    jitter = jitter * _per_image(tolerance + 0.15 * is_free * rand())
    ink_scale = corpus.scales[rows] * torch.where(is_free, 1, 1.03 - 0.25 * rand() ** 2)
    skeleton_scale = _per_image(torch.where(is_free, torch.where(is_peer, corpus.reference_scales[rows], 1), ink_scale))
    ink_grid = shared / (_per_image(ink_scale) * stretch)
    skeleton_grid = (shared + jitter) / (skeleton_scale * torch.where(_per_image(is_free), 1, stretch))
    ink = warp_images(corpus.get_ink(rows), ink_grid)
    skeleton = convert_field_to_skeleton(
        warp_images(corpus.get_fields(fields), skeleton_grid), skeleton_scale.clamp(min=0.56)
    )
    skeleton = skeleton * _per_image(~is_free | (rand() > 0.05))  # dropout, for guidance away from a blank

    # The rows are in random order, so the first eighth is made bold or thin, and the next sixteenth is eroded.
    indices, end = torch.arange(count, device=device), count // 8 + count // 16
    stroke_weight = (2.8 * rand() - 1.4) * (indices < count // 8)
    erosion = (0.5 + 0.9 * rand()) * (indices >= count // 8) * (indices < end)
    if end:
        own_fields = warp_images(corpus.get_fields(corpus.glyph_field_offset + rows[:end]), ink_grid[:end])
        ink[:end] = _apply_attributes(ink[:end], own_fields, stroke_weight[:end], erosion[:end])
    ink = functional.avg_pool2d(ink, 2)

    style_weights = encode_style_ids(scripts * (rand() > 0.02), corpus.styles[rows] * (rand() > 0.08), style_count)
    # Structure is settled above sigma 0.9, so most samples lie there.
    sigma = torch.where(rand() < 0.04, 1, torch.sigmoid(torch.where(is_free, 2.3, 1.7) + 1.35 * randn()))
    controls = torch.stack([is_free.float(), tolerance, stroke_weight, aspect, erosion], 1)
    return GeneratorBatch(ink, torch.randn_like(ink), sigma, skeleton, style_weights, controls)


def _apply_attributes(ink: Tensor, fields: Tensor, stroke_weight: Tensor, erosion: Tensor) -> Tensor:
    """Threshold the blurred ink at a shifted or noisy level. The centerlines in `fields` stay inked."""
    resize = partial(functional.interpolate, size=ink.shape[-1], mode="bilinear")
    centerlines = resize((1.35 - FIELD_RADIUS * (1 - fields)).clamp(0, 1)) * ink
    fine, coarse = (resize(torch.randn(len(ink), 1, side, side, device=ink.device)) for side in (56, 20))
    level = 0.5 - 0.24 * _per_image(stroke_weight) + (0.14 * fine + 0.12 * coarse) * _per_image(erosion)
    blurred = ink
    for _ in range(3):
        blurred = functional.avg_pool2d(blurred, 5, 1, 2)
    changed = (0.5 + 7 * (blurred - level.clamp(0.12, 0.88))).clamp(0, 1).maximum(centerlines)
    return changed.maximum(ink * _per_image(stroke_weight > 0))
