"""Decode seal script skeletons from a learned code for each character. No open font has them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..serialization.safetensors_file import SafetensorsFile
from ..skeleton.strokes import CANVAS_SIZE, Strokes
from ..skeleton.tracing import trace_strokes
from .storage import decompress_array

CODE_SHAPE = (6, 16, 16)
MAX_CODE = 7  # a code's entries are integers from -MAX_CODE to MAX_CODE


class ResidualBlock(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.SiLU(), nn.Conv2d(width, width, 3, padding=1), nn.SiLU(), nn.Conv2d(width, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def create_decoder() -> nn.Module:
    """(B, *CODE_SHAPE) from -1 to 1, to the (B, 1, 128, 128) logits of centerlines."""
    return nn.Sequential(
        nn.Conv2d(CODE_SHAPE[0], 96, 3, padding=1),
        ResidualBlock(96),
        ResidualBlock(96),
        nn.Conv2d(96, 128, 1),
        nn.PixelShuffle(2),
        ResidualBlock(32),
        nn.Conv2d(32, 16, 3, padding=1),
        nn.PixelShuffle(4),
    )


class SealTable:
    def __init__(self, path: Path) -> None:
        file = SafetensorsFile(path, "table")
        with file.convert_read_errors(), torch.random.fork_rng(devices=[]):
            self._rows = {char: row for row, char in enumerate(file.header["chars"])}
            self._codes = decompress_array(file["codes"]).reshape(len(self._rows), *CODE_SHAPE)
            self._decoder = create_decoder()
            self._decoder.load_state_dict({name: torch.from_numpy(file[name]) for name in self._decoder.state_dict()})

    def __contains__(self, char: str) -> bool:
        return char in self._rows

    @torch.no_grad()
    def __getitem__(self, char: str) -> Strokes:
        code = torch.from_numpy(self._codes[self._rows[char]].astype(np.float32)) / MAX_CODE - 1
        logits = functional.interpolate(self._decoder(code[None]), CANVAS_SIZE, mode="bicubic")
        return trace_strokes(logits[0, 0].numpy() > 0)
