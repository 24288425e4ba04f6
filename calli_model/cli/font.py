"""`calli font`."""

from pathlib import Path

import click

from ..messages import translate
from ..text.charsets import CHARSETS
from . import options
from .arguments import Arguments, read_text_file
from .common import FILE, print_paths, print_warnings, show_progress


@click.command(help=translate("Make an installable font."))
@options.prompt_option
@options.model_options
@click.option("--chars", help=translate("The characters to include."))
@click.option("--text-file", type=FILE, help=translate("Include every character of this file."))
@click.option(
    "--charset", help=translate("A named set: {choices}. The default is common.", choices=", ".join(CHARSETS))
)
@click.option("--name", default="", help=translate("The font's family name."))
@options.shape_options
@options.reference_options
@options.dryness_option
@click.option("--output", "-o", type=FILE, required=True, help=translate("The TTF file."))
def font(chars: str | None, text_file: Path | None, charset: str | None, output: Path, **_: object) -> None:
    from ..export.font import build_font
    from ..export.paths import check_is_writable
    from ..export.saving import check_suffix, save_bytes
    from ..serialization.atomic_write import check_outputs_are_not_inputs

    arguments = Arguments()
    check_suffix(output, [".ttf"])
    check_outputs_are_not_inputs(arguments.list_input_files(), [output])
    check_is_writable(output)
    if text_file:
        chars = (chars or "") + read_text_file(text_file)
    with show_progress(translate("Writing")) as progress:
        data, warnings = build_font(
            arguments.load_pipeline(),
            chars or "",
            arguments.prompt,
            arguments.name,
            arguments.seed,
            charset or ("common" if chars is None else None),
            arguments.invent,
            arguments.load_font(),
            progress,
            taiwan=arguments.taiwan,
            exact_strokes=arguments.exact_strokes,
            dryness=arguments.dryness,
        )
    save_bytes(data, output)
    print_warnings(warnings)
    print_paths([output])
