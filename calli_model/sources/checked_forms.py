"""Checked forms: ink a calligraphic form of the character, and keep the glyph only if the recognizer reads it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..conditioning import FORM_STREAM, GlyphCondition, create_glyph_rng
from ..diffusion.sampling import StepCallback
from ..glyph import Glyph
from ..models.recognizer import check_characters, load_recognizer
from ..references.lookup import ReferenceSkeleton
from ..references.running import list_running_references
from ..references.sources import MEDIANS, TW_KAI
from .exact_strokes import ExactStrokeSource

LORA_SOURCE = "lora"  # `ReferenceSkeleton.source` of a LoRA's training sample
_MAX_ATTEMPT_COUNT = 2


def list_candidate_references(condition: GlyphCondition) -> list[ReferenceSkeleton]:
    """Return the forms to try, in order: a LoRA's own sample of the character, then running forms in random order.

    There are none for a font, a Taiwan shape or a joined character, whose exact form the user chose.
    """
    standard, style, parameters = condition.reference, condition.style, condition.parameters
    if parameters.exact_strokes or not parameters.structure or standard.source not in (MEDIANS, TW_KAI):
        return []
    rng = create_glyph_rng(parameters.structure_seed, FORM_STREAM, condition.position)
    # A LoRA's scale is the probability of using its sample, so that blends and low strengths mix the forms.
    candidates = [
        ReferenceSkeleton(lora.references[standard.char], LORA_SOURCE, standard.char)
        for lora, scale in style.loras
        if lora.script == style.script and standard.char in lora.references and rng.random() < scale
    ]
    if style.script == "行书":
        weighted = list_running_references(standard.char, style.built_in.style_weights)
        # Exponential sort keys sample without replacement, in proportion to the weights.
        candidates += [reference for reference, _ in sorted(weighted, key=lambda pair: rng.exponential() / pair[1])]
    return candidates[:_MAX_ATTEMPT_COUNT]


class CheckedFormSource:
    """Declines a glyph if it has no candidate form, or if the recognizer rejects every attempt."""

    def __init__(self, exact_strokes: ExactStrokeSource) -> None:
        self._exact_strokes = exact_strokes

    def generate(self, conditions: Sequence[GlyphCondition], on_step: StepCallback) -> list[Glyph | None]:
        glyphs: list[Glyph | None] = [None] * len(conditions)
        candidates = [list_candidate_references(condition) for condition in conditions]
        for attempt in range(_MAX_ATTEMPT_COUNT):
            indices = [index for index, glyph in enumerate(glyphs) if not glyph and attempt < len(candidates[index])]
            if not indices:
                break
            trials = [replace(conditions[index], reference=candidates[index][attempt]) for index in indices]
            drawn = self._exact_strokes.generate(trials, on_step)
            for index, glyph, is_correct in zip(indices, drawn, self._check_glyphs(drawn), strict=True):
                if is_correct:
                    form = glyph.condition.reference
                    glyphs[index] = replace(glyph, condition=replace(conditions[index], drawn_source=form.source))
        return glyphs

    def _check_glyphs(self, glyphs: Sequence[Glyph]) -> list[bool]:
        """The recognizer runs in float32 on the CPU, whichever device drew the glyphs."""
        ink = torch.from_numpy(np.stack([glyph.logits for glyph in glyphs]))[:, None].sigmoid()
        return check_characters(load_recognizer(), ink, [each.condition.reference.char for each in glyphs])
