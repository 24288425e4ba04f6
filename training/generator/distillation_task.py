"""Distill the generator by reflow (Liu et al., 2022), so that two to four unguided steps suffice.

The teacher samples (noise, glyph) pairs with guidance, and the student trains on those that the recognizer reads.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import trange

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.models.generator import IMAGE_SIZE, StructureGenerator
from calli_model.text.charsets import get_charset

from ..base.settings import BaseSettings
from ..loop import LoopSettings
from .batches import GeneratorBatch, build_batch, convert_field_to_skeleton, encode_style_ids
from .corpus import CURSIVE_ID, SEAL_ID
from .generator_file import load_generator
from .generator_task import GeneratorTask, sample_ink
from .labeling import get_common_chars
from .warping import create_identity_grid, sample_axis_noise, sample_smooth_field, warp_images

_TEACHER_STEPS, _TEACHER_GUIDANCE = 8, 1.5
_MIN_PROBABILITY = 0.2  # of the requested character, for a pair to be kept
_MAX_REQUEST_COUNT = 330_000  # 49 kB of device memory each
_SAMPLES_PER_REQUEST = 6
_REQUEST_BATCH_SIZE = 512
_REAL_FRACTION = 0.2  # of a batch is real glyphs with their own skeletons, so that restyling is not forgotten
_NOISE_SCALE = 28  # int8 units per standard deviation


class ReflowPairs(NamedTuple):
    ink: Tensor  # uint8
    noise: Tensor  # int8
    skeleton: Tensor  # uint8
    style_weights: Tensor
    controls: Tensor


class DistillationTask(GeneratorTask):
    output_name = "distilled-generator.safetensors"
    state_name, curves_name = "distillation-state.safetensors", "distillation-loss.png"
    default_settings = LoopSettings(
        sample_count=2_000_000, batch_size=320, learning_rate=5e-4, warmup_steps=100, decay_fraction=0.8, ema_decay=0
    )
    weight_decay = 0.03
    preview_steps = 4

    def __init__(self, settings: BaseSettings) -> None:
        self._teacher_path: Path = settings.initial_checkpoint or settings.output_directory / GeneratorTask.output_name
        teacher = load_generator(self._teacher_path)[0].eval()
        super().__init__(settings)
        teacher.to(self.corpus.device)
        # The pairs follow from the seed, so a resumed run samples them again instead of storing them.
        torch.manual_seed(settings.seed)
        total = min(_MAX_REQUEST_COUNT, (settings.sample_count or 0) // _SAMPLES_PER_REQUEST + 1)
        weights = self._compute_char_weights(), self._compute_glyph_weights()
        batches = [
            self._sample_pairs(teacher, min(_REQUEST_BATCH_SIZE, total - start), *weights)
            for start in trange(0, total, _REQUEST_BATCH_SIZE, desc="Sampling pairs", disable=None)
        ]
        self._pairs = ReflowPairs(*map(torch.cat, zip(*batches, strict=True)))
        if not len(self._pairs.ink):
            raise CalliError(translate("The recognizer read none of the teacher's glyphs. Train the generator longer."))

    def list_extra_chars(self) -> Iterable[str]:
        return self.recognizer.chars

    def create_network(self) -> StructureGenerator:
        network, self.styles = load_generator(self._teacher_path)
        return network

    def _compute_char_weights(self) -> Tensor:
        """Follow what users type: mostly frequent characters, above all the simplified ones, which no master wrote."""
        traditional = set(get_charset("big5-common"))
        frequent = set(get_charset("common")) | traditional
        groups = (
            (frequent, 0.5),
            (frequent - traditional, 0.22),
            (get_common_chars(), 0.16),
            (set(self.corpus.chars), 0.12),
        )
        masks = [(torch.tensor([char in chars for char in self.corpus.chars]), weight) for chars, weight in groups]
        return (
            torch.stack([mask * weight / mask.sum().clamp(min=1) for mask, weight in masks])
            .sum(0)
            .to(self.corpus.device)
        )

    def _compute_glyph_weights(self) -> Tensor:
        """A request takes a glyph's script and style. A class's total is the square root of its training weight."""
        corpus = self.corpus
        weights = torch.from_numpy(corpus.sampling_weights).float().to(corpus.device) * (corpus.scripts != SEAL_ID)
        classes = corpus.styles * (SEAL_ID + 1) + corpus.scripts
        totals = weights.new_zeros(int(classes.max()) + 1).index_add_(0, classes, weights)
        return weights / totals[classes].clamp(min=1e-9).sqrt() * torch.where(corpus.scripts == CURSIVE_ID, 0.6, 1.0)

    @torch.no_grad()
    def _sample_pairs(
        self, teacher: StructureGenerator, count: int, char_weights: Tensor, glyph_weights: Tensor
    ) -> ReflowPairs:
        corpus, device = self.corpus, self.corpus.device
        rand = partial(torch.rand, count, device=device)
        chars, rows = (torch.multinomial(weights, count, replacement=True) for weights in (char_weights, glyph_weights))
        scripts = torch.where(rand() < 0.04, torch.randint_like(rows, 1, SEAL_ID), corpus.scripts[rows])
        style_weights = encode_style_ids(scripts, corpus.styles[rows] * (rand() > 0.05), len(self.styles))
        grid = create_identity_grid(device) * (1.01 + 0.015 * sample_axis_noise(count, device).clamp(-2, 2))
        grid += 0.012 * sample_smooth_field(count, 4, device) * (rand() < 0.5).view(-1, 1, 1, 1)
        fields = warp_images(corpus.get_fields(2 * chars + (scripts == CURSIVE_ID)), grid)
        skeleton = (255 * convert_field_to_skeleton(fields)).round().byte()
        stroke_weight, aspect = ((2.8 * rand() - 1.4) * (rand() < 0.07) for _ in range(2))
        erosion = (0.5 + 0.9 * rand()) * (rand() < 0.04)
        controls = torch.stack([torch.ones_like(aspect), torch.zeros_like(aspect), stroke_weight, aspect, erosion], 1)
        noise = _NOISE_SCALE * torch.randn(count, 1, IMAGE_SIZE, IMAGE_SIZE, device=device)
        noise = noise.round().clamp(-127, 127).to(torch.int8)

        ink = sample_ink(
            teacher, noise / _NOISE_SCALE, skeleton / 255, style_weights, controls, _TEACHER_STEPS, _TEACHER_GUIDANCE
        )
        classes = [self.recognizer.char_indices[corpus.chars[index]] for index in chars.tolist()]
        is_read = self.recognizer.predict(ink)[range(count), classes].to(device) > _MIN_PROBABILITY
        is_kept = is_read | (scripts == CURSIVE_ID)  # the recognizer is too unsure of 草书 to filter it
        return ReflowPairs(
            *(each[is_kept] for each in ((255 * ink).round().byte(), noise, skeleton, style_weights, controls))
        )

    def prepare_batch(self, batch: Tensor) -> GeneratorBatch:
        real_count = max(round(len(batch) * _REAL_FRACTION), 1)
        count, device = len(batch) - real_count, batch.device
        indices = torch.randint(len(self._pairs.ink), (count,), device=device)
        ink, noise, skeleton, style_weights, controls = (tensor[indices] for tensor in self._pairs)
        sigma = torch.sigmoid(1.9 + 1.2 * torch.randn(count, device=device))
        sigma = torch.where(torch.rand_like(sigma) < 0.22, 1, sigma)
        paired = GeneratorBatch(ink / 255, noise / _NOISE_SCALE, sigma, skeleton / 255, style_weights, controls)
        real = build_batch(self.corpus, batch[:real_count], len(self.styles), free_fraction=0)
        return GeneratorBatch(*map(torch.cat, zip(paired, real, strict=True)))
