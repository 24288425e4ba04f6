"""Conversion between ComfyUI's tensors and Pillow images. Inputs are shared with other nodes and never modified."""

from collections.abc import Sequence

import comfy.model_management
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from calli_model.errors import CalliError
from calli_model.messages import translate

_MAX_PIXEL_COUNT = 2**28  # in one node's output: 4 GB as a float32 IMAGE and MASK


def normalize_masks(mask: Tensor) -> Tensor:
    """Return a MASK, which may lack its batch axis, as (B, H, W) float32 on the CPU."""
    return mask.reshape(-1, *mask.shape[-2:]).float().cpu()


def unstack_images(image: Tensor, mask: Tensor | None = None) -> list[Image.Image]:
    """Convert a (B, H, W, C) IMAGE in [0, 1], with one MASK for all or one for each (1 where transparent)."""
    from calli_model.imaging.image_io import apply_mask, check_size

    check_size(image.shape[2], image.shape[1])
    images = [
        Image.fromarray(each.float().mul(255).round_().clamp_(0, 255).byte().squeeze(2).cpu().numpy()) for each in image
    ]
    if mask is None:
        return images
    masks = normalize_masks(mask)
    if len(masks) not in (1, len(images)):
        raise CalliError(
            translate(
                "There are {image_count} images and {mask_count} masks. Give one mask, or one for each image.",
                image_count=len(images),
                mask_count=len(masks),
            )
        )
    return [apply_mask(each, masks[index % len(masks)].numpy()) for index, each in enumerate(images)]


def stack_images(images: Sequence[Image.Image], mode: str = "RGB") -> Tensor:
    """Return images of one size as a (B, H, W, C) IMAGE in [0, 1], or in mode "L" as a (B, H, W) MASK."""
    values = torch.from_numpy(np.stack([np.asarray(image.convert(mode)) for image in images]))
    return values.to(comfy.model_management.intermediate_device()).float().div_(255)


def check_batch_size(image_count: int, width: int, height: int) -> None:
    """Refuse an output that would exhaust memory as float32 tensors."""
    if image_count * width * height > _MAX_PIXEL_COUNT:
        raise CalliError(
            translate(
                "{count} images of {width} x {height} px exceed the limit of {limit:,} pixels. Choose a smaller size.",
                count=image_count,
                width=width,
                height=height,
                limit=_MAX_PIXEL_COUNT,
            )
        )
