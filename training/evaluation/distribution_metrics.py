"""Compare a set of generated glyphs with a set of real ones."""

from collections.abc import Sequence
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, cat, nn
from torchmetrics.image.fid import FrechetInceptionDistance

from calli_model.types import Array

_FOLD_COUNT = 5


def compute_frechet_distance(features: Tensor, real_features: Tensor) -> float:
    """Both are (N, dimensions), with N at least 2."""
    extractor: Any = nn.Identity()  # the inputs are features already
    extractor.num_features = features.shape[1]
    metric = FrechetInceptionDistance(extractor)
    metric.update(features, real=False)
    metric.update(real_features, real=True)
    return float(metric.compute())


def run_linear_probe(features: Tensor, real_features: Tensor, chars: Sequence[str]) -> Array:
    """Return, for each pair, the fraction of its two glyphs whose origin a cross-validated probe identifies.

    Chance is 0.5. All glyphs of a character share a fold, so the probe cannot memorize characters.
    """
    is_real = [False] * len(chars) + [True] * len(chars)
    predictions = cross_val_predict(
        make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=1000)),
        cat([features, real_features]).numpy(),
        is_real,
        groups=[*chars, *chars],
        cv=GroupKFold(min(_FOLD_COUNT, len(set(chars)))),
    )
    return (predictions == is_real).reshape(2, -1).mean(0)
