"""Read a batch's rows from a text file or a CSV table."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import CalliError, add_error_context
from ..messages import translate
from ..text.normalization import remove_invisible
from ..text_decoding import decode_text

MAX_ROWS, MAX_LIST_BYTES = 5000, 4_000_000
_TABLE_SUFFIXES = (".csv", ".tsv")
_DOCUMENT_SUFFIXES = (".xlsx", ".xls", ".ods", ".et", ".numbers", ".docx", ".doc", ".rtf", ".pdf")
_DELIMITERS = ",;\t|，"
_MAX_TITLE_ROWS = 10  # above the header
# Each field's column headings, most specific first.
_HEADINGS = {
    "text": "text 正文 文字 文本 内容 內容 name names fullname 姓名 名字 名称 名稱 guest guests 嘉宾 嘉賓 宾客 賓客",
    "prompt": "prompt style 提示词 提示詞 风格 風格",
    "inscription": "inscription 落款",
    "dedication": "dedication 上款",
    "title": "横批 橫批 couplettitle",
    "seal": "seal 印章",
}

type _Record = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class BatchRow:
    """An empty field takes the batch's own value."""

    line_number: int
    text: str
    prompt: str = ""
    inscription: str = ""
    dedication: str = ""
    title: str = ""
    seal: str = ""


def read_list(path: Path, text_column: str = "") -> tuple[list[BatchRow], list[str]]:
    """Return the rows of a .csv or .tsv table, or the lines of any other text file, and any warnings."""
    if path.suffix.lower() in _DOCUMENT_SUFFIXES:
        raise CalliError(translate("{name} is not plain text. Save it as CSV or TXT.", name=path.name))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise CalliError(translate("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error
    if len(data) > MAX_LIST_BYTES:
        raise CalliError(
            translate("{name} is over the limit of {size} MB. Split it.", name=path.name, size=MAX_LIST_BYTES // 10**6)
        )
    text = decode_text(data, path.name)
    with add_error_context(path.name):
        return parse_list(text, path.suffix.lower() in _TABLE_SUFFIXES, text_column)


def parse_list(text: str, is_table: bool = False, text_column: str = "") -> tuple[list[BatchRow], list[str]]:
    """Return the rows and any warnings. `text_column` is the heading of a table's column to write."""
    if is_table or text_column:
        rows, warnings = _parse_table(text, text_column)
    else:
        lines = enumerate(map(_clean_cell, io.StringIO(text, newline=None)), 1)
        rows, warnings = [BatchRow(number, line) for number, line in lines if line], []
    if not 0 < len(rows) <= MAX_ROWS:
        raise CalliError(
            translate("A list must have from 1 to {maximum:,} rows, not {count:,}.", maximum=MAX_ROWS, count=len(rows))
        )
    return rows, warnings


def _clean_cell(cell: str) -> str:
    return remove_invisible(cell).strip()


def _normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading)).casefold()


def _read_records(text: str, delimiter: str) -> list[_Record]:
    """The rows that are not empty, without trailing empty cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
    records, line_number = [], 1
    try:
        for raw_cells in reader:
            cells = list(map(_clean_cell, raw_cells))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                records.append((line_number, cells))
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise CalliError(
            translate("Line {number} is not valid CSV. Check its quotation marks.", number=line_number)
        ) from error
    return records


def _find_columns(cells: Sequence[str], text_column: str) -> dict[str, int]:
    """The index of each field's column, if `cells` were the header."""
    headings, columns = [_normalize_heading(cell) for cell in cells], {}
    for field, aliases in _HEADINGS.items():
        names = [_normalize_heading(text_column)] if field == "text" and text_column else aliases.split()
        if indices := [headings.index(name) for name in names if name in headings]:
            columns[field] = indices[0]
    return columns


def _find_header(text: str, text_column: str) -> tuple[str, int] | None:
    """The delimiter and the header's line number: the early line that names the text column and has most cells."""
    candidates = [
        (-len([cell for cell in cells if cell.strip()]), number, rank, delimiter)
        for number, line in enumerate(io.StringIO(text, newline=None).readlines()[: 3 * _MAX_TITLE_ROWS], 1)
        for rank, delimiter in enumerate(_DELIMITERS)
        if "text" in _find_columns(cells := line.split(delimiter), text_column)
    ]
    if not candidates:
        return None
    _, number, _, delimiter = min(candidates)
    return delimiter, number


def _parse_table(text: str, text_column: str) -> tuple[list[BatchRow], list[str]]:
    header_position = _find_header(text, text_column)
    if not header_position:
        if text_column:
            raise CalliError(translate("There is no column headed {heading!r}.", heading=text_column))
        return _parse_single_column(text), []
    delimiter, header_line = header_position
    records = _read_records(text, delimiter)
    titles = [record for record in records if record[0] < header_line]
    (_, header), *body = records[len(titles) :] or records[-1:]
    columns = _find_columns(header, text_column)
    headings = [_normalize_heading(cell) for cell in header]
    if "text" not in columns or any(headings.count(headings[index]) > 1 for index in columns.values()):
        raise CalliError(translate("Line {number} must name each column once, as a header does.", number=header_line))
    rows = []
    for number, cells in body:
        if len(cells) > len(header):
            raise CalliError(
                translate(
                    "Line {number} has {count} cells, and the header has {expected}. "
                    "Put quotation marks around a text that contains {delimiter!r}.",
                    number=number,
                    count=len(cells),
                    expected=len(header),
                    delimiter=delimiter,
                )
            )
        if cells != header:  # a header may be repeated on each printed page
            fields = {field: cells[index] if index < len(cells) else "" for field, index in columns.items()}
            rows.append(BatchRow(number, **fields))
    warnings = []
    if titles:
        warnings.append(translate("The lines above the header on line {number} were left out.", number=header_line))
    if unused := [heading for index, heading in enumerate(header) if heading and index not in columns.values()]:
        warnings.append(translate("These columns were not used: {headings}.", headings=", ".join(unused)))
    return rows, warnings


def _parse_single_column(text: str) -> list[BatchRow]:
    """A table with no header can only be one column of texts."""
    first_line = next((line for line in io.StringIO(text, newline=None) if line.strip()), "")
    records = _read_records(text, max(",;\t", key=re.sub('"[^"]*"', "", first_line).count))
    for number, cells in records:
        if len(cells) > 1:
            raise CalliError(
                translate(
                    "Line {number} has {count} cells, and no header says which to write. "
                    "Head that column text or 姓名, or name the text column.",
                    number=number,
                    count=len(cells),
                )
            )
    return [BatchRow(number, cells[0]) for number, cells in records]
