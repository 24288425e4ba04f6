"""Exact strokes: deform the reference skeleton to the style, then draw ink along every stroke with the ink model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..conditioning import EDITED_SOURCE, INK_STREAM, STRUCTURE_STREAM, GlyphCondition, create_glyph_rng
from ..devices import get_module_device
from ..diffusion.erosion import erode_edges
from ..diffusion.logit_constraints import LogitConstraints, compute_ligature_upper_bound
from ..diffusion.sampling import GUIDANCE_INTERVAL, GuidedDenoiser, Network, StepCallback
from ..glyph import Glyph
from ..models.lora import merge_loras
from ..networks import NetworkStore
from ..skeleton.strokes import Strokes, render_proximity_map, transform_points
from ..structure.deformation import deform_references
from ..structure.deformation_parameters import LIGATURE_LENGTH_OFFSET
from ..structure.ligatures import add_ligatures
from ..style_resolution import ScaledLoras

if TYPE_CHECKING:
    from ..models.ink_model import InkModel

# Ink on reference skeletons is 8% to 24% thinner than the calligraphers' own, on validation glyphs. These offsets to
# the stroke weight of typed text compensate. 隶书 has none: its dense characters would blot.
_TYPED_WEIGHT_OFFSETS = {"楷书": 0.3, "行书": 0.85}
_MAX_STROKE_WEIGHT = 1.7  # training goes up to 1.5


class StyledSkeleton(NamedTuple):
    strokes: Strokes
    ligatures: Strokes

    @property
    def polylines(self) -> Strokes:
        return self.strokes + self.ligatures


class ExactStrokeSource:
    """Writes any reference skeleton in any style, so it never declines a glyph."""

    def __init__(self, networks: NetworkStore) -> None:
        self._networks = networks

    def generate(self, conditions: Sequence[GlyphCondition], on_step: StepCallback) -> list[Glyph]:
        return self.draw_ink(conditions, self.build_skeletons(conditions), on_step)

    def build_skeletons(self, conditions: Sequence[GlyphCondition]) -> list[StyledSkeleton]:
        """Deform and stretch each reference skeleton to the style, and add the ligatures of 行书."""
        style, parameters = conditions[0].style, conditions[0].parameters
        references = [condition.reference for condition in conditions]
        deformed, length_offset = [reference.strokes for reference in references], 0.0
        if parameters.structure and (network := self._networks.get_deformation_model()):
            structure = style.get_structure_condition(network, self._networks.config)
            rngs = [create_glyph_rng(parameters.structure_seed, STRUCTURE_STREAM, each.position) for each in conditions]
            deformed = deform_references(network, references, structure, parameters.structure, rngs)
            length_offset = parameters.structure * structure.parameters[LIGATURE_LENGTH_OFFSET]
        skeletons = []
        for condition, strokes in zip(conditions, deformed, strict=True):
            if strokes and condition.reference.source != EDITED_SOURCE:
                strokes = transform_points(strokes, lambda points: (points - 0.5) * style.requested.scale_factors + 0.5)
            if condition.reference.has_ligatures:
                skeletons.append(StyledSkeleton(*add_ligatures(strokes, length_offset)))
            else:
                skeletons.append(StyledSkeleton(strokes, condition.ligatures))
        return skeletons

    @torch.no_grad()
    def draw_ink(
        self, conditions: Sequence[GlyphCondition], skeletons: Sequence[StyledSkeleton], on_step: StepCallback
    ) -> list[Glyph]:
        """Sample the ink model along `skeletons`, one per condition."""
        style, parameters = conditions[0].style.requested, conditions[0].parameters
        size = self._networks.config.architecture.image_size
        maps = np.stack(
            [
                render_proximity_map(each.polylines, size) if each.strokes else np.zeros((size, size))
                for each in skeletons
            ],
            dtype=np.float32,
        )
        rngs = [create_glyph_rng(parameters.seed, INK_STREAM, condition.position) for condition in conditions]
        noise = np.stack([rng.standard_normal((size, size), np.float32) for rng in rngs])
        bounds = np.stack([compute_ligature_upper_bound(*skeleton, size) for skeleton in skeletons])
        map_batch, noise_batch, bound_batch = (torch.from_numpy(array)[:, None] for array in (maps, noise, bounds))

        constraints = LogitConstraints(map_batch, conditions[0].jitter_scale, style.stroke_weight, bound_batch)
        denoiser = self.create_denoiser(conditions, map_batch)
        logits = self._networks.recipe.sample(denoiser, noise_batch, parameters.steps, constraints, on_step)[
            :, 0
        ].numpy()
        return [
            replace(condition, ligatures=skeleton.ligatures).create_glyph(
                erode_edges(logits[index], noise[index], maps[index], style.erosion), skeleton.polylines
            )
            for index, (condition, skeleton) in enumerate(zip(conditions, skeletons, strict=True))
        ]

    def create_denoiser(
        self,
        conditions: Sequence[GlyphCondition],
        proximity_maps: Tensor,
        interval: tuple[float, float] = GUIDANCE_INTERVAL,
    ) -> GuidedDenoiser:
        """Run the encoders on the style and on (B, 1, size, size) `proximity_maps`."""
        from ..models.encoders import PromptInputs, tokenize_styles  # imports transformers

        config, first = self._networks.config, conditions[0]
        model = self._networks.get_ink_model()
        device = get_module_device(model)
        style, offset = first.style.get_ink_condition()
        built_in_fraction = max(1 - sum(abs(scale) for _, scale in first.style.loras), 0)  # a LoRA has its own weight
        if weight_offset := built_in_fraction * first.jitter_scale * _TYPED_WEIGHT_OFFSETS.get(first.style.script, 0):
            style = replace(style, stroke_weight=min(style.stroke_weight + weight_offset, _MAX_STROKE_WEIGHT))
        branches = [(style, offset)]
        if first.parameters.guidance != 1:
            branches.append((replace(style, script=None, style_weights={}), torch.zeros(())))
        prompts = []
        for style, offset in branches:
            inputs = tokenize_styles(config, [style], [first.jitter_scale])
            prompts.append(model.prompt_encoder(PromptInputs(*(each.to(device) for each in inputs)), offset.to(device)))
        indices = [
            0 if each.reference.strokes else config.characters.index(each.reference.char) + 1 for each in conditions
        ]
        conditionings = model.encode(
            proximity_maps.to(device), *prompts, character_indices=torch.tensor(indices, device=device)
        )
        network = self._apply_loras(model, first.style.loras)
        return GuidedDenoiser(network, conditionings, first.parameters.guidance, interval)

    def _apply_loras(self, model: "InkModel", loras: ScaledLoras) -> Network:
        """Return `model` as a function with the LoRAs merged in float32. Its own parameters stay as they are."""
        if not loras:
            return model
        parameters = {
            f"unet.{name}": torch.empty_like(model.unet.get_parameter(name)).copy_(weight)
            for name, weight in merge_loras(self._networks.base.ink.unet, loras).items()
        }
        return lambda *inputs: torch.func.functional_call(model, parameters, inputs, tie_weights=False)
