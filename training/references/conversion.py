"""Fit the context model of traditional conversion, and measure its error on held-out poems."""

import lzma
import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from calli_model.text.context_model import (
    DENSE_WEIGHT_SCALE,
    EMBEDDING_SIZE,
    EMBEDDING_ZERO,
    EMBEDDINGS_KEY,
    LANGUAGE_KEY,
    MAX_WORD_LENGTH,
    WEIGHT_SCALE,
    extract_dense_features,
    extract_sparse_features,
)
from calli_model.text.readings import READINGS
from calli_model.text.surnames import COMMON_SURNAMES
from calli_model.text.variants import convert_with_opencc
from calli_model.types import Array

NOTICE = (
    "Fitted on the Tang and Song poems of chinese-poetry (MIT), the phrase counts of McBopomofo (MIT) "
    "and the phrase list of OpenCC (Apache-2.0)."
)
_VARIANT_SPELLINGS = str.maketrans("裡麪麫麯榦幷别冲", "裏麵麵麴幹并別沖")
_SIMPLIFIED = {reading: char for char, readings in READINGS.items() for reading in readings if reading not in "覆藉"}
# The standard deviation of each weight's Gaussian prior, by the first letter of its feature or by its embedding.
_SPARSE_PRIOR_SCALES = {"bias": 4.0, "a": 1.2, "b": 1.2, "c": 0.5, "d": 0.5, "e": 1.2, "f": 1.2, "g": 1.0, "p": 1.0}
_BAG_PRIOR_SCALE = 0.3
_DENSE_PRIOR_SCALES = np.repeat(np.float32([0.55, 0.55, 0.25, 0.25, 0.25, 0.25, 0.15]), EMBEDDING_SIZE)
_EMBEDDING_COUNT = 4500
_MIN_SUCCESSOR_COUNT = 8  # occurrences that make a bigram such as 餘香 a collocation, and so no name
_MIN_WEIGHT = 2  # in units of 1 / WEIGHT_SCALE nats; smaller weights are pruned
_UNSEEN_WORD_COUNT = 0.3
# Dates, classical prose and mottos that calligraphers often write, and that neither poems nor dictionaries cover.
# Model-labelled.
_QUOTATIONS = """
乙丑 丁丑 己丑 辛丑 癸丑 丑時 丑年 丑月 孔子云 古人云 人語云 俗語云 古語云 諺云 所以遊目 趣舍萬殊 感慨係之 山岳潛形
泛舟遊於 便舍船 處處誌之 海鹹河淡 始制文字 嶽宗泰岱 游鵾獨運 飢厭糟糠 郁郁乎 郁郁青青 鍥而不捨 不舍晝夜 不放鬆 加油幹
幹一行 征程 心繫 複印 捨我其誰 余幼時 余憶 牆裏鞦韆 一髮千鈞 氣沖斗牛 造化鍾神秀 射牛斗 鐘鳴鼎食 鍾期既遇 幹實事
幹事業 岳麓 老闆 蓋此身髮 夸父
"""
_QUOTATION_COUNT = 1e8

type Sample = tuple[set[str], Array, int]  # sparse features, dense features and the index of the reading


def get_poem_split(poem: str) -> str:
    """By the first verse, so that editions of one poem stay together: 5% test, 5% validation."""
    bucket = zlib.crc32(simplify(poem[:5]).encode()) % 20
    return {0: "test", 1: "validation"}.get(bucket, "train")


def normalize_spelling(text: str) -> str:
    """Replace punctuation with spaces, and the variants of each reading with the spelling in `READINGS`."""
    return re.sub(r"[^\w\n]", " ", text).translate(_VARIANT_SPELLINGS)


def simplify(text: str) -> str:
    """The text as a mainland user types it, character for character."""
    converted = convert_with_opencc(text, "t2s")
    return "".join(_SIMPLIFIED.get(old, new) for old, new in zip(text, converted, strict=True))


def read_poems(path: Path) -> list[str]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return normalize_spelling(file.read()).splitlines()


