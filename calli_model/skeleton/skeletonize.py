"""Convert glyph images to strokes, and strokes to and from the skeleton images that users edit."""

import cv2
import numpy as np
from PIL import Image

from ..errors import CalliError
from ..imaging.binarization import find_ink, fit_to_canvas
from ..imaging.image_io import convert_to_rgb_array
from ..messages import translate
from ..types import Array
from .strokes import CANVAS_SIZE, Strokes, draw_strokes
from .thinning import DEFAULT_METHOD
from .tracing import trace_strokes

SKELETON_IMAGE_SIZE = 2 * CANVAS_SIZE  # px on a side
_WORKING_SIZE = 768  # px; a larger glyph image is reduced to this before cleaning
_MAX_STROKES = 200


def render_skeleton_image(strokes: Strokes) -> Image.Image:
    """Black lines on white, in mode "L"."""
    return Image.fromarray(255 - draw_strokes(strokes, SKELETON_IMAGE_SIZE, 3))


def extract_glyph_strokes(ink: Array, method: str = DEFAULT_METHOD) -> Strokes:
    """Trace the square boolean `ink`, and check that it can be one character."""
    strokes = trace_strokes(ink, method)
    if not strokes:
        raise CalliError(translate("The image has no strokes. Give an image of one character."))
    if len(strokes) > _MAX_STROKES:
        raise CalliError(
            translate(
                "The image has {count} separate lines, too many for one character. Give an image of just one.",
                count=len(strokes),
            )
        )
    return strokes


def extract_glyph_ink(image: Image.Image) -> Array:
    """The cleaned, centered ink of an image of one character, as (CANVAS_SIZE, CANVAS_SIZE) booleans."""
    return fit_to_canvas(find_ink(convert_to_rgb_array(image, _WORKING_SIZE)))


def skeletonize(image: Image.Image, method: str = DEFAULT_METHOD) -> Image.Image:
    """Clean an image of one character, fit it to the canvas and thin it."""
    return render_skeleton_image(extract_glyph_strokes(extract_glyph_ink(image), method))


def read_skeleton(image: Image.Image) -> Strokes:
    """The strokes of a skeleton image at their drawn positions, with no cleaning or fitting."""
    is_line = convert_to_rgb_array(image, SKELETON_IMAGE_SIZE).mean(2) < 0.6
    if image.width != image.height or is_line.mean() > 0.5:
        raise CalliError(
            translate("A skeleton is a square image of dark lines on white. Pass this image through Skeletonize first.")
        )
    size = (SKELETON_IMAGE_SIZE, SKELETON_IMAGE_SIZE)
    return extract_glyph_strokes(cv2.resize(is_line.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(bool))
