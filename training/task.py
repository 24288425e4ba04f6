"""The interface between the training loop and a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer

from .muon import create_optimizers
from .training_state import TrainingState

type BatchSampler = Callable[[int, Generator], Any]


class TrainingTask(ABC):
    """A network with its data and its loss. Subclasses define `sample_batch` and `compute_loss`.

    Nothing in a step may read a device tensor on the host (`item`, `if`, boolean indexing), as that stalls a GPU.
    """

    weight_decay = 0.05  # of the hidden matrices
    seed_offset = 0  # mixed into every step's seed

    def __init__(self, network: nn.Module) -> None:
        self.network: Any = network

    @abstractmethod
    def sample_batch(self, batch_size: int, rng: Generator) -> Any:
        """Return any nesting of CPU tensors. It must depend on `rng` alone, which makes resuming exact."""

    def get_batch_sampler(self) -> BatchSampler:
        """Return what data-loading processes call. Override it to keep the network out of their pickle."""
        return self.sample_batch

    def prepare_batch(self, batch: Any) -> Any:
        """Finish a batch on the device. It may use torch's global generator, which the loop seeds at each step."""
        return batch

    @abstractmethod
    def compute_loss(self, batch: Any) -> Tensor | dict[str, Tensor]:
        """Return a scalar loss, or several by name, which are summed. It runs under autocast."""

    def compile(self) -> None:
        self.compute_loss = torch.compile(self.compute_loss, dynamic=False)  # type: ignore[method-assign]

    def create_optimizers(self, learning_rate: float) -> list[Optimizer]:
        """The loop scales each parameter group's own learning rate by the schedule."""
        return create_optimizers(self.network, learning_rate, self.weight_decay)

    def clip_gradients(self) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)

    def validate(self, network: Any) -> dict[str, float]:
        """Return metrics of the EMA `network`, which is in evaluation mode. The main process calls it at each save."""
        return {}

    def get_state_header(self, state: TrainingState) -> dict[str, Any]:
        """Return the JSON values that rebuild the network when the run is resumed."""
        return {}

    def finalize(self, network: Any) -> None:  # noqa: B027
        """Adjust the EMA `network` once the schedule is complete, before the last save."""

    def save_outputs(self, state: TrainingState) -> None:  # noqa: B027
        """Write the files that users load. The main process calls it at each save."""
