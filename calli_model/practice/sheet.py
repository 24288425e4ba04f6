"""Compose practice sheets: a row for each character, with a model, copies to trace and blank cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from ..piece.geometry import Piece, Placement
from ..progress import ProgressCallback, split_progress
from ..rendering.colors import parse_color
from ..rendering.drawable import Drawable
from ..rendering.ink_settings import SOLID
from ..text.char_index import CharIndex
from ..text.normalization import is_cjk
from .grids import create_row_rules
from .options import PracticeOptions
from .page_plan import PagePlan, RowPlan
from .stencils import Stencil, create_outline, split_strokes, typeset_pinyin

if TYPE_CHECKING:
    from ..conditioning import Conditioning
    from ..pipeline import CalliPipeline

MAX_CHARACTERS, MAX_PAGES = 1200, 500  # 千字文 fits
_DEFAULT_GRID_COLOR = (205, 60, 55)
_LABEL_PROMPT = "楷书"
_GLYPH_SCALE = 0.92  # the canvas's side, as a fraction of a cell's
_FAINT_OPACITY, _OUTLINE_OPACITY, _UNWRITTEN_OPACITY = 0.2, 0.65, 0.13
_OUTLINE_WIDTH_MM = 0.16


@dataclass(frozen=True)
class _Character:
    glyphs: list[Glyph]  # one for each style
    outlines: list[Stencil]  # likewise, or empty
    stroke_glyph: Glyph  # the one whose strokes are shown
    strokes: list[Stencil]  # in writing order, or empty
    pinyin: Stencil | None


def compose_practice_sheets(
    pipe: "CalliPipeline",
    index: CharIndex,
    prompts: Sequence[str],
    options: PracticeOptions | None = None,
    seed: int = 0,
    progress: ProgressCallback | None = None,
    *,
    check_pages: Callable[[list[Piece]], object] | None = None,
) -> tuple[list[Piece], list[str]]:
    """Return one piece for each page, and any warnings. Several prompts are compared side by side in each row.

    Every glyph is written with exact strokes, since a learner copies it stroke for stroke. `check_pages` is
    called with blank pages of the final number and size before anything is generated, and may raise.
    """
    options, prompts = options or PracticeOptions(), prompts or [""]
    plan = PagePlan.create(options, len(prompts))
    grid_color = parse_color(options.grid_color) if options.grid_color.strip() else _DEFAULT_GRID_COLOR
    texts = [pipe.encode_text(index, prompt, seed, exact_strokes=True) for prompt in prompts]
    warnings = [warning for text in texts for warning in text.warnings]
    captions = [text.style.requested.canonical_prompt for text in texts] + [options.title] * bool(plan.title_height)
    labels = [pipe.encode_text(CharIndex.of(each), _LABEL_PROMPT, seed, exact_strokes=True) for each in captions]
    stroke_sources = _find_stroke_sources(texts, warnings) if options.stroke_order else [(0, 0)] * len(texts[0])
    pages = plan.paginate([stroke_count for _, stroke_count in stroke_sources])
    if len(index.characters) > MAX_CHARACTERS or len(pages) > MAX_PAGES:
        raise CalliError(
            translate(
                "A practice book takes at most {max_characters:,} characters and {max_pages} pages, "
                "not {character_count:,} and {page_count:,}. Split the text.",
                max_characters=MAX_CHARACTERS,
                max_pages=MAX_PAGES,
                character_count=len(index.characters),
                page_count=len(pages),
            )
        )
    blank_page = Piece(plan.width, plan.height, [], [], (), options.cell_size)
    if check_pages:
        check_pages([blank_page] * len(pages))

    glyph_lists = _sample_solid_glyphs(pipe, texts + labels, seed, progress)
    styles, label_glyphs = glyph_lists[: len(texts)], glyph_lists[len(texts) :]
    syllables = [""] * len(index.characters)
    if options.pinyin:
        from ..text.pinyin import get_pinyin

        syllables = get_pinyin(index)
    line_width = _OUTLINE_WIDTH_MM / options.cell_size
    characters = [
        _Character(
            glyphs=list(glyphs),
            outlines=[create_outline(glyph, line_width) for glyph in glyphs] if plan.outline_count else [],
            stroke_glyph=glyphs[style_index],
            strokes=split_strokes(glyphs[style_index], stroke_count) if stroke_count else [],
            pinyin=typeset_pinyin(syllable) if syllable else None,
        )
        for (style_index, stroke_count), syllable, *glyphs in zip(stroke_sources, syllables, *styles, strict=True)
    ]
    pieces = []
    for rows in pages:
        marks, rules = _place_header(plan, label_glyphs), []
        for row in rows:
            rules += create_row_rules(
                options.grid, plan.left, row.top, plan.column_count, grid_color, options.cell_size
            )
            if row.character_index is not None:
                marks += _place_copies(plan, row, characters[row.character_index])
                marks += _place_hints(plan, row, characters[row.character_index]) if row.is_first else []
        pieces.append(replace(blank_page, marks=marks, rules=rules))
    return pieces, list(dict.fromkeys(warnings))


def _find_stroke_sources(texts: Sequence["Conditioning"], warnings: list[str]) -> list[tuple[int, int]]:
    """For each character, the first style whose strokes are in writing order, and their number (0 if none is)."""
    sources, unknown_chars = [], []
    for conditions in zip(*(text.conditions for text in texts), strict=True):
        references = enumerate(condition.reference for condition in conditions)
        sources.append(
            next(((index, len(each.strokes)) for index, each in references if each.has_stroke_order), (0, 0))
        )
        if not sources[-1][1]:
            unknown_chars.append(str(conditions[0].char))
    if len(unknown_chars) == len(sources):
        raise CalliError(
            translate(
                "Stroke order is known only for common characters in 楷书, 行书 and 隶书, in their mainland shapes. "
                "Change the script or the text, or leave stroke order out."
            )
        )
    if unknown_chars:
        chars = " ".join(dict.fromkeys(unknown_chars))
        warnings.append(translate("The stroke order of these characters is not known: {chars}.", chars=chars))
    return sources


def _sample_solid_glyphs(
    pipe: "CalliPipeline",
    conditionings: Sequence["Conditioning"],
    seed: int,
    progress: ProgressCallback | None,
) -> list[list[Glyph]]:
    """Ink is solid unless the prompt says otherwise, so that a learner sees each stroke's whole shape."""
    return [
        [replace(glyph, ink=SOLID.override(glyph.ink)) for glyph in pipe.sample(conditioning, seed, progress=callback)]
        for conditioning, callback in zip(
            conditionings, split_progress(progress, list(map(len, conditionings))), strict=True
        )
    ]


