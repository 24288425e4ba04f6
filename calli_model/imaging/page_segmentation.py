"""Split pages into characters in reading order, and label them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ..errors import CalliError, add_error_context
from ..messages import translate
from ..options import DIRECTIONS, parse_choice
from ..text.char_index import MAX_CHARACTERS, CharIndex
from ..types import Array
from .character_detection import Instance, cut_instance, detect_instances, remove_seals
from .cut_selection import CONFIDENT_SCORE, Cut, select_cuts
from .image_io import convert_to_rgb
from .labeling import Reading, align_text, read_glyphs
from .page import UNKNOWN_CHAR, Page
from .reading_order import group_into_lines
from .segmentation_network import CHARACTER_SIZE
from .segmenter import Progress, estimate_character_size, resize_image, segment_image

_MAX_SEGMENTATION_AREA = 8 * MAX_CHARACTERS * CHARACTER_SIZE**2  # px
_MIN_SCORE = 0.35  # a weaker detection that the recognizer cannot read is not a character
_MAX_UNASSIGNED_FRACTION = 0.3  # of the ink; a page with more outside its characters is refused
_NOTABLE_UNASSIGNED_FRACTION = 0.05
_THUMBNAIL_CHARACTER_SIZE = 96  # px
_THUMBNAIL_MAX_AREA = 24_000_000  # px


class NoCharactersError(CalliError):
    """An image has no writing that can be split with confidence."""

    def __init__(self) -> None:
        super().__init__(
            translate(
                "The page cannot be split into characters with confidence. "
                "Give an upright, sharp image of the writing, with characters of at least 20 pixels."
            )
        )


class RecognizedPage(NamedTuple):
    page: Page  # labeled by the recognizer alone
    readings: list[Reading]


def parse_transcription(text: str) -> list[str]:
    """The characters of `text` without punctuation or spaces. UNKNOWN_CHAR stands for a glyph with no label."""
    chars = []
    for part in text.split(UNKNOWN_CHAR):
        if any(char.isalnum() for char in part):
            chars += [character.char for character in CharIndex.of(part).characters]
        chars.append(UNKNOWN_CHAR)
    return chars[:-1]


def _create_size_error() -> CalliError:
    return CalliError(translate("The page has room for more than {limit:,} characters. Crop it.", limit=MAX_CHARACTERS))


def _find_cuts(pixels: Array, size: float, is_vertical: bool, progress: Progress | None) -> tuple[list[Cut], float]:
    """The characters of about `size` px in reading order, and the fraction of the ink that is in none of them."""
    if pixels.shape[0] * pixels.shape[1] * (CHARACTER_SIZE / size) ** 2 > _MAX_SEGMENTATION_AREA:
        raise _create_size_error()
    # Segmentation is the first half of the progress, and reading the second.
    segmentation = segment_image(
        pixels, CHARACTER_SIZE / size, progress and (lambda done, total: progress(done, 2 * total))
    )
    instances, unassigned_fraction = detect_instances(segmentation)
    if len(instances) > MAX_CHARACTERS:
        raise _create_size_error()
    if not instances:
        raise NoCharactersError
    instances = remove_seals(pixels, segmentation, instances)

    def read_instances(candidates: Sequence[Instance]) -> list[Cut | None]:
        crops = [cut_instance(pixels, segmentation, instance) for instance in candidates]
        readings = iter(read_glyphs([crop[1] for crop in crops if crop]))
        return [
            crop and Cut(instance, crop[0], cv2.convertScaleAbs(crop[1], alpha=255), next(readings))
            for instance, crop in zip(candidates, crops, strict=True)
        ]

    lines = group_into_lines(np.array([instance.center for instance in instances]), CHARACTER_SIZE, is_vertical)
    cuts = []
    for number, line in enumerate(lines, 1):
        members = [instances[index] for index in line]
        cuts += select_cuts(members, segmentation, CHARACTER_SIZE, int(is_vertical), read_instances)
        if progress:
            progress(len(lines) + number, 2 * len(lines))
    cuts = [cut for cut in cuts if cut.instance.score >= _MIN_SCORE or cut.reading.confidence >= 0.5]
    retained_fraction = sum(len(cut.instance.points) for cut in cuts) / sum(len(each.points) for each in instances)
    return cuts, 1 - (1 - unassigned_fraction) * retained_fraction


def recognize_page(image: Image.Image, direction: str = "columns", progress: Progress | None = None) -> RecognizedPage:
    """Split one page and read its characters.

    Raises:
        NoCharactersError: No writing was found, or too much of the ink belongs to no confident detection.
    """
    is_vertical = parse_choice(direction, DIRECTIONS, "direction") == "columns"
    pixels = np.asarray(convert_to_rgb(image))
    height, width = pixels.shape[:2]
    size = estimate_character_size(pixels)
    if size is None:
        raise NoCharactersError
    cuts, unassigned_fraction = _find_cuts(pixels, size, is_vertical, progress)
    doubtful = [
        str(number)
        for number, cut in enumerate(cuts, 1)
        if cut.instance.score < CONFIDENT_SCORE and not cut.reading.label.is_accepted
    ]
    is_one_unreadable_box = len(cuts) == 1 and cuts[0].reading.confidence < 0.5
    if unassigned_fraction > _MAX_UNASSIGNED_FRACTION or len(doubtful) > len(cuts) / 2 or is_one_unreadable_box:
        raise NoCharactersError
    warnings = []
    if doubtful:
        warnings.append(
            translate("Check these boxes, whose cuts are uncertain: {numbers}.", numbers=", ".join(doubtful))
        )
    if unassigned_fraction > _NOTABLE_UNASSIGNED_FRACTION:
        warnings.append(
            translate(
                "{fraction:.0%} of the ink is in no box. Check the preview for missed characters.",
                fraction=unassigned_fraction,
            )
        )
    scale = min(_THUMBNAIL_CHARACTER_SIZE / size, (_THUMBNAIL_MAX_AREA / (width * height)) ** 0.5, 1)
    thumbnail = Image.fromarray(resize_image(pixels, round(width * scale), round(height * scale)))
    glyphs = [Image.fromarray(255 - np.pad(cut.coverage, max(cut.coverage.shape) // 8 + 2)) for cut in cuts]
    labels = [cut.reading.label for cut in cuts]
    page = Page((width, height), thumbnail, [cut.box for cut in cuts], glyphs, labels, warnings)
    return RecognizedPage(page, [cut.reading for cut in cuts])


def label_pages(recognized: Sequence[RecognizedPage], text: str = "") -> list[Page]:
    """Align `text` across the pages, if it has any characters. The alignment's warnings go on the last page."""
    pages = [page for page, _ in recognized]
    if chars := parse_transcription(text):
        labels, warnings = align_text([reading for _, readings in recognized for reading in readings], chars)
        remaining = iter(labels)
        pages = [replace(page, labels=list(islice(remaining, len(page.boxes)))) for page in pages]
        pages[-1] = replace(pages[-1], warnings=pages[-1].warnings + warnings)
    return pages


def split_page(
    image: Image.Image, text: str = "", direction: str = "columns", *, progress: Progress | None = None
) -> Page:
    """Split a page. Columns are read downward from the right, and rows from the top left.

    The characters are labeled with `text`, or by the recognizer if it is empty.
    """
    return label_pages([recognize_page(image, direction, progress)], text)[0]


def split_pages(
    images: Iterable[Image.Image], text: str = "", direction: str = "columns", *, progress: Progress | None = None
) -> list[Page]:
    """`split_page` for consecutive pages, with one `text` for all. `progress` restarts on each page."""
    recognized = []
    for number, image in enumerate(images, 1):
        with add_error_context(translate("Page {number}", number=number)):
            recognized.append(recognize_page(image, direction, progress))
    return label_pages(recognized, text)
