"""Atomic file writes that are safe when several processes run at once, and checks on output paths."""

import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import CalliError
from ..messages import translate


@contextmanager
def convert_write_errors(path: Path) -> Iterator[None]:
    """Report an `OSError` as a `CalliError` that names the output `path`."""
    try:
        yield
    except OSError as error:
        raise CalliError(
            translate(
                "Cannot write {path}: {reason}. Choose another path, or free some disk space.",
                path=path,
                reason=error.strerror or error,
            )
        ) from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a unique temporary path with the suffix of `path`, and rename it to `path` when the block succeeds.

    An error, a kill or a full disk leaves the previous file intact. The temporary file exists on entry, so an
    unwritable directory is reported before the block runs. A symbolic link is followed, and an existing file keeps
    its permissions.
    """
    with convert_write_errors(path):
        target = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            target.stat()  # Raises for a name that the file system does not allow.
            if not target.is_file():
                raise CalliError(translate("{path} is not a regular file. Choose another output name.", path=path))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = target.with_name(f".calli-{secrets.token_hex(8)}.tmp{path.suffix}")
        temporary_path.touch(exist_ok=False)
        try:
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            with suppress(OSError):  # There may be no previous file, and some file systems have no permissions.
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)


@contextmanager
def reserve_unused_path(candidates: Iterable[Path]) -> Iterator[Path]:
    """Create the first of `candidates` that does not exist as an empty file, and yield its path.

    The creation is exclusive, so two processes never get the same path. The file is removed on exit if it is still
    empty.
    """
    for path in candidates:
        with convert_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
        try:
            yield path
        finally:
            with suppress(OSError):
                if path.stat().st_size == 0:
                    path.unlink()
        return
    raise ValueError("Every path in `candidates` exists.")


def _get_file_id(path: Path) -> tuple[int, int] | None:
    """Return the (device, inode) of an existing file, which is the same through any link or spelling."""
    try:
        status = Path(os.path.realpath(path)).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _normalize_path(path: Path) -> Path:
    """Resolve `path`, and fold case and Unicode form as the file systems of Windows and macOS do."""
    return Path(unicodedata.normalize("NFC", os.path.realpath(path)).casefold())


def check_outputs_are_not_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise `CalliError` if any of `outputs` is the same file as one of `inputs`."""
    input_ids = set(map(_get_file_id, inputs)) - {None}
    for path in outputs:
        if _get_file_id(path) in input_ids:
            raise CalliError(
                translate("{path} is also an input, and would be lost. Choose another output name.", path=path)
            )


def check_outputs_are_distinct(outputs: Iterable[Path]) -> None:
    """Raise `CalliError` if two output files are the same file, or one is a parent directory of another.

    The files need not exist. Names that differ only in letter case count as the same on every platform.
    """
    paths = [(path, _normalize_path(path)) for path in outputs]
    used_keys: set[object] = {parent for _, normalized in paths for parent in normalized.parents}
    for path, normalized in paths:
        keys = {normalized, _get_file_id(path)} - {None}
        if keys & used_keys:
            raise CalliError(translate("Two outputs would be written to {path}. Give each its own name.", path=path))
        used_keys |= keys
