"""A field book's cells as numbers where they are numbers, and as the same text where they are not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ..columns import GENOTYPES, spelling
from ..errors import PlotScoreError
from ..feedback import Feedback
from ..number_text import EITHER_WAY, marks_shown, parse_number
from ..tables import is_missing
from .book import Book
from .choices import setting
from .names import id_key

Value = float | str | None

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")  # as a number, it would lose zeros, digits or its E
_WORDS = ("none", "-")  # missing among numbers, but among words a treatment or a result
_LINES = set(GENOTYPES) - {"entry"}  # entries are usually counted
_LARGEST_INTEGER = 2**31 - 1  # of a QGIS integer column


def read_values(book: Book, lines: Sequence[int], mark: str, feedback: Feedback) -> dict[str, dict[int, Value]]:
    """The values on these lines, by column and line. `mark` is the decimal mark, if the user gave one."""
    rows = book.table.rows
    shown = marks_shown(cell for row in rows.values() for cell in row.values())
    usual = shown or ({"."} if book.table.separator != ";" else set())
    columns: dict[str, dict[int, Value]] = {}
    for name in book.table.columns:
        cells = {line: rows[line].get(name, "") for line in lines}
        filled = {line: cell for line, cell in cells.items() if not is_missing(cell)}
        words = [line for line, cell in filled.items() if not _is_number(cell)]
        if words or _names_lines(name, filled.values()) or any(map(CODE.fullmatch, filled.values())):
            columns[name] = {line: cell for line, cell in cells.items() if line in filled or cell.lower() in _WORDS}
            if 0 < len(words) * 2 <= len(filled) and spelling(name) not in _LINES:
                feedback.warn(f"'{name}' is kept as text, because line {words[0]} has '{cells[words[0]]}' in it.")
            continue
        marks = {mark} if mark else marks_shown(filled.values()) or (usual if len(usual) == 1 else set())
        if book.table.sheet:  # a workbook's own numbers always come with a point
            marks = marks | {"."}
        if not mark:
            _refuse_doubtful(book, name, filled, marks)
        columns[name] = {line: _number(cell, marks) for line, cell in filled.items()}
    return columns


def id_values(ids: Sequence[str]) -> list[Value]:
    """Ids as numbers if all are plain whole numbers, and otherwise as they were written."""
    if all(id_key(one).isdecimal() and not CODE.fullmatch(one) for one in ids if one):
        return [float(id_key(one)) if one else None for one in ids]
    return [one or None for one in ids]


def typed(values: Sequence[Value]) -> pd.api.extensions.ExtensionArray:
    numbers = [value for value in values if isinstance(value, float)]
    whole = all(number.is_integer() and abs(number) <= _LARGEST_INTEGER for number in numbers)
    return pd.array(values, dtype="string" if not numbers else "Int64" if whole else "float64")


def _names_lines(name: str, cells: Iterable[str]) -> bool:
    """As numbers, the lines 12.1 and 12.10 would become one."""
    stem = re.sub(r"(id|code|no|number|name)$", "", spelling(name))
    return spelling(name) in _LINES or (stem in (*GENOTYPES, "hybrid", "clone") and any("." in one for one in cells))


def _refuse_doubtful(book: Book, name: str, cells: Mapping[int, str], marks: set[str]) -> None:
    for line, cell in cells.items():
        if (found := EITHER_WAY.fullmatch(cell)) and found[1] not in marks:
            raise PlotScoreError(
                f"Line {line} of {book.name} has '{cell}' under '{name}', which could have decimals or be "
                f"{cell.replace(found[1], '')}. Choose the {setting('DECIMAL_MARK')}."
            )


def _is_number(cell: str) -> bool:
    try:
        _number(cell, set())
    except ValueError:
        return False
    return True


def _number(cell: str, marks: set[str]) -> float:
    grouped = _GROUPED.fullmatch(cell)
    if grouped and not (grouped[1] in marks and EITHER_WAY.fullmatch(cell)):
        cell = cell.replace(grouped[1], "")
    return parse_number(cell)
