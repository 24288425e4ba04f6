"""The default recipe: flow matching that predicts clean-image logits, on a skeleton deformed to the style."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from ..diffusion.logit_constraints import LogitConstraints
from ..diffusion.noise_schedule import TIMESTEP_COUNT, add_flow_noise
from ..diffusion.sampling import GuidedDenoiser, StepCallback, sample_flow
from ..models.deformation_model import DeformationModel
from .interface import InkBatch, ModelRecipe

if TYPE_CHECKING:
    from ..models.ink_model import InkModel

_FLOW_SHIFT = 3.0
_INITIAL_NOISE_SCALE = 0.7  # at full scale, the tails of the noise become lumps on the strokes


def compute_logit_loss(logits: Tensor, ink: Tensor, sigmas: Tensor) -> Tensor:
    """Return the cross-entropy against (B, 1, size, size) `ink`, weighted toward low (B,) `sigmas`."""
    errors = functional.binary_cross_entropy_with_logits(logits, ink, reduction="none").mean((1, 2, 3))
    return (errors / sigmas.clamp(min=0.4)).mean()


class DefaultRecipe(ModelRecipe):
    lora_target_modules = r".*(resnets\.\d+\.conv[12]|conv_out|upsamplers\.0\.conv)"
    writes_unseen_characters = True

    def build_ink_model(self) -> "InkModel":
        from ..models.ink_model import LogitInkModel

        return LogitInkModel(self.config)

    def build_deformation_model(self) -> DeformationModel:
        return DeformationModel(self.config)

    def sample(
        self,
        denoiser: GuidedDenoiser,
        noise: Tensor,
        steps: int,
        constraints: LogitConstraints,
        on_step: StepCallback | None = None,
    ) -> Tensor:
        return sample_flow(denoiser, _INITIAL_NOISE_SCALE * noise, steps, _FLOW_SHIFT, constraints, on_step)

    def compute_loss(self, model: "InkModel", batch: InkBatch, style_offset: Tensor | float = 0.0) -> Tensor:
        # Shapes are decided at high noise, so the logit-normal sigmas lie mostly there, and a tenth are exactly 1.
        sigmas = torch.sigmoid(1.6 + 1.2 * 2**0.5 * torch.erfinv(2 * (batch.noise_quantiles / 0.9).clamp(1e-4, 1) - 1))
        (conditioning,) = model.encode(batch.proximity_maps, model.prompt_encoder(batch.prompts, style_offset))
        logits = model(add_flow_noise(2 * batch.ink - 1, batch.noise, sigmas), sigmas * TIMESTEP_COUNT, conditioning)
        return compute_logit_loss(logits, batch.ink, sigmas)
