"""Save pieces and glyphs as files. The file's suffix selects its format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import translate
from ..piece.geometry import Piece
from ..piece.render import Painting, render_piece
from ..progress import ProgressCallback
from ..rendering.ink_settings import AUTO, InkSettings
from ..serialization.atomic_write import check_outputs_are_distinct, write_atomically
from .frame import Frame, check_image_size, share_scale
from .options import IMAGE_SUFFIXES, MAX_IMAGE_SIDE, VECTOR_SUFFIXES, OutputOptions
from .palette import Palette
from .paths import (
    check_is_writable,
    check_page_paths_are_unused,
    get_glyph_paths,
    get_page_paths,
    lock_unused_directory,
)

_JPEG_SUFFIXES = (".jpg", ".jpeg")
_MAX_WEBP_SIDE = 16_383
_ENCODER_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 2},
    **{suffix: {"quality": 95} for suffix in (*_JPEG_SUFFIXES, ".webp")},
    **{suffix: {"compression": "tiff_lzw"} for suffix in (".tif", ".tiff")},
}


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise CalliError(
            translate(
                "Cannot save {name} in that format. End its name in one of {suffixes}.",
                name=path.name,
                suffixes=", ".join(suffixes),
            )
        )


def check_output_options(path: Path | None, options: OutputOptions, mask_path: Path | None = None) -> None:
    """Raise `CalliError` for whatever can be refused before the pieces exist."""
    Palette.create(options.paper or "rice", options.ink)
    if path:
        check_suffix(path, IMAGE_SUFFIXES + VECTOR_SUFFIXES)
    if mask_path:
        check_suffix(mask_path, IMAGE_SUFFIXES)
    if options.sheet_size and (mask_path or not path or path.suffix.lower() != ".pdf"):
        raise CalliError(
            translate("The sheet size {size} needs a PDF as the only output. Save a PDF.", size=options.sheet_size)
        )
    check_outputs_are_distinct(paths := [each for each in (path, mask_path) if each])
    for each in paths:
        check_is_writable(each)


def plan_output_paths(
    pieces: Sequence[Piece], path: Path | None, options: OutputOptions, mask_path: Path | None = None
) -> tuple[list[Path], list[Path]]:
    """The files that `save_pieces` writes for the pieces and for their masks, after checking that it can."""
    check_output_options(path, options, mask_path)
    pieces, options = share_scale(pieces, options)
    frames = [Frame.create(piece, options) for piece in pieces]

    def plan(target: Path | None) -> list[Path]:
        if not target:
            return []
        if (suffix := target.suffix.lower()) == ".pdf":
            from .pdf import check_pdf_size

            check_pdf_size(pieces, options)
            return [target]
        for frame in frames if suffix in IMAGE_SUFFIXES else ():
            check_image_size(*frame.pixel_size, _MAX_WEBP_SIDE if suffix == ".webp" else MAX_IMAGE_SIDE)
        if len(pieces) > 1:
            check_page_paths_are_unused(target)
        return get_page_paths(target, len(pieces))

    paths, mask_paths = plan(path), plan(mask_path)
    check_outputs_are_distinct([*paths, *mask_paths])
    return paths, mask_paths


def save_pieces(
    pieces: Piece | Sequence[Piece],
    path: Path | str | None,
    options: OutputOptions | None = None,
    *,
    mask_path: Path | str | None = None,
    progress: ProgressCallback | None = None,
) -> list[Path]:
    """Save the pieces as one PDF, or as one file each, numbered if there are several. Return the files' paths."""
    pieces, options = share_scale(pieces, options)
    path, mask_path = (Path(each) if each else None for each in (path, mask_path))
    paths, mask_paths = plan_output_paths(pieces, path, options, mask_path)
    suffix = path.suffix.lower() if path else ""
    if suffix == ".pdf":
        from .pdf import build_pdf

        save_bytes(build_pdf(pieces, options, progress), paths[0])
    for index, piece in enumerate(pieces):
        if suffix == ".svg":
            from .svg import build_piece_svg

            save_bytes(build_piece_svg(piece, options), paths[index])
        if suffix in IMAGE_SUFFIXES or mask_paths:
            page_progress = progress if len(pieces) == 1 else None
            painting = render_piece(piece, options, page_progress, is_opaque=suffix in _JPEG_SUFFIXES)
            image_path = paths[index] if suffix in IMAGE_SUFFIXES else None
            save_painting(painting, image_path, mask_paths[index] if mask_paths else None)
            del painting  # before the next page is rendered
        if progress and len(pieces) > 1 and suffix != ".pdf":
            progress(index + 1, len(pieces))
    return [*paths, *mask_paths]


def save_painting(painting: Painting, path: Path | None, mask_path: Path | None = None) -> None:
    """The image keeps its transparency in every format but JPEG."""
    if mask_path:
        save_image(painting.mask, mask_path, painting.dpi)
    if path:
        save_image(painting.image if path.suffix.lower() in _JPEG_SUFFIXES else painting.pixels, path, painting.dpi)


def save_glyphs(glyphs: Sequence[Glyph], directory: Path, size: int = 512, texture: InkSettings = AUTO) -> list[Path]:
    """Save one numbered PNG, `size` px square, for each glyph. `directory` must hold no such files yet."""
    paths = get_glyph_paths(directory, [glyph.char for glyph in glyphs])
    with lock_unused_directory(directory):
        for glyph, path in zip(glyphs, paths, strict=True):
            save_image(glyph.image(size, texture), path)
    return paths


def save_image(image: Image.Image, path: Path, dpi: float | None = None) -> None:
    check_suffix(path, IMAGE_SUFFIXES)
    resolution: dict[str, Any] = {"dpi": (dpi, dpi)} if dpi else {}
    with write_atomically(path) as temporary_path:
        image.save(temporary_path, **_ENCODER_OPTIONS[path.suffix.lower()], **resolution)


def save_bytes(data: bytes, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)
