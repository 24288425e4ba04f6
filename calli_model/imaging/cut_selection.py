"""Let the recognizer choose between the network's cuts and their alternatives."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..types import Array
from .character_detection import Instance
from .labeling import Reading
from .page import Box
from .segmenter import Segmentation

CONFIDENT_SCORE = 0.5  # of the network; a weaker detection must be confirmed by the recognizer or by its ink
_MAX_MERGED_LENGTH = 1.45  # in character sizes, along the line
_MIN_SPLIT_LENGTH = 1.15
_MIN_WIDTH = 0.27
_MAX_TAIL_GAP = 0.2
_SPLIT_SCORE = 0.3  # the score of each half of a split instance
_RECOGNIZER_WEIGHT = 0.6  # of the recognizer's confidence, relative to the network's score


class Cut(NamedTuple):
    """One candidate character."""

    instance: Instance
    box: Box  # in the scan's px
    coverage: Array  # uint8, of the box's shape
    reading: Reading


def _split_instance(instance: Instance, segmentation: Segmentation, axis: int) -> list[Instance]:
    """Divide the pixels in two by their votes along `axis`, at the threshold of least variance. Empty if they agree."""
    votes = segmentation.get_votes(instance.points)[:, axis]
    threshold = votes.mean()
    for _ in range(4):
        if np.ptp(votes) > 0:
            threshold = (votes[votes <= threshold].mean() + votes[votes > threshold].mean()) / 2
    halves = [instance.points[votes <= threshold], instance.points[votes > threshold]]
    return [Instance(half, _SPLIT_SCORE) for half in halves] if min(map(len, halves)) > 0.15 * len(votes) else []


def _merge_tails(line: Sequence[Instance], character_size: float, axis: int) -> list[Instance]:
    """Join each instance that is too narrow to be a character, such as a long vertical's end, to the one before."""
    merged: list[Instance] = []
    for instance in line:
        gap = instance.points[:, axis].min() - merged[-1].points[:, axis].max() if merged else np.inf
        if instance.box[2] < _MIN_WIDTH * character_size and gap < _MAX_TAIL_GAP * character_size:
            merged[-1] = merged[-1].merge(instance)
        else:
            merged.append(instance)
    return merged


def select_cuts(
    line: Sequence[Instance],
    segmentation: Segmentation,
    character_size: float,
    axis: int,
    read_instances: Callable[[Sequence[Instance]], list[Cut | None]],
) -> list[Cut]:
    """The characters of one line, with two neighbors merged or one instance split where that reads better.

    Args:
        line: The network's instances, in reading order.
        segmentation: The maps that they come from.
        character_size: The typical long side of a character, in px of `segmentation`.
        axis: 1 for a column, 0 for a row.
        read_instances: Cuts out and recognizes instances; None stands for one that is too faint.
    """
    cuts = [cut for cut in read_instances(_merge_tails(line, character_size, axis)) if cut]
    proposals: list[tuple[range, list[Instance]]] = []  # the indices of cuts, and their replacement
    for index, (first, second) in enumerate(pairwise(cuts)):
        merged = first.instance.merge(second.instance)
        is_doubtful = min(first.instance.score, second.instance.score) < CONFIDENT_SCORE
        if merged.box[2 + axis] < character_size * (_MAX_MERGED_LENGTH + 0.6 * is_doubtful):
            proposals.append((range(index, index + 2), [merged]))
    for index, cut in enumerate(cuts):
        if cut.instance.box[2 + axis] > _MIN_SPLIT_LENGTH * character_size and not cut.reading.label.is_accepted:
            proposals.append((range(index, index + 1), _split_instance(cut.instance, segmentation, axis)))
    alternatives = iter(read_instances([instance for _, instances in proposals for instance in instances]))
    improvements = []
    for indices, instances in proposals:
        replacement = [cut for cut in [next(alternatives) for _ in instances] if cut]
        if instances and len(replacement) == len(instances):
            gain = _compute_gain([cuts[index] for index in indices], replacement)
            improvements.append((gain, indices, replacement))
    replacements: dict[int, list[Cut]] = {}
    for gain, indices, replacement in sorted(improvements, key=lambda improvement: -improvement[0]):
        if gain > 0 and not any(index in replacements for index in indices):
            replacements |= {index: replacement if index == indices[0] else [] for index in indices}
    return [selected for index, cut in enumerate(cuts) for selected in replacements.get(index, [cut])]


def _compute_gain(current: list[Cut], replacement: list[Cut]) -> float:
    """How much better `replacement` is. The network's evidence for a division is the weaker of its two peaks."""
    is_merge = len(current) == 2
    (whole,), parts = (replacement, current) if is_merge else (current, replacement)
    division_score = min(part.instance.score for part in parts) - CONFIDENT_SCORE + 0.1
    confidence_change = float(np.mean([part.reading.confidence for part in parts])) - whole.reading.confidence
    division_gain = division_score + _RECOGNIZER_WEIGHT * confidence_change
    return -division_gain if is_merge else division_gain
