"""Select a stage's task and train it."""

from dataclasses import fields, replace
from pathlib import Path

from calli_model.errors import CalliError
from calli_model.messages import translate

from ..generator.distillation_task import DistillationTask
from ..generator.generator_task import GeneratorTask
from ..generator.recognizer_task import RecognizerTask
from ..loop import LoopSettings, run_training
from .checkpoint_task import CheckpointTask
from .new_styles_task import NewStylesTask
from .settings import BaseSettings
from .stage_task import StageTask

_TASKS: dict[str | None, type[StageTask]] = {
    None: CheckpointTask,
    "ink": CheckpointTask,
    "structure": CheckpointTask,
    "styles": NewStylesTask,
    "recognizer": RecognizerTask,
    "generator": GeneratorTask,
    "distillation": DistillationTask,
}


def train_base(settings: BaseSettings) -> Path:
    """Train until the samples or the minutes are spent. Return the file that holds the averaged weights."""
    task_type = _TASKS[settings.stage]
    output_path, state_path = (
        settings.output_directory / name for name in (task_type.output_name, task_type.state_name)
    )
    if output_path.exists() and not state_path.exists():
        raise CalliError(
            translate(
                "{path} already exists, and this run would replace it. Choose another directory.", path=output_path
            )
        )
    if settings.cuda_graph and not task_type.supports_cuda_graph:
        raise CalliError(translate("Only the generator and its distillation can use a CUDA graph."))
    overrides = {field.name: getattr(settings, field.name, None) for field in fields(LoopSettings)}
    loop_settings = replace(
        task_type.default_settings, **{name: value for name, value in overrides.items() if value is not None}
    )
    run_training(task_type(replace(settings, sample_count=loop_settings.sample_count)), loop_settings, state_path)
    return output_path
