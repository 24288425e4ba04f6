"""Read glyphs with the recognizer, and align a transcription to them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import batched
from typing import NamedTuple

import cv2
import numpy as np
import torch

from ..errors import CalliError
from ..messages import translate
from ..models.recognizer import load_recognizer
from ..text.charsets import get_charset
from ..text.variants import convert_with_opencc
from ..types import Array
from .page import UNKNOWN_CHAR, Label

MIN_CONFIDENCE = 0.8  # of an accepted reading
_MIN_POSTERIOR = 0.97  # of an accepted match with a transcription
_INPUT_SIZE = 128  # px
_BATCH_SIZE = 64
_CANDIDATE_COUNT = 24  # characters kept per glyph
# The recognizer was trained with all characters equally likely, and is underconfident on real writing.
_RARE_CHARACTER_WEIGHT = 0.05  # the prior of a character outside the common sets, relative to one in them
_TEMPERATURE = 2 / 3
# The alignment's model. A glyph's likelihood under a character is its probability over the prior of a common
# character, plus a floor for glyphs that the recognizer cannot read.
_CHARACTER_PRIOR = 1 / 3000
_UNREADABLE_LIKELIHOOD = 0.3
_GAP_PROBABILITY = 0.004  # of a glyph that is not in the text, or of a character that is not on the page
_BAND_MARGIN = 40  # positions by which an alignment may leave the diagonal, beyond the difference in length
_MAX_GAP_FRACTION = 0.25


class Reading(NamedTuple):
    """The recognizer's result for one glyph."""

    char: str  # the most probable character
    confidence: float  # its probability, with that of its simplified and traditional variants
    probabilities: dict[str, float]  # of the best candidates, by simplified form

    @property
    def label(self) -> Label:
        return Label(self.char, self.confidence, self.confidence >= MIN_CONFIDENCE)


def _simplify(chars: Sequence[str]) -> list[str]:
    return convert_with_opencc("\n".join(chars), "t2s").split("\n")


