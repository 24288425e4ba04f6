"""Read labeled images from a directory or a zip archive."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from PIL import Image

from calli_model.errors import CalliError, add_error_context
from calli_model.imaging.image_io import SUFFIXES, format_skipped_files, iterate_pages, open_image, sort_file_names
from calli_model.messages import translate
from calli_model.options import FONT_SUFFIXES
from calli_model.references.font_file import FontFile
from calli_model.text.normalization import is_cjk, normalize_text
from calli_model.text_decoding import decode_text

from .fonts import render_font_glyphs

MAX_FILES = 2_000_000
MAX_FILE_BYTES = 300_000_000
_FONT_GLYPH_COUNT = 1500  # drawn from a font whose row names no characters
_METADATA_NAME = "metadata.csv"
_COLUMNS = ("file_name", "char", "script", "style")
_UTF8_NAME_FLAG = 0x800
# What file managers add to the name of a copy, and serial numbers and dates with their nouns: 图1, 第1张, 3月5日.
_COPY_PATTERN = re.compile("的?(?:副本|拷贝|拷貝|复件|复制|複製|複本)|のコピー")
_SERIAL_PATTERN = re.compile(
    r"第\s*\d+\s*[张張页頁个個字幅行列组組次版卷册冊号號批遍]"
    r"|^[图圖第页頁张張字帖片照稿卷例样樣][\s_(（#-]*\d+[张張页頁个個字幅]?"
    r"|(?<=[\s_(（-])[图圖页頁]\s*\d+|(?<!\d)\d+\s*[张張页頁号號图圖]$"
    r"|(?:19|20)\d\d年(?:\d+月)?(?:\d+[日号號])?|\d+月\d+[日号號]"
)


@dataclass(frozen=True)
class Sample:
    """One file of a source, with its labels."""

    source: Path  # a directory or a zip archive
    member: str  # the file's relative POSIX path
    char: str  # one character, the text of a page, or empty
    script: str = ""
    style: str = ""

    def __str__(self) -> str:
        return f"{self.source.name}/{self.member}"

    @property
    def is_font(self) -> bool:
        return PurePosixPath(self.member).suffix.lower() in FONT_SUFFIXES

    def format_name(self, char: str) -> str:
        """The name of the sample's glyph `char` in messages."""
        return str(self) if char in (self.char, "") else f"{self} ({char})"

    def load_image(self) -> Image.Image:
        return open_image(io.BytesIO(_read_member(self.source, self.member)), str(self))

    def iterate_pages(self) -> Iterator[Image.Image]:
        return iterate_pages(io.BytesIO(_read_member(self.source, self.member)), str(self))

    def load_glyphs(self, direction: str = "columns") -> list[tuple[str, Image.Image]]:
        """Each character with its image. A label of several characters marks a page, which is split."""
        if self.is_font:
            font = FontFile(Path(str(self)), _read_member(self.source, self.member))
            return [
                (char, Image.fromarray(~ink)) for char, ink in render_font_glyphs(font, self.char, _FONT_GLYPH_COUNT)
            ]
        if len(self.char) <= 1:
            return [(self.char, self.load_image())]
        from calli_model.imaging.page_segmentation import split_pages

        with add_error_context(str(self)):
            pages = split_pages(self.iterate_pages(), self.char, direction)
        return [pair for page in pages for pair in zip(page.chars, page.glyphs, strict=True)]


def read_source(source: Path) -> tuple[list[Sample], list[str]]:
    """Every row of the source's tables, then its other images in numeric order; and warnings about other files.

    In a source with no table, images are labeled by their paths.
    """
    members = _list_members(source)
    members_by_name = {_fold_name(member): member for member in members} | {member: member for member in members}
    samples = []
    tables = [member for member in members if PurePosixPath(member).name.lower() == _METADATA_NAME]
    for table in tables:
        for row in _iterate_rows(source, table):
            name = str(PurePosixPath(table).parent / row["file_name"].replace("\\", "/"))
            member = members_by_name.get(name) or members_by_name.get(_fold_name(name))
            if not member:
                raise CalliError(
                    translate(
                        "{table} lists {file_name!r}, which is not beside it. Add the file or remove the row.",
                        table=f"{source.name}/{table}",
                        file_name=row["file_name"],
                    )
                )
            char = normalize_text(row["char"]).strip()
            samples.append(Sample(source, member, char, row.get("script", ""), row.get("style", "")))
    listed = {*tables, *(sample.member for sample in samples)}
    skipped = []
    for member in members:
        if member in listed:
            continue
        if PurePosixPath(member).suffix.lower() in SUFFIXES:
            samples.append(Sample(source, member, "") if tables else _label_by_path(source, member))
        else:
            skipped.append(f"{source.name}/{member}")
    if not samples:
        raise CalliError(translate("{path} holds no images.", path=source))
    return samples, format_skipped_files(skipped)


