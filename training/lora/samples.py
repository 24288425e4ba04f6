"""Collect a LoRA's training samples from glyph images, page scans or a font."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from calli_model.errors import CalliError, add_error_context
from calli_model.imaging import image_io
from calli_model.imaging.binarization import fit_to_canvas
from calli_model.imaging.labeling import Reading, align_text, read_glyphs
from calli_model.imaging.page import UNKNOWN_CHAR, Label, annotate_boxes
from calli_model.imaging.page_segmentation import NoCharactersError, parse_transcription, recognize_page
from calli_model.imaging.script_classification import check_script
from calli_model.imaging.segmenter import Progress
from calli_model.messages import translate
from calli_model.options import FONT_SUFFIXES
from calli_model.prompt.aliases import normalize_script_name
from calli_model.references.font_file import FontFile
from calli_model.skeleton.skeletonize import extract_glyph_ink, extract_glyph_strokes
from calli_model.skeleton.strokes import Strokes
from calli_model.types import Array

from ..data.fonts import render_font_glyphs
from ..data.sources import Sample, read_source

MAX_SAMPLES = 10_000
_FONT_GLYPH_COUNT = 96
_MAX_GLYPH_STROKES = 80  # an image that traces to more is a page
_MAX_REPORTED_ERRORS = 5
_PREVIEW_CELL_SIZE = 128  # px
_PREVIEW_COLUMN_COUNT = 12
_MAX_PREVIEW_COUNT = 600


@dataclass(frozen=True)
class TrainingSample:
    name: str  # in messages
    label: Label
    ink: Array  # (CANVAS_SIZE, CANVAS_SIZE) boolean
    strokes: Strokes

    @property
    def char(self) -> str:
        """The accepted label, or empty."""
        return self.label.accepted_char


@dataclass
class SampleSet:
    samples: list[TrainingSample] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def render_preview(self) -> Image.Image:
        """A grid of the first 600 cleaned samples, each with its number, label and confidence."""
        samples, cell = self.samples[:_MAX_PREVIEW_COUNT], _PREVIEW_CELL_SIZE
        column_count = min(len(samples), _PREVIEW_COLUMN_COUNT)
        grid = Image.new("L", (column_count * cell, -(-len(samples) // column_count) * cell), 255)
        boxes = []
        for index, sample in enumerate(samples):
            left, top = index % column_count * cell, index // column_count * cell
            glyph = Image.fromarray(~sample.ink).convert("L").resize((cell - 36,) * 2, Image.Resampling.BOX)
            grid.paste(glyph, (left + 18, top + 32))
            boxes.append((left + 3, top + 15, cell - 6, cell - 18))
        return annotate_boxes(grid, boxes, [sample.label for sample in samples])


def _create_sample(name: str, char: str, image: Image.Image) -> TrainingSample:
    """`char` is a label that the user gave, or empty."""
    char = char.replace(UNKNOWN_CHAR, "")
    with add_error_context(name):
        ink = extract_glyph_ink(image)
        return TrainingSample(name, Label(char, 1, True) if char else Label(), ink, extract_glyph_strokes(ink))


def _check_sample_count(count: int) -> None:
    if count > MAX_SAMPLES:
        raise CalliError(translate("A LoRA takes {limit:,} samples at most. Give fewer.", limit=MAX_SAMPLES))


def _relabel(samples: Iterable[TrainingSample], labels: Iterable[Label]) -> list[TrainingSample]:
    return [
        TrainingSample(sample.name, label, sample.ink, sample.strokes)
        for sample, label in zip(samples, labels, strict=True)
    ]


def _read_image(name: str, image: Image.Image, direction: str) -> tuple[SampleSet, list[Reading]]:
    """The unlabeled samples of an image that shows a page or one character, with the recognizer's readings."""
    with add_error_context(name):
        try:
            page, readings = recognize_page(image, direction)
        except NoCharactersError:
            page, readings = None, []
    if page is None or len(readings) <= 2:
        sample = _create_sample(name, "", image)
        (reading,) = read_glyphs([sample.ink])
        if page is None and len(sample.strokes) > _MAX_GLYPH_STROKES and not reading.label.is_accepted:
            raise CalliError(f"{name}: {NoCharactersError()}")
        # Two detections are two characters if they read better than their union, or if that is too long for one.
        extents = np.ptp(np.argwhere(sample.ink), axis=0)
        is_pair = len(readings) == 2 and (
            min(each.confidence for each in readings) > max(reading.confidence, 0.3)
            or (extents.max() > 1.9 * extents.min() and not reading.label.is_accepted)
        )
        if page is None or not is_pair:
            return SampleSet([sample]), [reading]
    samples = [_create_sample(f"{name} #{number}", "", glyph) for number, glyph in enumerate(page.glyphs, 1)]
    return SampleSet(samples, [f"{name}: {warning}" for warning in page.warnings]), readings


