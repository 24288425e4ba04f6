"""A small U-Net that marks the ink, the center of each character and the character that each pixel belongs to."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

INPUT_MULTIPLE = 16  # px; the input's height and width are multiples of this
OUTPUT_STRIDE = 4  # input px per cell of the center, offset and size maps
CHARACTER_SIZE = 44  # px; the long side of a character at which pages are segmented, and the unit of the outputs
SCRIPTS = ("楷书", "行书", "草书", "隶书", "篆书")  # the classes of `script_head`
_CHANNELS = (16, 32, 64, 96)


class SegmentationOutput(NamedTuple):
    ink_logits: Tensor  # (B, 1, H, W)
    center_logits: Tensor  # (B, 1, H / 4, W / 4); peaks at the center of each character's bounding box
    offsets: Tensor  # (B, 2, H / 4, W / 4); x and y from a cell to its character's center, in CHARACTER_SIZE
    log_sizes: Tensor  # (B, 1, H / 4, W / 4); log(long side of the character / CHARACTER_SIZE)


def _build_convolution(in_channels: int, out_channels: int, kernel_size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, (kernel_size - 1) // 2, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


class _ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_build_convolution(channels, channels), _build_convolution(channels, channels)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return F.relu(features + self.layers(features))


def _normalize_contrast(images: Tensor) -> Tensor:
    """(B, 3, H, W) RGB to (B, 5, H, W): RGB standardized over 80 px windows, then luminance and redness."""

    def compute_local_mean(values: Tensor) -> Tensor:
        pooled = F.avg_pool2d(F.avg_pool2d(values, INPUT_MULTIPLE), 5, 1, 2, count_include_pad=False)
        return F.interpolate(pooled, scale_factor=INPUT_MULTIPLE, mode="bilinear")

    detail = images - compute_local_mean(images)
    deviation = compute_local_mean(detail.square().mean(1, keepdim=True)).sqrt()
    luminance, redness = 2 * images.mean(1, keepdim=True) - 1, 2 * (images[:, :1] - images[:, 1:2])
    return torch.cat([detail / (deviation + 0.02), luminance, redness], 1)


class SegmentationNetwork(nn.Module):
    """Fully convolutional, so that a page of any size can be processed in tiles."""

    def __init__(self) -> None:
        super().__init__()
        first, second, third, fourth = _CHANNELS
        self.conv_in = _build_convolution(5, first, 4, 2)
        self.down_blocks = nn.ModuleList(
            [
                nn.Sequential(_build_convolution(first, second, 3, 2), _build_convolution(second, second)),
                nn.Sequential(_build_convolution(second, third, 3, 2), _ResidualBlock(third)),
                nn.Sequential(_build_convolution(third, fourth, 3, 2), _ResidualBlock(fourth), _ResidualBlock(fourth)),
            ]
        )
        self.projections = nn.ModuleList(nn.Conv2d(_CHANNELS[level + 1], _CHANNELS[level], 1) for level in (2, 1, 0))
        self.up_blocks = nn.ModuleList(_build_convolution(channels, channels) for channels in (third, second, first))
        self.character_head = nn.Conv2d(second, 4, 3, padding=1)
        self.ink_head = nn.Conv2d(first, 4, 1)
        self.script_head = nn.Linear(2 * sum(_CHANNELS), len(SCRIPTS)).requires_grad_(False)  # fitted after training

    def encode(self, images: Tensor) -> list[Tensor]:
        """The (B, C, H / stride, W / stride) feature maps of `images` at strides 2, 4, 8 and 16."""
        features = [self.conv_in(_normalize_contrast(images).contiguous(memory_format=torch.channels_last))]
        for block in self.down_blocks:
            features.append(block(features[-1]))
        return features

    def forward(self, images: Tensor) -> SegmentationOutput:
        """`images` is (B, 3, H, W) RGB from 0 to 1, with ink of either polarity."""
        skips = self.encode(images)
        decoded = [skips.pop()]
        for projection, block in zip(self.projections, self.up_blocks, strict=True):
            decoded.append(block(skips.pop() + F.interpolate(projection(decoded[-1]), scale_factor=2)))
        center_logits, offsets, log_sizes = self.character_head(decoded[-2]).split([1, 2, 1], 1)
        ink_logits = F.pixel_shuffle(self.ink_head(decoded[-1]), 2)
        return SegmentationOutput(2 * ink_logits - 1, 2 * center_logits - 3, 0.5 * offsets, 0.5 * log_sizes)
