"""The hyperparameters that determine a model's tensor shapes. A checkpoint stores them in its header."""

from dataclasses import dataclass, field
from typing import Any, Self

# Header key of each integer field of `Architecture`, in file format 2.
_INTEGER_KEYS = {
    "image_size": "size",
    "pixel_unshuffle_factor": "fold",
    "layers_per_block": "depth",
    "cross_attention_levels": "attending",
    "cross_attention_dim": "context",
    "style_dim": "style",
    "patch_size": "patch",
}
_TRANSFORMER_KEYS = {"vit": "vit", "bert": "bert", "deformation": "structure"}


@dataclass(frozen=True)
class TransformerConfig:
    width: int
    layers: int
    heads: int


@dataclass(frozen=True, kw_only=True)
class Architecture:
    recipe: str  # a key of `recipes.RECIPES`: "default" or "paper"
    image_size: int  # px per side of the ink model's output
    pixel_unshuffle_factor: int  # the U-Net takes each block of this many px per side as channels
    block_out_channels: tuple[int, ...]  # of the U-Net's levels, finest first
    layers_per_block: int
    cross_attention_levels: int  # how many of the coarsest levels cross-attend; the middle block always does
    cross_attention_dim: int
    style_dim: int  # of the style embedding and the time embedding
    patch_size: int  # px per side of a ViT token
    vit: TransformerConfig
    bert: TransformerConfig
    deformation: TransformerConfig

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        sizes = {name: data[key] for name, key in _INTEGER_KEYS.items()}
        sizes |= {name: TransformerConfig(**data[key]) for name, key in _TRANSFORMER_KEYS.items()}
        return cls(recipe="paper" if data["paper"] else "default", block_out_channels=tuple(data["widths"]), **sizes)

    def to_json(self) -> dict[str, Any]:
        return {
            "paper": self.recipe == "paper",
            "widths": self.block_out_channels,
            **{key: getattr(self, name) for name, key in _INTEGER_KEYS.items()},
            **{key: vars(getattr(self, name)) for name, key in _TRANSFORMER_KEYS.items()},
        }


@dataclass(frozen=True)
class ModelConfig:
    architecture: Architecture
    base_model_id: str  # continued training keeps it, and a LoRA fits only checkpoints with its own
    vocabulary: tuple[str, ...] = field(repr=False)  # BERT's tokens
    styles: dict[str, list[str]]  # name -> its scripts, most frequent first; in the order of the embedding rows
    characters: str = field(default="", repr=False)  # in the order of the paper recipe's character embedding
    unlisted_styles: tuple[str, ...] = ()  # too similar to each other to be offered; prompts may still name them

    def get_embedding_name(self, name: str, script: str | None) -> str:
        """Return the key of `styles` for a calligrapher. A second script may have its own row, as "赵孟頫 行书"."""
        return key if (key := f"{name} {script}") in self.styles else name

    def get_prompt_styles(self) -> dict[str, list[str]]:
        """Return each style on offer, with its scripts, the default one first."""
        merged: dict[str, list[str]] = {}
        for key in self.styles:
            if key not in self.unlisted_styles:
                scripts = merged.setdefault(key.removesuffix(f" {self.styles[key][0]}"), [])
                scripts += [script for script in self.styles[key] if script not in scripts]
        return merged

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        styles = {name: list(scripts) for name, scripts in data["hands"].items()}
        architecture = Architecture.from_json(data["architecture"])
        unlisted = tuple(data.get("unlisted", ()))
        return cls(architecture, data["family"], tuple(data["vocabulary"]), styles, data["characters"], unlisted)

    def to_json(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture.to_json(),
            "family": self.base_model_id,
            "vocabulary": self.vocabulary,
            "hands": self.styles,
            "characters": self.characters,
            "unlisted": self.unlisted_styles,
        }
