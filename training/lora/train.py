"""Train a LoRA. The ViT, BERT and base U-Net stay frozen, as in the paper's section 3.5.

Five glyphs are too few to learn a style from scratch. So a new style starts as a mixture of the nearest built-in
ones, moves its embedding from there, and leaves only the remainder to the low-rank matrices.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from calli_model.conditioning import validate_seed
from calli_model.diffusion.noise_schedule import TIMESTEP_COUNT
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.model import CalliModel
from calli_model.models.encoders import StylePromptEncoder, tokenize_styles
from calli_model.models.lora import PEFT_PREFIX, Lora
from calli_model.prompt.aliases import normalize_script_name
from calli_model.prompt.parser import check_style_name
from calli_model.prompt.style import StyleCondition
from calli_model.recipes.interface import InkBatch

from ..data.ink_batches import InkExample, augment_example, collate_examples
from ..loop import LoopSettings, autocast, run_training
from ..task import TrainingTask
from .sample_references import extract_references
from .samples import TrainingSample
from .structure_fitting import fit_structure

MAX_STEPS, MAX_RANK = 100_000, 64
_BATCH_SIZE = 8
_MATRIX_LEARNING_RATE, _OFFSET_LEARNING_RATE = 5e-3, 0.03
_JITTER_GAIN = 0.5  # a few glyphs cannot teach as much correction of the skeleton as the base model has


class LoraTask(TrainingTask):
    """Trains peft adapters in the U-Net of `model`, which it modifies, and an offset of the style embedding."""

    def __init__(self, model: CalliModel, samples: Sequence[TrainingSample], style: StyleCondition, rank: int) -> None:
        self._samples, self._style, self._config, self._recipe = samples, style, model.config, model.recipe
        model.requires_grad_(False)
        adapter = LoraConfig(r=rank, lora_alpha=rank, target_modules=model.recipe.lora_target_modules)
        inject_adapter_in_model(adapter, model.ink.unet)
        model.ink.style_offset = nn.Parameter(torch.zeros(model.config.architecture.style_dim))
        super().__init__(model.ink)

    def sample_batch(self, batch_size: int, rng: Generator) -> InkBatch:
        examples = []
        for index in rng.integers(len(self._samples), size=batch_size).tolist():
            sample = self._samples[index]
            style = replace(self._style, stroke_weight=rng.uniform(-1, 1)) if rng.random() < 0.1 else self._style
            examples.append(augment_example(sample.ink, sample.strokes, style, sample.char, rng, _JITTER_GAIN))
        return collate_examples(examples, self._config, rng)._replace(character_indices=None)

    def compute_loss(self, batch: InkBatch) -> Tensor:
        return self._recipe.compute_loss(self.network, batch, self.network.style_offset)

    def clip_gradients(self) -> None:
        """The learning rates are tuned for unclipped gradients."""

    def create_optimizers(self, learning_rate: float) -> list[Optimizer]:
        matrices = [parameter for parameter in self.network.unet.parameters() if parameter.requires_grad]
        groups = [
            {"params": matrices, "lr": learning_rate, "weight_decay": 1.0},
            {"params": [self.network.style_offset], "lr": _OFFSET_LEARNING_RATE, "weight_decay": 0.1},
        ]
        return [AdamW(groups, betas=(0.9, 0.99), foreach=True)]


def get_default_step_count(sample_count: int) -> int:
    return min(round(90 * sample_count**0.5), 900)


def train_lora(
    base: CalliModel,
    samples: Sequence[TrainingSample],
    name: str,
    script: str,
    *,
    steps: int = 0,
    rank: int = 4,
    seed: int = 0,
    device: torch.device | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Lora:
    """Train on `device`, or the CPU, without modifying `base`. With `steps` 0, the number of samples decides."""
    name, script = check_style_name(name), normalize_script_name(script)
    if not (0 <= steps <= MAX_STEPS and 1 <= rank <= MAX_RANK):
        raise CalliError(
            translate(
                "A LoRA takes up to {steps:,} steps, and a rank from 1 to {rank}.", steps=MAX_STEPS, rank=MAX_RANK
            )
        )
    steps = steps or get_default_step_count(len(samples))
    settings = LoopSettings(
        sample_count=steps * _BATCH_SIZE,
        batch_size=_BATCH_SIZE,
        learning_rate=_MATRIX_LEARNING_RATE,
        warmup_steps=8,
        decay_fraction=0.625,
        ema_decay=0,
        seed=validate_seed(seed),
    )
    # ComfyUI runs nodes in inference mode, whose tensors cannot be trained on until they are copied outside it.
    with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = copy.deepcopy(base)
        ink_weights = find_nearest_styles(model, samples, script, np.random.default_rng(seed))
        structure_weights, deformation_parameters = fit_structure(model, samples, script)
        task = LoraTask(model, samples, StyleCondition(script, {name: 0.0} | ink_weights), rank)
        run_training(task, settings, device=device or torch.device("cpu"), progress=progress)
    matrices = get_peft_model_state_dict(task.network.unet)
    return Lora(
        name=name,
        script=script,
        base_model_id=base.config.base_model_id,
        alpha=rank,
        matrices={PEFT_PREFIX + key: _round_to_half(matrix) for key, matrix in matrices.items()},
        ink_weights=ink_weights,
        ink_offset=_round_to_half(task.network.style_offset),
        structure_weights=structure_weights,
        deformation_parameters=_round_to_half(torch.from_numpy(deformation_parameters)),
        references=extract_references(samples, script),
    )


def _round_to_half(tensor: Tensor) -> Tensor:
    """Round as the file will, so that a LoRA writes the same before and after it is saved."""
    return tensor.detach().cpu().half().float()


@torch.no_grad()
def find_nearest_styles(
    model: CalliModel, samples: Sequence[TrainingSample], script: str, rng: Generator
) -> dict[str, float]:
    """Return weights for the two built-in styles that best predict the samples' ink, nearest first."""
    if not isinstance(model.ink.prompt_encoder, StylePromptEncoder):
        return {}  # without style embeddings there is nothing to mix
    subset = [samples[index] for index in rng.permutation(len(samples))[:8].tolist()]
    examples = [InkExample(sample.ink.view(np.uint8) * 255, sample.strokes, StyleCondition()) for sample in subset]
    batch = collate_examples(examples, model.config, rng)
    same_script = [name for name, scripts in model.config.styles.items() if scripts[0] == script]
    errors = {}
    for name in same_script if len(same_script) > 1 else model.config.styles:
        with autocast(torch.device("cpu")):
            prompt = model.ink.prompt_encoder(tokenize_styles(model.config, [StyleCondition(script, {name: 1.0})], [0]))
            logits = model.ink(
                batch.noise, torch.tensor(TIMESTEP_COUNT), *model.ink.encode(batch.proximity_maps, prompt)
            )
        # Not the training loss, which would favor the styles that vary most: they are never confidently wrong.
        errors[name] = ((logits > 0).float() - batch.ink).abs().mean().item() + 1e-6
    nearest = sorted(errors, key=errors.__getitem__)[:2]
    weights = torch.tensor([errors[name] for name in nearest]).log().mul(-12).softmax(0).tolist()
    return dict(zip(nearest, weights, strict=True))
