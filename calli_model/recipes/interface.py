"""The interface that every model recipe implements. Recipes import diffusers only when they build a network."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from torch import Tensor

from ..config import ModelConfig
from ..diffusion.logit_constraints import LogitConstraints
from ..diffusion.sampling import GuidedDenoiser, StepCallback
from ..models.deformation_model import DeformationModel
from ..references.font_file import FontFile
from ..references.lookup import ReferenceSkeleton, look_up_references
from ..text.char_index import CharIndex

if TYPE_CHECKING:
    from ..models.encoders import PromptInputs
    from ..models.ink_model import InkModel


class InkBatch(NamedTuple):
    """One training batch of the ink model."""

    ink: Tensor  # (B, 1, size, size) coverage from 0 to 1
    proximity_maps: Tensor  # (B, 1, size, size)
    prompts: "PromptInputs"
    character_indices: Tensor | None  # (B,), from 1 in `ModelConfig.characters`; None trains on skeletons alone
    noise: Tensor  # (B, 1, size, size)
    noise_quantiles: Tensor  # (B,) uniform from 0 to 1; the recipe maps them to its noise levels


class ModelRecipe(ABC):
    lora_target_modules: ClassVar[str]  # a regular expression over the U-Net's module names
    writes_unseen_characters: ClassVar[bool]  # whether typed text may hold characters that training did not

    def __init__(self, config: ModelConfig) -> None:
        self.config = config

    @abstractmethod
    def build_ink_model(self) -> "InkModel": ...

    def build_deformation_model(self) -> DeformationModel | None:
        """Return None if the recipe uses reference skeletons as they are."""
        return None

    def look_up_references(
        self, index: CharIndex, script: str, font: FontFile | None
    ) -> tuple[list[ReferenceSkeleton], list[str]]:
        """Return each character's reference skeleton, and warnings."""
        return look_up_references(index, script, font)

    @abstractmethod
    def sample(
        self,
        denoiser: GuidedDenoiser,
        noise: Tensor,
        steps: int,
        constraints: LogitConstraints,
        on_step: StepCallback | None = None,
    ) -> Tensor:
        """(B, 1, size, size) standard normal noise -> logits of the ink. Both are float32 on the CPU."""

    @abstractmethod
    def compute_loss(self, model: "InkModel", batch: InkBatch, style_offset: Tensor | float = 0.0) -> Tensor:
        """Return the scalar training loss. `style_offset` is a LoRA's offset of the style embedding."""
