"""Symmetric int8 storage of weight matrices, with one scale per output channel."""

from collections.abc import Collection, Mapping

import numpy as np

from ..types import Array

SCALE_SUFFIX = ".scale"
_MAX_LEVEL = 127


def quantize_arrays(
    arrays: Mapping[str, Array], min_size: int = 4096, exclude: Collection[str] = ()
) -> dict[str, Array]:
    """Replace each large floating-point matrix by int8 levels under `name` and scales under `name.scale`.

    Args:
        arrays: Named arrays. A matrix has shape (output channels, ...) and at least two dimensions.
        min_size: Arrays with fewer elements are returned unchanged.
        exclude: Names of arrays to return unchanged.

    Returns:
        The arrays to save. Scales are float32 of shape (output channels,), and each element's rounding error is at
        most half its channel's scale.
    """
    result = dict(arrays)
    for name, array in arrays.items():
        if array.dtype.kind != "f" or array.ndim < 2 or array.size < min_size or name in exclude:
            continue
        if name + SCALE_SUFFIX in arrays:
            raise ValueError(f"`arrays` already has the key {name + SCALE_SUFFIX!r}.")
        rows = array.astype(np.float32).reshape(len(array), -1)
        scales = np.abs(rows).max(axis=1) / np.float32(_MAX_LEVEL)
        levels = np.rint(rows / np.where(scales > 0, scales, 1)[:, None])
        result[name] = levels.astype(np.int8).reshape(array.shape)
        result[name + SCALE_SUFFIX] = scales
    return result


def dequantize_array(levels: Array, scales: Array) -> Array:
    """Return float32 values from int8 `levels` (output channels, ...) and `scales` (output channels,)."""
    return levels * scales.astype(np.float32).reshape(len(levels), *[1] * (levels.ndim - 1))
