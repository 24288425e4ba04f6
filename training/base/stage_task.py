"""What the tasks of `calli-train base` share: their files in the output directory."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from calli_model.serialization.safetensors_file import SafetensorsFile

from ..loop import LoopSettings
from ..task import TrainingTask
from ..training_state import STATE_KIND, TrainingState
from ..visualization import save_metric_curves
from .settings import BaseSettings


class StageTask(TrainingTask):
    output_name: ClassVar[str]
    state_name: ClassVar[str]
    curves_name: ClassVar[str]
    default_settings: ClassVar[LoopSettings]
    supports_cuda_graph = True

    def __init__(self, settings: BaseSettings) -> None:
        self.settings = settings
        state_path = settings.output_directory / self.state_name
        if state_path.exists():
            file = SafetensorsFile(state_path, STATE_KIND)
            with file.convert_read_errors():
                super().__init__(self.rebuild_network(file.header))
        else:
            super().__init__(self.create_network())

    @abstractmethod
    def create_network(self) -> Any:
        """Return the network of a new run: initialized from the seed, or loaded from the initial checkpoint."""

    @abstractmethod
    def rebuild_network(self, header: dict[str, Any]) -> Any:
        """Return a network of the shapes that `get_state_header` recorded. The loop restores its weights."""

    @abstractmethod
    def save_network(self, state: TrainingState, path: Path) -> None: ...

    def save_outputs(self, state: TrainingState) -> None:
        self.save_network(state, self.settings.output_directory / self.output_name)
        save_metric_curves(self.settings.output_directory / self.curves_name, state.progress.history)
