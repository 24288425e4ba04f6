"""A run's whole state in one file, written atomically, so that a kill at any moment leaves a consistent one."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from calli_model.serialization.checkpoint import get_stored_name
from calli_model.serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from calli_model.types import Array

STATE_KIND = "training state"


@dataclass
class TrainingProgress:
    """The field names are header keys."""

    step: int = 0
    samples: int = 0  # in this run, over all processes
    seconds: float = 0.0  # spent in the loop, over all invocations
    history: list[dict[str, float]] = field(default_factory=list)  # the metrics at each save


class TrainingState:
    """A network, the exponential moving average (EMA) of its weights, its optimizers and the progress."""

    def __init__(self, network: nn.Module, optimizers: Sequence[Optimizer], ema_decay: float) -> None:
        """With `ema_decay` 0, `ema_network` is `network` itself."""
        self.network, self.optimizers, self.progress = network, optimizers, TrainingProgress()
        self.ema_network: Any = network
        self._ema = None
        if ema_decay:
            from diffusers.training_utils import EMAModel

            self.ema_network = copy.deepcopy(network).eval().requires_grad_(False)
            pairs = zip(network.parameters(), self.ema_network.parameters(), strict=True)
            self._trainable, averages = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
            self._ema = EMAModel([], ema_decay, foreach=True)
            self._ema.shadow_params = list(averages)

    @torch.no_grad()
    def update_ema(self) -> None:
        if self._ema:
            self._ema.optimization_step = self.progress.step
            self._ema.step(self._trainable)
            for average, buffer in zip(self.ema_network.buffers(), self.network.buffers(), strict=True):
                average.copy_(buffer)

    def _get_weights(self) -> dict[str, dict[str, Tensor]]:
        """Return each parameter's and buffer's current value and average, by its stored name."""
        averages = self.ema_network.state_dict()
        return {
            get_stored_name(name): {"weight": tensor, "average": averages[name]}
            for name, tensor in self.network.state_dict(keep_vars=True).items()
        }

    def save(self, path: Path, header: Mapping[str, Any]) -> None:
        arrays: dict[str, Array] = {}
        for name, tensors in self._get_weights().items():
            for optimizer in self.optimizers:
                tensors |= optimizer.state.get(tensors["weight"], {})
            arrays |= {f"{name}/{key}": tensor.detach().cpu().numpy() for key, tensor in tensors.items()}
        save_safetensors_file(path, STATE_KIND, arrays, {**header, "tally": asdict(self.progress)})

    @torch.no_grad()
    def load(self, path: Path) -> None:
        """Restore the state in place. The optimizer state of a parameter that is now frozen is dropped."""
        file = SafetensorsFile(path, STATE_KIND)
        owners = {
            parameter: (optimizer, group)
            for optimizer in self.optimizers
            for group in optimizer.param_groups
            for parameter in group["params"]
        }
        with file.convert_read_errors():
            self.progress = TrainingProgress(**file.header["tally"])
            stored: dict[str, dict[str, Tensor]] = {}
            for full_name, array in file.read_arrays().items():
                name, key = full_name.split("/")
                stored.setdefault(name, {})[key] = torch.from_numpy(array)
            for name, tensors in self._get_weights().items():
                for key, tensor in tensors.items():
                    tensor.copy_(stored[name].pop(key))
                if (parameter := tensors["weight"]) in owners:
                    optimizer, group = owners[parameter]
                    step_device = parameter.device if group.get("fused") else "cpu"
                    optimizer.state[parameter] = {
                        key: value.to(step_device) if key == "step" else torch.empty_like(parameter).copy_(value)
                        for key, value in stored[name].items()
                    }
