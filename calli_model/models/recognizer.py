"""The character recognizer: a small ResNet that embeds a glyph next to its character's row in a table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..defaults import WEIGHTS
from ..serialization.quantization import quantize_arrays
from ..serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from ..skeleton.strokes import GLYPH_EXTENT

RECOGNIZER_PATH = WEIGHTS / "recognizer.safetensors"
LOGIT_SCALE = 24.0  # logits are cosine similarities times this
REJECTION_LOGIT = 0.45 * LOGIT_SCALE  # the constant logit of the class "no character"
MIN_PROBABILITY = 0.35  # of the expected character, which must also be the likeliest, for a glyph to pass the check
_PIXEL_UNSHUFFLE_FACTOR = 4


@dataclass(frozen=True, kw_only=True)
class RecognizerArchitecture:
    """Layer sizes. Each stage after the first halves the resolution."""

    image_size: int = 128  # px; inputs are resampled to this size
    stage_channels: Sequence[int] = (48, 96, 160, 192)
    stage_block_counts: Sequence[int] = (0, 1, 2, 1)
    embedding_dim: int = 128


def _build_conv(in_channels: int, out_channels: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(in_channels, out_channels, 3, stride, 1, bias=False), nn.BatchNorm2d(out_channels))


class ResidualBlock(nn.Module):
    """Two 3 x 3 convolutions with batch normalization."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_build_conv(channels, channels), nn.ReLU(), _build_conv(channels, channels))

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.layers(features))


class Recognizer(nn.Module):
    """Classifies a glyph in 楷书, 行书, 草书 or 隶书 as one of `chars`. It does not read 篆书."""

    def __init__(self, chars: str, architecture: RecognizerArchitecture | None = None) -> None:
        super().__init__()
        self.chars = chars
        self.char_indices = {char: index for index, char in enumerate(chars)}
        self.architecture = sizes = architecture or RecognizerArchitecture()
        self.layers = nn.Sequential(nn.PixelUnshuffle(_PIXEL_UNSHUFFLE_FACTOR))
        channels, side = _PIXEL_UNSHUFFLE_FACTOR**2, sizes.image_size // _PIXEL_UNSHUFFLE_FACTOR
        for index, (width, block_count) in enumerate(zip(sizes.stage_channels, sizes.stage_block_counts, strict=True)):
            stride = 2 if index else 1
            self.layers.extend([_build_conv(channels, width, stride), nn.ReLU()])
            self.layers.extend([ResidualBlock(width) for _ in range(block_count)])
            channels, side = width, side // stride
        dim = sizes.embedding_dim
        self.layers.extend([nn.Flatten(), nn.Linear(channels * side**2, dim), nn.BatchNorm1d(dim)])
        self.char_embeddings = nn.Parameter(nn.init.normal_(torch.empty(len(chars), dim), std=0.05))

    def embed(self, ink: Tensor) -> Tensor:
        """Map size-normalized `ink` (B, 1, S, S), 1 on ink, to (B, embedding_dim) unit vectors."""
        ink = functional.adaptive_avg_pool2d(ink, self.architecture.image_size)
        return functional.normalize(self.layers(ink), dim=1)

    def forward(self, ink: Tensor) -> Tensor:
        """Map size-normalized `ink` (B, 1, S, S), 1 on ink, to (B, len(chars)) logits."""
        return self.embed(ink) @ self.char_embeddings.T * (LOGIT_SCALE / self.char_embeddings.norm(dim=1))

    @torch.no_grad()
    def predict(self, ink: Tensor) -> Tensor:
        """Map `ink` (B, 1, S, S), with glyphs of any extent, to (B, len(chars)) probabilities on the CPU.

        A row sums to less than 1. The remainder is the probability that the image shows no well-formed character.
        """
        logits = self(normalize_size(ink.to(self.char_embeddings))).float()
        return functional.pad(logits, (0, 1), value=REJECTION_LOGIT).softmax(1)[:, :-1].cpu()


def check_characters(recognizer: Recognizer, ink: Tensor, chars: Sequence[str]) -> list[bool]:
    """Return whether each glyph of `ink` (B, 1, S, S) is read as its character. An unknown character fails."""
    probabilities, indices = recognizer.predict(ink).max(1)
    return [
        recognizer.chars[index] == char and probability >= MIN_PROBABILITY
        for char, index, probability in zip(chars, indices.tolist(), probabilities.tolist(), strict=True)
    ]


def normalize_size(ink: Tensor) -> Tensor:
    """Center each glyph of `ink` (B, 1, S, S) and scale its long side to 0.875 S."""
    axis = torch.linspace(-1, 1, ink.shape[-1], device=ink.device)
    is_ink = ink[:, 0] > 0.5
    masks = torch.stack([is_ink.any(1), is_ink.any(2)], 1)
    low, high = torch.where(masks, axis, 1).amin(2), torch.where(masks, axis, -1).amax(2)
    scale = ((high - low).amax(1) / (2 * GLYPH_EXTENT)).clamp(min=0.2)
    affine = torch.cat([torch.eye(2, device=ink.device) * scale[:, None, None], ((low + high) / 2)[..., None]], 2)
    return functional.grid_sample(
        ink, functional.affine_grid(affine.to(ink), list(ink.shape), True), align_corners=True
    )


def save_recognizer(recognizer: Recognizer, path: Path) -> None:
    """Save `recognizer` with int8 matrices."""
    arrays = {name: tensor.detach().cpu().numpy() for name, tensor in recognizer.state_dict().items()}
    header = {"chars": recognizer.chars, "architecture": asdict(recognizer.architecture)}
    save_safetensors_file(path, "recognizer", quantize_arrays(arrays), header)


@cache
def load_recognizer(path: Path = RECOGNIZER_PATH) -> Recognizer:
    """Load a recognizer for inference, in float32 on the CPU. The result is cached and shared."""
    file = SafetensorsFile(path, "recognizer")
    with file.convert_read_errors(), torch.random.fork_rng(devices=[]):
        recognizer = Recognizer(file.header["chars"], RecognizerArchitecture(**file.header["architecture"]))
        recognizer.load_state_dict({name: torch.from_numpy(file[name]) for name in recognizer.state_dict()})
    return recognizer.eval().requires_grad_(False)
