"""A ViT over the skeleton and a Chinese BERT over the prompt, for cross-attention (the paper's section 3.3)."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from tokenizers import BertWordPieceTokenizer
from torch import Tensor, nn
from transformers import BertConfig, BertModel, ViTConfig, ViTModel

from ..config import ModelConfig, TransformerConfig
from ..prompt.style import StyleCondition
from ..prompt.vocabulary import SCRIPTS

PROMPT_LENGTH = 20  # tokens


class PromptInputs(NamedTuple):
    token_ids: Tensor  # (B, PROMPT_LENGTH), padded with 0
    mixture_weights: Tensor  # (B, scripts + styles)
    attribute_values: Tensor  # (B, 4): boldness, thinness, erosion, jitter scale


class PromptEmbedding(NamedTuple):
    tokens: Tensor  # (B, PROMPT_LENGTH, cross_attention_dim)
    style: Tensor  # (B, style_dim), added to the U-Net's time embedding


@cache
def _build_tokenizer(vocabulary: tuple[str, ...]) -> BertWordPieceTokenizer:
    tokenizer = BertWordPieceTokenizer({token: index for index, token in enumerate(vocabulary)})
    tokenizer.enable_truncation(PROMPT_LENGTH)
    tokenizer.enable_padding(length=PROMPT_LENGTH)
    return tokenizer


def tokenize_styles(
    config: ModelConfig, styles: Sequence[StyleCondition], jitter_scales: Sequence[float]
) -> PromptInputs:
    """Convert styles to tensors. A jitter scale, from 0 to 1, is how far the ink may leave the skeleton."""
    tokenizer = _build_tokenizer(config.vocabulary)
    attribute_values = [
        [max(style.stroke_weight, 0), max(-style.stroke_weight, 0), style.erosion, jitter_scale]
        for style, jitter_scale in zip(styles, jitter_scales, strict=True)
    ]
    return PromptInputs(
        torch.tensor([tokenizer.encode(style.canonical_prompt).ids for style in styles]),
        torch.tensor([style.get_mixture_weights(config.styles) for style in styles], dtype=torch.float32),
        torch.tensor(attribute_values, dtype=torch.float32),
    )


def _get_transformer_options(config: TransformerConfig) -> dict[str, float]:
    return {
        "hidden_size": config.width,
        "num_hidden_layers": config.layers,
        "num_attention_heads": config.heads,
        "intermediate_size": 4 * config.width,
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
    }


class PromptEncoder(nn.Module):
    """BERT's tokens alone: the style embedding is zero."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        architecture = config.architecture
        bert = BertConfig(
            vocab_size=len(config.vocabulary),
            max_position_embeddings=PROMPT_LENGTH,
            **_get_transformer_options(architecture.bert),
        )
        self.bert = BertModel(bert, add_pooling_layer=False)
        self.to_context = nn.Linear(architecture.bert.width, architecture.cross_attention_dim)
        self.style_dim = architecture.style_dim

    def forward(self, inputs: PromptInputs, offset: Tensor | float = 0.0) -> PromptEmbedding:
        """`offset` (style_dim,) moves the style embedding, which is how a LoRA adds a style."""
        hidden = self.bert(input_ids=inputs.token_ids, attention_mask=(inputs.token_ids > 0).long()).last_hidden_state
        return PromptEmbedding(self.to_context(hidden), self._embed_style(inputs, hidden[:, 0], offset))

    def _embed_style(self, inputs: PromptInputs, class_token: Tensor, offset: Tensor | float) -> Tensor:
        return class_token.new_zeros(len(class_token), self.style_dim)


class StylePromptEncoder(PromptEncoder):
    """Adds a learned embedding of each script, style and attribute, so that they blend linearly."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        width = self.style_dim
        self.style_table = nn.Parameter(torch.randn(len(SCRIPTS) + len(config.styles), width) * 0.7)
        self.attribute_table = nn.Parameter(torch.randn(4, width) * 0.7)
        self.from_bert = nn.Linear(config.architecture.bert.width, width)
        self.mix = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))

    def _embed_style(self, inputs: PromptInputs, class_token: Tensor, offset: Tensor | float) -> Tensor:
        style = inputs.mixture_weights @ self.style_table + inputs.attribute_values @ self.attribute_table + offset
        return self.mix(style + 0.3 * self.from_bert(class_token))


class SkeletonEncoder(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        architecture = config.architecture
        vit = ViTConfig(
            image_size=architecture.image_size,
            patch_size=architecture.patch_size,
            num_channels=1,
            **_get_transformer_options(architecture.vit),
        )
        self.vit = ViTModel(vit, add_pooling_layer=False)
        self.to_context = nn.Linear(architecture.vit.width, architecture.cross_attention_dim)

    def forward(self, proximity_maps: Tensor) -> Tensor:
        """(B, 1, size, size) from 0 to 1 -> (B, patches + 1, cross_attention_dim)."""
        return self.to_context(self.vit(pixel_values=proximity_maps).last_hidden_state)
