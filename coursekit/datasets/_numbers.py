"""Turn columns of text into numbers, whichever decimal mark the file uses."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._cells import CUT, STORED, split

_MISSING = ("na", "n/a", "#n/a", "nan", "null", "<na>", ".", "-", "–", "—")
MISSING = {"", *(case(word) for word in _MISSING for case in (str, str.upper)), "NaN", "Null"}


def _number(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’\xa0\u202f]\d{{3}})+"
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:e[-+−]?\d+)?|inf)", re.ASCII | re.IGNORECASE)


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_COMMON = {**dict.fromkeys(f" '’\xa0\u202f{STORED}"), "−": "-", CUT: " "}
_PLAIN = {
    ".": str.maketrans({**_COMMON, ",": None}),
    ",": str.maketrans({**_COMMON, ".": None, ",": "."}),
}
_ONES = bytes.maketrans(b"23456789", b"1" * 8)
# 007 and a barcode are labels: as numbers they would lose digits.
_LABEL = re.compile(r"0\d+|\d{16,}")
# Among words, "-" and "Na" may be a strand and an element.
_NO_WORD = dict.fromkeys(("", "NA", "N/A", "#N/A", "NaN"))


class _Numeric(NamedTuple):
    """A column of numbers, and the `_shapes` of those that were typed as text."""

    text: str
    typed: set[str]
    missing: set[str]


@lru_cache(1024)
def is_number(cell: str) -> bool:
    """Return whether a cell is a number under either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def typed_columns(
    columns: dict[str, str], lines: list[int], decimal: str | None, separator: str | None
) -> dict[str, Any]:
    """Return each column as integers, floats, booleans or text, with missing values marked."""
    numeric = {
        name: found
        for name, text in columns.items()
        if (found := _numeric(text, from_workbook=separator is None))
    }
    marks = _decimal_marks(numeric, lines, decimal, separator)
    return {
        name: _numbers(numeric[name], marks[name]) if name in numeric else _words(split(text))
        for name, text in columns.items()
    }


def _numeric(text: str, *, from_workbook: bool) -> _Numeric | None:
    """Return the column, if it holds nothing but numbers and missing values."""
    first = text.partition(CUT)[0].strip()
    if first not in MISSING and not is_number(first):
        return None
    shapes = _shapes(text)
    if not from_workbook and any(shape != shape.strip() for shape in shapes):
        text, shapes = CUT.join(split(text)), set(map(str.strip, shapes))
    present = shapes - MISSING
    if not all(is_number(s) and not _LABEL.fullmatch(s) for s in map(str.strip, present)):
        return None
    return _Numeric(text, {s for s in present if not s.startswith(STORED)}, shapes & MISSING)


def _shapes(text: str) -> set[str]:
    """Return the few distinct spellings that remain when every digit but a leading 0 is a 1."""
    codes = np.frombuffer(text.encode().translate(_ONES), np.uint8).copy()
    is_digit = (codes == ord("0")) | (codes == ord("1"))
    codes[1:] |= is_digit[1:] & is_digit[:-1]  # "1" is "0" with its last bit set
    return set(codes.tobytes().decode().split(CUT))


def _decimal_marks(
    columns: dict[str, _Numeric], lines: list[int], decimal: str | None, separator: str | None
) -> dict[str, str]:
    """Return each column's mark: the one its own numbers show, or else the rest of the file's."""
    fitting = {
        name: [mark for mark in decimal or ".," if all(map(_NUMBER[mark].fullmatch, column.typed))]
        for name, column in columns.items()
    }
    shown = {marks[0] for marks in fitting.values() if len(marks) == 1}
    if not shown and separator in (",", "\t", "|"):
        # Where nothing suggests a decimal comma, 1.234 has its usual meaning.
        usual = [name for name, column in columns.items() if "," not in column.text]
        fitting.update((name, ["."]) for name in usual)
    for name, marks in fitting.items():
        if len(marks) == 2 and len(shown) == 1:
            marks[:] = shown
        # No mark fits a column that holds both 2.5 and 2,5, but only 2,500 is in doubt there.
        if len(marks) != 1 and not decimal and any(map(_in_doubt, columns[name].typed)):
            numbered = zip(lines, columns[name].text.split(CUT), strict=True)
            line, cell = next((line, cell) for line, cell in numbered if _in_doubt(cell))
            raise ValueError(
                f"line {line}, column {name!r}: {cell} could hold a decimal mark or a "
                'thousands separator. Pass `decimal="."` or `decimal=","`.'
            )
    return {name: marks[0] if marks else decimal or "." for name, marks in fitting.items()}


def _in_doubt(cell: str) -> bool:
    return bool(set(cell) & {".", ","}) and all(p.fullmatch(cell) for p in _NUMBER.values())


def _numbers(column: _Numeric, mark: str) -> Any:
    text, other = f"{CUT}{column.text}{CUT}", "," if mark == "." else "."
    for word in [*column.missing] * 2:  # twice, since neighbours share a cut
        text = text.replace(f"{CUT}{word}{CUT}", f"{CUT}nan{CUT}")
    if other in text:
        text = " ".join([_plain(cell, mark, other) for cell in text.split(CUT)])
    else:
        text = text.translate(_PLAIN[mark])
    values = np.loadtxt([text], ndmin=1)
    whole = not any(sign in text for sign in ".eE")
    return values.astype(np.int64) if whole and (np.abs(values) < 2**53).all() else values


def _plain(cell: str, mark: str, other: str) -> str:
    if cell.startswith(STORED):
        return cell.strip()
    return cell.translate(_PLAIN[mark if _NUMBER[mark].fullmatch(cell) else other])


def _words(cells: list[str]) -> Any:
    if cells[0].upper() in ("TRUE", "FALSE"):
        meanings = {word: word.upper() for word in set(cells)}
        if set(meanings.values()) <= {"TRUE", "FALSE"}:
            return np.array([meanings[cell] == "TRUE" for cell in cells])
    return list(map(_NO_WORD.get, cells, cells))
