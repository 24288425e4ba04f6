"""`calli sheet`."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..messages import translate
from ..practice.options import CELL_SIZE, FAINT_COUNT, GRIDS, OUTLINE_COUNT, ROW_COUNT, PracticeOptions
from . import options
from .arguments import Arguments
from .common import FILE, combine_options, create_setting_option, print_paths, print_warnings, show_progress

if TYPE_CHECKING:
    from ..piece.geometry import Piece

_practice_options = combine_options(
    click.option(
        "--page-size", default="A4", help=translate('The printed size: A4, "A3 landscape", 90x55mm, 四尺对开.')
    ),
    click.option("--grid", default="米字格", help=f"{options.format_choices(GRIDS)}."),
    click.option("--grid-color", default="", help=translate("The color of the lines. The default is red.")),
    create_setting_option("--cell-size", CELL_SIZE),
    create_setting_option("--faint-count", FAINT_COUNT, int, default=None),
    create_setting_option("--outline-count", OUTLINE_COUNT, int, default=None),
    create_setting_option("--row-count", ROW_COUNT, int, default=None),
    click.option("--stroke-order", is_flag=True, help=translate("Show each character stroke by stroke.")),
    click.option("--pinyin", is_flag=True, help=translate("Print each character's pinyin.")),
    click.option("--title", default="", help=translate("A heading for each page.")),
)


@click.command(help=translate("Make a practice sheet (字帖) of TEXT."))
@click.argument("text", required=False)
@click.option("--prompt", "-p", "prompts", multiple=True, help=translate("A style. Repeat to compare several."))
@options.text_file_option
@click.option("--output", "-o", type=FILE, help=translate("The sheets: PDF, PNG, JPEG, WebP, TIFF or SVG."))
@_practice_options
@options.model_options
@options.conversion_options
@options.shape_options
@options.print_options
@options.ink_options
def sheet(prompts: Sequence[str], output: Path | None, paper: str | None, seed: int, **_: object) -> None:
    from ..export.options import IMAGE_SUFFIXES
    from ..export.paths import reserve_path
    from ..export.saving import check_output_options, plan_output_paths, save_pieces
    from ..practice.sheet import compose_practice_sheets
    from ..serialization.atomic_write import check_outputs_are_not_inputs

    arguments = Arguments()
    index, practice_options = arguments.read_text(), PracticeOptions(**arguments.select_fields(PracticeOptions))
    needs_white_paper = not paper and output and output.suffix.lower() in IMAGE_SUFFIXES
    output_options = arguments.create_output_options(**{"paper": "white"} if needs_white_paper else {})
    check_output_options(output, output_options)

    def check_pages(pieces: Sequence["Piece"]) -> None:
        check_outputs_are_not_inputs(arguments.list_input_files(), plan_output_paths(pieces, output, output_options)[0])

    with show_progress(translate("Writing")) as progress:
        pieces, warnings = compose_practice_sheets(
            arguments.load_pipeline(), index, prompts, practice_options, seed, progress, check_pages=check_pages
        )
    destination = nullcontext(output) if output else reserve_path(Path(), "calli", ".pdf")
    with destination as path, show_progress(translate("Saving")) as progress:
        paths = save_pieces(pieces, path, output_options, progress=progress)
    print_warnings(warnings)
    print_paths(paths)
