"""Whole-array random noise for synthetic training images. Rendering uses the windowed `textures` instead."""

import cv2
import numpy as np
from numpy.random import Generator

from ..types import Array


def generate_noise(shape: tuple[int, int], feature_size: float, rng: Generator, aspect_ratio: float = 1.0) -> Array:
    """Return float32 noise of about unit variance, with features `feature_size` px tall and `aspect_ratio` as wide."""
    coarse_shape = int(shape[0] / max(feature_size, 1)) + 2, int(shape[1] / max(feature_size * aspect_ratio, 1)) + 2
    return cv2.resize(rng.standard_normal(coarse_shape, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def generate_fractal_noise(shape: tuple[int, int], feature_size: float, rng: Generator) -> Array:
    """Return float32 noise of four octaves, of which the coarsest has features of `feature_size` px."""
    reduction = max(feature_size / 16, 1)
    coarse_shape = int(shape[0] / reduction) + 2, int(shape[1] / reduction) + 2
    octaves = [generate_noise(coarse_shape, 16 / 2**index, rng) * np.float32(0.75 * 0.62**index) for index in range(4)]
    return cv2.resize(np.sum(octaves, 0), shape[::-1], interpolation=cv2.INTER_CUBIC)
