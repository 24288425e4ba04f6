"""The public entry point. It sequences the stages: parse the prompt, encode the input, sample the glyphs."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from PIL import Image
from torch import nn

from . import defaults
from .conditioning import Conditioning, GenerationParameters, ProgressCallback
from .config import ModelConfig
from .devices import select_device
from .encoding import build_skeleton_conditioning, build_text_conditioning, extract_skeletons
from .errors import CalliError
from .glyph import Glyph
from .messages import translate
from .model import CalliModel
from .models.lora import Lora
from .networks import NetworkStore
from .prompt.parser import PromptParser
from .references.font_file import FontFile
from .revision import create_edit_condition, create_redo_condition
from .skeleton.strokes import Strokes
from .skeleton.thinning import DEFAULT_METHOD
from .sources.checked_forms import CheckedFormSource
from .sources.exact_strokes import ExactStrokeSource
from .sources.interface import GlyphSource, generate_in_batches
from .style_resolution import ResolvedStyle, ScaledLoras, resolve_style
from .text.char_index import CharIndex
from .text.selection import parse_glyph_selection
from .types import Array

if TYPE_CHECKING:
    from .conditioning import GlyphCondition

logger = logging.getLogger("calli")


class CalliPipeline:
    """A checkpoint with any LoRAs. A pipeline is immutable."""

    def __init__(self, networks: NetworkStore, loras: ScaledLoras = ()) -> None:
        self.networks, self.loras = networks, tuple(loras)
        self.config: ModelConfig = networks.config
        self.device: torch.device = networks.device
        exact_strokes = ExactStrokeSource(networks)
        self._sources: list[GlyphSource] = [CheckedFormSource(exact_strokes), exact_strokes]  # best first

    @classmethod
    def load(
        cls,
        checkpoint: str | os.PathLike[str] | None = None,
        device: str | torch.device | None = None,
        *,
        dtype: torch.dtype | None = None,
        load_to_device: Callable[[nn.Module], object] | None = None,
    ) -> Self:
        """Open `checkpoint`, or the bundled one, on `device`, or the fastest one. See `NetworkStore` for the rest."""
        networks = NetworkStore(Path(checkpoint or defaults.CHECKPOINT), select_device(device), dtype, load_to_device)
        if networks.path != defaults.CHECKPOINT:
            _ = networks.base  # a user's file may be damaged, or be replaced later, so it is read now
        return cls(networks)

    def with_lora(self, lora: str | os.PathLike[str] | Lora, strength: float = 1.0) -> Self:
        """Return a new pipeline with one more LoRA. It affects prompts that name it, or that name no style."""
        loaded = lora if isinstance(lora, Lora) else Lora.load(Path(lora), self.base)
        return type(self)(self.networks, (*self.loras, (loaded, defaults.STRENGTH.validate(strength))))

    @property
    def base(self) -> CalliModel:
        """The checkpoint in float32 on the CPU, without LoRAs."""
        return self.networks.base

    @property
    def styles(self) -> dict[str, list[str]]:
        """Each style on offer, with its scripts, the default one first."""
        return self.config.get_prompt_styles() | {lora.name: [lora.script] for lora, _ in self.loras}

    @cached_property
    def _parser(self) -> PromptParser:
        return PromptParser(self.styles, {name: self.config.styles[name] for name in self.config.unlisted_styles})

    def parse_prompt(self, prompt: str | ResolvedStyle) -> tuple[ResolvedStyle, list[str]]:
        """Return the style and any warnings. The loaded LoRAs are the default styles. A parsed style passes through."""
        if isinstance(prompt, ResolvedStyle):
            return prompt, []
        strongest_first = sorted(self.loras, key=lambda pair: -abs(pair[1]))
        parsed = self._parser.parse(prompt, {lora.name: 1.0 for lora, _ in strongest_first})
        return resolve_style(prompt, parsed.condition, self.loras, self.config), list(parsed.warnings)

    def write(
        self,
        text: str | CharIndex,
        prompt: str | ResolvedStyle = "",
        seed: int = 0,
        *,
        structure: float = defaults.STRUCTURE.default,
        steps: float = defaults.STEPS.default,
        guidance: float = defaults.GUIDANCE.default,
        batch_size: float = defaults.BATCH.default,
        exact_strokes: bool = False,
        font: FontFile | None = None,
        progress: ProgressCallback | None = None,
    ) -> list[Glyph]:
        """Return one glyph per written character. Warnings go to the logger `calli`."""
        index = text if isinstance(text, CharIndex) else CharIndex.of(text)
        conditioning = self.encode_text(index, prompt, seed, structure, font, exact_strokes=exact_strokes)
        return self.sample(_log_warnings(conditioning), seed, steps, guidance, batch_size, progress)

    def restyle(
        self,
        images: Sequence[Image.Image],
        prompt: str | ResolvedStyle = "",
        seed: int = 0,
        *,
        thinning: str = DEFAULT_METHOD,
        structure: float = 0,
        steps: float = defaults.STEPS.default,
        guidance: float = defaults.GUIDANCE.default,
        batch_size: float = defaults.BATCH.default,
        progress: ProgressCallback | None = None,
    ) -> list[Glyph]:
        """Return one glyph per image of a character. Warnings go to the logger `calli`."""
        conditioning = self.encode_images(images, prompt, seed, structure, thinning=thinning)
        return self.sample(_log_warnings(conditioning), seed, steps, guidance, batch_size, progress)

    def redo(
        self, glyphs: Sequence[Glyph], which: str, seed: int, progress: ProgressCallback | None = None
    ) -> list[Glyph]:
        """Return `glyphs` with some sampled again. `which` counts from 1, as in "2, 5-7, 春"."""
        return self._replace_glyphs(glyphs, which, lambda glyph: create_redo_condition(glyph, seed), progress)

    def edit(
        self,
        glyphs: Sequence[Glyph],
        which: str,
        mask: Array,
        action: str,
        shift: tuple[float, float] = (0, 0),
        progress: ProgressCallback | None = None,
    ) -> list[Glyph]:
        """Return `glyphs` with strokes added, erased or moved under a square `mask` from 0 to 1.

        `shift` is right and down, as fractions of the glyph's side.
        """
        return self._replace_glyphs(
            glyphs, which, lambda glyph: create_edit_condition(glyph, mask, action, shift), progress
        )

    def encode_text(
        self,
        index: CharIndex,
        prompt: str | ResolvedStyle = "",
        seed: int = 0,
        structure: float = defaults.STRUCTURE.default,
        font: FontFile | None = None,
        *,
        start: int = 0,
        exact_strokes: bool = False,
    ) -> Conditioning:
        """`seed` selects each character's structure, `font` supplies the skeletons, `start` is the first position."""
        parameters = GenerationParameters(structure_seed=seed, structure=structure, exact_strokes=exact_strokes)
        return build_text_conditioning(self.networks.recipe, index, *self.parse_prompt(prompt), parameters, font, start)

    def encode_images(
        self,
        images: Sequence[Image.Image],
        prompt: str | ResolvedStyle = "",
        seed: int = 0,
        structure: float = 0,
        *,
        thinning: str = DEFAULT_METHOD,
        names: Sequence[str] | None = None,
    ) -> Conditioning:
        """Encode images of one character each. `names` identify them in error messages."""
        return self.encode_skeletons(extract_skeletons(images, thinning, names), prompt, seed, structure)

    def encode_skeletons(
        self,
        skeletons: Sequence[Strokes],
        prompt: str | ResolvedStyle = "",
        seed: int = 0,
        structure: float = 0,
    ) -> Conditioning:
        """Encode polylines in normalized coordinates, one list per glyph."""
        parameters = GenerationParameters(structure_seed=seed, structure=structure, exact_strokes=True)
        return build_skeleton_conditioning(skeletons, *self.parse_prompt(prompt), parameters)

    def sample(
        self,
        conditioning: Conditioning,
        seed: int = 0,
        steps: float = defaults.STEPS.default,
        guidance: float = defaults.GUIDANCE.default,
        batch_size: float = defaults.BATCH.default,
        progress: ProgressCallback | None = None,
    ) -> list[Glyph]:
        """`seed` selects the ink."""
        conditions = [
            replace(condition, parameters=replace(condition.parameters, seed=seed, steps=steps, guidance=guidance))  # type: ignore[arg-type]
            for condition in conditioning.conditions
        ]
        return self._generate(conditions, int(defaults.BATCH.validate(batch_size)), progress)

    def _replace_glyphs(
        self,
        glyphs: Sequence[Glyph],
        which: str,
        create_condition: Callable[[Glyph], "GlyphCondition"],
        progress: ProgressCallback | None,
    ) -> list[Glyph]:
        indices = parse_glyph_selection(which, [glyph.char for glyph in glyphs])
        # The selected glyphs may differ in style, so each is a batch of its own.
        replacements = self._generate([create_condition(glyphs[index]) for index in indices], 1, progress)
        replaced = dict(zip(indices, replacements, strict=True))
        return [replaced.get(index, glyph) for index, glyph in enumerate(glyphs)]

    def _generate(
        self, conditions: Sequence["GlyphCondition"], batch_size: int, progress: ProgressCallback | None
    ) -> list[Glyph]:
        if any(condition.style.base_model_id != self.config.base_model_id for condition in conditions):
            raise CalliError(
                translate("These characters were encoded by another family of checkpoints. Use one model throughout.")
            )
        return generate_in_batches(self._sources, conditions, batch_size, progress)


def _log_warnings(conditioning: Conditioning) -> Conditioning:
    for warning in conditioning.warnings:
        logger.warning(warning)
    return conditioning
