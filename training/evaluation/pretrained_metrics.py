"""Pretrained models that score glyphs: an OCR model, DINOv2 and LPIPS. None of them takes part in training."""

import warnings
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
import torch
from rapidocr import RapidOCR
from safetensors import safe_open
from torch import Tensor, nn

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.types import Array

from .metrics import normalize_ink, resize_ink

_LPIPS_PAIR_COUNT = 64  # VGG is slow, so it scores an evenly spaced subset
_DINO_NAME = "facebook/dinov2-small"
_DINO_IMAGE_SIZE = 56  # px; small enough that the features describe structure, not edges
_IMAGENET_MEAN, _IMAGENET_STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


@cache
def _load_ocr() -> RapidOCR:
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": torch.get_num_threads()}
    return RapidOCR(params={"Global.log_level": "error", "Rec.rec_img_shape": [3, 48, 96], **threads})


def run_ocr(inks: Sequence[Array]) -> list[str]:
    """Return the text that RapidOCR reads in each glyph, without context."""
    images = (255 - np.pad(normalize_ink(ink), 8).view(np.uint8) * 255 for ink in inks)
    results = (_load_ocr()(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), use_det=False, use_cls=False) for image in images)
    return ["".join(result.txts or ()).strip() for result in results]


def _convert_to_rgb(inks: Sequence[Array], size: int) -> Tensor:
    """Return (N, 3, size, size) from 0 to 1, black on white."""
    return 1 - torch.from_numpy(np.stack([resize_ink(ink, size) for ink in inks]))[:, None].expand(-1, 3, -1, -1)


@cache
def _load_dino() -> nn.Module:
    from transformers import AutoModel

    try:
        return AutoModel.from_pretrained(_DINO_NAME, use_safetensors=True).eval()
    except OSError as error:
        raise CalliError(translate("Cannot download {name}. Check the network.", name=_DINO_NAME)) from error


@torch.no_grad()
def extract_dino_features(inks: Sequence[Array]) -> Tensor:
    """Return the (N, 384) class tokens of DINOv2-small."""
    images = (_convert_to_rgb([normalize_ink(ink) for ink in inks], _DINO_IMAGE_SIZE) - _IMAGENET_MEAN) / _IMAGENET_STD
    return torch.cat([_load_dino()(pixel_values=batch).pooler_output for batch in images.split(64)])


@cache
def _load_lpips() -> nn.Module:
    import lpips
    from huggingface_hub import hf_hub_download

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about torchvision arguments that lpips still uses
        model = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
    # The linear layers ship inside lpips, in a legacy format that torch reads only without `weights_only`.
    with (files(lpips) / "weights/v0.1/vgg.pth").open("rb") as linear_file:
        model.load_state_dict(torch.load(linear_file, "cpu", weights_only=False), strict=False)
    # These are torchvision's own weights, which lpips would otherwise download as a pickle.
    with safe_open(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"), "pt") as file:
        model.net.load_state_dict(
            {name: file.get_tensor(f"features.{name.split('.', 1)[1]}") for name in model.net.state_dict()}
        )
    return model


@torch.no_grad()
def compute_lpips(inks: Sequence[Array], targets: Sequence[Array]) -> float:
    indices = np.unique(np.linspace(0, len(inks) - 1, _LPIPS_PAIR_COUNT).astype(int))
    first, second = (2 * _convert_to_rgb([images[index] for index in indices], 128) - 1 for images in (inks, targets))
    return float(torch.cat([_load_lpips()(*pair) for pair in zip(first.split(8), second.split(8), strict=True)]).mean())
