"""The segmentation network's training task, and the loading of its glyphs and backgrounds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from calli_model.errors import CalliError
from calli_model.imaging.binarization import fit_to_canvas
from calli_model.imaging.image_io import convert_to_rgb, iterate_pages
from calli_model.imaging.script_classification import extract_script_features
from calli_model.imaging.segmentation_network import SCRIPTS, SegmentationNetwork
from calli_model.imaging.segmenter import estimate_character_size, resize_image, save_segmenter
from calli_model.messages import translate
from calli_model.prompt.aliases import normalize_script_name
from calli_model.references.lookup import get_stroke_order
from calli_model.skeleton.skeletonize import extract_glyph_ink
from calli_model.skeleton.strokes import draw_strokes
from calli_model.skeleton.thinning import thin
from calli_model.text.charsets import get_charset
from calli_model.types import Array

from ..data.sources import Sample
from ..task import TrainingTask
from ..training_state import TrainingState
from .batches import SegmentationBatch, TileSampler, compute_losses
from .page_synthesis import extract_background
from .script_head import fit_script_head

_BITMAP_SIZE = 160  # px of the canvas, which gives a glyph a long side of 140
_DRAWS_PER_STYLE = 1800
_FREQUENCY_EXPONENT = 0.7  # flattens the distribution of characters
_PEN_STYLE_INTERVAL = 7  # one style in this many is also redrawn with a pen's even line
_PEN_WIDTHS = (2, 4, 7, 10)  # px
_BACKGROUND_CHARACTER_SIZE = 60  # px
_SCRIPT_GLYPHS_PER_STYLE = 120

type Styles = Mapping[tuple[str, str], Sequence[Array]]  # uint8 bitmaps with 255 on ink, by script and style name


def load_styles(samples: Iterable[Sample], frequency_text: str = "") -> Styles:
    """Draw each style's glyphs from single-character `samples`, favoring those frequent in `frequency_text`."""
    frequencies, rng = Counter(frequency_text), np.random.default_rng(0)
    samples_by_style = defaultdict(list)
    for sample in samples:
        if len(sample.char) == 1 and not sample.is_font:
            samples_by_style[normalize_script_name(sample.script), sample.style].append(sample)
    if not samples_by_style:
        raise CalliError(translate("The data sets have no labeled images of single characters."))
    styles: dict[tuple[str, str], list[Array]] = defaultdict(list)
    for key, members in samples_by_style.items():
        weights = np.array([frequencies[sample.char] + 3 for sample in members]) ** _FREQUENCY_EXPONENT
        for sample, count in zip(members, rng.multinomial(_DRAWS_PER_STYLE, weights / weights.sum()), strict=True):
            if count:
                ink = resize_image(extract_glyph_ink(sample.load_image()) * np.uint8(255), _BITMAP_SIZE, _BITMAP_SIZE)
                styles[key] += [_crop_to_ink(ink)] * count
    return styles


def load_backgrounds(paths: Iterable[Path]) -> list[Array]:
    """The paper of scans of dark writing, with its seals and stains, at the scale of the synthetic pages."""
    backgrounds = []
    for image in (image for path in paths for image in iterate_pages(path)):
        pixels = np.asarray(convert_to_rgb(image))
        if size := estimate_character_size(pixels):
            width, height = (round(side * _BACKGROUND_CHARACTER_SIZE / size) for side in image.size)
            backgrounds.append(extract_background(resize_image(pixels, width, height)))
    return backgrounds


def _redraw_with_pen(bitmaps: Sequence[Array], rng: Generator) -> list[Array]:
    redrawn = {}
    for key, bitmap in {id(bitmap): bitmap for bitmap in bitmaps}.items():
        kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(rng.integers(1, 4)) + 1,) * 2)
        redrawn[key] = cv2.dilate(thin(np.pad(bitmap, 2) > 0) * np.uint8(255), kernel)
    return [redrawn[id(bitmap)] for bitmap in bitmaps]


def _draw_sparse_styles(rng: Generator) -> list[list[Array]]:
    """Reference skeletons in even lines, mostly of few strokes: the characters that most resemble ticks and rules."""
    skeletons = [strokes for char in get_charset("common") if (strokes := get_stroke_order(char))]
    weights = np.array([len(strokes) for strokes in skeletons]) ** -2.0
    counts = rng.multinomial(_DRAWS_PER_STYLE, weights / weights.sum())
    styles: list[list[Array]] = [[] for _ in _PEN_WIDTHS]
    for strokes, count in zip(skeletons, counts, strict=True):
        for style, width in zip(styles, _PEN_WIDTHS, strict=True) if count else ():
            style += [_crop_to_ink(draw_strokes(strokes, _BITMAP_SIZE, width))] * count
    return styles


def _crop_to_ink(bitmap: Array) -> Array:
    left, top, width, height = cv2.boundingRect(bitmap)
    return (bitmap[top : top + height, left : left + width] > 127) * np.uint8(255)


class SegmentationTask(TrainingTask):
    """Trains on tiles of synthetic pages. Pages are pooled across steps, so a resumed run sees different batches."""

    def __init__(self, styles: Styles, backgrounds: Sequence[Array], output_path: Path) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            super().__init__(SegmentationNetwork())
        self.styles, self.output_path = styles, output_path
        brush_styles, rng = list(styles.values()), np.random.default_rng(0)
        pen_styles = [_redraw_with_pen(bitmaps, rng) for bitmaps in brush_styles[::_PEN_STYLE_INTERVAL]]
        self.sampler = TileSampler(brush_styles + pen_styles + _draw_sparse_styles(rng), backgrounds)

    def sample_batch(self, batch_size: int, rng: Generator) -> SegmentationBatch:
        return self.sampler.sample_batch(batch_size, rng)

    def compute_loss(self, batch: SegmentationBatch) -> dict[str, Tensor]:
        return compute_losses(self.network(batch.images), batch)

    def finalize(self, network: SegmentationNetwork) -> None:
        features, script_indices = [], []
        for (script, _), bitmaps in self.styles.items():
            distinct = list({id(bitmap): bitmap for bitmap in bitmaps}.values())[:_SCRIPT_GLYPHS_PER_STYLE]
            inks = [fit_to_canvas(bitmap / np.float32(255)) for bitmap in distinct]
            features.append(extract_script_features(network.eval(), inks))
            script_indices += [SCRIPTS.index(script)] * len(inks)
        fit_script_head(network.script_head, torch.cat(features), torch.tensor(script_indices))

    def save_outputs(self, state: TrainingState) -> None:
        save_segmenter(state.ema_network, self.output_path)  # type: ignore[arg-type]
