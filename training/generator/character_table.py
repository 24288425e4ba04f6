"""The recognizer's class embeddings during training, as a function of each character's shape and components.

A free embedding table drifts away from the characters that have no real glyph, and the recognizer then cannot read
them. Here every row is computed from features that characters share.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calli_model.skeleton.strokes import GLYPH_EXTENT, Strokes, draw_strokes, fit_strokes
from calli_model.text.ids_composition import split_sequence
from calli_model.types import Array

_DRAWING_SIZE = 128  # px
_MAX_DEPTH = 4  # of the decomposition
_MIN_TOKEN_COUNT = 3  # characters that must share a token

type Token = tuple[str, ...]  # a component, then the outermost steps of its position, such as ("女", "⿰0")


def draw_reference(strokes: Strokes, width: int, size: int) -> Array:
    """Return (1, size, size) uint8, size-normalized. `width` is in px of a 128 px image."""
    image = draw_strokes(fit_strokes(strokes, GLYPH_EXTENT - width / _DRAWING_SIZE), _DRAWING_SIZE, width)
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)[None]


def compute_shape_features(skeletons: Sequence[Strokes], dimension: int) -> Tensor:
    """Return (N, dimension) unit vectors: partly whitened principal components of orientation histograms."""
    histograms = []
    for batch in batched(skeletons, 512):
        images = torch.from_numpy(np.stack([draw_reference(strokes, 4, 64) for strokes in batch])) / 255
        dx = functional.avg_pool2d(images.diff(dim=3), (2, 1), 1)
        dy = functional.avg_pool2d(images.diff(dim=2), (1, 2), 1)
        axial, diagonal = dx * dx - dy * dy, 2 * dx * dy
        energy = functional.pad(torch.cat([axial, -axial, diagonal, -diagonal], 1).clamp(min=0).sqrt(), (0, 1, 0, 1))
        histograms.append(functional.avg_pool2d(functional.avg_pool2d(energy, 4), 3, 1).sqrt().flatten(1))
    features = torch.cat(histograms)
    features -= features.mean(0)
    variances, axes = torch.linalg.eigh(features.T @ features)
    return functional.normalize(features @ axes[:, -dimension:] / variances[-dimension:].clamp(min=1e-3) ** 0.4, dim=1)


def _iterate_tokens(sequence: str, decompositions: Mapping[str, str], path: tuple[str, ...] = ()) -> Iterator[Token]:
    if len(sequence) > 1:
        operator, *operands = split_sequence(sequence)
        for index, operand in enumerate(operands):
            yield from _iterate_tokens(operand, decompositions, (*path, f"{operator}{index}"))
        return
    yield from ((sequence,), (sequence, "at", *path[:2]))
    if sequence in decompositions and len(path) < _MAX_DEPTH:
        yield from _iterate_tokens(decompositions[sequence], decompositions, path)


def tokenize_components(chars: str, decompositions: Mapping[str, str]) -> Tensor:
    """Return (N, width) token ids from 1, padded with 0. A character that does not decompose is its own token."""
    bags = [set(_iterate_tokens(char, decompositions)) for char in chars]
    counts = Counter(token for bag in bags for token in bag)
    kept = (
        token
        for token, count in counts.items()
        if count >= _MIN_TOKEN_COUNT or (len(token) == 1 and (count > 1 or token[0] not in decompositions))
    )
    ids = {token: index for index, token in enumerate(sorted(kept), 1)}
    rows = [torch.tensor([0, *sorted(ids[token] for token in bag if token in ids)]) for bag in bags]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True)


class CharacterTable(nn.Module):
    """A linear map of fixed shape features, plus the sum of the components' embeddings. It starts as the features."""

    features: Tensor
    token_ids: Tensor

    def __init__(self, features: Tensor, token_ids: Tensor, token_count: int) -> None:
        super().__init__()
        self.register_buffer("features", features)
        self.register_buffer("token_ids", token_ids)
        self.projection = nn.Parameter(torch.eye(features.shape[1]))
        self.components = nn.EmbeddingBag(token_count, features.shape[1], mode="sum", padding_idx=0)
        nn.init.zeros_(self.components.weight)

    def forward(self) -> Tensor:
        """Return (characters, dimension) unit vectors."""
        return functional.normalize(self.features @ self.projection + self.components(self.token_ids), dim=1)
