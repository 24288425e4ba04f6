"""Generate counterparts of real glyphs, and score them against those."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np
from torch import Tensor

from calli_model.glyph import Glyph
from calli_model.pipeline import CalliPipeline
from calli_model.references.lookup import find_missing_references
from calli_model.skeleton.strokes import CANVAS_SIZE, Strokes
from calli_model.text.char_index import CharIndex
from calli_model.types import Array

from ..data.shards import StoredGlyph
from ..data.split import get_variants
from .distribution_metrics import compute_frechet_distance
from .metrics import compute_extra_stroke_fraction, compute_reconstruction_metrics, normalize_ink
from .pretrained_metrics import compute_lpips, run_ocr
from .style_classifier import StyleClassifier


def format_prompt(script: str, style: str) -> str:
    """`style` is a key of `ModelConfig.styles`, which may end in the script, as "赵孟頫 行书" does."""
    return f"{script} {style.removesuffix(f' {script}')}"


@dataclass(frozen=True)
class GroundTruth:
    char: str  # the variant that the glyph shows, as far as it is known
    script: str
    style: str
    ink: Array
    strokes: Strokes

    @classmethod
    def read(cls, glyph: StoredGlyph) -> Self:
        label = glyph.label
        char = glyph.registration.char if glyph.registration else label.char
        return cls(char, label.script, label.style, glyph.read_ink(), glyph.read_strokes())

    @property
    def prompt(self) -> str:
        return format_prompt(self.script, self.style)


@dataclass(frozen=True, eq=False)
class GlyphBatch:
    inks: list[Array]  # (CANVAS_SIZE, CANVAS_SIZE) coverage
    skeletons: list[Strokes]  # what each was to follow
    is_checked_form: list[bool] = field(default_factory=list)  # False where exact strokes were drawn


def has_reference(char: str, script: str) -> bool:
    return not find_missing_references(CharIndex.of_each(char), script)


def generate_glyphs(
    pipe: CalliPipeline,
    prompts: Sequence[str],
    inputs: Sequence[str] | Sequence[Strokes],
    seed: int = 0,
) -> GlyphBatch:
    """Write each character, or restyle each skeleton, with its own prompt."""
    groups = defaultdict(list)
    for index, prompt in enumerate(prompts):
        groups[prompt].append(index)
    glyphs: dict[int, Glyph] = {}
    for prompt, indices in groups.items():
        group: list = [inputs[index] for index in indices]
        if isinstance(group[0], str):
            conditioning = pipe.encode_text(CharIndex.of_each(group), prompt, seed)
        else:
            conditioning = pipe.encode_skeletons(group, prompt, seed)
        glyphs.update(zip(indices, pipe.sample(conditioning, seed), strict=True))
    ordered = [glyphs[index] for index in range(len(prompts))]
    return GlyphBatch(
        [glyph.coverage(CANVAS_SIZE) for glyph in ordered],
        [glyph.known_strokes for glyph in ordered],
        [bool(glyph.condition.drawn_source) for glyph in ordered],
    )


def check_ocr(inks: Sequence[Array], chars: Sequence[str], accept_variants: bool) -> Array:
    """Return whether each glyph is read as its character. A real glyph may show any variant of its label."""
    pairs = zip(run_ocr(inks), chars, strict=True)
    return np.array([text in (get_variants(char) if accept_variants else [char]) for text, char in pairs])


class Scorer:
    """Scores batches that correspond, glyph by glyph, to `ground_truth`."""

    def __init__(
        self,
        classifier: StyleClassifier,
        ground_truth: Sequence[GroundTruth],
        *,
        real_features: Tensor | None = None,
        include_few_shot: bool = False,
        include_lpips: bool = False,
    ) -> None:
        """`real_features` are the classifier's, of other real glyphs. They give the Fréchet distance."""
        self._classifier, self._ground_truth, self._real_features = classifier, ground_truth, real_features
        self._include_few_shot, self._include_lpips = include_few_shot, include_lpips
        self._get_features = cache(lambda batch: classifier.extract_features(batch.inks))
        self.real = GlyphBatch([each.ink for each in ground_truth], [each.strokes for each in ground_truth])
        self._real_accuracy = max(self.check_predictions(self.real)[0].mean(), 1e-9)

    def check_predictions(self, batch: GlyphBatch) -> tuple[Array, Array]:
        """Return whether the classifier names each glyph's style, and whether its script."""
        styles, scripts = self._classifier.predict(self._get_features(batch), self._include_few_shot)
        return (
            np.array(styles) == [each.style for each in self._ground_truth],
            np.array(scripts) == [each.script for each in self._ground_truth],
        )

    def score_style(self, batch: GlyphBatch) -> dict[str, float]:
        style, script = (float(is_correct.mean()) for is_correct in self.check_predictions(batch))
        return {
            "glyphs": len(batch.inks),
            "style": style,
            "style / real": style / self._real_accuracy,
            "script": script,
        }

    def score(self, batch: GlyphBatch, is_typed: bool = False) -> dict[str, float]:
        """A typed glyph has its own size and position, so it is normalized before it is compared with the real one."""
        row = self.score_style(batch)
        chars = [each.char for each in self._ground_truth]
        row["character"] = float(check_ocr(batch.inks, chars, accept_variants=True).mean())
        if batch is not self.real:
            inks = [normalize_ink(ink) for ink in batch.inks] if is_typed else batch.inks
            row |= compute_reconstruction_metrics(inks, self.real.inks)
            if self._include_lpips:
                row["LPIPS"] = compute_lpips(inks, self.real.inks)
            if not is_typed:
                row["added"] = float(np.mean(list(map(compute_extra_stroke_fraction, inks, batch.skeletons))))
        if self._real_features is not None:
            row["Fréchet distance"] = compute_frechet_distance(self._get_features(batch), self._real_features)
        return row
