"""The paper's few-shot rows: train a LoRA on a few glyphs, and score it on characters that nothing was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.models.lora import Lora
from calli_model.options import FONT_SUFFIXES
from calli_model.pipeline import CalliPipeline
from calli_model.prompt.aliases import normalize_script_name
from calli_model.text.charsets import get_charset

from ..data.reference_registration import register_references
from ..data.shards import Label
from ..data.split import Split, get_split
from ..lora.samples import TrainingSample, load_samples
from ..lora.train import train_lora
from .report import ImageRows, Table
from .scoring import GroundTruth, Scorer, generate_glyphs, has_reference
from .style_classifier import StyleClassifier

_MAX_SCORED_COUNT = 64


@dataclass(frozen=True)
class FewShotSet:
    name: str
    script: str
    samples: list[TrainingSample]  # all labeled

    @classmethod
    def load(cls, path: Path, script: str) -> Self:
        text = get_charset("common")[::4] if path.suffix.lower() in FONT_SUFFIXES else ""
        samples = [sample for sample in load_samples(path, text).samples if sample.char]
        return cls(path.stem, normalize_script_name(script), samples)

    def get_samples(self, *splits: Split) -> list[TrainingSample]:
        return [sample for sample in self.samples if get_split(sample.char) in splits]

    def build_ground_truth(self) -> list[GroundTruth]:
        """These sets are small, so both held-out splits count. Each glyph gets the variant that fits it best."""
        samples = self.get_samples("validation", "test")
        registrations = register_references(
            [Label(sample.char, self.script, "") for sample in samples], [sample.strokes for sample in samples]
        )
        glyphs = [
            GroundTruth((registration or sample).char, self.script, self.name, sample.ink, sample.strokes)
            for sample, registration in zip(samples, registrations, strict=True)
        ]
        return [glyph for glyph in glyphs if has_reference(glyph.char, self.script)][:_MAX_SCORED_COUNT]


def score_few_shot(
    pipe: CalliPipeline,
    classifier: StyleClassifier,
    dataset: FewShotSet,
    shot_counts: Sequence[int],
    earlier: CalliPipeline | None,
    include_lpips: bool,
) -> tuple[Table, ImageRows]:
    """With `earlier`, one more LoRA is trained on that checkpoint and scored on both."""
    ground_truth, script = dataset.build_ground_truth(), dataset.script
    pool = list({sample.char: sample for sample in dataset.get_samples("train")}.values())
    if not ground_truth or len(pool) < max(shot_counts):
        raise CalliError(
            translate(
                "{name} has too few labeled characters to learn from some and score others. Give about 200.",
                name=dataset.name,
            )
        )
    pool = [pool[index] for index in np.random.default_rng(0).permutation(len(pool))]

    def train(base: CalliPipeline, count: int) -> Lora:
        return train_lora(base.base, pool[:count], "fewshot", script, device=pipe.device)

    loras = {count: train(pipe, count) for count in shot_counts}
    variants = {"no tuning": (pipe, script)}
    if nearest := next(iter(loras[max(shot_counts)].ink_weights), None):
        variants[f"nearest built-in style ({nearest})"] = (pipe, f"{script} {nearest}")
    variants |= {f"{count} shots": (pipe.with_lora(lora), script) for count, lora in loras.items()}
    if earlier:
        count = sorted(shot_counts)[len(shot_counts) // 2]
        lora = train(earlier, count)
        variants[f"{count} shots, on the earlier checkpoint"] = (earlier.with_lora(lora), script)
        variants[f"{count} shots, carried from it"] = (pipe.with_lora(lora), script)

    scorer = Scorer(classifier, ground_truth, include_few_shot=True, include_lpips=include_lpips)
    table, images = {"real glyphs": scorer.score(scorer.real)}, {"real glyphs": scorer.real.inks}
    for is_typed in (False, True) if pipe.networks.recipe.writes_unseen_characters else (False,):
        inputs = [each.char for each in ground_truth] if is_typed else scorer.real.skeletons
        for name, (variant, prompt) in variants.items():
            title = f"{'text' if is_typed else 'image'} mode, {name}"
            batch = generate_glyphs(variant, [prompt] * len(ground_truth), inputs)
            table[title], images[title] = scorer.score(batch, is_typed), batch.inks
    return table, images
