"""Resolve the names in a parsed prompt to a checkpoint's built-in styles and the loaded LoRAs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from .config import ModelConfig
from .models.deformation_model import DeformationModel
from .models.lora import Lora
from .prompt.style import StyleCondition
from .prompt.vocabulary import SCRIPTS
from .structure.deformation import StructureCondition

type ScaledLoras = Sequence[tuple[Lora, float]]


@dataclass(frozen=True, eq=False)
class ResolvedStyle:
    prompt: str  # as typed
    requested: StyleCondition  # as parsed
    built_in: StyleCondition  # `requested` by the checkpoint's embedding names, without the LoRAs
    loras: ScaledLoras  # only those that the style uses, each with its final nonzero scale
    base_model_id: str

    @property
    def script(self) -> str:
        return str(self.requested.script)

    def get_ink_condition(self) -> tuple[StyleCondition, Tensor]:
        """Return the style as a mixture of built-in ones, and the offset of the ink model's style embedding."""
        weights = dict(self.built_in.style_weights)
        for lora, scale in self.loras:
            for name, weight in {lora.name: 0.0, **lora.ink_weights}.items():  # BERT reads the LoRA's name
                weights[name] = weights.get(name, 0.0) + scale * weight
        offset = sum((scale * lora.ink_offset for lora, scale in self.loras), torch.zeros(()))
        return replace(self.built_in, style_weights=weights), offset

    def get_structure_condition(self, network: DeformationModel, config: ModelConfig) -> StructureCondition:
        """Return the deformation's inputs. A LoRA deforms only its own script."""
        weights, parameters = StructureCondition.from_style(self.built_in, network, config)
        baseline = StructureCondition.from_style(StyleCondition(self.script), network, config)
        for lora, scale in self.loras:
            if lora.script == self.script:
                lora_weights = np.array([lora.structure_weights.get(name, 0.0) for name in (*SCRIPTS, *config.styles)])
                weights = weights + scale * (lora_weights - baseline.mixture_weights)
                parameters = parameters + scale * (lora.deformation_parameters.numpy() - baseline.parameters)
        return StructureCondition(weights, parameters)


def resolve_style(prompt: str, requested: StyleCondition, loras: ScaledLoras, config: ModelConfig) -> ResolvedStyle:
    """`loras` have their strengths. A LoRA's name overrides a built-in style's."""
    names = {lora.name for lora, _ in loras}
    weights = {
        config.get_embedding_name(name, requested.script): weight
        for name, weight in requested.style_weights.items()
        if name not in names
    }
    scaled_loras = _scale_loras(requested.style_weights, loras)
    return ResolvedStyle(
        prompt, requested, replace(requested, style_weights=weights), scaled_loras, config.base_model_id
    )


def _scale_loras(mixture_weights: Mapping[str, float], loras: ScaledLoras) -> ScaledLoras:
    """Divide the LoRAs' part of the mixture among them, in proportion to mixture weight times strength.

    Strengths apply once: 0.7 and 0.3 give those scales, and 1 and 1 an even blend rather than twice the change.
    """
    weights = {lora.name: weight for lora, _ in loras if (weight := mixture_weights.get(lora.name))}
    scaled = [
        (lora, strength * weights[lora.name] / max(weights.values()))
        for lora, strength in loras
        if strength and lora.name in weights
    ]
    magnitudes = [abs(scale) for _, scale in scaled]
    normalizer = max(1.0, sum(magnitudes) / max([1.0, *magnitudes]))
    return tuple((lora, scale * sum(weights.values()) / normalizer) for lora, scale in scaled)
