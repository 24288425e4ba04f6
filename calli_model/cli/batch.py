"""`calli batch`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..export.options import IMAGE_SUFFIXES, VECTOR_SUFFIXES
from ..messages import translate
from . import options
from .arguments import Arguments
from .common import FILE, print_paths, print_warnings, show_progress

if TYPE_CHECKING:
    from ..piece.geometry import Piece


@click.command(help=translate("Make one piece for each line of a text file, or each row of a CSV table."))
@click.argument("list_path", metavar="LIST", type=FILE)
@options.prompt_option
@click.option("--text-column", default="", help=translate("The heading of the table's column to write."))
@click.option(
    "--output",
    "-o",
    type=FILE,
    help=translate("One PDF for all the pieces, or a directory for one file each. The default is a new PDF."),
)
@click.option(
    "--file-type",
    type=click.Choice([suffix[1:] for suffix in IMAGE_SUFFIXES + VECTOR_SUFFIXES], case_sensitive=False),
    help=translate("Of the files in a directory. The default is png."),
)
@options.writing_options
@options.size_options
@options.ink_options
@options.composition_options
def batch(list_path: Path, text_column: str, output: Path | None, file_type: str | None, **_: object) -> None:
    from ..batch.compose import compose_batch
    from ..batch.lists import read_list
    from ..batch.saving import BatchDestination
    from ..serialization.atomic_write import check_outputs_are_not_inputs

    arguments = Arguments()
    rows, list_warnings = read_list(list_path, text_column)
    if not any(row.seal for row in rows):
        arguments.require(["first_seal"], "seals")
    if not any(row.inscription or row.dedication for row in rows):
        arguments.require(["inscription_prompt"], "inscription", "dedication")
    output_options = arguments.create_output_options()
    layout, font = arguments.create_layout_options(output_options), arguments.load_font()
    destination = BatchDestination(output, file_type and f".{file_type}", output_options)

    def check_pages(pieces: Sequence["Piece"]) -> None:
        check_outputs_are_not_inputs([list_path, *arguments.list_input_files()], destination.plan_paths(pieces))

    with show_progress(translate("Writing")) as progress:
        pieces, warnings = compose_batch(
            arguments.load_pipeline(),
            rows,
            arguments.prompt,
            arguments.seed,
            format=arguments.format,
            trimmings=arguments.create_trimmings(),
            keep_lines=arguments.keep_lines,
            layout=layout,
            font=font,
            structure=arguments.structure,
            steps=arguments.steps,
            guidance=arguments.guidance,
            batch_size=arguments.batch_size,
            progress=progress,
            check_pages=check_pages,
        )
    with show_progress(translate("Saving")) as progress:
        paths = destination.save(pieces, progress)
    print_warnings([*list_warnings, *warnings])
    print_paths(paths)
