"""LoRA training from samples to result, as both the command and the node run it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PIL import Image

from calli_model.messages import translate
from calli_model.models.lora import Lora
from calli_model.pipeline import CalliPipeline
from calli_model.references.lookup import find_missing_references
from calli_model.text.char_index import CharIndex

from ..visualization import render_labeled_grid
from .samples import TrainingSample
from .train import train_lora

_PREVIEW_CHARS = "永和天地春秋山水明月清高"
_COLUMN_COUNT, _CELL_SIZE = 8, 128


class LoraResult(NamedTuple):
    lora: Lora
    warnings: list[str]
    comparison_sheet: Image.Image  # the samples, above other characters before and after training


def create_lora(
    pipe: CalliPipeline,
    samples: Sequence[TrainingSample],
    name: str,
    script: str,
    *,
    steps: int = 0,
    rank: int = 4,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> LoraResult:
    """Train a LoRA on the checkpoint and device of `pipe`. Any LoRAs that `pipe` has take no part."""
    lora = train_lora(
        pipe.base, samples, name, script, steps=steps, rank=rank, seed=seed, device=pipe.device, progress=progress
    )
    warnings = []
    unlabeled = [sample.name for sample in samples if not sample.char]
    if unlabeled and pipe.networks.recipe.writes_unseen_characters and lora.script != "篆书":
        warnings.append(
            translate(
                "Without a label, these taught the strokes but not the proportions: {names}.",
                names=", ".join(unlabeled),
            )
        )
    return LoraResult(lora, warnings, _render_comparison(CalliPipeline(pipe.networks), lora, samples))


def _render_comparison(plain: CalliPipeline, lora: Lora, samples: Sequence[TrainingSample]) -> Image.Image:
    seen, shown = {sample.char for sample in samples}, samples[:_COLUMN_COUNT]
    writable = [char for char in _PREVIEW_CHARS if not find_missing_references(CharIndex.of_each(char), lora.script)]
    chars = ([char for char in writable if char not in seen] or writable)[:_COLUMN_COUNT]
    rows = {"samples": [sample.ink for sample in shown]}
    for label, pipe in {"before": plain, "after": plain.with_lora(lora)}.items():
        if pipe.networks.recipe.writes_unseen_characters:
            conditioning = pipe.encode_text(CharIndex.of_each(chars), lora.script, exact_strokes=True)
        else:
            conditioning = pipe.encode_skeletons([sample.strokes for sample in shown], lora.script)
        rows[label] = [glyph.coverage(_CELL_SIZE) for glyph in pipe.sample(conditioning)]
    return render_labeled_grid(rows, _CELL_SIZE)
