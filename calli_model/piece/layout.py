"""Arrange glyphs in a format, on one page or several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from ..options import FORMATS, parse_choice
from ..skeleton.strokes import GLYPH_EXTENT
from .annotations import Annotations
from .couplet import CoupletLayout
from .fan import arrange_fan
from .geometry import Piece, Placement, compute_bounds
from .links import DEFAULT_LINKING, add_links
from .page import create_conflict_error
from .phrases import is_japanese_verse, split_phrases
from .rhythm import FLOWING_SCRIPTS, equalize_stroke_widths, is_full_cell
from .settings import LayoutOptions
from .staggered import arrange_staggered
from .text_block import BlockLayout

if TYPE_CHECKING:
    from ..imaging.page_segmentation import Page

# The settings that a format cannot honor.
_UNSUPPORTED_SETTINGS: dict[str, tuple[str, ...]] = {
    "couplet": ("characters_per_column", "align"),
    "fan": ("rules", "align"),
    "staggered": ("rules", "align"),
}
# The largest character count of each automatic format.
_FORMATS_BY_COUNT = ((1, "square"), (4, "banner"), (28, "scroll"), (160, "hall"), (math.inf, "banner"))


def choose_format(glyphs: Sequence[Glyph], format: str, has_title: bool, options: LayoutOptions) -> str:
    """Return the English name of `format`, or for "auto" the format that suits the text and the page."""
    if (format := parse_choice(format, FORMATS, "format")) != "auto":
        return format
    if has_title or options.separate_strips:
        return "couplet"
    if 2 * sum(not is_full_cell(glyph) for glyph in glyphs) >= len(glyphs):
        return "lines"
    if is_japanese_verse(glyphs):
        return "hall"
    lines = split_phrases(glyphs, "\n")
    is_pair = len(lines) == len(split_phrases(glyphs)) == 2 and 4 <= len(lines[0]) == len(lines[1]) <= 15
    if is_pair and not options.describe_changes(*_UNSUPPORTED_SETTINGS["couplet"]):
        return "couplet"
    format = next(name for max_count, name in _FORMATS_BY_COUNT if len(glyphs) <= max_count)
    if not options.page_size or len(glyphs) == 1:
        return format
    width, height = options.page_size
    if options.allow_page_rotation and max(width, height) > 1.2 * min(width, height):
        width, height = sorted((width, height), reverse=len(glyphs) <= 4)
    return "banner" if width > 1.2 * height else "scroll" if height > 2 * width or len(glyphs) <= 3 else "hall"


def arrange_characters(
    glyphs: Sequence[Glyph], format: str, annotations: Annotations, keep_lines: bool, seed: int, options: LayoutOptions
) -> list[Piece]:
    """Return the pages of `arrange_pages` before stroke widths are equalized and links are added."""
    if not glyphs:
        raise CalliError(translate("There are no glyphs to arrange. Write some first."))
    format = choose_format(glyphs, format, bool(annotations.title), options)
    if annotations.title and format != "couplet":
        raise CalliError(
            translate("Only a couplet has a title (横批). Choose the format 对联, or leave the title out.")
        )
    unsupported = _UNSUPPORTED_SETTINGS.get(format, ())
    if format != "couplet":
        unsupported += ("separate_strips",)
    elif options.separate_strips:
        unsupported += ("column_spacing",)
    if settings := options.describe_changes(*unsupported):
        raise CalliError(
            translate(
                "The format {format} conflicts with {settings}. Change one of them.", format=format, settings=settings
            )
        )
    if format == "couplet":
        pages = CoupletLayout(glyphs, annotations, seed, options).arrange()
    elif format == "fan":
        pages = [arrange_fan(glyphs, annotations, keep_lines, seed, options)]
    elif format == "staggered":
        pages = [arrange_staggered(glyphs, annotations, seed, options)]
    else:
        pages = BlockLayout(glyphs, format, annotations, keep_lines, seed, options).arrange()
    for page in pages if options.adjust else ():  # an offset may take a little of a margin, so it needs one
        left, top, right, bottom = compute_bounds(page.marks)
        if min(left, top, page.width - right, page.height - bottom) < -1e-5:
            raise create_conflict_error(options)
    return [replace(page, format=format) for page in pages]


def arrange_pages(
    glyphs: Sequence[Glyph],
    format: str = "auto",
    annotations: Annotations | None = None,
    keep_lines: bool = False,
    seed: int = 0,
    layout: LayoutOptions | None = None,
) -> list[Piece]:
    """Return one piece for each page or separate strip.

    `keep_lines` starts a new column at each line break. `seed` varies the rhythm and the links of 行书 and 草书.
    """
    options = layout or LayoutOptions()
    pages = arrange_characters(glyphs, format, annotations or Annotations(), keep_lines, seed, options)
    if glyphs[0].script not in FLOWING_SCRIPTS:
        return pages
    text_marks = [mark for page in pages for mark in page.marks if mark.role == "text" and is_full_cell(mark.glyph)]
    equalized = dict(zip(map(id, text_marks), equalize_stroke_widths(text_marks) if text_marks else [], strict=True))
    pages = [replace(page, marks=[equalized.get(id(mark), mark) for mark in page.marks]) for page in pages]
    linking = options.linking
    if linking is None:
        linking = 0.0 if options.rules == "grid" else DEFAULT_LINKING[glyphs[0].script]
    return [add_links(page, linking, seed) for page in pages]


def get_single_page(pages: Sequence[Piece]) -> Piece:
    if len(pages) > 1:
        raise CalliError(
            translate("The layout has {count} pages, so it is not one piece. Ask for its pages.", count=len(pages))
        )
    return pages[0]


def arrange(
    glyphs: Sequence[Glyph],
    format: str = "auto",
    annotations: Annotations | None = None,
    keep_lines: bool = False,
    seed: int = 0,
    layout: LayoutOptions | None = None,
) -> Piece:
    """`arrange_pages`, for a layout of one page."""
    return get_single_page(arrange_pages(glyphs, format, annotations, keep_lines, seed, layout))


def arrange_from_page_boxes(glyphs: Sequence[Glyph], page: "Page") -> Piece:
    """Put each glyph where its original stands on a page, at the same size."""
    if len(glyphs) != len(page.boxes):
        raise CalliError(
            translate(
                "The page has {box_count} characters, but there are {glyph_count} glyphs. "
                "Restyle that page's own characters.",
                box_count=len(page.boxes),
                glyph_count=len(glyphs),
            )
        )
    unit = sorted(max(box[2:]) for box in page.boxes)[len(glyphs) // 2] / GLYPH_EXTENT  # px
    marks = [
        Placement(
            glyph,
            "text",
            (x + width / 2) / unit,
            (y + height / 2) / unit,
            max(width, height) / unit / max(glyph.box[2:]),
        )
        for glyph, (x, y, width, height) in zip(glyphs, page.boxes, strict=True)
    ]
    return Piece(page.size[0] / unit, page.size[1] / unit, marks, [])
