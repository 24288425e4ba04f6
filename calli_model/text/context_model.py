"""Score the traditional readings of a simplified character from its context.

Two experts are mixed in log space. The classical one is a logistic regression on the neighboring characters and their
embeddings. The modern one sums the counts of the dictionary words that cover the character. A character-level language
classifier weighs them. `training/references/conversion.py` fits all three.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..types import Array
from .json_table import load_json_block
from .readings import READINGS

CONVERSION_TABLE = "conversion"
LANGUAGE_KEY, EMBEDDINGS_KEY = "language", "embeddings"
WEIGHT_SCALE = 8  # sparse weights are integers, in units of 1 / WEIGHT_SCALE nats
DENSE_WEIGHT_SCALE = 200  # the same for the weights of embeddings
EMBEDDING_SIZE = 48
EMBEDDING_ZERO = ord("m")  # an embedding is a string with one letter for each entry, of which this one is 0
MAX_WORD_LENGTH = 7
_VERSE_LENGTHS = (7, 5)
_BAG_RADIUS = 6
# Bounds the classical expert outside verse, where it would veto readings that poems lack, such as the 瀋 of 瀋陽.
_MIN_PROSE_LOG_PROBABILITY = -2.0
_QUOTATION_SCORE = 20  # a word with this log score is an idiom or a quotation, and holds in classical text too

# Returns one JSON block of the table: a simplified character's experts, the language classifier or the embeddings.
type BlockLoader = Callable[[str], dict[str, Any]]


@dataclass(frozen=True)
class ReadingScores:
    index: int  # of the character in the text
    logits: Array  # (readings,), in the order of `READINGS`
    words: list[list[str]]  # for each reading, the dictionary words that cover the character, with _ in its place
    is_collocation: bool  # whether poems often have this character, not as a surname, before the next one


def load_block(key: str) -> dict[str, Any]:
    return load_json_block(CONVERSION_TABLE, key)


def extract_sparse_features(verse: str, index: int) -> set[str]:
    """The n-grams round `verse[index]`, each after a letter for its offset. ^ and $ stand for the ends of the verse."""
    left = ("^^" + verse[max(index - 2, 0) : index])[-2:]
    right = (verse[index + 1 : index + 3] + "$$")[:2]
    return {
        "bias",
        *(f"a{left[1]}", f"b{right[0]}", f"c{left[0]}", f"d{right[1]}"),
        *(f"e{left}", f"f{right}", f"g{left[1]}{right[0]}"),
        *([f"p{len(verse)}{index}"] if len(verse) in _VERSE_LENGTHS else []),
        *verse[max(index - _BAG_RADIUS, 0) : index],
        *verse[index + 1 : index + 1 + _BAG_RADIUS],
    }


def extract_dense_features(verses: Sequence[str], verse_index: int, index: int, embeddings: Mapping[str, str]) -> Array:
    """(7 * EMBEDDING_SIZE,): four neighbors, the parallel character of the couplet, and means over both its verses."""
    verse, other = verses[verse_index], "".join(verses[verse_index ^ 1 : (verse_index ^ 1) + 1])

    def embed(chars: str) -> Array:
        letters = "".join(embeddings.get(char, "") for char in chars) or chr(EMBEDDING_ZERO) * EMBEDDING_SIZE
        vectors = np.frombuffer(letters.encode(), np.uint8).reshape(-1, EMBEDDING_SIZE) - np.float32(EMBEDDING_ZERO)
        return vectors.sum(0) / (8 * math.sqrt(len(vectors)))

    neighbors = [verse[index + offset] if 0 <= index + offset < len(verse) else "" for offset in (-1, 1, -2, 2)]
    parallel = other[index] if len(other) == len(verse) else ""
    bag = verse[max(index - _BAG_RADIUS, 0) : index] + verse[index + 1 : index + 1 + _BAG_RADIUS]
    return np.concatenate([embed(chars) for chars in (*neighbors, parallel, bag, other[: 2 * _BAG_RADIUS])])


def _split_verses(phrase: str) -> list[str]:
    """Divide a phrase that is as long as unpunctuated couplets."""
    length = next((length for length in _VERSE_LENGTHS if len(phrase) % (2 * length) == 0), len(phrase))
    return [phrase[start : start + length] for start in range(0, len(phrase), length)]


def compute_log_softmax(logits: Array) -> Array:
    return logits - np.logaddexp.reduce(logits)


def _score_classical(block: Mapping[str, Any], sparse: set[str], dense: Array) -> Array:
    logits = np.array([sum(weights.get(feature, 0) for feature in sparse) for weights in block["sparse"]])
    return compute_log_softmax(np.append(0, logits / WEIGHT_SCALE + np.dot(block["dense"], dense) / DENSE_WEIGHT_SCALE))


def _find_words(block: Mapping[str, Any], phrase: str, index: int) -> list[dict[str, float]]:
    """For each reading, the dictionary words that cover `index`: pattern, with _ for the character, -> log score."""
    patterns = [
        f"{phrase[start:index]}_{phrase[index + 1 : stop]}"
        for start in range(max(index - MAX_WORD_LENGTH + 1, 0), index + 1)
        for stop in range(index + 1, min(start + MAX_WORD_LENGTH, len(phrase)) + 1)
    ]
    return [{pattern: words[pattern] / 2 for pattern in patterns if pattern in words} for words in block["words"]]


def score_readings(text: str, loader: BlockLoader = load_block) -> Iterator[ReadingScores]:
    """Score each ambiguous character of simplified `text`, in which whitespace separates phrases."""
    if READINGS.keys().isdisjoint(text):
        return
    language = loader(LANGUAGE_KEY)  # character -> log odds that a text with it is classical

    def compute_log_odds(chars: str, limit: float) -> float:
        return min(max(sum(language.get(char, 0) for char in chars) / WEIGHT_SCALE, -limit), limit)

    text_log_odds = compute_log_odds(text, 20)
    verses: list[str] = []
    phrases = []
    for match in re.finditer(r"\S+", text):
        phrases.append((match.start(), match[0], len(verses)))
        verses += _split_verses(match[0])
    for start, phrase, first_verse_index in phrases:
        length = len(verses[first_verse_index])
        log_odds = 0.3 * compute_log_odds(phrase, 12) + 0.15 * text_log_odds + (0.7 if length in (5, 7) else -0.7)
        classical_weight = 0.1 + 0.85 / (1 + math.exp(-log_odds))
        for index, char in enumerate(phrase):
            if char not in READINGS:
                continue
            block, verse_index = loader(char), first_verse_index + index // length
            sparse = extract_sparse_features(verses[verse_index], index % length)
            dense = extract_dense_features(verses, verse_index, index % length, loader(EMBEDDINGS_KEY))
            words = _find_words(block, phrase, index)
            modern = compute_log_softmax(np.array([np.logaddexp.reduce(list(scores.values())) for scores in words]))
            is_quotation = any(score >= _QUOTATION_SCORE for scores in words for score in scores.values())
            weight = min(classical_weight, 0.6) if is_quotation else classical_weight
            classical = _score_classical(block, sparse, dense)
            if length not in _VERSE_LENGTHS:
                classical = np.maximum(classical, _MIN_PROSE_LOG_PROBABILITY)
            logits = weight * classical + (1 - weight) * modern
            is_collocation = not set(phrase[index + 1 : index + 2]).isdisjoint(block["successors"])
            yield ReadingScores(start + index, logits, [list(scores) for scores in words], is_collocation)