def _fit_to_input(coverage: Array) -> Array:
    left, top, width, height = cv2.boundingRect((coverage > 0.5).view(np.uint8))
    coverage = coverage[top : top + height, left : left + width]
    side = int(max(coverage.shape) * 1.14) + 2
    padding = [((side - length) // 2, (side - length + 1) // 2) for length in coverage.shape]
    interpolation = cv2.INTER_AREA if side > _INPUT_SIZE else cv2.INTER_LINEAR
    return cv2.resize(np.pad(coverage.astype(np.float32), padding), (_INPUT_SIZE,) * 2, interpolation=interpolation)


@cache
def _get_prior_weights(chars: str) -> torch.Tensor:
    common = set(get_charset("common") + get_charset("big5-common"))
    return torch.tensor([1.0 if char in common else _RARE_CHARACTER_WEIGHT for char in chars])


def read_glyphs(coverages: Sequence[Array]) -> list[Reading]:
    """Recognize (H, W) glyphs of any size and position, with 1 on ink."""
    recognizer, readings = load_recognizer(), []
    for batch in batched(coverages, _BATCH_SIZE):
        ink = torch.from_numpy(np.stack([_fit_to_input(coverage) for coverage in batch]))[:, None]
        predictions = recognizer.predict(ink)
        values, indices = (predictions * _get_prior_weights(recognizer.chars)).topk(_CANDIDATE_COUNT)
        values, rejection = (each.clamp(min=1e-9) ** (1 / _TEMPERATURE) for each in (values, 1 - predictions.sum(1)))
        values /= (values.sum(1) + rejection)[:, None]
        for row_values, row_indices in zip(values.tolist(), indices.tolist(), strict=True):
            chars = [recognizer.chars[index] for index in row_indices]
            keys = _simplify(chars)
            probabilities: dict[str, float] = defaultdict(float)
            for key, value in zip(keys, row_values, strict=True):
                probabilities[key] += value
            readings.append(Reading(chars[0], min(probabilities[keys[0]], 1), dict(probabilities)))
    return readings


def _compute_forward_weights(likelihoods: Array, shift: int) -> Array:
    """Log forward weights of a pair hidden Markov model, in a band.

    `likelihoods[i, k]` is that of glyph i under character i + k - shift. Entry [i, k] of the result is the total
    weight of the alignments of the first i glyphs with the first i + k - shift characters.
    """
    glyph_count, width = likelihoods.shape
    log_gap = np.log(_GAP_PROBABILITY)
    gap_costs = log_gap * np.arange(width)
    weights = np.full((glyph_count + 1, width), -np.inf)
    weights[0, shift:] = gap_costs[: width - shift]
    for index, row in enumerate(likelihoods):
        arrivals = weights[index] + row
        arrivals[:-1] = np.logaddexp(arrivals[:-1], weights[index, 1:] + log_gap)
        weights[index + 1] = np.logaddexp.accumulate(arrivals - gap_costs) + gap_costs
    return weights


def _compute_match_probabilities(readings: Sequence[Reading], chars: Sequence[str]) -> tuple[Array, Array]:
    """For each glyph, the index of its most probable character in `chars`, and the posterior of that match."""
    difference = len(chars) - len(readings)
    shift, width = _BAND_MARGIN + max(-difference, 0), 2 * _BAND_MARGIN + abs(difference) + 1
    keys = _simplify(chars)
    likelihoods = np.full((len(readings), width), -np.inf)
    for index, reading in enumerate(readings):
        start, stop = max(index - shift, 0), min(index - shift + width, len(chars))
        probabilities = np.array([reading.probabilities.get(key, 0) for key in keys[start:stop]])
        likelihoods[index, start - index + shift : stop - index + shift] = np.log(
            probabilities / _CHARACTER_PRIOR + _UNREADABLE_LIKELIHOOD
        )
    forward = _compute_forward_weights(likelihoods, shift)
    backward = _compute_forward_weights(likelihoods[::-1, ::-1], shift)[::-1, ::-1]
    posteriors = np.exp(forward[:-1] + likelihoods + backward[1:] - forward[-1, shift + difference])
    return np.arange(len(readings)) + posteriors.argmax(1) - shift, posteriors.max(1).clip(max=1)


def _create_count_error(glyph_count: int, char_count: int) -> CalliError:
    return CalliError(
        translate(
            "The page splits into {glyph_count} characters, but the text has {char_count}. "
            "Split it without text to see where they differ.",
            glyph_count=glyph_count,
            char_count=char_count,
        )
    )


def align_text(readings: Sequence[Reading], chars: Sequence[str]) -> tuple[list[Label], list[str]]:
    """Label glyphs with the transcription `chars`, which may lack or add a few characters. Also returns warnings.

    A label's confidence is the probability that the glyph and the character correspond.

    Raises:
        CalliError: The transcription is too different from the glyphs, in length or in content.
    """
    if abs(len(chars) - len(readings)) > max(_MAX_GAP_FRACTION * max(len(chars), len(readings)), 1):
        raise _create_count_error(len(readings), len(chars))
    indices, posteriors = _compute_match_probabilities(readings, chars)
    keys = _simplify(chars)
    labels, conflicts = [], []
    for number, (reading, index, posterior) in enumerate(zip(readings, indices, posteriors.tolist(), strict=True), 1):
        if posterior < 0.5 or chars[index] == UNKNOWN_CHAR:
            labels.append(Label(reading.char, reading.confidence))
            continue
        is_conflict = reading.label.is_accepted and keys[index] not in reading.probabilities
        if is_conflict:
            conflicts.append(f"{number} ({chars[index]}, {reading.char})")
        # A glyph that reads as a nearby character of the text is out of order, as an interlinear insertion is.
        is_displaced = is_conflict and _simplify([reading.char])[0] in keys[max(index - 3, 0) : index + 4]
        labels.append(Label(chars[index], posterior, posterior >= _MIN_POSTERIOR and not is_displaced))
    if len(conflicts) > max(len(readings) / 3, 2):
        raise CalliError(
            translate(
                "The text does not match the page, which reads as {text}. Check the text and the direction.",
                text="".join(reading.label.accepted_char or UNKNOWN_CHAR for reading in readings[:20]),
            )
        )
    matched = set(indices[posteriors >= _MIN_POSTERIOR].tolist())
    if len(chars) != len(readings) and len(matched) < len(readings) / 2:
        raise _create_count_error(len(readings), len(chars))
    missing = [f"{char} ({index + 1})" for index, char in enumerate(chars) if index not in matched]
    extra = [str(number) for number in np.flatnonzero(posteriors < _MIN_POSTERIOR) + 1]
    warnings = []
    if missing:
        warnings.append(translate("These characters of the text were not found: {chars}.", chars=", ".join(missing)))
    if extra:
        warnings.append(
            translate(
                "These boxes match no character of the text, and have no label: {numbers}.", numbers=", ".join(extra)
            )
        )
    if conflicts:
        warnings.append(
            translate(
                "Check these boxes, where the text and the reading differ: {numbers}.", numbers=", ".join(conflicts)
            )
        )
    return labels, warnings
