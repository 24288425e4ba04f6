"""The recipe of the CalliffusionV2 paper: DDPM noise prediction, with typed characters given by an embedding."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from ..diffusion.logit_constraints import LogitConstraints
from ..diffusion.noise_schedule import TIMESTEP_COUNT, create_ddpm_scheduler
from ..diffusion.sampling import GuidedDenoiser, StepCallback, sample_ddpm
from ..errors import CalliError
from ..messages import translate
from ..references.font_file import FontFile
from ..references.lookup import ReferenceSkeleton
from ..text.char_index import CharIndex
from .interface import InkBatch, ModelRecipe

if TYPE_CHECKING:
    from ..models.ink_model import InkModel

_STEP_MULTIPLIER = 5  # noise prediction needs this many times the default recipe's steps


class PaperRecipe(ModelRecipe):
    lora_target_modules = r".*attn\d\.to_(q|k|v|out\.0)"
    writes_unseen_characters = False

    def build_ink_model(self) -> "InkModel":
        from ..models.ink_model import NoiseInkModel

        return NoiseInkModel(self.config)

    def look_up_references(
        self, index: CharIndex, script: str, font: FontFile | None
    ) -> tuple[list[ReferenceSkeleton], list[str]]:
        """Without a `font`, the references have no strokes: the character embedding stands in for them."""
        if font:
            return super().look_up_references(index, script, font)
        chars = [character.char for character in index.characters]
        if missing := sorted(set(chars) - set(self.config.characters)):
            raise CalliError(
                translate(
                    "This checkpoint was not trained on {chars}. Give images of those characters instead.",
                    chars=" ".join(missing[:12]),
                )
            )
        return [ReferenceSkeleton([], "embedding", char) for char in chars], []

    def sample(
        self,
        denoiser: GuidedDenoiser,
        noise: Tensor,
        steps: int,
        constraints: LogitConstraints,
        on_step: StepCallback | None = None,
    ) -> Tensor:
        """The network predicts no logits, so `constraints` do not apply."""
        return sample_ddpm(denoiser, noise, steps * _STEP_MULTIPLIER, on_step)

    def compute_loss(self, model: "InkModel", batch: InkBatch, style_offset: Tensor | float = 0.0) -> Tensor:
        """Equation 4: the errors from the skeleton and from the character embedding, and the difference of the two."""
        timesteps = (batch.noise_quantiles * (TIMESTEP_COUNT - 1)).round().long()
        alphas = create_ddpm_scheduler().alphas_cumprod.to(timesteps.device, non_blocking=True)[timesteps]
        alphas = alphas.view(-1, 1, 1, 1)
        noisy = alphas.sqrt() * (2 * batch.ink - 1) + (1 - alphas).sqrt() * batch.noise  # equation 3
        prompt = model.prompt_encoder(batch.prompts, style_offset)
        from_skeleton = model(noisy, timesteps, *model.encode(batch.proximity_maps, prompt))
        loss = functional.mse_loss(from_skeleton, batch.noise)
        if batch.character_indices is None:
            return loss
        blank = torch.zeros_like(batch.proximity_maps)
        from_character = model(
            noisy, timesteps, *model.encode(blank, prompt, character_indices=batch.character_indices)
        )
        return (
            loss + functional.mse_loss(from_character, batch.noise) + functional.mse_loss(from_skeleton, from_character)
        )
