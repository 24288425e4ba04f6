"""Keep the skeletons of a LoRA's samples, so that typing one of their characters gives the writer's own form."""

from collections.abc import Sequence

import torch

from calli_model.models.recognizer import load_recognizer
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import Strokes, compute_bounds, transform_points

from ..data.split import get_variants
from .samples import TrainingSample


def extract_references(samples: Sequence[TrainingSample], script: str) -> dict[str, Strokes]:
    """Return the first skeleton of each character, at the size and position of its standard reference.

    The pipeline checks such forms with the recognizer, so a LoRA in 草书 or 篆书 gets none.
    """
    references: dict[str, Strokes] = {}
    for sample in samples if script not in ("草书", "篆书") else ():
        char = _identify_variant(sample) if sample.char else ""
        if char and char not in references and (standard := get_exact_reference(char, script)):
            references[char] = _match_bounds(sample.strokes, standard.strokes)
    return references


def _identify_variant(sample: TrainingSample) -> str:
    """Return the variant that the sample shows, or "" if the recognizer knows none: a label 发 may show 發 or 髮."""
    recognizer = load_recognizer()
    variants = [char for char in get_variants(sample.char) if char in recognizer.char_indices]
    if len(variants) < 2:
        return "".join(variants)
    (probabilities,) = recognizer.predict(torch.from_numpy(sample.ink)[None, None].float())
    return max(variants, key=lambda char: probabilities[recognizer.char_indices[char]])


def _match_bounds(strokes: Strokes, target: Strokes) -> Strokes:
    (center, size), (target_center, target_size) = compute_bounds(strokes), compute_bounds(target)
    scale = target_size.max() / max(size.max(), 0.04)
    return transform_points(strokes, lambda points: (points - center) * scale + target_center)
