"""Compare typed glyphs with the calligraphers' own glyphs of the same characters. No style classifier is needed."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch

from calli_model.models.recognizer import load_recognizer
from calli_model.types import Array

from ..data.split import get_variants
from .distribution_metrics import run_linear_probe
from .metrics import compute_iou, compute_stroke_width, normalize_ink, resize_ink
from .pretrained_metrics import extract_dino_features
from .report import Table
from .scoring import GlyphBatch, GroundTruth, check_ocr

LEGIBLE_SCRIPTS = ("楷书", "行书", "隶书")  # those that an OCR model can be expected to read


def score_typed_text(ground_truth: Sequence[GroundTruth], typed: GlyphBatch) -> tuple[Table, Table]:
    """Return a table by script, and one by style. `typed` corresponds to `ground_truth`, glyph by glyph."""
    chars, real_inks = [each.char for each in ground_truth], [each.ink for each in ground_truth]
    inks = [normalize_ink(ink) for ink in typed.inks]
    scripts, prompts = (np.array([getattr(each, name) for each in ground_truth]) for name in ("script", "prompt"))
    is_legible = np.isin(scripts, LEGIBLE_SCRIPTS)
    columns = {
        "probe": _run_probes(inks, real_inks, chars, is_legible),
        "IoU": np.array(list(map(compute_iou, inks, real_inks))),
        "stroke width / real": np.array(
            [
                compute_stroke_width([ink]) / compute_stroke_width([real])
                for ink, real in zip(inks, real_inks, strict=True)
            ]
        ),
        "OCR": check_ocr(inks, chars, accept_variants=True),
        "OCR of real glyphs": check_ocr(real_inks, chars, accept_variants=True),
        "from checked forms": np.array(typed.is_checked_form),
        # This scores the recognizer itself. It selects generated glyphs, so it must not score those.
        "recognizer on real glyphs": _check_recognizer(real_inks, chars),
    }

    def summarize(masks: dict[str, Array]) -> Table:
        return {
            name: {"glyphs": int(mask.sum())} | {key: float(values[mask].mean()) for key, values in columns.items()}
            for name, mask in masks.items()
            if mask.any()
        }

    by_script = {" ".join(LEGIBLE_SCRIPTS): is_legible} | {name: scripts == name for name in sorted(set(scripts))}
    return summarize(by_script), summarize({name: prompts == name for name in sorted(set(prompts))})


def _run_probes(inks: Sequence[Array], real_inks: Sequence[Array], chars: Sequence[str], is_legible: Array) -> Array:
    """Fit one probe to the legible scripts, and one to the others. Glyphs of a lone character get NaN."""
    features, real_features = extract_dino_features(inks), extract_dino_features(real_inks)
    accuracies = np.full(len(chars), np.nan)
    for mask in (is_legible, ~is_legible):
        groups = [get_variants(char)[0] for char in np.array(chars)[mask]]
        if len(set(groups)) > 1:
            accuracies[mask] = run_linear_probe(features[mask], real_features[mask], groups)
    return accuracies


def _check_recognizer(inks: Sequence[Array], chars: Sequence[str]) -> Array:
    recognizer = load_recognizer()
    images = (torch.from_numpy(np.stack([resize_ink(ink) for ink in batch]))[:, None] for batch in batched(inks, 64))
    indices = torch.cat([recognizer.predict(batch).argmax(1) for batch in images]).tolist()
    return np.array([recognizer.chars[index] in get_variants(char) for index, char in zip(indices, chars, strict=True)])
