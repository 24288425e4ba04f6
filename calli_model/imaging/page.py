"""The result of splitting a page, its preview and its data set table."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..references.lookup import get_exact_reference
from ..skeleton.strokes import draw_strokes

UNKNOWN_CHAR = "□"  # the conventional mark of an illegible character in a transcription
_ACCEPTED_COLOR, _REJECTED_COLOR = "#007a38", "#c05600"
_MIN_CAPTION_HEIGHT = 16  # px

type Box = tuple[int, int, int, int]  # left, top, width, height in px


class Label(NamedTuple):
    char: str = ""  # the most probable character, or empty if there is none
    confidence: float = 0.0  # 0 to 1
    is_accepted: bool = False

    @property
    def accepted_char(self) -> str:
        return self.char if self.is_accepted else ""


@dataclass(frozen=True)
class Page:
    """The characters of one page, in reading order."""

    size: tuple[int, int]  # width and height of the upright scan, in px
    thumbnail: Image.Image  # the scan in "RGB", reduced for the preview
    boxes: list[Box]  # in the scan's px
    glyphs: list[Image.Image]  # mode "L", black on white, at the scan's resolution and with a margin
    labels: list[Label]
    warnings: list[str]

    @property
    def chars(self) -> list[str]:
        """The accepted label of each glyph, or an empty string."""
        return [label.accepted_char for label in self.labels]

    @property
    def text(self) -> str:
        """`chars` as one string, with UNKNOWN_CHAR for each glyph that has no accepted label."""
        return "".join(char or UNKNOWN_CHAR for char in self.chars)

    def render_preview(self) -> Image.Image:
        """The page with each character's box, number, label and confidence."""
        boxes = np.array(self.boxes) * (self.thumbnail.width / self.size[0])
        return annotate_boxes(self.thumbnail, boxes.round().astype(int).tolist(), self.labels)


def annotate_boxes(image: Image.Image, boxes: Sequence[Box], labels: Sequence[Label]) -> Image.Image:
    """A copy of `image` with a captioned outline around each box: green if its label is accepted, else orange."""
    annotated = image.convert("RGB")
    draw = ImageDraw.Draw(annotated)
    caption_height = max(int(np.median([max(box[2:]) for box in boxes])) // 5, _MIN_CAPTION_HEIGHT)
    font_size = 0.62 * caption_height
    for number, ((left, top, width, height), label) in enumerate(zip(boxes, labels, strict=True), 1):
        color = _ACCEPTED_COLOR if label.is_accepted else _REJECTED_COLOR
        draw.rectangle((left, top, left + width, top + height), outline=color, width=caption_height // 16 + 1)
        caption = f"{number}  {label.confidence:.0%}" if label.char else str(number)
        # The label is drawn from its reference skeleton, so that no CJK font is needed.
        reference = get_exact_reference(label.char, "楷书") if len(label.char) == 1 else None
        top = max(top - 3 * caption_height // 4, 0)
        text_left = left + 2 + (caption_height if reference else 0)
        right = text_left + draw.textlength(caption, font_size=font_size) + 2
        draw.rectangle((left, top, right, top + caption_height), fill=color)
        draw.text((text_left, top + caption_height / 2), caption, "white", anchor="lm", font_size=font_size)
        if reference:
            lines = Image.fromarray(draw_strokes(reference.strokes, 4 * caption_height, caption_height // 5 + 1))
            annotated.paste("white", (left + 1, top), lines.reduce(4))
    return annotated


def format_metadata(file_names: Sequence[str], labels: Sequence[Label], script: str = "", style: str = "") -> bytes:
    """A data set's `metadata.csv`, in UTF-8 with the byte order mark that Excel needs.

    `char` is empty where a label was not accepted; `suggestion` holds the most probable character in every row.
    """
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["file_name", "char", "script", "style", "suggestion", "confidence"])
    for file_name, label in zip(file_names, labels, strict=True):
        writer.writerow([file_name, label.accepted_char, script, style, label.char, f"{label.confidence:.2f}"])
    return table.getvalue().encode("utf-8-sig")
