"""A classifier of styles and scripts, trained on real glyphs only."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from calli_model.prompt.vocabulary import SCRIPTS
from calli_model.serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from calli_model.types import Array

from ..data.sampling import WeightedSampler
from ..loop import LoopSettings, run_training
from ..task import TrainingTask
from .metrics import normalize_ink, resize_ink

_IMAGE_SIZE = 96
_BATCH_SIZE = 64
_FILE_KIND = "judge"
# Input channels, output channels, kernel size and stride.
_LAYERS = ((1, 32, 5, 2), (32, 64, 3, 2), (64, 64, 3, 1), (64, 96, 3, 2), (96, 128, 3, 1), (128, 128, 3, 2))


class LabeledThumbnail(NamedTuple):
    image: Array  # from `create_thumbnail`
    style: str
    script: str


def create_thumbnail(ink: Array) -> Array:
    """Return (_IMAGE_SIZE, _IMAGE_SIZE) uint8, 255 on ink."""
    return np.rint(255 * resize_ink(normalize_ink(ink), _IMAGE_SIZE)).astype(np.uint8)


class StyleClassifier(nn.Module):
    """`few_shot_styles` compete with the checkpoint's `styles` only when a LoRA is scored."""

    def __init__(self, styles: Sequence[str], few_shot_styles: Sequence[str] = ()) -> None:
        super().__init__()
        self.styles, self._built_in_count = [*styles, *few_shot_styles], len(styles)
        self.body = nn.Sequential()
        for in_channels, out_channels, kernel_size, stride in _LAYERS:
            convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2, bias=False)
            self.body.extend([convolution, nn.BatchNorm2d(out_channels), nn.ReLU()])
        self.body.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten()])
        self.head = nn.Linear(_LAYERS[-1][1], len(self.styles) + len(SCRIPTS))

    def compute_logits(self, features: Tensor) -> Sequence[Tensor]:
        """Return the (N, styles) and (N, scripts) logits."""
        return self.head(features).float().split([len(self.styles), len(SCRIPTS)], 1)

    @torch.no_grad()
    def extract_features(self, inks: Sequence[Array]) -> Tensor:
        images = torch.from_numpy(np.stack([create_thumbnail(ink) for ink in inks]))[:, None]
        return torch.cat([self.body(batch / 255) for batch in images.split(_BATCH_SIZE)])

    @torch.no_grad()
    def predict(self, features: Tensor, include_few_shot: bool = False) -> tuple[list[str], list[str]]:
        """Return each glyph's style, and each glyph's script."""
        style_logits, script_logits = self.compute_logits(features)
        style_indices = style_logits[:, : None if include_few_shot else self._built_in_count].argmax(1)
        return [self.styles[index] for index in style_indices], [
            list(SCRIPTS)[index] for index in script_logits.argmax(1)
        ]

    def fit(self, thumbnails: Sequence[LabeledThumbnail], step_count: int) -> None:
        """Train, and return to the CPU in evaluation mode."""
        settings = LoopSettings(
            sample_count=step_count * _BATCH_SIZE,
            batch_size=_BATCH_SIZE,
            learning_rate=5e-3,
            warmup_steps=30,
            decay_fraction=1.0,
            ema_decay=0,
        )
        run_training(_ClassifierTask(self, thumbnails), settings)
        self.cpu()

    def save(self, path: Path, cache_key: Mapping[str, object]) -> None:
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        save_safetensors_file(path, _FILE_KIND, arrays, {"of": cache_key})

    def restore(self, path: Path, cache_key: Mapping[str, object]) -> bool:
        """Load the file at `path` if it exists and was saved with `cache_key`. Return whether it was loaded."""
        if not path.exists() or (file := SafetensorsFile(path, _FILE_KIND)).header["of"] != cache_key:
            return False
        self.eval().load_state_dict({name: torch.from_numpy(array) for name, array in file.read_arrays().items()})
        return True


class _ClassifierTask(TrainingTask):
    def __init__(self, classifier: StyleClassifier, thumbnails: Sequence[LabeledThumbnail]) -> None:
        super().__init__(classifier)
        self._images = torch.from_numpy(np.stack([each.image for each in thumbnails]))[:, None]
        labels = [(classifier.styles.index(each.style), list(SCRIPTS).index(each.script)) for each in thumbnails]
        self._labels, sizes = torch.tensor(labels), Counter(labels)
        self._sampler = WeightedSampler(np.array([sizes[label] ** -0.6 for label in labels]))

    def sample_batch(self, batch_size: int, rng: Generator) -> tuple[Tensor, Tensor]:
        indices = torch.from_numpy(self._sampler(batch_size, rng))
        return self._images[indices], self._labels[indices]

    def prepare_batch(self, batch: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        images, labels = batch
        identity = torch.eye(2, 3, device=images.device)
        affine = identity + 0.02 * torch.randn(len(images), 2, 3, device=images.device) * (0.75 + 0.75 * identity)
        grid = functional.affine_grid(affine, list(images.shape), align_corners=False)
        warped = functional.grid_sample(images / 255, grid, align_corners=False)
        # Warping blurs the edges, so a random amount of contrast is restored.
        return warped.lerp((2 * warped - 0.5).clamp(0, 1), torch.rand_like(warped[..., :1, :1])), labels

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        images, labels = batch
        style_logits, script_logits = self.network.compute_logits(self.network.body(images))
        style_loss = functional.cross_entropy(style_logits, labels[:, 0], label_smoothing=0.05)
        return style_loss + 0.5 * functional.cross_entropy(script_logits, labels[:, 1])
