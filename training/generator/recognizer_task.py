"""Train the recognizer on real glyphs and on drawn references, and to reject a stroke too many or too few."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adagrad, Optimizer

from calli_model.devices import get_module_device
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.models.recognizer import (
    LOGIT_SCALE,
    REJECTION_LOGIT,
    Recognizer,
    RecognizerArchitecture,
    load_recognizer,
    save_recognizer,
)
from calli_model.references.lookup import ReferenceSkeleton
from calli_model.skeleton.strokes import Strokes
from calli_model.types import Array

from ..base.settings import BaseSettings
from ..base.stage_task import StageTask
from ..data.sampling import WeightedSampler, compute_balancing_weights
from ..data.shards import GlyphDataset, load_training_splits
from ..loop import LoopSettings, create_accelerator
from ..muon import create_optimizers
from ..parallel import map_in_parallel
from ..references.decompositions import read_decompositions
from ..task import BatchSampler
from ..training_state import TrainingState
from . import labeling
from .character_table import CharacterTable, compute_shape_features, draw_reference, tokenize_components
from .warping import create_identity_grid, sample_axis_noise, sample_smooth_field, warp_images

RECOGNIZER_PRESETS = {
    "default": RecognizerArchitecture(
        image_size=64, stage_channels=(48, 96, 192), stage_block_counts=(1, 1, 1), embedding_dim=160
    ),
    "large": RecognizerArchitecture(),
}
_REFERENCE_FRACTION, _NEGATIVE_FRACTION = 3 / 16, 1 / 16  # of the batch size; negatives come on top of it
_REJECTION_WEIGHT = 1.5


class RecognizerBatch(NamedTuple):
    glyph_rows: Tensor  # (G,) rows of the real glyphs, which stay on the device
    references: Tensor  # (R, 1, S, S) uint8 drawings of reference skeletons
    negatives: Tensor  # (N, 1, S, S) uint8: the first N of those, with a stroke dropped or added
    candidates: Tensor  # (G + R + N, 6) class indices, padded with -1


def _load_references(chars: str) -> list[ReferenceSkeleton]:
    return [labeling.get_standard_reference(char) for char in chars]


def _read_images(size: int, dataset: GlyphDataset) -> Array:
    inks = (glyph.read_ink().view(np.uint8) * 255 for glyph in dataset)
    return np.stack([cv2.resize(ink, (size, size), interpolation=cv2.INTER_AREA) for ink in inks])[:, None]


class RecognizerBatchSampler:
    def __init__(self, chars: str, image_size: int, candidates: Array, glyph_weights: Array) -> None:
        self._image_size, self._candidates, self._glyph_sampler = image_size, candidates, WeightedSampler(glyph_weights)
        references = _load_references(chars)
        self.skeletons = [reference.strokes for reference in references]
        # Only these have whole strokes to drop or add; the others are traced from a font. They are the common ones.
        self._ordered = np.flatnonzero([reference.has_stroke_order for reference in references])

    def __call__(self, batch_size: int, rng: Generator) -> RecognizerBatch:
        reference_count = max(round(batch_size * _REFERENCE_FRACTION), 1)
        negative_count = max(round(batch_size * _NEGATIVE_FRACTION), 1)
        rows = self._glyph_sampler(batch_size - reference_count, rng)
        is_ordered = (rng.random(reference_count) < 0.5) | (np.arange(reference_count) < negative_count)
        classes = np.where(
            is_ordered,
            rng.choice(self._ordered, reference_count),
            rng.integers(len(self.skeletons), size=reference_count),
        )
        widths = rng.integers(3, 8, reference_count).tolist()
        skeletons = [self.skeletons[index] for index in classes]
        corrupted = [self._corrupt(strokes, rng) for strokes in skeletons[:negative_count]]
        references, negatives = (
            np.stack([draw_reference(*pair, self._image_size) for pair in zip(group, widths, strict=False)])
            for group in (skeletons, corrupted)
        )
        drawn = np.full((reference_count + negative_count, self._candidates.shape[1]), -1)
        drawn[:, 0] = [*classes, *classes[:negative_count]]
        candidates = np.concatenate([self._candidates[rows], drawn])
        return RecognizerBatch(*map(torch.from_numpy, (rows, references, negatives, candidates)))

    def _corrupt(self, strokes: Strokes, rng: Generator) -> Strokes:
        if len(strokes) > 1 and rng.random() < 0.6:
            index = rng.integers(len(strokes))
            return strokes[:index] + strokes[index + 1 :]
        donor = self.skeletons[rng.choice(self._ordered)]
        return [*strokes, donor[rng.integers(len(donor))]]


class TrainingRecognizer(nn.Module):
    """A recognizer whose class embeddings are computed by a `CharacterTable`."""

    def __init__(self, recognizer: Recognizer, table: CharacterTable) -> None:
        super().__init__()
        self.recognizer, self.table = recognizer.requires_grad_(True), table
        recognizer.char_embeddings.requires_grad_(False)

    def forward(self, ink: Tensor) -> Tensor:
        return self.recognizer.embed(ink) @ self.table().T * LOGIT_SCALE

    @torch.no_grad()
    def export(self) -> Recognizer:
        self.recognizer.char_embeddings.copy_(self.table())
        return self.recognizer


class RecognizerTask(StageTask):
    """A label names a group of variants, so the loss is the marginal likelihood of its candidates."""

    output_name = labeling.RECOGNIZER_FILE_NAME
    state_name, curves_name = "recognizer-state.safetensors", "recognizer-loss.png"
    default_settings = LoopSettings(
        sample_count=2_000_000, batch_size=256, learning_rate=6e-3, warmup_steps=100, decay_fraction=1.0, ema_decay=0
    )
    weight_decay = 0.1
    supports_cuda_graph = False  # Adagrad cannot be captured

    def __init__(self, settings: BaseSettings) -> None:
        datasets = load_training_splits(settings.data_directory)
        super().__init__(settings)
        recognizer, device = self.network.recognizer, create_accelerator().device
        training, validation = (self._select_readable(dataset) for dataset in datasets)
        size, candidates = recognizer.architecture.image_size, self._find_candidates(training)
        self._sampler = RecognizerBatchSampler(recognizer.chars, size, candidates, compute_balancing_weights(training))
        images = map_in_parallel(partial(_read_images, size), training.split_into_chunks(), "Loading")
        self._images = torch.from_numpy(np.concatenate(list(images))).to(device)
        self._lacks_real_glyph = torch.from_numpy(~np.isin(range(len(recognizer.chars)), candidates)).to(device)
        self._validation = validation.sample(2048, np.random.default_rng(0))

    def _find_candidates(self, dataset: GlyphDataset) -> Array:
        return labeling.find_candidates(dataset, self.network.recognizer.char_indices)

    def _select_readable(self, dataset: GlyphDataset) -> GlyphDataset:
        readable = dataset.select((dataset.get_scripts() != "篆书") & (self._find_candidates(dataset)[:, 0] >= 0))
        return labeling.require_glyphs(readable)

    def create_network(self) -> TrainingRecognizer:
        settings = self.settings
        if not settings.downloads_directory:
            raise CalliError(translate("The recognizer needs ids_lv2.txt. Give its directory as --downloads."))
        decompositions = read_decompositions(settings.downloads_directory)
        if settings.initial_checkpoint:
            recognizer = load_recognizer.__wrapped__(settings.initial_checkpoint)  # not the shared copy
            features = functional.normalize(recognizer.char_embeddings.data, dim=1)
        else:
            torch.manual_seed(settings.seed)
            recognizer = Recognizer(labeling.list_reference_chars(), RECOGNIZER_PRESETS[settings.preset])
            skeletons = [reference.strokes for reference in _load_references(recognizer.chars)]
            features = compute_shape_features(skeletons, recognizer.architecture.embedding_dim)
        token_ids = tokenize_components(recognizer.chars, decompositions)
        return TrainingRecognizer(recognizer, CharacterTable(features, token_ids, int(token_ids.max()) + 1))

    def rebuild_network(self, header: dict[str, Any]) -> TrainingRecognizer:
        recognizer = Recognizer(header["chars"], RecognizerArchitecture(**header["architecture"]))
        token_ids = torch.zeros(header["token_shape"], dtype=torch.long)
        table = CharacterTable(torch.zeros(recognizer.char_embeddings.shape), token_ids, header["token_count"])
        return TrainingRecognizer(recognizer, table)

    def get_state_header(self, state: TrainingState) -> dict[str, Any]:
        recognizer, table = self.network.recognizer, self.network.table
        return {
            "chars": recognizer.chars,
            "architecture": asdict(recognizer.architecture),
            "token_shape": table.token_ids.shape,
            "token_count": table.components.num_embeddings,
        }

    def save_network(self, state: TrainingState, path: Path) -> None:
        save_recognizer(state.ema_network.export(), path)

    def create_optimizers(self, learning_rate: float) -> list[Optimizer]:
        """Adagrad suits the components: most are rare, and each then learns quickly from its first samples."""
        table = self.network.table
        muon, adamw = create_optimizers(self.network.recognizer, learning_rate, self.weight_decay)
        adamw.add_param_group({"params": [table.projection], "lr": 0.15 * learning_rate})
        return [muon, adamw, Adagrad(table.components.parameters(), 5 * learning_rate, initial_accumulator_value=1e-5)]

    def clip_gradients(self) -> None:
        """The learning rates are tuned for unclipped gradients."""

    def get_batch_sampler(self) -> BatchSampler:
        return self._sampler

    def sample_batch(self, batch_size: int, rng: Generator) -> RecognizerBatch:
        return self._sampler(batch_size, rng)

    def prepare_batch(self, batch: RecognizerBatch) -> tuple[Tensor, RecognizerBatch]:
        images = torch.cat([self._images[batch.glyph_rows], batch.references, batch.negatives]) / 255
        count, device = len(images), images.device
        identity = create_identity_grid(device)
        grid = identity * (1.01 + 0.05 * sample_axis_noise(count, device))
        grid += 0.05 * sample_axis_noise(count, device) * identity.flip(1) + 0.025 * sample_smooth_field(
            count, 5, device
        )
        return warp_images(images, grid), batch

    def compute_loss(self, batch: tuple[Tensor, RecognizerBatch]) -> Tensor:
        images, (glyph_rows, _, negatives, candidates) = batch
        real_count, positive_count = len(glyph_rows), len(images) - len(negatives)
        logits = self.network(images).float()
        # Real glyphs must not push away the characters that have none, or a brush would count as evidence against them.
        logits = torch.cat([logits[:real_count].masked_fill(self._lacks_real_glyph, -1e4), logits[real_count:]])
        own = logits.gather(1, candidates.clamp(min=0)).masked_fill(candidates < 0, -1e4).logsumexp(1)
        log_probabilities = own - functional.pad(logits, (0, 1), value=REJECTION_LOGIT).logsumexp(1)
        rejection = -torch.log1p(-0.9995 * log_probabilities[positive_count:].exp())
        return (_REJECTION_WEIGHT * rejection.sum() - log_probabilities[:positive_count].sum()) / positive_count

    def validate(self, network: TrainingRecognizer) -> dict[str, float]:
        """The validation characters were trained on only as drawn references."""
        recognizer = network.export()
        images = torch.from_numpy(_read_images(recognizer.architecture.image_size, self._validation))
        device = get_module_device(network)
        predictions = torch.cat([recognizer(batch.to(device) / 255).argmax(1) for batch in images.split(256)]).cpu()
        is_correct = (self._find_candidates(self._validation) == predictions.numpy()[:, None]).any(1)
        return {"validation accuracy": float(is_correct.mean())}
