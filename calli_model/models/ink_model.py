"""The ink model: a conditional U-Net that draws brush ink along a skeleton, with its two encoders."""

from typing import NamedTuple

import torch
from diffusers import UNet2DConditionModel
from torch import Tensor, nn
from torch.nn import functional

from ..config import ModelConfig
from .encoders import PromptEmbedding, PromptEncoder, SkeletonEncoder, StylePromptEncoder


class UNetConditioning(NamedTuple):
    """The U-Net's inputs that stay the same at every sampling step."""

    proximity_maps: Tensor  # (B, 1, size, size): exp(-distance to the skeleton / decay)
    context: Tensor  # (B, tokens, cross_attention_dim)
    style: Tensor  # (B, style_dim)


class InkModel(nn.Module):
    """The layers that both recipes share. Subclasses define `forward(noisy, timesteps, conditioning)`."""

    def __init__(self, config: ModelConfig, prompt_encoder: PromptEncoder, image_channels: int) -> None:
        super().__init__()
        architecture = config.architecture
        self.unshuffle_factor = architecture.pixel_unshuffle_factor
        self.prompt_encoder = prompt_encoder
        self.skeleton_encoder = SkeletonEncoder(config)
        level_count, attention_count = len(architecture.block_out_channels), architecture.cross_attention_levels
        prefixes = [""] * (level_count - attention_count) + ["CrossAttn"] * attention_count
        self.unet = UNet2DConditionModel(
            in_channels=self.unshuffle_factor**2 * image_channels,
            out_channels=self.unshuffle_factor**2,
            block_out_channels=architecture.block_out_channels,
            layers_per_block=architecture.layers_per_block,
            down_block_types=tuple(f"{prefix}DownBlock2D" for prefix in prefixes),
            up_block_types=tuple(f"{prefix}UpBlock2D" for prefix in reversed(prefixes)),
            cross_attention_dim=architecture.cross_attention_dim,
            attention_head_dim=4,  # diffusers reads this as the number of heads
            use_linear_projection=True,
            norm_num_groups=8,
            resnet_time_scale_shift="scale_shift",
            time_embedding_dim=architecture.style_dim,
            class_embed_type="identity",
        )

    def encode(
        self, proximity_maps: Tensor, *prompts: PromptEmbedding, character_indices: Tensor | None = None
    ) -> list[UNetConditioning]:
        """Return one conditioning per prompt. A prompt has one row per map, or one row for all.

        `character_indices` (B,) count from 1 in `ModelConfig.characters`, and 0 means none.
        """
        count, tokens = len(proximity_maps), self.skeleton_encoder(proximity_maps)
        return [
            UNetConditioning(
                proximity_maps,
                self._add_characters(torch.cat([tokens, prompt.tokens.expand(count, -1, -1)], 1), character_indices),
                prompt.style.expand(count, -1),
            )
            for prompt in prompts
        ]

    def _add_characters(self, context: Tensor, character_indices: Tensor | None) -> Tensor:
        return context

    def _run_unet(self, image: Tensor, timesteps: Tensor, conditioning: UNetConditioning) -> Tensor:
        dtype = self.unet.conv_in.weight.dtype
        patches = functional.pixel_unshuffle(image, self.unshuffle_factor).contiguous(memory_format=torch.channels_last)
        output = self.unet(
            patches.to(dtype),
            timesteps,
            conditioning.context.to(dtype),
            class_labels=conditioning.style.to(dtype),
            return_dict=False,
        )[0]
        return functional.pixel_shuffle(output, self.unshuffle_factor).float()


class LogitInkModel(InkModel):
    """The default recipe's network. The skeleton is also an input channel."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, StylePromptEncoder(config), image_channels=2)

    def forward(self, noisy: Tensor, timesteps: Tensor, conditioning: UNetConditioning) -> Tensor:
        """(B, 1, size, size) noisy ink -> logits of the clean ink, of the same shape."""
        image = torch.cat([noisy, 4 * conditioning.proximity_maps - 1], 1)
        # Confident logits are large, and a newly initialized convolution is slow to reach that scale.
        return 4 * self._run_unet(image, timesteps, conditioning)


class NoiseInkModel(InkModel):
    """The paper's network: cross-attention only, a frozen BERT, and a character embedding."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, PromptEncoder(config), image_channels=1)
        self.prompt_encoder.bert.requires_grad_(False)
        width = config.architecture.cross_attention_dim
        self.characters = nn.Embedding(len(config.characters) + 1, width, padding_idx=0)

    def _add_characters(self, context: Tensor, character_indices: Tensor | None) -> Tensor:
        return context if character_indices is None else context + self.characters(character_indices)[:, None]

    def forward(self, noisy: Tensor, timesteps: Tensor, conditioning: UNetConditioning) -> Tensor:
        """(B, 1, size, size) noisy ink -> the predicted noise, of the same shape."""
        return self._run_unet(noisy, timesteps, conditioning)
