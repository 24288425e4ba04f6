"""Group character centers into columns or rows, and order them."""

import numpy as np

from ..types import Array

_MAX_LINE_OFFSET = 0.55  # in character sizes, across a line


def group_into_lines(centers: Array, character_size: float, is_vertical: bool) -> list[list[int]]:
    """Indices into the (N, 2) `centers`, by line in reading order: columns from the right, or rows from the top.

    Each line is followed from its start, so it may tilt or drift.
    """
    across, along = (-centers[:, 0], centers[:, 1]) if is_vertical else (centers[:, 1], centers[:, 0])
    lines = _follow_lines(across, along, character_size)
    slopes = [np.diff(across[line]) / np.diff(along[line]).clip(0.5 * character_size) for line in lines]
    deskewed = across - np.median(np.concatenate([*slopes, [0]])) * along
    return sorted(_follow_lines(deskewed, along, character_size), key=lambda line: deskewed[line[:3]].mean())


def _follow_lines(across: Array, along: Array, character_size: float) -> list[list[int]]:
    """Append each center, in the order of `along`, to the line whose last two centers are nearest in `across`."""
    lines: list[list[int]] = []
    line_positions = np.empty(len(across))
    for index in np.argsort(along, kind="stable").tolist():
        distances = np.abs(line_positions[: len(lines)] - across[index])
        if lines and distances.min() < _MAX_LINE_OFFSET * character_size:
            line_index = int(distances.argmin())
        else:
            line_index = len(lines)
            lines.append([])
        lines[line_index].append(index)
        line_positions[line_index] = across[lines[line_index][-2:]].mean()
    return lines
