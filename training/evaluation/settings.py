"""The options of `calli-train eval`. Imports nothing heavy."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# "lpips" is a column of the held-out table. "held-out" and "styles" train the style classifier first.
SECTIONS = ("typed", "common", "held-out", "lpips", "styles", "attributes", "corruptions")


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    data_directory: Path
    output_directory: Path
    split: Literal["validation", "test"] = "test"
    sections: Collection[str] = SECTIONS
    glyphs_per_style: int = 40  # in each script
    classifier_steps: int = 2400
    few_shot_sets: Sequence[tuple[Path, str]] = ()  # samples, with their script
    shot_counts: Sequence[int] = (1, 5, 10)
    earlier_checkpoint: Path | None = None  # to train a LoRA on, which is then scored on both checkpoints
