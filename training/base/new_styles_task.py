"""Add styles to a checkpoint by training only their embedding rows. Its other styles and its LoRAs are unaffected."""

from dataclasses import replace

import torch
from torch import nn
from torch.optim import Optimizer

from calli_model import defaults
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.model import CalliModel
from calli_model.serialization.checkpoint import load_checkpoint

from ..loop import LoopSettings
from .checkpoint_task import CheckpointTask
from .settings import BaseSettings

_DEFORMATION_RATE_FACTOR = 0.3  # the ratio of the two tables' initial scales


class NewStylesTask(CheckpointTask):
    default_settings = LoopSettings(
        sample_count=12_000, batch_size=16, learning_rate=0.06, warmup_steps=10, decay_fraction=0.7, ema_decay=0
    )

    def __init__(self, settings: BaseSettings) -> None:
        path = settings.initial_checkpoint or defaults.CHECKPOINT
        initial = load_checkpoint(path)
        if initial.structure is None:
            raise CalliError(translate("A checkpoint of the paper preset has no style embeddings. Train its ink."))
        self._initial_deformation_table = initial.structure.deformation_table
        super().__init__(replace(settings, initial_checkpoint=path))
        self._new_style_count = len(self.network.config.styles) - len(initial.config.styles)
        if not self._new_style_count:
            raise CalliError(
                translate("The shards hold no new style with at least {count} glyphs.", count=settings.min_glyphs)
            )
        self.network.requires_grad_(False)
        for table in self._get_tables():
            table.requires_grad_(True)

    def _get_tables(self) -> list[nn.Parameter]:
        return [self.network.ink.prompt_encoder.style_table, self.network.structure.style_table]

    def create_optimizers(self, learning_rate: float) -> list[Optimizer]:
        rates = learning_rate, learning_rate * _DEFORMATION_RATE_FACTOR
        groups = [{"params": [table], "lr": rate} for table, rate in zip(self._get_tables(), rates, strict=True)]
        return [torch.optim.Adam(groups, betas=(0.9, 0.99))]

    def clip_gradients(self) -> None:
        """Zero the gradients of the initial rows, which Adam then leaves as they are."""
        for table in self._get_tables():
            if table.grad is not None:
                table.grad[: -self._new_style_count] = 0

    def finalize(self, network: CalliModel) -> None:
        super().finalize(network)
        assert network.structure is not None
        network.structure.deformation_table[: -self._new_style_count] = self._initial_deformation_table
