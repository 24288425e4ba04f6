"""The options of `calli-train base`. Imports nothing heavy."""

import math
from dataclasses import dataclass
from pathlib import Path

from calli_model.errors import CalliError
from calli_model.messages import translate

PRESET_NAMES = ("default", "large", "paper")
# "structure" is the deformation model. Without a stage, it and the ink model train together.
STAGES = ("ink", "structure", "styles", "recognizer", "generator", "distillation")
_STAGE_PRESETS: dict[str | None, tuple[str, ...]] = {
    "recognizer": ("default", "large"),
    "generator": ("default",),
    "distillation": ("default",),
}


@dataclass(frozen=True, kw_only=True)
class BaseSettings:
    data_directory: Path  # written by `calli-train prepare`
    output_directory: Path  # a run of the same stage that is already there is resumed
    stage: str | None = None
    preset: str = "default"
    initial_checkpoint: Path | None = None  # weights to continue from, in place of new ones
    # None selects the stage's own default.
    sample_count: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    # See `LoopSettings`.
    minutes: float = math.inf
    decay_by_time: bool = False
    save_every: int = 500
    seed: int = 0
    worker_count: int = 0
    compile: bool = False
    cuda_graph: bool = False

    bert: str = "google-bert/bert-base-chinese"  # the pretrained text encoder of a new ink model
    downloads_directory: Path | None = None  # holds ids_lv2.txt, the decompositions that a recognizer trains with
    min_glyphs: int = 75  # that a style needs in order to get a name

    def __post_init__(self) -> None:
        if self.decay_by_time and not 0 < self.minutes < math.inf:
            raise CalliError(translate("--decay-by-time needs the run's length. Give --minutes above 0."))
        if self.downloads_directory and self.stage != "recognizer":
            raise CalliError(translate("Only the recognizer reads --downloads. Leave it out."))
        if self.preset not in (presets := _STAGE_PRESETS.get(self.stage, PRESET_NAMES)):
            raise CalliError(
                translate(
                    "This network has no preset {name}. Choose from: {names}.",
                    name=self.preset,
                    names=", ".join(presets),
                )
            )
