"""`calli split`."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..messages import translate
from . import options
from .common import FILE, print_warnings, show_progress


@click.command(help=translate("Cut PAGES into labeled characters, in reading order."))
@click.argument("pages", nargs=-1, required=True, type=FILE)
@click.option("--text", default="", help=translate("What the pages say. Without it, the characters are recognized."))
@options.text_file_option
@options.direction_option
@click.option(
    "--glyphs",
    "glyph_directory",
    type=FILE,
    required=True,
    help=translate("A directory for one PNG of each character, and metadata.csv."),
)
@click.option("--output", "-o", type=FILE, help=translate("A numbered preview. The default is beside the directory."))
def split(
    pages: Sequence[Path], text: str, text_file: Path | None, direction: str, glyph_directory: Path, output: Path | None
) -> None:
    from ..export.dataset import save_split_pages
    from ..export.paths import check_directory_is_unused
    from ..imaging.image_io import iterate_pages, list_image_files
    from ..imaging.page_segmentation import split_pages
    from .arguments import Arguments, read_text_file

    Arguments().exclude(["text"], "text_file")
    check_directory_is_unused(glyph_directory)
    paths, warnings = list_image_files(pages)
    text = read_text_file(text_file) if text_file else text
    with show_progress(translate("Splitting")) as progress:
        images = (image for path in paths for image in iterate_pages(path))
        results = split_pages(images, text, direction, progress=progress)
    preview_paths = save_split_pages(results, glyph_directory, output, paths)
    print_warnings([*warnings, *(warning for page in results for warning in page.warnings)])
    click.echo(
        translate(
            "{count} characters in {directory}, {labeled_count} of them labeled. Check {previews}",
            count=sum(len(page.glyphs) for page in results),
            directory=glyph_directory,
            labeled_count=sum(bool(char) for page in results for char in page.chars),
            previews=", ".join(map(str, preview_paths)),
        )
    )
