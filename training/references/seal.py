"""Learn the seal script table: an autoencoder of centerlines, of which the codes and the decoder are kept."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.references.seal_decoder import CODE_SHAPE, MAX_CODE, ResidualBlock, create_decoder
from calli_model.references.storage import compress_array
from calli_model.serialization.safetensors_file import save_safetensors_file
from calli_model.skeleton.skeletonize import extract_glyph_ink
from calli_model.skeleton.strokes import render_proximity_map
from calli_model.skeleton.tracing import trace_strokes

from ..data.sources import Sample, read_source
from ..loop import LoopSettings, run_training
from ..task import TrainingTask

NOTICE = "Learned from the Shuowen Jiezi forms of Academia Sinica's Xiaoxuetang database. CC0 1.0."
_BATCH_SIZE = 24


def _select_samples(source: Path) -> dict[str, Sample]:
    """One image a character. Those named as variants may be pointed ancient forms, so they come last."""
    samples = sorted(read_source(source)[0], key=lambda sample: "variant" not in sample.member)
    if any(len(sample.char) != 1 for sample in samples):
        raise CalliError(translate("Every image in {source} needs a label of one character.", source=source))
    return dict(sorted({sample.char: sample for sample in samples}.items()))


def _render_centerlines(sample: Sample) -> Tensor:
    proximity = render_proximity_map(trace_strokes(extract_glyph_ink(sample.load_image())), 128)
    return torch.from_numpy(np.exp(-((np.log(proximity + 1e-9) * 3.6) ** 2)) * 255).byte()[
        None
    ]  # half height 2.3 px out


class SealAutoencoderTask(TrainingTask):
    """Reconstruct (N, 1, 128, 128) uint8 centerlines through a quantized code."""

    def __init__(self, centerlines: Tensor) -> None:
        self._centerlines = centerlines
        torch.manual_seed(0)
        encoder = nn.Sequential(
            nn.Conv2d(1, 96, 12, 8, 2), ResidualBlock(96), nn.Conv2d(96, CODE_SHAPE[0], 1), nn.Tanh()
        )
        super().__init__(nn.Sequential(encoder, create_decoder()))

    def sample_batch(self, batch_size: int, rng: Generator) -> Tensor:
        return self._centerlines[rng.integers(len(self._centerlines), size=batch_size).tolist()] / 255

    def compute_loss(self, batch: Tensor) -> Tensor:
        encoder, decoder = self.network
        code = encoder(batch).float()
        logits = decoder(code + ((code * MAX_CODE).round() / MAX_CODE - code).detach())  # straight-through rounding
        return functional.binary_cross_entropy_with_logits(logits.float(), batch)


def build_seal_table(source: Path, path: Path, steps: int = 3000) -> int:
    """Return the number of characters."""
    samples = _select_samples(source)
    centerlines = torch.stack([_render_centerlines(sample) for sample in samples.values()])
    settings = LoopSettings(
        sample_count=steps * _BATCH_SIZE,
        batch_size=_BATCH_SIZE,
        learning_rate=4e-3,
        warmup_steps=50,
        decay_fraction=1.0,
        ema_decay=0,
    )
    encoder, decoder = run_training(SealAutoencoderTask(centerlines), settings).ema_network.cpu()
    with torch.no_grad():
        codes = torch.cat([((encoder(chunk / 255) + 1) * MAX_CODE).round() for chunk in centerlines.split(256)])
    arrays = {name: weight.half().numpy() for name, weight in decoder.state_dict().items()}
    save_safetensors_file(
        path, "table", {"codes": compress_array(codes.numpy()), **arrays}, {"chars": "".join(samples), "notice": NOTICE}
    )
    return len(samples)
