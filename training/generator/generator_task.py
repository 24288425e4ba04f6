"""Train the structure generator by flow matching on the logits of the clean glyph."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from calli_model.diffusion.noise_schedule import add_flow_noise, create_flow_scheduler
from calli_model.models.generator import CONTROLS, GeneratorArchitecture, StructureGenerator
from calli_model.recipes.default import compute_logit_loss

from ..base.settings import BaseSettings
from ..base.stage_task import StageTask
from ..data.sampling import WeightedSampler
from ..data.shards import list_named_styles, list_shards, load_shards, load_training_splits
from ..loop import LoopSettings, autocast, create_accelerator
from ..task import BatchSampler
from ..training_state import TrainingState
from ..visualization import save_comparison_grid
from .batches import GeneratorBatch, build_batch, convert_field_to_skeleton, encode_style_ids
from .corpus import CURSIVE_ID, DeviceCorpus
from .generator_file import build_from_header, create_header, load_generator, save_generator
from .labeling import load_run_recognizer

GENERATOR_ARCHITECTURE = GeneratorArchitecture()
_FLOW_SHIFT = 10.0
_VALIDATION_COUNT, _PREVIEW_COUNT = 256, 42


def compute_generator_loss(network: StructureGenerator, batch: GeneratorBatch) -> Tensor:
    noisy = add_flow_noise(2 * batch.ink - 1, batch.noise, batch.sigma)
    logits = network(noisy, batch.sigma, batch.skeleton, batch.style_weights, batch.controls)
    return compute_logit_loss(logits, batch.ink, batch.sigma)


@torch.no_grad()
def sample_ink(
    network: StructureGenerator,
    noise: Tensor,
    skeleton: Tensor,
    style_weights: Tensor,
    controls: Tensor,
    steps: int,
    guidance: float = 1.0,
) -> Tensor:
    """Return ink from 0 to 1, sampled on the device. Guidance moves away from a blank skeleton."""
    scheduler = create_flow_scheduler(_FLOW_SHIFT)
    scheduler.set_timesteps(steps)
    skeletons = [skeleton] if guidance == 1 else [skeleton, torch.zeros_like(skeleton)]
    with autocast(noise.device):
        conditionings = [network.encode(each, style_weights, controls) for each in skeletons]
    image = logits = noise
    for timestep, sigma in zip(scheduler.timesteps, scheduler.sigmas.tolist(), strict=False):
        with autocast(noise.device):
            logits, *blank = (
                network.denoise(image, noise.new_full((len(noise),), sigma), each) for each in conditionings
            )
        logits = blank[0].lerp(logits, guidance) if blank else logits
        image = scheduler.step((image - torch.tanh(logits / 2)) / sigma, timestep, image).prev_sample
    return logits.sigmoid()


class GeneratorTask(StageTask):
    """The host samples only row indices; `prepare_batch` does the rest on the device."""

    output_name = "generator.safetensors"
    state_name, curves_name = "generator-state.safetensors", "generator-loss.png"
    default_settings = LoopSettings(
        sample_count=10_000_000,
        batch_size=320,
        learning_rate=1.6e-3,
        warmup_steps=200,
        decay_fraction=0.6,
        ema_decay=0.998,
    )
    weight_decay = 0.1
    preview_steps = 8

    def __init__(self, settings: BaseSettings) -> None:
        self._training_set = load_training_splits(settings.data_directory, include_unlabeled=True)[0]
        super().__init__(settings)
        self.recognizer = load_run_recognizer(settings.output_directory, create_accelerator().device)
        dataset = load_shards(list_shards(settings.data_directory))
        self.corpus = DeviceCorpus(dataset, self.recognizer, list(self.styles), self.list_extra_chars())
        self.row_sampler = WeightedSampler(self.corpus.sampling_weights)

    def list_extra_chars(self) -> Iterable[str]:
        """Return the characters that need a reference although no glyph may show them."""
        return ()

    def create_network(self) -> StructureGenerator:
        if self.settings.initial_checkpoint:
            network, self.styles = load_generator(self.settings.initial_checkpoint)
            return network
        torch.manual_seed(self.settings.seed)
        self.styles = list_named_styles(self._training_set, self.settings.min_glyphs)
        return StructureGenerator(len(self.styles), GENERATOR_ARCHITECTURE)

    def rebuild_network(self, header: dict[str, Any]) -> StructureGenerator:
        network, self.styles = build_from_header(header)
        return network

    def get_state_header(self, state: TrainingState) -> dict[str, Any]:
        return create_header(self.network, self.styles)

    def save_network(self, state: TrainingState, path: Path) -> None:
        save_generator(state.ema_network, self.styles, path)

    def get_batch_sampler(self) -> BatchSampler:
        return self.row_sampler

    def sample_batch(self, batch_size: int, rng: Generator) -> Any:
        return self.row_sampler(batch_size, rng)  # the data loader converts it to a tensor

    def prepare_batch(self, batch: Tensor) -> GeneratorBatch:
        return build_batch(self.corpus, batch, len(self.styles))

    def compute_loss(self, batch: GeneratorBatch) -> Tensor:
        return compute_generator_loss(self.network, batch)

    def validate(self, network: StructureGenerator) -> dict[str, float]:
        """Also write a preview of unseen characters: the references, the generated glyphs and the real ones."""
        corpus, rng = self.corpus, np.random.default_rng(0)
        if not len(corpus.validation_rows):
            return {}
        rows = torch.from_numpy(rng.permutation(corpus.validation_rows)[:_VALIDATION_COUNT]).to(corpus.device)
        ink, scripts = corpus.get_small_ink(rows), corpus.scripts[rows]
        batch = GeneratorBatch(
            ink,
            torch.from_numpy(rng.standard_normal(ink.shape)).float().to(ink),
            torch.from_numpy(rng.normal(2.3, 1.35, len(rows))).float().sigmoid().to(ink),
            convert_field_to_skeleton(corpus.get_fields(2 * corpus.labels[rows] + (scripts == CURSIVE_ID))),
            encode_style_ids(scripts, corpus.styles[rows], len(self.styles)),
            ink.new_tensor([name == "free" for name in CONTROLS]).expand(len(rows), -1),
        )
        shown = GeneratorBatch(*(tensor[:_PREVIEW_COUNT] for tensor in batch))
        generated = sample_ink(
            network, shown.noise, shown.skeleton, shown.style_weights, shown.controls, self.preview_steps
        )
        path = (self.settings.output_directory / self.output_name).with_suffix(".png")
        save_comparison_grid(path, [each[:, 0].cpu().numpy() for each in (shown.skeleton, generated, shown.ink)])
        with autocast(corpus.device):
            return {"validation loss": compute_generator_loss(network, batch).item()}
