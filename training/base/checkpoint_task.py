"""Train a checkpoint: the ink model, the deformation model, or both."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import send_to_device
from numpy.random import Generator
from torch import Tensor, nn

from calli_model import defaults
from calli_model.config import ModelConfig
from calli_model.devices import get_module_device
from calli_model.diffusion.logit_constraints import LogitConstraints
from calli_model.diffusion.sampling import GuidedDenoiser
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.model import CalliModel
from calli_model.models.deformation_model import get_structure_weights
from calli_model.prompt.style import StyleCondition
from calli_model.recipes.interface import InkBatch
from calli_model.references.lookup import get_exact_reference
from calli_model.serialization.checkpoint import load_checkpoint, save_checkpoint

from ..data.deformation_batches import DeformationBatchSampler, compute_deformation_loss
from ..data.ink_batches import InkBatchSampler, InkExample, collate_examples
from ..data.shards import GlyphDataset, list_named_styles, load_training_splits
from ..deformation_fitting import fit_deformation_parameters
from ..loop import LoopSettings
from ..task import BatchSampler
from ..training_state import TrainingState
from ..visualization import save_comparison_grid
from .presets import PRESETS, add_styles
from .settings import BaseSettings
from .stage_task import StageTask

_FITTING_GLYPH_COUNT = 256  # per style, for its deformation parameters
_VALIDATION_BATCH_SIZE = 32


def _sample_batches(samplers: Mapping[str, BatchSampler], batch_size: int, rng: Generator) -> dict[str, Any]:
    return {name: sampler(batch_size, rng) for name, sampler in samplers.items()}


def _compute_losses(model: CalliModel, batches: Mapping[str, Any], suffix: str) -> dict[str, Tensor]:
    functions: dict[str, Any] = {"ink": model.recipe.compute_loss, "structure": compute_deformation_loss}
    return {f"{name} {suffix}": functions[name](getattr(model, name), batch) for name, batch in batches.items()}


class CheckpointTask(StageTask):
    """A batch has an entry for each trained network, under that network's attribute name in `CalliModel`."""

    output_name, state_name, curves_name = "checkpoint.safetensors", "state.safetensors", "loss.png"
    default_settings = LoopSettings(sample_count=2_000_000)
    supports_cuda_graph = False  # deformation batches vary in shape

    def __init__(self, settings: BaseSettings) -> None:
        self._dataset, validation = load_training_splits(settings.data_directory)
        self._trains_ink = settings.stage != "structure"
        super().__init__(settings)
        model, config = self.network, self.network.config
        self.seed_offset = model.samples_seen  # a continued checkpoint must not repeat its earlier batches

        self._samplers: dict[str, Any] = {}
        validation_samplers: dict[str, BatchSampler] = {}
        if self._trains_ink:
            self._samplers["ink"] = InkBatchSampler(self._dataset, config)
            validation_samplers["ink"] = InkBatchSampler(validation, config)
        has_pairs = self._dataset.filter_registered() and validation.filter_registered()
        if settings.stage != "ink" and model.structure and has_pairs:
            self._samplers["structure"] = DeformationBatchSampler(self._dataset, config, settings.sample_count or 1)
            validation_samplers["structure"] = DeformationBatchSampler(validation, config)
        if not self._samplers:
            raise CalliError(
                translate("This model has no deformation network, or no glyph has a reference skeleton. Train the ink.")
            )
        for name, network in model.named_children():
            if name not in self._samplers:
                network.requires_grad_(False)

        rng, batch_count = np.random.default_rng(0), min(len(validation) // _VALIDATION_BATCH_SIZE + 1, 8)
        self._validation_batches = [
            _sample_batches(validation_samplers, _VALIDATION_BATCH_SIZE, rng) for _ in range(batch_count)
        ]
        self._preview_batch = _build_preview_batch(validation, config, rng)

    def create_network(self) -> CalliModel:
        settings = self.settings
        styles = list_named_styles(self._dataset, settings.min_glyphs)
        if settings.initial_checkpoint:
            return add_styles(load_checkpoint(settings.initial_checkpoint), styles)
        return PRESETS[settings.preset].create_model(styles, self._dataset, settings.bert, settings.seed)

    def rebuild_network(self, header: dict[str, Any]) -> CalliModel:
        """`samples_seen` is set to its value at the start of the run."""
        initial_count = header["samples_seen"] - header["tally"]["samples"] * self._trains_ink
        return CalliModel(ModelConfig.from_json(header["config"]), max(initial_count, 0))

    def get_state_header(self, state: TrainingState) -> dict[str, Any]:
        samples_seen = self.network.samples_seen + state.progress.samples * self._trains_ink
        return {"config": self.network.config.to_json(), "samples_seen": samples_seen}

    def save_network(self, state: TrainingState, path: Path) -> None:
        state.ema_network.samples_seen = self.get_state_header(state)["samples_seen"]
        save_checkpoint(state.ema_network, path)

    def get_batch_sampler(self) -> BatchSampler:
        return partial(_sample_batches, self._samplers)

    def sample_batch(self, batch_size: int, rng: Generator) -> dict[str, Any]:
        return _sample_batches(self._samplers, batch_size, rng)

    def compute_loss(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return _compute_losses(self.network, batch, "training")

    def compile(self) -> None:
        self.network.ink.unet.compile(dynamic=False)

    def clip_gradients(self) -> None:
        for name in self._samplers:
            nn.utils.clip_grad_norm_(getattr(self.network, name).parameters(), 1.0)

    def validate(self, network: CalliModel) -> dict[str, float]:
        """Also write ink.png: validation skeletons, the model's ink and the real ink."""
        device = get_module_device(network)
        if self._trains_ink:
            preview = self._preview_batch
            prompt = network.ink.prompt_encoder(send_to_device(preview.prompts, device))
            denoiser = GuidedDenoiser(network.ink, network.ink.encode(preview.proximity_maps.to(device), prompt))
            constraints = LogitConstraints(preview.proximity_maps)
            logits = network.recipe.sample(denoiser, preview.noise, int(defaults.STEPS.default), constraints)
            images = [each[:, 0].numpy() for each in (preview.proximity_maps**4, logits.sigmoid(), preview.ink)]
            save_comparison_grid(self.settings.output_directory / "ink.png", images)
        rows = [
            _compute_losses(network, send_to_device(each, device), "validation") for each in self._validation_batches
        ]
        return {name: float(np.mean([row[name].item() for row in rows])) for name in rows[0]}

    def finalize(self, network: CalliModel) -> None:
        """Fit each style's deformation parameters in its main script."""
        if "structure" not in self._samplers or network.structure is None:
            return
        config, rng = network.config, np.random.default_rng(0)
        for (script, style), group in self._samplers["structure"].dataset.group_by_class():
            if style in config.styles and config.styles[style][0] == script:
                glyphs = group.sample(_FITTING_GLYPH_COUNT, rng)
                found = (get_exact_reference(glyph.registration.char, script) for glyph in glyphs)
                references = [reference for reference in found if reference]
                weights = np.array(get_structure_weights(StyleCondition(script, {style: 1.0}), config))
                targets = [glyph.read_strokes() for glyph in glyphs]
                parameters = fit_deformation_parameters(network.structure, weights, references, targets)
                network.structure.deformation_table[list(config.styles).index(style)] = torch.from_numpy(parameters)


def _build_preview_batch(validation: GlyphDataset, config: ModelConfig, rng: Generator) -> InkBatch:
    """Take one glyph of each named style, without augmentation."""
    named = [group[-1] for (_, style), group in validation.group_by_class() if style in config.styles]
    examples = [
        InkExample(glyph.read_ink().view(np.uint8) * 255, glyph.read_strokes(), glyph.label.get_style_condition(config))
        for glyph in named[:42] or validation.sample(14, rng)
    ]
    return collate_examples(examples, config, rng)
