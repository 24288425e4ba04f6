"""`calli restyle`."""

from collections.abc import Sequence
from pathlib import Path

import click

from .. import defaults
from ..messages import translate
from ..options import THINNINGS
from . import options
from .arguments import COMPOSITION_NAMES, Arguments
from .common import FILE, create_setting_option, print_warnings


@click.command(help=translate("Write the characters in IMAGES again, one to an image, in another style."))
@click.argument("images", nargs=-1, required=True, type=FILE)
@options.prompt_option
@options.model_options
@click.option(
    "--page", "is_page", is_flag=True, help=translate("Each image is a page of characters. Its layout is kept.")
)
@options.direction_option
@click.option(
    "--thinning",
    type=click.Choice(THINNINGS),
    default=THINNINGS[0],
    help=translate("The paper's zhang-suen can lose dots."),
)
@create_setting_option("--structure", defaults.STRUCTURE, default=0)
@options.sampling_options
@options.piece_options
def restyle(
    images: Sequence[Path],
    prompt: str,
    seed: int,
    is_page: bool,
    direction: str,
    thinning: str,
    structure: float,
    **_: object,
) -> None:
    from ..encoding import extract_skeletons
    from ..imaging.image_io import iterate_pages, list_image_files
    from ..imaging.page_segmentation import split_pages
    from .piece_job import PieceJob

    arguments = Arguments()
    arguments.require(["direction"], "is_page")
    arguments.exclude(COMPOSITION_NAMES, "is_page")
    paths, warnings = list_image_files(images)
    # Each scan is released before the next is decoded.
    scans = ((path.name, image) for path in paths for image in iterate_pages(path))
    pages = split_pages((image for _, image in scans), direction=direction) if is_page else []
    if is_page:
        skeletons = extract_skeletons([glyph for page in pages for glyph in page.glyphs], thinning, None)
    else:
        skeletons = [extract_skeletons([image], thinning, [name])[0] for name, image in scans]
    job = PieceJob(arguments, [None] * len(skeletons), paths)
    job.run(lambda pipe: pipe.encode_skeletons(skeletons, prompt, seed, structure), pages)
    print_warnings(warnings)
