"""CSV and Excel tables, read as people and spreadsheets save them, and written so that text stays text."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_path
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from . import limits
from .columns import free_name
from .errors import PlotScoreError, listing
from .number_text import as_text

_MISSING = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!", "#value!", "#ref!", "#num!"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;|,"  # the comma last, as it may be a decimal comma


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: dict[int, dict[str, str]]  # by line number
    header_line: int
    overlong: list[int]  # the lines with values beyond the last heading
    sheet: str  # of a workbook
    separator: str  # of a text file


@dataclass(frozen=True)
class _Reading:
    lines: dict[int, list[str]]  # by line number, without the empty ones
    sheet: str = ""
    separator: str = ""


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def read_table(path: Path, required: Sequence[str]) -> dict[int, dict[str, str]]:
    """The rows under the header that has the `required` columns, by line number, with lower-case column names."""
    table = find_table(path, lambda cells: set(required) <= {cell.lower() for cell in cells})
    if table is None:
        raise PlotScoreError(f"{path.name} is not a table with the columns {listing(required)}.")
    refuse_overlong(table, path)
    return {line: {name.lower(): cell for name, cell in row.items()} for line, row in table.rows.items()}


def find_table(
    path: Path,
    is_header: Callable[[list[str]], bool],
    sheet: str = "",
    remedy: str = "Keep one of them.",
    headings: Callable[[list[str]], list[str]] = list,
) -> Table | None:
    """The table under the fullest line that `is_header` accepts. `remedy` is for when several sheets have one.

    `headings` may rename the columns, and so tell apart two with one name.
    """
    headers = [
        (reading, number)
        for reading in _readings(path, sheet)
        for number, cells in reading.lines.items()
        if is_header(cells)
    ]
    _refuse_several_sheets(path, [reading for reading, _ in headers], remedy)
    if not headers:
        return None
    reading, number = max(headers, key=lambda found: sum(map(bool, found[0].lines[found[1]])))
    return _table(path, reading, number, headings(reading.lines[number]))


def refuse_overlong(table: Table, path: Path) -> None:
    """A value too many usually means that a stray comma has pushed the others under the wrong headings."""
    if table.overlong:
        raise PlotScoreError(
            f"Line {table.overlong[0]} of {path.name} has more values than the header has columns. "
            'Put quotes round a value that holds commas, as in "red,green,blue" or "7,5".'
        )


def read_matrix(path: Path, sheet: str, remedy: str) -> list[list[str]]:
    """The cells of a table without a header, less its empty lines."""
    readings = [reading for reading in _readings(path, sheet) if reading.lines]
    _refuse_several_sheets(path, readings, remedy)
    if not readings:
        raise PlotScoreError(f"{path.name} is empty.")
    split = (one for one in readings if sum(len(cells) > 1 for cells in one.lines.values()) * 2 > len(one.lines))
    return list(next(split, readings[-1]).lines.values())


def _readings(path: Path, sheet: str) -> list[_Reading]:
    """A workbook's sheets, or a text file split at each separator that it might use."""
    if not path.is_file():
        raise PlotScoreError(f"There is no table at {path}.")
    limits.refuse_beyond(path.stat().st_size, limits.TABLE_BYTES, f"bytes in {path.name}")
    if path.suffix.lower() == ".zip":
        raise PlotScoreError(f"{path.name} is a zip file. Unpack it, and choose one of the tables in it.")
    if path.suffix.lower() in WORKBOOKS:
        return _sheets(path, sheet)
    # It weighs just one byte, or its statistics would take a lone ñ or ü for a sign of another encoding.
    decoded = from_path(path, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise PlotScoreError(f"{path.name} cannot be read as text. Save it as 'CSV UTF-8' or as an Excel workbook.")
    text = io.StringIO(str(decoded), newline=None).readlines()
    try:
        return [
            _Reading(_lines(csv.reader(text, delimiter=separator, skipinitialspace=True)), separator=separator)
            for separator in _SEPARATORS
        ]
    except csv.Error as error:
        raise PlotScoreError(f"{path.name} cannot be read as a CSV table: {error}.") from error


def _sheets(path: Path, wanted: str) -> list[_Reading]:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            names = [one.name for one in workbook.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            if wanted:
                names = [name for name in workbook.sheet_names if name.strip().lower() == wanted.strip().lower()]
            if not names:
                raise PlotScoreError(f"{path.name} has no sheet '{wanted}'. It has {listing(workbook.sheet_names)}.")
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
            return [_Reading(_lines(one.to_python(skip_empty_area=False)), sheet=one.name) for one in sheets]
    except CalamineError as error:
        raise PlotScoreError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again from Excel, without a password."
        ) from error


def _lines(rows: Iterable[Sequence[object]]) -> dict[int, list[str]]:
    lines = {number: [_text(cell) for cell in cells] for number, cells in enumerate(rows, 1)}
    return {number: cells for number, cells in lines.items() if any(cells)}


def _text(cell: object) -> str:
    return as_text(cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def _refuse_several_sheets(path: Path, readings: Sequence[_Reading], remedy: str) -> None:
    if len(sheets := dict.fromkeys(reading.sheet for reading in readings)) > 1:
        raise PlotScoreError(f"{path.name} has tables on several sheets: {listing(sheets)}. {remedy}")


def _table(path: Path, reading: _Reading, header_line: int, header: list[str]) -> Table:
    lowered = [name.lower() for name in header]
    if repeated := {name for name in lowered if name and lowered.count(name) > 1}:
        raise PlotScoreError(f"{path.name} has more than one column named {listing(sorted(repeated))}. Rename one.")
    written = [cell.lower() for cell in reading.lines[header_line]]
    lines = {
        number: cells + [""] * (len(header) - len(cells))
        for number, cells in reading.lines.items()
        if number > header_line and [cell.lower() for cell in cells] != written
    }
    overlong = [number for number, cells in lines.items() if any(cells[len(header) :])]
    names = {
        place: name or free_name(f"unnamed_{place + 1}", header)
        for place, name in enumerate(header)
        if name or any(cells[place] for cells in lines.values())
    }
    rows = {number: {name: cells[place] for place, name in names.items()} for number, cells in lines.items()}
    return Table(list(names.values()), rows, header_line, overlong, reading.sheet, reading.separator)


def write_table(path: Path, rows: Sequence[Mapping[str, object]], user_text: Iterable[str] = ()) -> None:
    """Write rows for Excel and QGIS. In `user_text` columns, an apostrophe keeps a would-be formula as text."""
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            risky = [name for name in user_text if str(row[name]).startswith(FORMULA_STARTS)]
            writer.writerow({**row, **{name: f"'{row[name]}" for name in risky}})
