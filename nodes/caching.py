"""Memory accounting for the values on Calli's sockets."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import torch
from PIL import Image


@dataclass(frozen=True, eq=False)
class SizedValue:
    """A library object that reports its size. Under memory pressure, ComfyUI evicts the largest cached outputs."""

    value: object

    def _comfy_cache_tensors(self) -> list[torch.Tensor]:
        """Return one tensor of equal size for each tensor, array and image that is reachable from `value`."""
        tensors, pending, visited_ids = [], [self.value], set()
        while pending:
            item = pending.pop()
            if id(item) in visited_ids or isinstance(item, type | ModuleType):
                continue
            visited_ids.add(id(item))
            if isinstance(item, torch.Tensor):
                tensors.append(item)
            elif isinstance(item, np.ndarray):  # it may be read-only or strided, which torch.from_numpy rejects
                tensors.append(torch.empty(item.nbytes, dtype=torch.uint8))
            elif isinstance(item, Image.Image):
                tensors.append(torch.empty(item.height, item.width, len(item.getbands()), dtype=torch.uint8))
            elif isinstance(item, Mapping):
                pending.extend(item.values())
            elif isinstance(item, list | tuple):
                pending.extend(item)
            else:
                pending.extend(getattr(item, "__dict__", {}).values())
        return tensors
