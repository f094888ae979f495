"""Reading a field book, in the wide form or in the Field Book app's long one."""

from __future__ import annotations

import re
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ..columns import free_name
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..tables import Table, find_table, refuse_overlong
from .choices import setting
from .names import COLS, RANGES, ROWS, KeyColumns, called, id_columns, spelling

# What the long form records of each observation, and not of the plot.
_OBSERVATION_DETAILS = ("timestamp", "person", "location", "number", "devicename")
# Breedbase's sheets may follow a value with the time at which it was taken.
_TIMESTAMP = re.compile(r",\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[+-]\d{4}$")
# Headings of its trial designs, which hold no scores. Its own sample has a value too many on each line.
_BREEDBASE_DESIGN = ("breedingprogram", "designtype", "accessionname")


@dataclass(frozen=True)
class Book:
    name: str
    table: Table
    traits: dict[int, str]  # in the long form, the trait that each line records

    def cells(self, column: str) -> dict[int, str]:
        return {line: row.get(column, "") for line, row in self.table.rows.items()}


def read_book(path: Path, sheet: str, keys: KeyColumns, feedback: Feedback) -> Book:
    table = find_table(path, lambda cells: _is_header(cells, keys), sheet, f"Name one under {setting('SHEET')}.")
    if table is None:
        named = listing(f"'{name}'" for name in astuple(keys) if name)
        raise PlotScoreError(
            f"{path.name} has no header with {named or 'a column such as plot or plot_id, or with row and col'}. "
            f"Give its own heading for the plot ids under {setting('BOOK_ID')}. A table of ids without a header "
            f"belongs under {setting('FIELD_MAP')}."
        )
    if not table.rows:
        raise PlotScoreError(f"{path.name} has no rows under its header, which is on line {table.header_line}.")
    if table.overlong and len(called(table.columns, _BREEDBASE_DESIGN)) == len(_BREEDBASE_DESIGN):
        feedback.warn(f"Values beyond the last heading are left out, on line {listing(table.overlong)} of {path.name}.")
    else:
        refuse_overlong(table, path)
    place = f"sheet '{table.sheet}' of {path.name}" if table.sheet else path.name
    feedback.info(f"Read {len(table.rows)} rows from {place}, under the header on line {table.header_line}.")
    rows = {line: {name: _TIMESTAMP.sub("", cell) for name, cell in row.items()} for line, row in table.rows.items()}
    book = Book(path.name, replace(table, rows=rows), {})
    trait, value = called(table.columns, ["trait"]), called(table.columns, ["value"])
    return _widened(book, trait[0], value[0], feedback) if trait and value else book


def _is_header(cells: list[str], keys: KeyColumns) -> bool:
    if named := {spelling(name) for name in astuple(keys) if name}:
        return bool(called(cells, list(named)))
    return bool(id_columns(cells)) or len(called(cells, ROWS + COLS + RANGES)) > 1


def _widened(book: Book, trait: str, value: str, feedback: Feedback) -> Book:
    """Put each line's value in a column named after its trait."""
    table = book.table
    details = called(table.columns[table.columns.index(value) :], _OBSERVATION_DETAILS)
    kept = [name for name in table.columns if name not in (trait, value, *details)]
    names: dict[str, str] = {}
    traits = {}
    for line, text in book.cells(trait).items():
        if text.lower() not in names:
            names[text.lower()] = free_name(text or value, [*kept, *names.values()])
        traits[line] = names[text.lower()]
    rows = {line: {name: row[name] for name in kept} | {traits[line]: row[value]} for line, row in table.rows.items()}
    left_out = f" Left out: {listing(details)}." if details else ""
    feedback.info(f"It has a row per observation. Each trait becomes a column: {listing(names.values())}.{left_out}")
    return Book(book.name, replace(table, columns=[*kept, *names.values()], rows=rows), traits)
