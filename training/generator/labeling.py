"""The recognizer's classes, and the labels that it gives to the corpus."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from calli_model.devices import get_module_device
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.models.recognizer import RECOGNIZER_PATH, Recognizer, load_recognizer
from calli_model.references.lookup import ReferenceSkeleton, get_exact_reference
from calli_model.text.charsets import get_charset
from calli_model.types import Array

from ..data.shards import GlyphDataset
from ..data.split import get_variants

RECOGNIZER_FILE_NAME = "recognizer.safetensors"
_MAX_CANDIDATE_COUNT = 6
_MIN_GUESS_PROBABILITY = 0.7  # for an unlabeled glyph to take the recognizer's reading


def list_reference_chars() -> str:
    """Return the ideographs of the basic plane that have a 楷书 reference skeleton."""
    return "".join(char for char in map(chr, range(0x3400, 0xA000)) if get_exact_reference(char, "楷书"))


def get_standard_reference(char: str) -> ReferenceSkeleton:
    """Return the 楷书 reference of one of the recognizer's classes."""
    if not (reference := get_exact_reference(char, "楷书")):
        raise CalliError(translate("The recognizer reads {char}, which has no reference skeleton.", char=char))
    return reference


def get_common_chars() -> set[str]:
    """Return the characters of ordinary simplified and traditional text."""
    return set(get_charset("gb2312") + get_charset("big5-common"))


def require_glyphs(dataset: GlyphDataset) -> GlyphDataset:
    if not dataset:
        raise CalliError(translate("The data set has too few labeled glyphs in 楷书, 行书, 草书 or 隶书. Add more."))
    return dataset


def find_candidates(dataset: GlyphDataset, char_indices: Mapping[str, int]) -> Array:
    """Return (N, 6) class indices of each label's variants, padded with -1: a label 发 may show 发, 發 or 髮."""
    codes, inverse = np.unique(dataset.table["label"], return_inverse=True)
    candidates = np.full((len(codes), _MAX_CANDIDATE_COUNT), -1)
    for row, char in zip(candidates, map(chr, codes), strict=True):
        indices = [char_indices[each] for each in dict.fromkeys([char, *get_variants(char)]) if each in char_indices]
        row[: len(indices)] = indices[:_MAX_CANDIDATE_COUNT]
    return candidates[inverse]


def load_run_recognizer(output_directory: Path, device: torch.device) -> Recognizer:
    """Load the recognizer that was trained in `output_directory`, or else the bundled one."""
    path = output_directory / RECOGNIZER_FILE_NAME
    return load_recognizer.__wrapped__(path if path.exists() else RECOGNIZER_PATH).to(device)  # not the shared copy


@torch.no_grad()
def assign_labels(recognizer: Recognizer, ink: Tensor, candidates: Array, is_guessable: Tensor) -> Array:
    """Return (B,) class indices for size-normalized (B, 1, S, S) `ink`.

    A labeled glyph gets its likeliest candidate. An unlabeled one gets the likeliest guessable class, or -1 if the
    recognizer is not confident.
    """
    logits = recognizer(ink.to(get_module_device(recognizer))).float().cpu()
    indices = torch.from_numpy(candidates)
    scores = logits.gather(1, indices.clamp(min=0)).masked_fill(indices < 0, -torch.inf)
    probabilities, guesses = logits.masked_fill(~is_guessable, -torch.inf).softmax(1).max(1)
    guesses = torch.where(probabilities > _MIN_GUESS_PROBABILITY, guesses, -1)
    return torch.where(indices[:, 0] >= 0, indices.gather(1, scores.argmax(1, keepdim=True))[:, 0], guesses).numpy()
