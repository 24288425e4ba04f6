"""Model recipes: each defines a checkpoint's networks, its training objective and its sampler."""

from ..config import ModelConfig
from .default import DefaultRecipe
from .interface import ModelRecipe
from .paper import PaperRecipe

RECIPES: dict[str, type[ModelRecipe]] = {"default": DefaultRecipe, "paper": PaperRecipe}


def create_recipe(config: ModelConfig) -> ModelRecipe:
    return RECIPES[config.architecture.recipe](config)
