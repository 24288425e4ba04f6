"""The architectures that `calli-train base` offers, and how each initializes a new checkpoint."""

import hashlib
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer, BertConfig, BertModel

from calli_model.config import Architecture, ModelConfig, TransformerConfig
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.model import CalliModel
from calli_model.models.encoders import PROMPT_LENGTH
from calli_model.prompt.vocabulary import ATTRIBUTES, SCRIPTS, STYLE_ALIASES
from calli_model.text.charsets import get_charset

from ..data.shards import GlyphDataset

_STYLE_TABLES = ("style_table", "deformation_table")  # the parameters whose last rows are the styles
_WORD_EMBEDDINGS, _POSITION_EMBEDDINGS = "embeddings.word_embeddings.weight", "embeddings.position_embeddings.weight"


@dataclass(frozen=True)
class Preset:
    """A small BERT, initialized with the principal components of the pretrained embeddings."""

    architecture: Architecture

    def create_model(self, styles: dict[str, list[str]], dataset: GlyphDataset, bert: str, seed: int) -> CalliModel:
        """Return an untrained model. `bert` is a Hugging Face model name or a directory."""
        try:
            pretrained = BertModel.from_pretrained(bert, add_pooling_layer=False, use_safetensors=True)
            token_ids = AutoTokenizer.from_pretrained(bert).get_vocab()
        except (OSError, ValueError) as error:
            raise CalliError(
                translate(
                    "Cannot load the text encoder {name}. Check the network, or give a directory that holds it.",
                    name=bert,
                )
            ) from error
        config = ModelConfig(self.architecture, "", tuple(sorted(token_ids, key=token_ids.__getitem__)), styles)
        config = self._adapt_config(config, pretrained.config, dataset)
        base_model_id = hashlib.sha256(repr((config.to_json(), seed)).encode()).hexdigest()[:12]
        torch.manual_seed(seed)
        model = CalliModel(replace(config, base_model_id=base_model_id))
        weights = pretrained.state_dict()
        weights[_WORD_EMBEDDINGS] = weights[_WORD_EMBEDDINGS][[token_ids[token] for token in config.vocabulary]]
        weights[_POSITION_EMBEDDINGS] = weights[_POSITION_EMBEDDINGS][:PROMPT_LENGTH]
        self._initialize_bert(model.ink.prompt_encoder.bert, weights)
        return model

    def _adapt_config(self, config: ModelConfig, pretrained: BertConfig, dataset: GlyphDataset) -> ModelConfig:
        """Keep only the tokens that prompts and LoRA names are likely to use."""
        letters = "abcdefghijklmnopqrstuvwxyz0123456789"
        tokens = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)}
        tokens |= set("".join([get_charset("common"), *SCRIPTS, *STYLE_ALIASES, *ATTRIBUTES, *config.styles]))
        return replace(config, vocabulary=tuple(token for token in config.vocabulary if token in tokens))

    def _initialize_bert(self, bert: BertModel, weights: dict[str, Tensor]) -> None:
        centered = {name: weights[name] - weights[name].mean(0) for name in (_WORD_EMBEDDINGS, _POSITION_EMBEDDINGS)}
        axes = torch.linalg.svd(centered[_WORD_EMBEDDINGS]).Vh[: self.architecture.bert.width].T
        bert.load_state_dict({name: table @ axes for name, table in centered.items()}, strict=False)


class PaperPreset(Preset):
    """The whole pretrained BERT, and an embedding for each character of the training set."""

    def _adapt_config(self, config: ModelConfig, pretrained: BertConfig, dataset: GlyphDataset) -> ModelConfig:
        bert = TransformerConfig(pretrained.hidden_size, pretrained.num_hidden_layers, pretrained.num_attention_heads)
        characters = "".join(sorted({glyph.label.char for glyph in dataset}))
        return replace(config, architecture=replace(self.architecture, bert=bert), characters=characters)

    def _initialize_bert(self, bert: BertModel, weights: dict[str, Tensor]) -> None:
        bert.load_state_dict(weights)


_DEFAULT = Architecture(
    recipe="default",
    image_size=128,
    pixel_unshuffle_factor=4,
    block_out_channels=(64, 96, 128),
    layers_per_block=1,
    cross_attention_levels=0,
    cross_attention_dim=64,
    style_dim=192,
    patch_size=16,
    vit=TransformerConfig(width=64, layers=2, heads=2),
    bert=TransformerConfig(width=64, layers=2, heads=2),
    deformation=TransformerConfig(width=192, layers=4, heads=6),
)
_LARGE = replace(
    _DEFAULT,
    pixel_unshuffle_factor=2,
    block_out_channels=(128, 192, 256, 384),
    layers_per_block=2,
    cross_attention_levels=2,
    cross_attention_dim=256,
    style_dim=512,
    vit=TransformerConfig(256, 6, 4),
    bert=TransformerConfig(256, 4, 4),
    deformation=TransformerConfig(384, 8, 6),
)
# The paper gives no sizes.
_PAPER = replace(
    _DEFAULT, recipe="paper", cross_attention_levels=2, cross_attention_dim=256, vit=TransformerConfig(256, 4, 4)
)
PRESETS = {"default": Preset(_DEFAULT), "large": Preset(_LARGE), "paper": PaperPreset(_PAPER)}


def add_styles(model: CalliModel, styles: dict[str, list[str]]) -> CalliModel:
    """Return `model` with a row for each style that it lacks, starting as the plain script. Its LoRAs still fit."""
    added = {style: scripts for style, scripts in styles.items() if style not in model.config.styles}
    extended = CalliModel(replace(model.config, styles=model.config.styles | added), model.samples_seen)
    extended.load_state_dict(
        {
            name: functional.pad(tensor, (0, 0, 0, len(added))) if name.endswith(_STYLE_TABLES) else tensor
            for name, tensor in model.state_dict().items()
        }
    )
    return extended
