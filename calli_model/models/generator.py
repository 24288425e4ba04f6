"""The structure generator: a U-Net that denoises a glyph, given a reference skeleton and a style."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .generator_layers import GROUP_COUNT, FeedForward, ResnetBlock, SelfAttention, Transformer2D

IMAGE_SIZE = 128  # px
SKELETON_RADIUS = 5.0  # px; the skeleton input is max(0, 1 - distance / SKELETON_RADIUS)
SCRIPTS = ("楷书", "行书", "草书", "隶书", "篆书")  # the first columns of `style_weights`; the styles follow
# The columns of `controls`. With `free` at 1 the network writes the style's own structure of the skeleton's character.
# At 0 it follows the skeleton within `tolerance` (0 to 1). The others are the prompt's attributes (-1.4 to 1.4).
CONTROLS = ("free", "tolerance", "stroke_weight", "aspect", "erosion")
_PIXEL_UNSHUFFLE_FACTOR = 4
_VIT_PATCH_SIZE = 16
_STYLE_TOKEN_COUNT = 3
_LOGIT_SCALE = 4


@dataclass(frozen=True, kw_only=True)
class GeneratorArchitecture:
    """Layer sizes. The last of `block_out_channels` and `context_dim` are multiples of 64."""

    block_out_channels: tuple[int, ...] = (64, 160, 320)
    transformer_depth: int = 2
    context_dim: int = 256
    vit_depth: int = 4
    embedding_dim: int = 320


class GeneratorConditioning(NamedTuple):
    """Encoder outputs, constant during sampling."""

    skeleton: Tensor  # (B, 1, 128, 128), 0 to 1
    context: Tensor  # (B, 68, context_dim)
    style: Tensor  # (B, embedding_dim)


class SkeletonVit(nn.Module):
    """A ViT from (B, 1, 128, 128) to (B, 65, channels)."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.patch_embeddings = nn.Conv2d(1, channels, _VIT_PATCH_SIZE, _VIT_PATCH_SIZE)
        token_count = (IMAGE_SIZE // _VIT_PATCH_SIZE) ** 2 + 1  # the first token has no patch
        self.position_embeddings = nn.Parameter(nn.init.normal_(torch.empty(token_count, channels), std=0.02))
        self.layers = nn.Sequential()
        for _ in range(depth):
            self.layers.append(SelfAttention(channels, bias=True, eps=1e-12))
            self.layers.append(FeedForward(channels, is_gated=False, eps=1e-12))
        self.norm = nn.LayerNorm(channels, 1e-12)

    def forward(self, images: Tensor) -> Tensor:
        tokens = functional.pad(self.patch_embeddings(images).flatten(2).mT, (0, 0, 1, 0))
        return self.norm(self.layers(tokens + self.position_embeddings))


class StructureGenerator(nn.Module):
    """Predicts the logits of the clean glyph from `(1 - sigma) * (2 * ink - 1) + sigma * noise`."""

    def __init__(self, style_count: int, architecture: GeneratorArchitecture | None = None) -> None:
        super().__init__()
        self.architecture = sizes = architecture or GeneratorArchitecture()
        widths, dim = sizes.block_out_channels, sizes.embedding_dim
        self.vit = SkeletonVit(sizes.context_dim, sizes.vit_depth)
        self.style_embeddings = nn.Parameter(nn.init.normal_(torch.empty(len(SCRIPTS) + style_count, dim), std=0.5))
        self.control_embeddings = nn.Parameter(nn.init.normal_(torch.empty(len(CONTROLS), dim), std=0.7))
        self.style_mlp = nn.Sequential(nn.Linear(dim, 2 * dim), nn.SiLU(), nn.Linear(2 * dim, dim))
        self.style_projection = nn.Linear(dim, _STYLE_TOKEN_COUNT * sizes.context_dim)
        self.time_mlp = nn.Sequential(nn.Linear(widths[0], dim), nn.SiLU(), nn.Linear(dim, dim))

        patch_channels = _PIXEL_UNSHUFFLE_FACTOR**2
        self.conv_in = nn.Conv2d(2 * patch_channels + 8, widths[0], 3, padding=1)
        levels = list(pairwise((widths[0], *widths)))  # (input channels, output channels), finest first
        self.down_blocks = nn.ModuleList(ResnetBlock(inputs, outputs, dim) for inputs, outputs in levels)
        self.downsamplers = nn.ModuleList(nn.Conv2d(width, width, 3, 2, 1) for width in widths[:-1])
        self.mid_blocks = nn.ModuleList(ResnetBlock(widths[-1], widths[-1], dim) for _ in range(2))
        self.up_blocks = nn.ModuleList()
        channels = widths[-1]
        for inputs, outputs in reversed(levels):
            self.up_blocks.append(ResnetBlock(channels + outputs, outputs, dim))
            self.up_blocks.append(ResnetBlock(outputs + inputs, outputs, dim))
            channels = outputs
        self.upsamplers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for width in widths[:0:-1])
        # All are at the coarsest level: one on the way down, one in the middle and two on the way up.
        self.transformers = nn.ModuleList(
            Transformer2D(widths[-1], sizes.context_dim, sizes.transformer_depth) for _ in range(4)
        )
        self.norm_out = nn.GroupNorm(GROUP_COUNT, widths[0])
        self.conv_out = nn.Conv2d(widths[0], patch_channels, 3, padding=1)

    def encode(
        self, skeleton: Tensor, style_weights: Tensor, controls: Tensor, style_offset: Tensor | float = 0.0
    ) -> GeneratorConditioning:
        """Encode `skeleton` (B, 1, 128, 128), `style_weights` (B, scripts + styles) and `controls` (B, 5).

        `style_offset` (embedding_dim,) is added to the style embedding, for a style that has no row in the table.
        """
        dtype = self.style_embeddings.dtype
        embedding = style_weights.to(dtype) @ self.style_embeddings + controls.to(dtype) @ self.control_embeddings
        style = self.style_mlp((embedding + style_offset).to(dtype))
        style_tokens = self.style_projection(style).unflatten(1, (_STYLE_TOKEN_COUNT, -1))
        skeleton_tokens = self.vit((3 * skeleton - 1).to(dtype)).to(style.dtype)
        return GeneratorConditioning(skeleton, torch.cat([skeleton_tokens, style_tokens], 1), style)

    def denoise(self, noisy: Tensor, sigma: Tensor, conditioning: GeneratorConditioning) -> Tensor:
        """Map `noisy` (B, 1, 128, 128) at `sigma` (B,), from 0 to 1, to float32 logits of the same shape."""
        skeleton, context, style = conditioning
        embedding = functional.silu(self.time_mlp(self._embed_sigma(sigma).to(style.dtype)) + style)
        patches = functional.pixel_unshuffle(torch.cat([noisy, 3 * skeleton - 1], 1), _PIXEL_UNSHUFFLE_FACTOR)
        patches = torch.cat([patches, _embed_positions(patches)], 1)
        features = self.conv_in(patches.to(style.dtype, memory_format=torch.channels_last))

        skips = [features]
        for block, downsampler in zip(self.down_blocks, self.downsamplers, strict=False):
            skips.append(features := block(features, embedding))
            skips.append(features := downsampler(features))
        skips.append(features := self.transformers[0](self.down_blocks[-1](features, embedding), context))
        features = self.transformers[1](self.mid_blocks[0](features, embedding), context)
        features = self.mid_blocks[1](features, embedding)
        for index, block in enumerate(self.up_blocks):
            if index and index % 2 == 0:
                features = self.upsamplers[index // 2 - 1](functional.interpolate(features, scale_factor=2))
            features = block(torch.cat([features, skips.pop()], 1), embedding)
            if index < 2:
                features = self.transformers[2 + index](features, context)
        output = self.conv_out(functional.silu(self.norm_out(features)))
        return _LOGIT_SCALE * functional.pixel_shuffle(output, _PIXEL_UNSHUFFLE_FACTOR).float()

    def forward(
        self, noisy: Tensor, sigma: Tensor, skeleton: Tensor, style_weights: Tensor, controls: Tensor
    ) -> Tensor:
        """`encode`, then `denoise`."""
        return self.denoise(noisy, sigma, self.encode(skeleton, style_weights, controls))

    def _embed_sigma(self, sigma: Tensor) -> Tensor:
        frequency_count = self.architecture.block_out_channels[0] // 2
        exponents = torch.arange(frequency_count, device=sigma.device) / frequency_count
        phases = 1000 * sigma[:, None].float() * (-math.log(10_000) * exponents).exp()
        return torch.cat([phases.cos(), phases.sin()], 1)


def _embed_positions(features: Tensor) -> Tensor:
    """Return (B, 8, H, W) sinusoids of the row and the column of a square feature map."""
    axis = torch.linspace(0, math.pi, features.shape[-1], device=features.device)
    grids = torch.meshgrid(axis, axis, indexing="ij")
    waves = [wave(frequency * grid) for grid in grids for frequency in (1, 4) for wave in (torch.sin, torch.cos)]
    return torch.stack(waves).expand(len(features), -1, -1, -1)
