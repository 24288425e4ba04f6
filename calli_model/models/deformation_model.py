"""A transformer over a reference skeleton's strokes, which predicts where a style puts each of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..config import ModelConfig
from ..prompt.style import StyleCondition
from ..prompt.vocabulary import SCRIPTS
from ..structure.control_points import CONTROL_POINT_COUNT
from ..structure.deformation_parameters import PARAMETER_COUNT
from ..types import Array

_OCTAVE_COUNT = 4  # of the Fourier features
_ORDER_EMBEDDING_COUNT = 24  # strokes further than this from either end of the stroke order share one embedding


class StrokeBatch(NamedTuple):
    control_points: Tensor  # (B, strokes, CONTROL_POINT_COUNT, 2), padded with zeros
    stroke_counts: Tensor  # (B,)
    has_stroke_order: Tensor  # (B,) bool

    @classmethod
    def collate(cls, control_points: Sequence[Array], has_stroke_order: Sequence[bool]) -> Self:
        stroke_counts = torch.tensor([len(points) for points in control_points])
        return cls(pad_control_points(control_points), stroke_counts, torch.tensor(has_stroke_order))

    @property
    def mask(self) -> Tensor:
        """(B, strokes) bool, False on padding."""
        indices = torch.arange(self.control_points.shape[1], device=self.stroke_counts.device)
        return indices < self.stroke_counts[:, None]


def pad_control_points(control_points: Sequence[Array]) -> Tensor:
    batch = np.zeros((len(control_points), max(map(len, control_points)), CONTROL_POINT_COUNT, 2), np.float32)
    for row, points in zip(batch, control_points, strict=True):
        row[: len(points)] = points
    return torch.from_numpy(batch)


def get_structure_weights(style: StyleCondition, config: ModelConfig) -> list[float]:
    """Return the mixture weights, without the styles that never wrote this script: they cannot deform it."""
    weights = {
        name: weight for name, weight in style.style_weights.items() if style.script in config.styles.get(name, ())
    }
    return replace(style, style_weights=weights).get_mixture_weights(config.styles)


class DeformationModel(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        transformer = config.architecture.deformation
        width = transformer.width
        self.style_table = nn.Parameter(torch.randn(len(SCRIPTS) + len(config.styles), width) * 0.2)
        self.order_table = nn.Parameter(torch.randn(2, _ORDER_EMBEDDING_COUNT, width) * 0.1)
        # Each style's deformation parameters in its main script. They are fitted after training, not by gradient.
        self.deformation_table = nn.Parameter(torch.zeros(len(config.styles), PARAMETER_COUNT), requires_grad=False)
        feature_count = 2 * CONTROL_POINT_COUNT + 2 * (CONTROL_POINT_COUNT - 1) + 3 * 2 * 2 * _OCTAVE_COUNT
        self.embed = nn.Sequential(nn.Linear(feature_count, width), nn.GELU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, transformer.heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(transformer.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, 2 * CONTROL_POINT_COUNT + 4 + 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, strokes: StrokeBatch, mixture_weights: Tensor) -> tuple[Tensor, Tensor]:
        """Predict the control points' median displacements, and the (B, strokes) scale of real glyphs' residuals.

        `mixture_weights` is (B or 1, scripts + styles). Both results are in normalized coordinates.
        """
        points = strokes.control_points - 0.5
        centers = points.mean(2, keepdim=True)
        segments = points.diff(dim=2)
        frequencies = torch.pi * 2 ** torch.arange(_OCTAVE_COUNT, device=points.device)
        phases = torch.cat([points[:, :, :1], points[:, :, -1:], centers], 2)[..., None] * frequencies
        features = [4 * points, segments / (segments.norm(dim=3, keepdim=True) + 1e-3), phases.sin(), phases.cos()]
        tokens = self.embed(torch.cat([feature.flatten(2) for feature in features], 2))
        indices, last = torch.arange(points.shape[1], device=points.device), _ORDER_EMBEDDING_COUNT - 1
        from_start = self.order_table[0, indices.clamp(max=last)]
        from_end = self.order_table[1, (strokes.stroke_counts[:, None] - 1 - indices).clamp(0, last)]
        tokens = tokens + (from_start + from_end) * strokes.has_stroke_order[:, None, None]
        style = (mixture_weights @ self.style_table)[:, None]
        for layer in self.layers:
            tokens = layer(tokens + style, src_key_padding_mask=~strokes.mask)
        offsets, linear, log_scale = self.head(self.norm(tokens)).float().split([2 * CONTROL_POINT_COUNT, 4, 1], 2)
        # A linear map of each stroke rotates and stretches it while keeping it straight.
        mapped = ((points - centers)[..., None] * linear.unflatten(2, (1, 2, 2))).sum(3)
        return 0.05 * offsets.unflatten(2, (CONTROL_POINT_COUNT, 2)) + 0.25 * mapped, 0.04 * log_scale[..., 0].exp()