def read_opencc_dictionary(path: Path) -> dict[str, list[str]]:
    rows = (line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))
    return {row[0]: row[1:] for row in rows if row}


def read_word_counts(counts_path: Path, phrases_path: Path) -> dict[str, float]:
    """Traditional word -> occurrences in modern text. OpenCC's phrases add mainland words and idioms."""
    counts: dict[str, float] = defaultdict(float)
    for word, count in map(str.split, counts_path.read_text("utf-8").splitlines()):
        if "台" in word:  # Taiwan abbreviates 臺 and 檯 as 台
            word = convert_with_opencc(convert_with_opencc(word, "t2s"), "s2t")
        counts[word.translate(_VARIANT_SPELLINGS)] += max(float(count), _UNSEEN_WORD_COUNT)
    known_words = set(map(simplify, counts))
    for word, spellings in read_opencc_dictionary(phrases_path).items():
        if word not in known_words:
            counts[spellings[0].translate(_VARIANT_SPELLINGS)] = _UNSEEN_WORD_COUNT
    return dict(counts) | dict.fromkeys(_QUOTATIONS.split(), _QUOTATION_COUNT)


def _fit_embeddings(text: str) -> dict[str, str]:
    """The truncated SVD of each frequent character's positive pointwise mutual information with its neighbors."""
    from sklearn.utils.extmath import randomized_svd

    chars = [char for char, _ in Counter(text).most_common(_EMBEDDING_COUNT)]
    rows = {char: row for row, char in enumerate(chars)}
    size = len(chars) + 1  # the last row holds all rarer characters
    indices = np.array([rows.get(char, size - 1) for char in text])
    counts = np.bincount(indices[:-1] * size + indices[1:], minlength=size**2).reshape(size, size).astype(np.float32)
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    information = np.log1p(counts / (expected + 0.3))
    vectors, scales, _ = randomized_svd(np.hstack([information, information.T]), EMBEDDING_SIZE + 1, random_state=0)
    vectors = vectors[:, 1:] * np.sqrt(scales[1:])  # the first component is frequency
    vectors *= 2 * math.sqrt(EMBEDDING_SIZE) / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    letters = (np.rint(vectors).clip(-12, 12) + EMBEDDING_ZERO).astype(np.uint8)
    return {char: letters[row].tobytes().decode() for char, row in sorted(rows.items()) if char.isalpha()}


def _get_prior_scale(feature: str) -> float:
    return _SPARSE_PRIOR_SCALES.get(feature) or _SPARSE_PRIOR_SCALES.get(feature[0], _BAG_PRIOR_SCALE)


def _fit_classical_expert(samples: Sequence[Sample], reading_count: int) -> dict[str, Any]:
    """The sparse and dense weights of each reading but the first, relative to the first."""
    from scipy import sparse
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    zeros = np.zeros(len(_DENSE_PRIOR_SCALES), np.float32)
    smoothed = [*samples, *(({"bias"}, zeros, label) for label in range(reading_count))]  # add-one smoothing
    features, vectors, labels = zip(*smoothed, strict=True)
    vectorizer = DictVectorizer(dtype=np.float32)
    matrix = vectorizer.fit_transform({name: _get_prior_scale(name) for name in names} for names in features)
    matrix = sparse.hstack([matrix, sparse.csr_array(np.stack(vectors) * _DENSE_PRIOR_SCALES)], format="csr")
    coefficients = LogisticRegression(fit_intercept=False, max_iter=600, tol=2e-5).fit(matrix, labels).coef_
    if reading_count > 2:
        coefficients = coefficients[1:] - coefficients[0]
    names = vectorizer.feature_names_
    weights = np.rint(coefficients[:, : len(names)] * [_get_prior_scale(name) for name in names] * WEIGHT_SCALE)
    return {
        "sparse": [
            {names[index]: int(row[index]) for index in np.flatnonzero(np.abs(row) >= _MIN_WEIGHT)} for row in weights
        ],
        "dense": np.rint(coefficients[:, len(names) :] * _DENSE_PRIOR_SCALES * DENSE_WEIGHT_SCALE).astype(int).tolist(),
    }


