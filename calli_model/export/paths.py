"""Output file names, and the checks that keep one run from overwriting or mixing with another."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path

from ..errors import CalliError
from ..messages import translate
from ..serialization.atomic_write import convert_write_errors, reserve_unused_path

_MAX_NAME_BYTES = 120
_RESERVED_CHARS = '<>:"/\\|?*'
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)
_NUMBERED_FILE = re.compile(r"[0-9]{3,}([_-].*)?\.(png|jpe?g|webp|tiff?|svg|pdf)", re.IGNORECASE)
_LOCK_NAME = ".calli-lock"


def sanitize_file_name(text: str) -> str:
    """A stem that is valid on every platform, and is neither a path, a hidden file nor a command's option."""
    name = "".join(char if char.isprintable() and char not in _RESERVED_CHARS else "_" for char in text)
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". -")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def reserve_path(
    directory: Path, stem: str, suffix: str, excluded: Sequence[Path | None] = ()
) -> AbstractContextManager[Path]:
    """Reserve the first unused STEM-N.SUFFIX for a `with` block, so that no other process can get it.

    `excluded` are the paths of other outputs that do not exist yet.
    """
    excluded_names = {path.name.casefold() for path in excluded if path}
    names = (f"{sanitize_file_name(stem)}-{number}{suffix}" for number in count(1))
    return reserve_unused_path(directory / name for name in names if name.casefold() not in excluded_names)


def get_numbered_paths(directory: Path, labels: Sequence[str], suffix: str) -> list[Path]:
    """001_LABEL.SUFFIX and so on, which sort in order. An empty label gives the number alone."""
    digit_count = max(len(str(len(labels))), 3)
    return [
        directory / f"{number:0{digit_count}}{label and '_' + sanitize_file_name(label)}{suffix}"
        for number, label in enumerate(labels, 1)
    ]


def get_glyph_paths(directory: Path, chars: Sequence[str | None]) -> list[Path]:
    """One PNG path for each glyph. A symbol is named by its code point."""

    def get_label(char: str) -> str:
        is_safe = char.isalnum() or (len(char) > 1 and char == sanitize_file_name(char))
        return char if is_safe else f"U+{ord(char[0]):04X}"

    return get_numbered_paths(directory, [get_label(char) if char else "" for char in chars], ".png")


def get_page_paths(path: Path, page_count: int) -> list[Path]:
    """`path` itself for one page, and otherwise NAME-1.SUFFIX, NAME-2.SUFFIX and so on, padded to sort in order."""
    if page_count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number:0{len(str(page_count))}}") for number in range(1, page_count + 1)]


def _find_file(directory: Path, pattern: re.Pattern[str]) -> str | None:
    with convert_write_errors(directory):
        names = (path.name for path in directory.iterdir()) if directory.exists() else ()
        return min(filter(pattern.fullmatch, names), default=None)


def check_page_paths_are_unused(path: Path) -> None:
    """The user named `path`, not its numbered pages, so an existing file with such a name is never replaced."""
    pattern = re.compile(f"{re.escape(path.stem)}-[0-9]+{re.escape(path.suffix)}", re.IGNORECASE)
    if name := _find_file(path.parent, pattern):
        raise CalliError(
            translate(
                "The pages of {path} are saved as numbered files, and {name} already exists. "
                "Choose another output name, or move the old pages.",
                path=path,
                name=name,
            )
        )


def check_directory_is_unused(directory: Path) -> None:
    """Refuse a directory that holds the numbered files of an earlier run. Other files may be there."""
    if name := _find_file(directory, _NUMBERED_FILE):
        raise CalliError(
            translate(
                "{directory} already holds numbered files, such as {name}. Choose a new or empty directory.",
                directory=directory,
                name=name,
            )
        )


def check_is_writable(path: Path) -> None:
    """Raise `CalliError` if the file `path` cannot be created. Nothing is left on disk."""
    with convert_write_errors(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise CalliError(translate("{path} is not a regular file. Choose another output name.", path=path))
        with tempfile.TemporaryFile(dir=next(parent for parent in target.parents if parent.exists())):
            pass


@contextmanager
def lock_unused_directory(directory: Path) -> Iterator[None]:
    """Create `directory` if need be, and keep other processes from saving numbered files there meanwhile."""
    lock_path = directory / _LOCK_NAME
    with convert_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            lock_path.touch(exist_ok=False)
        except FileExistsError as error:
            raise CalliError(
                translate(
                    "Another command is saving to {directory}, or was interrupted there. Choose a new directory.",
                    directory=directory,
                )
            ) from error
    try:
        check_directory_is_unused(directory)
        yield
    finally:
        lock_path.unlink(missing_ok=True)