def _place_part(part: Drawable, whole: Placement, role: str, opacity: float = 1.0) -> Placement:
    """Place `part`, which shares the canvas of the item of `whole`, in register with it."""
    x, y = whole.transform_points(np.array(part.box[:2])).tolist()
    return replace(whole, item=part, role=role, x=x, y=y, opacity=opacity)


def _place_label(glyphs: Sequence[Glyph], center_x: float, y: float, size: float, max_width: float) -> list[Placement]:
    advances = [1 if is_cjk(str(glyph.char)) else glyph.box[2] + 0.1 for glyph in glyphs]
    gaps = [0.4 * bool(glyph.after) for glyph in glyphs[:-1]] + [0]
    scale = min(size, max_width / (sum(advances) + sum(gaps)))
    x, marks = center_x - scale * (sum(advances) + sum(gaps)) / 2, []
    for glyph, advance, gap in zip(glyphs, advances, gaps, strict=True):
        marks.append(Placement(glyph, "label", x + scale * advance / 2, y + (glyph.box[1] - 0.5) * scale, scale))
        x += scale * (advance + gap)
    return marks


def _place_header(plan: PagePlan, label_glyphs: Sequence[Sequence[Glyph]]) -> list[Placement]:
    """The title, and each style's name over its cells."""
    marks, width = [], plan.cells_per_style
    if plan.title_height:
        y = plan.top + 0.42 * plan.title_height
        marks += _place_label(label_glyphs[-1], plan.width / 2, y, 0.75 * plan.title_height, plan.column_count)
    for index, glyphs in enumerate(label_glyphs[: plan.style_count]):
        y = plan.top + plan.title_height + 0.42 * plan.label_height
        marks += _place_label(glyphs, plan.left + (index + 0.5) * width, y, 0.75 * plan.label_height, 0.92 * width)
    return marks


def _place_copies(plan: PagePlan, row: RowPlan, character: _Character) -> list[Placement]:
    """A character's later rows have only the model, for free copying."""
    marks = []
    for style_index, glyph in enumerate(character.glyphs):
        cells: list[tuple[Drawable, str, float]] = [(glyph, "text" if row.is_first and not style_index else "copy", 1)]
        if row.is_first:
            cells += [(glyph, "copy", _FAINT_OPACITY)] * plan.faint_count
            cells += [(character.outlines[style_index], "outline", _OUTLINE_OPACITY) for _ in range(plan.outline_count)]
        x = plan.left + style_index * plan.cells_per_style + 0.5
        model = Placement(glyph, "text", x, row.top + 0.5, _GLYPH_SCALE)
        marks += [
            _place_part(item, model.translate(index, 0), role, opacity)
            for index, (item, role, opacity) in enumerate(cells)
        ]
    return marks


def _place_hints(plan: PagePlan, row: RowPlan, character: _Character) -> list[Placement]:
    """Pinyin over the model, and one diagram for each stroke: the strokes so far, with the new one highlighted."""
    marks, pitch = [], plan.hint_height
    if pinyin := character.pinyin:
        scale = min(0.56 * pitch, 0.92 * min(plan.pinyin_slot_count * pitch, 1) / pinyin.box[2])
        y = row.top - 0.28 * pitch + (pinyin.box[1] - 1.25) * scale
        marks.append(Placement(pinyin, "pinyin", plan.left + min(plan.pinyin_slot_count * pitch, 1) / 2, y, scale))
    for step, stroke in enumerate(character.strokes):
        line, slot = divmod(step, plan.slots_per_line)
        x = plan.left + (plan.pinyin_slot_count + slot + 0.5) * pitch
        y = row.top - (row.hint_line_count - line - 0.47) * pitch
        whole = Placement(character.stroke_glyph, "copy", x, y, _GLYPH_SCALE * pitch, opacity=_UNWRITTEN_OPACITY)
        marks += [whole, *(_place_part(earlier, whole, "stroke") for earlier in character.strokes[:step])]
        marks.append(_place_part(stroke, whole, "highlight"))
    return marks
