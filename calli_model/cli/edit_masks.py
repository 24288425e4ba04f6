"""Read the mask images of `--edit`."""

import numpy as np
from PIL import Image, ImageOps

from ..errors import CalliError
from ..imaging.image_io import convert_to_rgb_array
from ..messages import translate
from ..types import Array

_MAX_SIZE = 1024  # px


def read_edit_mask(image: Image.Image) -> Array:
    """Return a square float32 mask that is 1 where the user painted.

    That is the white of an opaque image, the paint of any color on a transparent layer, or the hole that a mask
    editor erases in an image.
    """
    if image.width != image.height:
        raise CalliError(
            translate(
                "The mask is {width} x {height}, and a glyph is square. Paint it on the glyph's own image.",
                width=image.width,
                height=image.height,
            )
        )
    rgba = np.asarray(ImageOps.contain(image.convert("RGBA"), (_MAX_SIZE, _MAX_SIZE)), np.float32) / 255
    brightness, alpha = rgba[..., :3].max(2), rgba[..., 3]
    if np.ptp(alpha) < 0.1:
        mask = convert_to_rgb_array(image, _MAX_SIZE).mean(2) * (alpha.max() > 0)
    elif np.mean([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]]) > 0.5:
        mask = (alpha.max() - alpha) / np.ptp(alpha)
    else:
        mask = alpha / alpha.max()
        if np.ptp(brightness[mask > 0.9]) > 0.8:  # white on black, with a transparent margin
            mask = mask * brightness
    if mask.max() < 0.3:
        raise CalliError(translate("The mask is empty. Paint over the glyph in white."))
    return mask