def parse_file_label(stem: str) -> str:
    """The character that a file name without its suffix denotes, as in `003_永` or `颜真卿_永 (2)`, or empty."""
    stem = _SERIAL_PATTERN.sub("#", _COPY_PATTERN.sub(" ", normalize_text(stem)).strip(" -_"))
    words = "".join(char if is_cjk(char) else " " for char in stem).split()
    chars = {word for word in words if len(word) == 1} if words else set(re.findall(r"^([^\W\d_])(?:$|[ _(-])", stem))
    return chars.pop() if len(chars) == 1 else ""


def _label_by_path(source: Path, member: str) -> Sample:
    """Label by the file name, or else by the layout `<calligrapher [work] script>/<character>/<id>.gif`."""
    path = PurePosixPath(member)
    char, directory_name = parse_file_label(path.stem), normalize_text(path.parent.name)
    if len(directory_name) == 1 and is_cjk(directory_name) and (char.isascii() or char == directory_name):
        words = normalize_text(path.parent.parent.name).split()
        style, script = (words[0], words[-1]) if len(words) > 1 else ("", "")
        return Sample(source, member, directory_name, script, style)
    return Sample(source, member, char)


def _fold_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@cache
def _open_archive(path: Path) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """The archive, and its files by decoded name."""
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile, UnicodeError) as error:
        raise CalliError(
            translate("{path} is not a directory or a complete zip file. Check the path, or zip it again.", path=path)
        ) from error
    entries = {entry.filename: entry for entry in archive.infolist() if entry.flag_bits & _UTF8_NAME_FLAG}
    # Without the flag, zipfile reads names as code page 437. Chinese Windows writes GBK, and macOS UTF-8.
    unflagged = [entry for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME_FLAG]
    encoded_names = "\n".join(entry.orig_filename.replace("\n", " ") for entry in unflagged).encode("cp437")
    entries.update(zip(decode_text(encoded_names, path.name).split("\n"), unflagged, strict=False))
    return archive, {name.replace("\\", "/"): entry for name, entry in entries.items() if not entry.is_dir()}


def _list_members(source: Path) -> list[str]:
    if source.is_dir():
        names = [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
    else:
        _open_archive.cache_clear()  # the file may have been replaced since it was last read
        names = list(_open_archive(source)[1])
    if len(names) > MAX_FILES:
        raise CalliError(
            translate(
                "{path} holds {count:,} files, and the limit is {limit:,}. Split it.",
                path=source,
                count=len(names),
                limit=MAX_FILES,
            )
        )
    return sort_file_names(names)


def _read_member(source: Path, member: str) -> bytes:
    name = f"{source.name}/{member}"
    try:
        if source.is_dir():
            if not (source / member).resolve().is_relative_to(source.resolve()):
                raise CalliError(translate("{name} links to a file outside the directory. Copy it in.", name=name))
            file = (source / member).open("rb")
        else:
            archive, entries = _open_archive(source)
            file = archive.open(entries[member])  # type: ignore[assignment]
        with file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise CalliError(
            translate("Cannot read {name}: {error}. Copy or zip it again.", name=name, error=error)
        ) from error
    if len(content) > MAX_FILE_BYTES:
        raise CalliError(
            translate(
                "{name} is over the limit of {limit} MB. Make it smaller.", name=name, limit=MAX_FILE_BYTES // 10**6
            )
        )
    return content


def _normalize_header(row: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.lower()).replace("filename", "file_name") for cell in row]


def _iterate_rows(source: Path, table: str) -> Iterator[dict[str, str]]:
    name = f"{source.name}/{table}"
    text = decode_text(_read_member(source, table), name)
    # The header is the first row that names both required columns, with whichever separator makes it do so.
    for separator in ",;\t|":
        try:
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            rows = ([cell.strip() for cell in row] for row in reader)
            header = next((row for row in map(_normalize_header, rows) if {"file_name", "char"} <= set(row)), None)
            if header is None:
                continue
            if any(header.count(column) > 1 for column in _COLUMNS):
                raise CalliError(translate("{name} has two columns of the same name. Remove one.", name=name))
            for row in rows:
                if any(row) and _normalize_header(row) != header:
                    yield dict.fromkeys(header, "") | dict(zip(header, row, strict=False))
            return
        except csv.Error as error:
            raise CalliError(
                translate("{name} is not a readable table ({error}). Save it again as CSV.", name=name, error=error)
            ) from error
    raise CalliError(
        translate(
            "{name} needs a header row with the columns file_name and char, and may add script and style.", name=name
        )
    )
