"""From a CSV, TSV or xlsx file to rows of cells, with the line that each came from.

A row or a column is one string, with `CUT` between its cells. Making a Python object for every
cell would take longer than all the rest of the reading.
"""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
from charset_normalizer import from_bytes

MAX_BYTES = 250_000_000
MAX_CELLS = 50_000_000
# In order of preference: a comma is the likeliest to be part of a value.
SEPARATORS = "\t;|,"
SAMPLE_ROWS, SAMPLE_CHARACTERS = 200, 5_000_000

# No text holds this character.
CUT = "\0"
BLANK = CUT + "".join(filter(str.isspace, map(chr, range(0x3001))))
# Put before a number that a workbook holds as a number, whose decimal point is not in doubt.
# It is a kind of space that no workbook can hold, so `split` drops it.
STORED = "\x1f"

Row: TypeAlias = list[str]


class Sheet(NamedTuple):
    """The rows that are not empty, without empty cells at their ends, and their line numbers.

    A workbook has no separator.
    """

    rows: list[str]
    lines: list[int]
    separator: str | None


def split(joined: str) -> list[str]:
    """Return the cells of a row or column, without the spaces around them."""
    return list(map(str.strip, joined.split(CUT)))


def transposed(rows: list[str], width: int) -> Iterator[str]:
    """Yield the columns of one or more rows that each have ``width`` cells."""
    codes = np.frombuffer(CUT.join([*rows, ""]).encode(), np.uint8)
    ends = np.flatnonzero(codes == ord(CUT)) + 1
    sizes = np.diff(ends, prepend=0)
    for end, size in zip(*(v.reshape(-1, width).T.copy() for v in (ends, sizes)), strict=True):
        # Each byte moves as far as the end of its cell does.
        places = np.repeat(end - size.cumsum(), size)
        places += np.arange(len(places))
        yield codes.take(places[:-1]).tobytes().decode()


def read_cells(path: Path, sheet: str | None, separator: str | None, encoding: str | None) -> Sheet:
    """Return a file's cells as text."""
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(b"PK\x03\x04"):
        return _from_workbook(data, sheet)
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    decoded = from_bytes(data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False)
    if not decoded or "\0" in (text := str(decoded.best())):
        raise ValueError(
            f"it is neither an xlsx workbook nor text in {' or '.join(encodings)}. "
            "Save it as CSV UTF-8 or xlsx, or pass `encoding=`."
        )
    return _from_text(normalize("NFC", text.lstrip("\ufeff")), separator)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(f"it holds over {MAX_BYTES // 10**6} MB, which is the limit.")


def _keep(numbered: Iterable[tuple[int, str]], separator: str | None) -> Sheet:
    rows, lines, widest = [], [], 0
    for line, whole in numbered:
        if row := whole.rstrip(BLANK):
            rows.append(row)
            lines.append(line)
            if (width := row.count(CUT) + 1) > widest:
                widest = width
            if widest * len(rows) > MAX_CELLS:
                raise ValueError(f"it holds over {MAX_CELLS:,} cells, which is the limit.")
    return Sheet(rows, lines, separator)


def _from_text(text: str, separator: str | None) -> Sheet:
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or _separator(text)
    # The csv module lets a quotation mark that is never closed swallow the rest of the file.
    # An extra last line shows whether that happened.
    stream = io.StringIO(f"{text}\n.", newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        sheet = _keep(((reader.line_num, CUT.join(row)) for row in reader), separator)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}. Is a quotation left open?") from None
    sheet.lines.pop()
    if split(sheet.rows.pop()) != ["."]:
        after = sheet.lines[-1] if sheet.lines else 0
        raise ValueError(f"a quotation mark in the row after line {after} is never closed.")
    return sheet


def _separator(text: str) -> str:
    """Return the separator that cuts the most rows into the same number of cells."""
    unquoted = re.sub(r'"[^"]*"', "", text[:SAMPLE_CHARACTERS])
    rows = unquoted.splitlines()[:SAMPLE_ROWS]

    def agreement(separator: str) -> float:
        cut = Counter([row.count(separator) for row in rows if separator in row])
        # Rows that are cut at all count too, since some programs drop empty cells at the end.
        return cut.total() + max(cut.values(), default=0) / 2

    scores = {separator: agreement(separator) for separator in SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _from_workbook(data: bytes, name: str | None) -> Sheet:
    # Imported here because it is slow to load, and most files are text.
    from openpyxl import load_workbook

    try:
        _check_size(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).filelist))
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {
                sheet.title: _from_worksheet(sheet)
                for sheet in book.worksheets
                if sheet.title == name or (name is None and sheet.sheet_state == "visible")
            }
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise ValueError(f"it is not a readable xlsx workbook ({error}).") from None
    # A cover sheet has one column, and gives way to a sheet that has a table.
    filled = {title: sheet for title, sheet in sheets.items() if sheet.rows} or sheets
    tables = [s for s in filled.values() if any(CUT in row.lstrip(CUT) for row in s.rows)]
    if len(chosen := tables or list(filled.values())) != 1:
        raise ValueError(f"say which sheet to read with `sheet=`, one of {book.sheetnames}.")
    return chosen[0]


def _from_worksheet(sheet: Any) -> Sheet:
    sheet.reset_dimensions()
    rows = (CUT.join(map(_as_text, row)) for row in sheet.iter_rows(values_only=True))
    return _keep(enumerate(rows, start=1), None)


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return STORED + repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else normalize("NFC", str(value).strip())
