"""Read a table from a CSV, TSV or xlsx file, as people save it."""

import os
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pandas as pd

from ._cells import BLANK, CUT, SAMPLE_ROWS, Row, Sheet, read_cells, split, transposed
from ._numbers import MISSING, is_number, typed_columns

__all__ = ["read_table"]


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    text: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file into a DataFrame.

    Semicolons and decimal commas, a byte-order mark, a title above the header, empty rows and
    columns, and notes below the table need no options. Where a file can be read in two ways, the
    error names the line and the option that settles it.

    Parameters
    ----------
    path : str or Path
        A file of at most 250 MB and 50 million cells.
    sheet : str, optional
        Which sheet of a workbook to read, if several hold a table.
    header : int, optional
        The line that holds the column names, counted from 1.
    separator, decimal : str, optional
        The character between cells, and the decimal mark ("." or ",").
    encoding : str, optional
        Needed for text that is not in UTF-8, UTF-16 or Western European Windows ("cp1252").
    text : bool
        Keep every cell as text, and an empty one as "".

    Returns
    -------
    DataFrame of shape (n, p)
        A column is numeric if all its values are. Dates and labels such as 007 stay text.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "trial.csv"
    >>> _ = path.write_text("Pilot study\\n\\ndose;pain\\n0,5;7\\n1,25;4\\n")
    >>> read_table(path)
       dose  pain
    0  0.50     7
    1  1.25     4
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'`decimal` must be "." or ",", not {decimal!r}.')
    if separator is not None and len(separator) != 1:
        raise ValueError(f"`separator` must be one character, not {separator!r}.")
    file = Path(path).expanduser()
    try:
        cells = read_cells(file, sheet, separator, encoding)
        if not cells.rows:
            raise ValueError("it is empty.")
        top = _find_header(cells, text) if header is None else _given_header(cells, header)
        columns, lines = _columns(cells, top)
        if not lines:
            return pd.DataFrame(columns=list(columns), dtype=str if text else "int64")
        if text:
            return pd.DataFrame({name: split(c) for name, c in columns.items()}, dtype=str)
        return pd.DataFrame(typed_columns(columns, lines, decimal, cells.separator))
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}: {error}") from None


def _given_header(cells: Sheet, line: int) -> int:
    if line not in cells.lines:
        raise ValueError(f"`header` is {line!r}, but that line is empty. Lines count from 1.")
    return cells.lines.index(line)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _all_numbers(row: str) -> bool:
    return all(map(is_number, filter(None, split(row))))


def _find_header(cells: Sheet, text: bool) -> int:
    """Return the position of the first row that is not a title, a comment or a "label:" line."""
    rows, lines = cells.rows[:SAMPLE_ROWS], cells.lines
    widest = 0
    for row in rows:
        if row.count(CUT) >= widest:
            widest = max(widest, _filled(split(row)))

    def is_title(i: int) -> bool:
        row = split(rows[i])
        first = next(filter(None, row))
        # pandas and R leave the column of row labels without a name.
        n = _filled(row) + (widest == 2 == len(row) and not row[0])
        apart = i + 1 < len(rows) and lines[i + 1] > lines[i] + 1
        if widest == 1:
            return apart and has_words_below(i) and any(map(_all_numbers, rows[i + 2 : i + 3]))
        remark = first.startswith("# ") or first.endswith(":")
        return n == 1 or (n < widest and (remark or apart) and n <= 2 and has_words_below(i))

    def has_words_below(i: int) -> bool:
        return i + 1 < len(rows) and not _all_numbers(rows[i + 1])

    top = next((i for i in range(len(rows)) if not is_title(i)), 0)
    way_out = "Give the line of the column names as `header=`."
    if _all_numbers(rows[top]):
        raise ValueError(
            f"line {lines[top]} holds numbers where column names should be. {way_out} "
            'For a single column with decimal commas, pass `separator=";"`.'
        )
    if not text and _is_second_header(rows[top + 1 :]):
        raise ValueError(
            f"lines {lines[top]} and {lines[top + 1]} both hold names. {way_out} "
            "If one holds units, delete it."
        )
    return top


def _is_second_header(rows: list[str]) -> bool:
    """Tell whether the first row has words above all the columns that otherwise hold numbers."""
    if len(rows) < 3:
        return False
    first, cells_of = split(rows[0]), cache(split)

    def has_numbers_below(j: int) -> bool:
        column = (row[j] for row in map(cells_of, rows[1:]) if j < len(row))
        numeric = (is_number(cell) for cell in column if cell not in MISSING)
        return next(numeric, False) and all(numeric)

    words = [j for j, cell in enumerate(first) if cell not in MISSING and not is_number(cell)]
    numbers = (j for j, cell in enumerate(first) if is_number(cell))
    return sum(map(has_numbers_below, words)) > 1 and not any(map(has_numbers_below, numbers))


def _end(cells: Sheet, top: int) -> int:
    """Return where the table stops: before notes that an empty row sets apart from it."""
    rows, lines, end = cells.rows, cells.lines, len(cells.rows)
    sparse = any(_filled(split(row)) == 1 for row in rows[top : top + 2])
    for i in range(len(rows) - 1, top + 1, -1):
        row = split(rows[i])
        if sparse or _filled(row) > 1 or is_number(row[-1]):
            break
        if lines[i] > lines[i - 1] + 1 and " " in row[-1]:
            end = i
    first = next(filter(None, split(rows[end - 1])))
    if end > top + 2 and re.fullmatch(r"(grand )?totals?:?|sum:?", first, re.IGNORECASE):
        raise ValueError(f"line {lines[end - 1]} ({first!r}) is a total, not a case. Delete it.")
    return end


def _columns(cells: Sheet, top: int) -> tuple[dict[str, str], list[int]]:
    """Return the cells under each name, and the line of each row."""
    names = split(cells.rows[top])
    # A row of dashes under the names is a rule, and joined files repeat the names.
    ruled = any(not "".join(split(row)).strip("-=") for row in cells.rows[top + 1 : top + 2])
    body = slice(top + 1 + ruled, _end(cells, top))
    rows, lines, width, last = [], [], len(names), names[-1]
    for line, row in zip(cells.lines[body], cells.rows[body], strict=True):
        if row.endswith(last) and split(row) == names:
            continue
        if (n_lacking := width - 1 - row.count(CUT)) < 0:
            raise ValueError(
                f"line {line} has {split(row)[-1]!r} beyond the last column name on line "
                f"{cells.lines[top]}. Name that column, put quotation marks around a value that "
                "holds the separator, or give the line of the column names as `header=`."
            )
        rows.append(row + CUT * n_lacking)
        lines.append(line)
    columns = transposed(rows, width) if rows else [""] * width
    named = [
        (" ".join(name.split()) or f"column {j + 1}", column)
        for j, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or column.strip(BLANK)
    ]
    name, count = Counter(name for name, _ in named).most_common(1)[0]
    if count > 1:
        raise ValueError(f"line {cells.lines[top]} names {count} columns {name!r}. Rename them.")
    return dict(named), lines
