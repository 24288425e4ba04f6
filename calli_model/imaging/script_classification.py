"""Estimate the script of a set of glyphs, with a linear classifier on the segmentation network's features."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from ..messages import translate
from ..types import Array
from .segmentation_network import SCRIPTS, SegmentationNetwork
from .segmenter import load_segmenter

_INPUT_SIZE = 64  # px
_MAX_GLYPH_COUNT = 64  # that are classified
_MIN_GLYPH_COUNT = 3
_MIN_PROBABILITY = 0.15  # mean over the glyphs, of the stated script and those adjacent to it
_ADJACENT_SCRIPTS = {"楷书": ("行书",), "行书": ("楷书", "草书"), "草书": ("行书",)}  # 行楷 and 行草 lie between them


@torch.no_grad()
def extract_script_features(network: SegmentationNetwork, inks: Sequence[Array]) -> Tensor:
    """(N, F) means and deviations of the encoder's channels, for square boolean `inks` fitted to their canvas."""
    size = (_INPUT_SIZE, _INPUT_SIZE)
    images = np.stack([cv2.resize((~ink).astype(np.float32), size, interpolation=cv2.INTER_AREA) for ink in inks])
    maps = network.encode(torch.from_numpy(images).to(network.script_head.weight.device)[:, None].expand(-1, 3, -1, -1))
    return torch.cat([statistic for features in maps for statistic in torch.std_mean(features, (2, 3))], 1)


def check_script(inks: Sequence[Array], script: str) -> list[str]:
    """A warning if the square boolean `inks` do not look like `script`, which is one of SCRIPTS."""
    if len(inks) < _MIN_GLYPH_COUNT:
        return []
    network = load_segmenter()
    features = extract_script_features(network, inks[:: -(-len(inks) // _MAX_GLYPH_COUNT)])
    probabilities = dict(zip(SCRIPTS, network.script_head(features).softmax(1).mean(0).tolist(), strict=True))
    adjacent = sum(probabilities[name] for name in _ADJACENT_SCRIPTS.get(script, ()))
    if probabilities[script] + 0.2 * adjacent >= _MIN_PROBABILITY:
        return []
    return [
        translate(
            "The samples look like {detected}, not {script}. Check the script.",
            detected=max(probabilities, key=probabilities.__getitem__),
            script=script,
        )
    ]