def _fit_modern_experts(word_counts: Mapping[str, float], char_counts: Counter[str]) -> dict[str, list[dict[str, int]]]:
    """For each character and reading: word pattern -> twice the log of its count over its context's probability."""
    total = char_counts.total()
    ratios: dict[str, list[dict[str, float]]] = {
        char: [defaultdict(float) for _ in readings] for char, readings in READINGS.items()
    }
    counts_in_words: dict[str, float] = defaultdict(float)
    for word, count in word_counts.items():
        simplified = simplify(word)
        for index, char in enumerate(simplified):
            if 1 < len(word) <= MAX_WORD_LENGTH and word[index] in READINGS.get(char, ""):
                pattern = f"{simplified[:index]}_{simplified[index + 1 :]}"
                probability = math.prod((char_counts[other] + 300) / total for other in pattern if other != "_")
                ratios[char][READINGS[char].index(word[index])][pattern] += count / probability
                counts_in_words[word[index]] += count * (len(word) == 2 and count < _QUOTATION_COUNT)
    for char, readings in READINGS.items():
        for reading, patterns in zip(readings, ratios[char], strict=True):
            count = word_counts.get(reading, 0)
            patterns["_"] = max(count - counts_in_words[reading], 0.03 * count) + 1  # as a word of its own
    return {
        char: [{pattern: round(2 * math.log(ratio)) for pattern, ratio in sorted(row.items())} for row in rows]
        for char, rows in ratios.items()
    }


def _fit_language_classifier(classical: Counter[str], modern: Counter[str]) -> dict[str, int]:
    scale = classical.total() / modern.total()
    return {
        char: round(WEIGHT_SCALE * np.clip(math.log((classical[char] + 30) / (modern[char] * scale + 30)), -3, 3))
        for char in sorted(classical | modern)
        if char.isalpha() and classical[char] + modern[char] >= 30
    }


def fit_context_model(poems: Iterable[str], word_counts: Mapping[str, float]) -> dict[str, dict[str, Any]]:
    """The table's blocks, by key."""
    text = "\n".join(poems)
    simplified_text = simplify(text)
    embeddings = _fit_embeddings(simplified_text)
    locations: dict[str, dict[tuple[str, int], tuple[list[str], int]]] = defaultdict(dict)  # repeated verses count once
    for poem, simplified in zip(text.splitlines(), simplified_text.splitlines(), strict=True):
        verses = simplified.split()
        for verse_index, (verse, simplified_verse) in enumerate(zip(poem.split(), verses, strict=True)):
            for index, char in enumerate(simplified_verse):
                if verse[index] in READINGS.get(char, ""):
                    locations[char][verse, index] = verses, verse_index
    modern_counts: Counter[str] = Counter()
    for word, count in word_counts.items():
        if len(word) == 1:
            modern_counts[simplify(word)] += round(count)
    modern_experts = _fit_modern_experts(word_counts, modern_counts)
    blocks: dict[str, dict[str, Any]] = {
        LANGUAGE_KEY: _fit_language_classifier(Counter("".join(simplified_text.split())), modern_counts),
        EMBEDDINGS_KEY: embeddings,
    }
    for char, readings in READINGS.items():
        samples = [
            (
                extract_sparse_features(verses[verse_index], index),
                extract_dense_features(verses, verse_index, index, embeddings),
                readings.index(verse[index]),
            )
            for (verse, index), (verses, verse_index) in locations[char].items()
        ]
        successors = Counter(
            simplify(verse[index + 1 : index + 2])
            for verse, index in locations[char]
            if char in COMMON_SURNAMES and verse[index] != COMMON_SURNAMES[char]
        )
        blocks[char] = _fit_classical_expert(samples, len(readings)) | {
            "words": modern_experts[char],
            "successors": "".join(
                sorted(other for other, count in successors.items() if count >= _MIN_SUCCESSOR_COUNT)
            ),
        }
    return blocks
