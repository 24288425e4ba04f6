"""Batches for the deformation model, and its loss."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from calli_model.config import ModelConfig
from calli_model.models.deformation_model import (
    DeformationModel,
    StrokeBatch,
    get_structure_weights,
    pad_control_points,
)
from calli_model.prompt.style import StyleCondition

from .shards import GlyphDataset

_KEPT_FRACTION = 0.7  # of each style's registrations; the worst are mostly other variants, or mismatched strokes
_MAX_BATCH_RATIO = 3  # pairs per glyph of an ink batch, as they cost far less
_MAX_EPOCHS = 10  # in one run; with more, the model memorizes the pairs


class DeformationBatch(NamedTuple):
    strokes: StrokeBatch
    mixture_weights: Tensor  # (B or 1, scripts + styles)
    target_points: Tensor  # (B, strokes, CONTROL_POINT_COUNT, 2)


def compute_deformation_loss(model: DeformationModel, batch: DeformationBatch) -> Tensor:
    """Use distances, not squares: the median of several ways to write a stroke is one of them, and the mean is not."""
    displacements, residual_scales = model(batch.strokes, batch.mixture_weights)
    residuals = batch.strokes.control_points + displacements - batch.target_points
    position_error = (residuals.square().sum(3) + 1e-5).sqrt().mean(2)
    shape_error = (residuals.diff(dim=2).square().sum(3) + 1e-6).sqrt().mean(2)
    errors = position_error + 3 * shape_error + 0.2 * (residual_scales - position_error.detach()).abs()
    return 10 * (errors * batch.strokes.mask).sum() / batch.strokes.stroke_counts.sum()


class DeformationBatchSampler:
    def __init__(self, dataset: GlyphDataset, config: ModelConfig, run_sample_count: int = 1) -> None:
        self.config = config
        groups = (group.table for _, group in dataset.filter_registered().group_by_class())
        kept = np.concatenate([rows[rows["error"].argsort()[: int(len(rows) * _KEPT_FRACTION) + 1]] for rows in groups])
        self.dataset = replace(dataset, table=kept[kept["stroke_count"].argsort(kind="stable")])
        self._batch_ratio = min(_MAX_BATCH_RATIO, _MAX_EPOCHS * len(kept) / run_sample_count)

    def __call__(self, batch_size: int, rng: Generator) -> DeformationBatch:
        # Similar stroke counts need little padding. Reflecting at the ends keeps every pair equally likely.
        offsets = rng.uniform(-0.2, 0.2, math.ceil(batch_size * self._batch_ratio))
        fractions = 1 - np.abs(1 - np.abs(rng.random() + offsets))
        inputs, targets, has_stroke_order, weights = [], [], [], []
        for glyph in self.dataset.select((fractions * (len(self.dataset) - 1e-6)).astype(int)):
            label, registration = glyph.label, glyph.registration
            assert registration  # only registered glyphs are kept
            points, target = registration.read_control_points()
            inputs.append(points + rng.normal(0, 0.004, (len(points), 1, 2)))
            targets.append(target)
            has_stroke_order.append(registration.has_stroke_order and rng.random() > 0.15)  # rare characters lack it
            style = label.get_style_condition(self.config) if rng.random() > 0.12 else StyleCondition(label.script)
            weights.append(get_structure_weights(style, self.config))
        strokes = StrokeBatch.collate(inputs, has_stroke_order)
        return DeformationBatch(strokes, torch.tensor(weights), pad_control_points(targets))
