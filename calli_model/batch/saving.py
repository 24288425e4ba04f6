"""Save a batch as one PDF, or as one file for each piece."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ..errors import CalliError
from ..export.options import IMAGE_SUFFIXES, VECTOR_SUFFIXES, OutputOptions
from ..export.paths import check_directory_is_unused, get_numbered_paths, lock_unused_directory, reserve_path
from ..export.saving import check_output_options, plan_output_paths, save_pieces
from ..export.vector import get_piece_text
from ..messages import translate
from ..piece.geometry import Piece
from ..progress import ProgressCallback

_MAX_LABEL_LENGTH = 20  # characters of a piece's text in its file's name


class BatchDestination:
    """`path` is a file as `save_pieces` takes it, a directory, or None for a new PDF in the working directory.

    A directory gets 001_TEXT.SUFFIX and so on, where `suffix` defaults to ".png".
    """

    def __init__(self, path: Path | None, suffix: str | None, options: OutputOptions) -> None:
        is_directory = path and (path.is_dir() or path.suffix.lower() not in IMAGE_SUFFIXES + VECTOR_SUFFIXES)
        self.directory = path if is_directory else None
        self.path = None if is_directory else path
        self.suffix, self.options = suffix or ".png", options
        if suffix and not self.directory:
            raise CalliError(translate("A file type needs a directory as the output. Give one, or leave the type out."))
        if self.directory and options.sheet_size:
            raise CalliError(
                translate("The sheet size {size} needs a PDF as the only output. Save a PDF.", size=options.sheet_size)
            )
        if self.directory:
            check_output_options(self.directory / f"001{self.suffix}", options)
            check_directory_is_unused(self.directory)
        else:
            check_output_options(self._get_planned_path(), options)

    def _get_planned_path(self) -> Path:
        return self.path or Path("calli-0.pdf")  # a default name is reserved only when the file is saved

    def plan_paths(self, pieces: Sequence[Piece]) -> list[Path]:
        """The files that `save` writes, after checking that it can."""
        if not self.directory:
            return plan_output_paths(pieces, self._get_planned_path(), self.options)[0]
        labels = [get_piece_text(piece)[:_MAX_LABEL_LENGTH] for piece in pieces]
        paths = get_numbered_paths(self.directory, labels, self.suffix)
        for piece, path in zip(pieces, paths, strict=True):
            plan_output_paths([piece], path, self.options)
        return paths

    def save(self, pieces: Sequence[Piece], progress: ProgressCallback | None = None) -> list[Path]:
        if not self.directory:
            with nullcontext(self.path) if self.path else reserve_path(Path(), "calli", ".pdf") as path:
                return save_pieces(pieces, path, self.options, progress=progress)
        paths = self.plan_paths(pieces)
        with lock_unused_directory(self.directory):
            for done, (piece, path) in enumerate(zip(pieces, paths, strict=True), 1):
                save_pieces(piece, path, self.options)
                if progress:
                    progress(done, len(pieces))
        return paths
