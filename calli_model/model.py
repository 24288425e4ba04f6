"""The networks of one checkpoint, as one module."""

from torch import nn

from .config import ModelConfig
from .recipes import create_recipe


class CalliModel(nn.Module):
    """The attribute names `ink` and `structure` are the prefixes of a checkpoint's tensor keys."""

    def __init__(self, config: ModelConfig, samples_seen: int = 0) -> None:
        super().__init__()
        self.config = config
        self.samples_seen = samples_seen
        self.recipe = create_recipe(config)
        self.ink = self.recipe.build_ink_model()
        self.structure = self.recipe.build_deformation_model()