def _read_images(images: Iterable[tuple[str, Image.Image]], text: str, direction: str) -> SampleSet:
    """Samples from named images that each show a page or one character, labeled by `text` or by the recognizer."""
    result, readings = SampleSet(), []
    for name, image in images:
        image_samples, image_readings = _read_image(name, image, direction)
        result.samples += image_samples.samples
        result.warnings += image_samples.warnings
        readings += image_readings
        _check_sample_count(len(readings))
    labels = [reading.label for reading in readings]
    if chars := parse_transcription(text):
        labels, warnings = align_text(readings, chars)
        result.warnings += warnings
    return SampleSet(_relabel(result.samples, labels), result.warnings)


def _report_progress[Item](items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    for number, item in enumerate(items, 1):
        yield item
        if progress:
            progress(number, len(items))


def _name_pages(name: str, pages: Iterable[Image.Image]) -> Iterator[tuple[str, Image.Image]]:
    for number, page in enumerate(pages, 1):
        yield (name if number == 1 else f"{name} ({number})"), page


def _read_files(files: Sequence[Sample], direction: str, progress: Progress | None) -> SampleSet:
    """Samples from the files of a data set, each with its own label. One error names the files that are unusable."""
    result, errors = SampleSet(), []
    for file in _report_progress(files, progress):
        try:
            if file.is_font or len(file.char) == 1:
                result.samples += [
                    _create_sample(file.format_name(char), char, glyph) for char, glyph in file.load_glyphs()
                ]
            else:
                pages = _read_images(_name_pages(str(file), file.iterate_pages()), file.char, direction)
                result.samples += pages.samples
                result.warnings += pages.warnings
        except CalliError as error:
            errors.append(str(error) if str(file) in str(error) else f"{file}: {error}")
        _check_sample_count(len(result.samples))
    if len(errors) > _MAX_REPORTED_ERRORS:
        errors[_MAX_REPORTED_ERRORS:] = [translate("And {count} more.", count=len(errors) - _MAX_REPORTED_ERRORS)]
    if errors:
        raise CalliError(" ".join(errors))
    return result


def _read_font(path: Path, text: str) -> SampleSet:
    """The characters of `text`, or else a spread of common ones."""
    glyphs = render_font_glyphs(FontFile(path), text, _FONT_GLYPH_COUNT)
    inks = {char: fit_to_canvas(bitmap.astype(np.float32)) for char, bitmap in glyphs}
    return SampleSet(
        [TrainingSample(char, Label(char, 1, True), ink, extract_glyph_strokes(ink)) for char, ink in inks.items()]
    )


def _check_against_script(sample_set: SampleSet, script: str) -> SampleSet:
    if script:
        inks = [sample.ink for sample in sample_set.samples]
        sample_set.warnings += check_script(inks, normalize_script_name(script))
    return sample_set


def create_samples(
    images: Sequence[Image.Image],
    text: str = "",
    direction: str = "columns",
    script: str = "",
    *,
    progress: Progress | None = None,
) -> SampleSet:
    """Samples from `images` of single characters or of pages.

    Args:
        images: The images, in the order of `text`.
        text: One character for each image, or the text of all the pages. If empty, the recognizer labels.
        direction: The reading direction of pages.
        script: If given, a warning says when the samples do not look like it.
        progress: Called after each image.
    """
    _check_sample_count(len(images))
    names = [translate("Image {number}", number=number + 1) for number in range(len(images))]
    named_images = zip(names, _report_progress(images, progress), strict=True)
    return _check_against_script(_read_in_order(named_images, len(images), text, direction), script)


def _read_in_order(images: Iterable[tuple[str, Image.Image]], count: int, text: str, direction: str) -> SampleSet:
    """`_read_images`, except that a text with one character for each of the `count` images labels them directly."""
    chars = parse_transcription(text)
    if len(chars) != count:
        return _read_images(images, text, direction)
    samples = [_create_sample(name, "", image) for name, image in images]
    labels, warnings = align_text(read_glyphs([sample.ink for sample in samples]), chars)
    return SampleSet(_relabel(samples, labels), warnings)


def load_samples(
    path: Path, text: str = "", direction: str = "columns", script: str = "", *, progress: Progress | None = None
) -> SampleSet:
    """Samples from a directory or zip of images, an image or document, or a font file. See `create_samples`.

    `text` labels the files in numeric order. Without it, labels come from `metadata.csv`, then from file names, and
    then from the recognizer.
    """
    if not path.exists():
        raise CalliError(translate("{path} does not exist. Give a directory, a zip, a page or a font file.", path=path))
    if path.suffix.lower() in FONT_SUFFIXES:
        return _check_against_script(_read_font(path, text), script)
    if path.is_file() and path.suffix.lower() in image_io.SUFFIXES:
        images = _name_pages(path.name, image_io.iterate_pages(path))
        return _check_against_script(_read_images(images, text, direction), script)
    files, warnings = read_source(path)
    _check_sample_count(len(files))
    if text.strip():
        pages = (_name_pages(str(file), file.iterate_pages()) for file in _report_progress(files, progress))
        result = _read_in_order(chain.from_iterable(pages), len(files), text, direction)
    else:
        result = _read_files(files, direction, progress)
    return _check_against_script(SampleSet(result.samples, warnings + result.warnings), script)
