"""Load a checkpoint's networks on first use, and put them on the device before each run."""

import copy
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import nn

from .config import ModelConfig
from .devices import get_inference_dtype
from .model import CalliModel
from .models.deformation_model import DeformationModel
from .recipes import create_recipe
from .serialization.checkpoint import load_checkpoint
from .serialization.safetensors_file import SafetensorsFile

if TYPE_CHECKING:
    from .models.ink_model import InkModel


class NetworkStore:
    """The networks that a pipeline shares with those derived from it. LoRAs never modify them."""

    def __init__(
        self,
        path: Path,
        device: torch.device,
        dtype: torch.dtype | None = None,
        load_to_device: Callable[[nn.Module], object] | None = None,
    ) -> None:
        """Read only the header of the checkpoint at `path`.

        `dtype` is the U-Nets'. `load_to_device` is called with a network before each use, so that a host such as
        ComfyUI can manage memory; inputs follow the weights to whichever device it leaves them on.
        """
        self.path, self.device, self.dtype = path, device, dtype or get_inference_dtype(device)
        self._load_to_device = load_to_device or (lambda network: network.to(device))
        file = SafetensorsFile(path, "checkpoint")
        with file.convert_read_errors():
            self.config = ModelConfig.from_json(file.header["config"])
        self.recipe = create_recipe(self.config)

    @cached_property
    def base(self) -> CalliModel:
        """The checkpoint in float32 on the CPU. Building it imports diffusers and transformers."""
        with torch.inference_mode(False):  # ComfyUI's inference tensors could not be trained on
            return load_checkpoint(self.path)

    @cached_property
    def _runtime_model(self) -> CalliModel:
        model = copy.deepcopy(self.base).requires_grad_(False).eval()
        # diffusers' own `to` warns about every cast.
        nn.Module.to(model.ink.unet, dtype=self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return model

    def get_ink_model(self) -> "InkModel":
        """Return the ink model, ready to run."""
        self._load_to_device(self._runtime_model.ink)
        return self._runtime_model.ink

    def get_deformation_model(self) -> DeformationModel | None:
        """Return the deformation model, ready to run, or None if the recipe has none."""
        if network := self._runtime_model.structure:
            self._load_to_device(network)
        return network
