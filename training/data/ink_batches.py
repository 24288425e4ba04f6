"""Batches for the ink model. Each follows from its generator alone, noise included."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator

from calli_model.config import ModelConfig
from calli_model.models.encoders import tokenize_styles
from calli_model.prompt.style import StyleCondition
from calli_model.prompt.vocabulary import SCRIPTS
from calli_model.recipes.interface import InkBatch
from calli_model.skeleton.strokes import Strokes, render_proximity_map
from calli_model.types import Array

from .augmentation import apply_attributes, apply_random_affine, jitter_skeleton
from .sampling import WeightedSampler
from .shards import GlyphDataset, Label

_TYPICAL_STROKE_COUNT = 12


class InkExample(NamedTuple):
    coverage: Array  # (CANVAS_SIZE, CANVAS_SIZE) uint8
    strokes: Strokes
    style: StyleCondition
    char: str = ""
    jitter_scale: float = 0.0


def augment_example(
    ink: Array, strokes: Strokes, style: StyleCondition, char: str, rng: Generator, jitter_gain: float = 1.0
) -> InkExample:
    """`ink` is bool. `jitter_gain` scales the jitter that is applied, but not the value that the model is told."""
    coverage, strokes = apply_random_affine(ink, strokes, style, rng)
    jitter_scale = 0.0 if rng.random() < 0.35 else min(rng.uniform(0, 1.4), 1.0)
    coverage = apply_attributes(coverage, strokes, style, rng)
    return InkExample(coverage, jitter_skeleton(strokes, jitter_gain * jitter_scale, rng), style, char, jitter_scale)


def collate_examples(examples: Sequence[InkExample], config: ModelConfig, rng: Generator) -> InkBatch:
    size, count = config.architecture.image_size, len(examples)
    ink = np.stack([cv2.resize(example.coverage, (size, size), interpolation=cv2.INTER_AREA) for example in examples])
    proximity_maps = np.stack([render_proximity_map(example.strokes, size) for example in examples])
    quantiles = (rng.permutation(count) + rng.random(count)) / count  # stratified, to lower the gradient's variance
    return InkBatch(
        torch.from_numpy(ink)[:, None] / 255,
        torch.from_numpy(proximity_maps)[:, None],
        tokenize_styles(
            config, [example.style for example in examples], [example.jitter_scale for example in examples]
        ),
        torch.tensor([config.characters.find(example.char) + 1 for example in examples]),
        torch.from_numpy(rng.standard_normal((count, 1, size, size), np.float32)),
        torch.from_numpy(quantiles).float(),
    )


class InkBatchSampler:
    def __init__(self, dataset: GlyphDataset, config: ModelConfig) -> None:
        self.dataset, self.config = dataset, config
        named = [(script, style if style in config.styles else "") for script, style in dataset.classes]
        groups = np.array([named.index(style_class) for style_class in named])[dataset.table["class_index"]]
        # A style's probability is proportional to the square root of its size, so small ones are learned but not
        # memorized. Within it, simple characters weigh more: they are most of any text, and few of a corpus's rows.
        stroke_counts = np.where(dataset.table["stroke_count"], dataset.table["stroke_count"], _TYPICAL_STROKE_COUNT)
        weights = (_TYPICAL_STROKE_COUNT / stroke_counts).clip(0.7, 3)
        weights *= np.bincount(groups)[groups] ** 0.5 / np.bincount(groups, weights)[groups]
        self.row_sampler = WeightedSampler(weights)

    def __call__(self, batch_size: int, rng: Generator) -> InkBatch:
        examples = []
        for glyph in self.dataset.select(self.row_sampler(batch_size, rng)):
            # Typed text arrives as reference skeletons, whose corners and crossings differ from a thinned glyph's.
            registration = glyph.registration
            source = registration if registration and registration.is_inlier and rng.random() < 0.7 else glyph
            style = self._sample_style(glyph.label, rng)
            examples.append(augment_example(glyph.read_ink(), source.read_strokes(), style, glyph.label.char, rng))
        return collate_examples(examples, self.config, rng)

    def _sample_style(self, label: Label, rng: Generator) -> StyleCondition:
        """Return the true style, with the dropout and mixing that guidance and prompts need, and random attributes."""
        style, styles, choice = label.get_style_condition(self.config), self.config.styles, rng.random()
        if choice < 0.08:
            style = StyleCondition()
        elif choice < 0.16 or not style.style_weights:
            style = StyleCondition(label.script)
        elif choice < 0.19:
            style = replace(style, script=None)
        elif choice < 0.27 and len(styles[label.style]) == 1:  # a style keeps its strokes in a script it never wrote
            style = replace(style, script=str(rng.choice(list(SCRIPTS))))
        elif choice < 0.32 and (other := str(rng.choice(list(styles)))) != label.style:
            weight = rng.beta(3, 2)
            style = replace(style, style_weights={label.style: weight, other: 1 - weight})
        elif choice < 0.35:  # a LoRA's name, which must not disturb the styles that it starts from
            name = "".join(self.config.vocabulary[row] for row in rng.integers(5, len(self.config.vocabulary), size=3))
            style = replace(style, style_weights={**style.style_weights, name: 0.0})
        magnitudes = rng.uniform(0.4, 1.5, 3) * (rng.random(3) < (0.16, 0.08, 0.07))
        stroke_weight, aspect, erosion = (magnitudes * [*rng.choice([-1, 1], 2), 1]).tolist()
        return replace(style, stroke_weight=stroke_weight, aspect=aspect, erosion=erosion)
