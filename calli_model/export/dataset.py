"""Save split pages as a data set: one image for each character, `metadata.csv` and a preview of each page."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import CalliError
from ..imaging.page import Page, format_metadata
from ..messages import translate
from ..serialization.atomic_write import check_outputs_are_distinct, check_outputs_are_not_inputs
from .options import IMAGE_SUFFIXES
from .paths import (
    check_is_writable,
    check_page_paths_are_unused,
    get_glyph_paths,
    get_page_paths,
    lock_unused_directory,
)
from .saving import check_suffix, save_bytes, save_image


def save_split_pages(
    pages: Sequence[Page], directory: Path, preview_path: Path | None = None, input_paths: Sequence[Path] = ()
) -> list[Path]:
    """Return the previews' paths, which are beside `directory` by default. None of `input_paths` is replaced."""
    preview_path = preview_path or Path(f"{directory.resolve()}-preview.png")
    check_suffix(preview_path, IMAGE_SUFFIXES)
    labels = [label for page in pages for label in page.labels]
    glyph_paths = get_glyph_paths(directory, [label.accepted_char for label in labels])
    preview_paths, metadata_path = get_page_paths(preview_path, len(pages)), directory / "metadata.csv"
    check_outputs_are_not_inputs(input_paths, [*glyph_paths, *preview_paths])
    check_outputs_are_distinct([*glyph_paths, *preview_paths])
    check_is_writable(preview_path)
    if len(pages) > 1:
        check_page_paths_are_unused(preview_path)
    with lock_unused_directory(directory):
        if metadata_path.exists():
            raise CalliError(translate("{path} already exists. Choose a new or empty directory.", path=metadata_path))
        images = [glyph for page in pages for glyph in page.glyphs] + [page.render_preview() for page in pages]
        for image, path in zip(images, [*glyph_paths, *preview_paths], strict=True):
            save_image(image, path)
        save_bytes(format_metadata([path.name for path in glyph_paths], labels), metadata_path)
    return preview_paths
