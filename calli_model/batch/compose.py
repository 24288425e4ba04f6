"""Compose one piece for each row of a list, all at one character size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .. import defaults
from ..errors import CalliError
from ..messages import translate
from ..options import FORMATS, parse_choice
from ..piece.compose import Trimmings, compose_pages, plan_pages
from ..piece.geometry import Piece
from ..piece.settings import LayoutOptions
from ..progress import ProgressCallback, split_progress
from ..text.char_index import CharIndex
from .lists import BatchRow

if TYPE_CHECKING:
    from ..conditioning import Conditioning
    from ..pipeline import CalliPipeline
    from ..references.font_file import FontFile

MAX_CHARACTERS = 20_000  # in all the rows; their glyphs take about 1.5 GB
_LENGTH_DEPENDENT_FORMATS = ("square", "banner", "scroll", "hall")
_MAX_CARD_LENGTH = 7  # characters
_NOMINAL_CHARACTER_SIZE = "20mm"
_MAX_LISTED_LINES = 10


@dataclass(frozen=True)
class _Job:
    line_number: int
    conditioning: "Conditioning"
    trimmings: Trimmings
    format: str


def compose_batch(
    pipe: "CalliPipeline",
    rows: Sequence[BatchRow],
    prompt: str = "",
    seed: int = 0,
    *,
    format: str = "auto",
    trimmings: Trimmings | None = None,
    keep_lines: bool = False,
    layout: LayoutOptions | None = None,
    font: "FontFile | None" = None,
    structure: float = defaults.STRUCTURE.default,
    progress: ProgressCallback | None = None,
    check_pages: Callable[[list[Piece]], object] | None = None,
    **sampling: Any,
) -> tuple[list[Piece], list[str]]:
    """Return the pages of every row in order, and any warnings. Every row is checked before any is generated.

    `trimmings` also says how the rows' texts are read. `sampling` holds `steps`, `guidance` and `batch_size`.
    `check_pages` is called with placeholder pages of the final number and size, and may raise.
    """
    shared, layout = trimmings or Trimmings(), layout or LayoutOptions()
    format = parse_choice(format, FORMATS, "format")
    if not 0 < (character_count := sum(len(row.text) for row in rows)) <= MAX_CHARACTERS:
        raise CalliError(
            translate(
                "A batch takes from 1 to {maximum:,} characters, not {count:,}.",
                maximum=MAX_CHARACTERS,
                count=character_count,
            )
        )
    # A mistake in the shared prompt is not any row's.
    style, warnings = (prompt, []) if not prompt and any(row.prompt for row in rows) else pipe.parse_prompt(prompt)

    def create_job(row: BatchRow) -> _Job:
        index = CharIndex.of(row.text, shared.traditional, shared.keep, shared.invent, taiwan=shared.taiwan)
        conditioning = pipe.encode_text(
            index, row.prompt or style, seed, structure, font, exact_strokes=shared.exact_strokes
        )
        own_trimmings = replace(
            shared,
            inscription=row.inscription or shared.inscription,
            dedication=row.dedication or shared.dedication,
            title=row.title or shared.title,
            seals=[row.seal] if row.seal else shared.seals,
        )
        return _Job(row.line_number, conditioning, own_trimmings, format)

    def plan_job(job: _Job) -> list[Piece]:
        return plan_pages(pipe, job.conditioning, job.format, job.trimmings, keep_lines, seed, layout)

    jobs = _map_rows(create_job, rows)
    plans = _map_rows(plan_job, jobs)
    # The longest row decides the format and the page's orientation, and the tightest fit the character size.
    longest_first = [plans[index][0] for index in sorted(range(len(jobs)), key=lambda i: -len(jobs[i].conditioning))]
    common_format = next((page.format for page in longest_first if page.format in _LENGTH_DEPENDENT_FORMATS), format)
    roles = {mark.role for pages in plans for page in pages for mark in page.marks}
    is_one_row = max(len(job.conditioning) for job in jobs) <= _MAX_CARD_LENGTH
    if format == "auto" and common_format == "banner" and is_one_row and roles == {"text"}:
        common_format = "lines"  # unsigned, these are cards or labels, and a banner would reverse a name
    jobs = [
        replace(job, format=common_format) if pages[0].format in _LENGTH_DEPENDENT_FORMATS else job
        for job, pages in zip(jobs, plans, strict=True)
    ]
    if layout.page_size and not layout.separate_strips:
        layout = replace(layout, page_size=longest_first[0].size_mm, allow_page_rotation=False)
    if layout.page_size and not layout.character_size:
        size = min(page.millimeters_per_unit or math.inf for pages in _map_rows(plan_job, jobs) for page in pages)
        layout = replace(layout, character_size=f"{math.floor(size * 1000) / 1000}mm")
    has_physical_size = bool(layout.character_size)
    if not has_physical_size:  # any fixed size keeps a lone character from being enlarged to fill its sheet
        layout = replace(layout, character_size=_NOMINAL_CHARACTER_SIZE)
    planned_pages = [page for pages in _map_rows(plan_job, jobs) for page in pages]
    if check_pages:
        check_pages(_unify_sizes(planned_pages, layout, has_physical_size))

    pieces, warnings = [], list(warnings)
    for job, callback in zip(jobs, split_progress(progress, [len(job.conditioning) for job in jobs]), strict=True):
        glyphs = pipe.sample(job.conditioning, seed, progress=callback, **sampling)
        pages, page_warnings = compose_pages(pipe, glyphs, job.format, job.trimmings, keep_lines, seed, layout)
        pieces += pages
        warnings += [*job.conditioning.warnings, *page_warnings]
    return _unify_sizes(pieces, layout, has_physical_size), list(dict.fromkeys(warnings))


def _map_rows[Row: (BatchRow, _Job), Result](function: Callable[[Row], Result], rows: Sequence[Row]) -> list[Result]:
    """Apply `function` to every row. The error gives the first bad row's cause, and the other bad rows' lines."""
    results, errors = [], {}
    for row in rows:
        try:
            results.append(function(row))
        except CalliError as error:
            errors[row.line_number] = error
    if not errors:
        return results
    (number, first_error), *others = errors.items()
    message = translate("Line {number}: {message}", number=number, message=first_error)
    if others:
        numbers = ", ".join(str(each) for each, _ in others[:_MAX_LISTED_LINES])
        numbers += "…" * (len(others) > _MAX_LISTED_LINES)
        message += " " + translate("Other lines with errors: {numbers}.", numbers=numbers)
    raise CalliError(message) from first_error


def _unify_sizes(pieces: list[Piece], layout: LayoutOptions, has_physical_size: bool) -> list[Piece]:
    """Without a page size each sheet fits its own text, so center each on a sheet that fits them all."""
    if not has_physical_size:
        pieces = [replace(piece, millimeters_per_unit=None) for piece in pieces]
    if layout.page_size or layout.separate_strips:
        return pieces
    width, height = max(piece.width for piece in pieces), max(piece.height for piece in pieces)
    return [
        replace(piece.translate((width - piece.width) / 2, (height - piece.height) / 2), width=width, height=height)
        for piece in pieces
    ]
