"""Weighted sampling of a data set's rows."""

import numpy as np
from numpy.random import Generator

from calli_model.types import Array

from .shards import GlyphDataset


class WeightedSampler:
    """Samples indices with replacement. Unlike `Generator.choice`, it sums the weights only once."""

    def __init__(self, weights: Array) -> None:
        self.cumulative_weights = np.cumsum(weights, dtype=np.float64)

    def __call__(self, count: int, rng: Generator) -> Array:
        return np.searchsorted(self.cumulative_weights, rng.random(count) * self.cumulative_weights[-1], "right")


def compute_balancing_weights(dataset: GlyphDataset) -> Array:
    """Return a weight per glyph, inverse to the square root of its class's size, within limits against memorizing."""
    sizes = np.bincount(dataset.table["class_index"])[dataset.table["class_index"]]
    return np.sqrt(np.median(sizes) / sizes).clip(0.35, 2.5)
