"""Reading a field book, in the wide form or in the Field Book app's long one."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ..columns import COLS, FLAG, PREDICTED_SUFFIX, RANGES, REVIEW, ROWS, called, free_name, spelling
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..tables import Table, find_table, refuse_overlong
from .choices import setting
from .names import COORDINATES, PRIORITY, WALK, KeyColumns, id_columns

# What the long form records of each observation, and not of the plot.
_OBSERVATION_DETAILS = ("timestamp", "person", "location", "number", "devicename")
# Breedbase's sheets may follow a value with the time at which it was taken.
_TIMESTAMP = re.compile(r",\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[+-]\d{4}$")
# Headings of its trial designs, which hold no scores. Its own sample has a value too many on each line.
_BREEDBASE_DESIGN = ("breedingprogram", "designtype", "accessionname")
# The app exports what was imported with the field beside what was scored, even if both have one name.
_IMPORTED = "_imported"


@dataclass(frozen=True)
class Book:
    name: str
    table: Table
    traits: dict[int, str]  # in the long form, the trait that each line records
    times: dict[int, datetime] = field(default_factory=dict)  # and when, if it says

    @property
    def copies(self) -> dict[str, str]:
        """The columns that were imported into the app, and the traits of the same name that were scored in it."""
        return {name: name.removesuffix(_IMPORTED) for name in self.table.columns if name.endswith(_IMPORTED)}

    def cells(self, column: str) -> dict[int, str]:
        return {line: row.get(column, "") for line, row in self.table.rows.items()}


def read_book(path: Path, sheet: str, keys: KeyColumns, feedback: Feedback) -> Book:
    remedy = f"Name one under {setting('SHEET')}."
    table = find_table(path, lambda cells: _is_header(cells, keys), sheet, remedy, _told_apart)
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
    book = Book(path.name, replace(table, columns=_without_walk(table.columns, feedback), rows=rows), {})
    trait, value = called(table.columns, ["trait"]), called(table.columns, ["value"])
    return _widened(book, trait[0], value[0], feedback) if trait and value else book


def _is_header(cells: list[str], keys: KeyColumns) -> bool:
    if named := {spelling(name) for name in astuple(keys) if name}:
        return bool(called(cells, list(named)))
    return bool(id_columns(cells)) or len(called(cells, ROWS + COLS + RANGES)) > 1


def _told_apart(header: list[str]) -> list[str]:
    """In the app's table export, the traits follow the field's own columns, of which PlotScore's last is the place."""
    end = header.index(COORDINATES) if COORDINATES in header else 0
    scored = {name.lower() for name in header[end:] if name}
    return [name + _IMPORTED if at < end and name.lower() in scored else name for at, name in enumerate(header)]


def _without_walk(columns: list[str], feedback: Feedback) -> list[str]:
    """A field that PlotScore made for a walk comes back with columns that served only that walk."""
    if not {WALK, COORDINATES} <= set(columns):
        return columns
    own = columns[: columns.index(COORDINATES) + 1]
    spent = [name for name in own if name in (WALK, PRIORITY, COORDINATES, FLAG, REVIEW) or PREDICTED_SUFFIX in name]
    feedback.info(f"Left out, as they only served the walk: {listing(spent)}.")
    return [name for name in columns if name not in spent]


def _times(book: Book, columns: list[str]) -> dict[int, datetime]:
    times = {}
    for line, cell in book.cells(columns[0]).items() if columns else ():
        with suppress(ValueError):
            times[line] = datetime.fromisoformat(cell)
    return times


def _widened(book: Book, trait: str, value: str, feedback: Feedback) -> Book:
    """Put each line's value in a column named after its trait."""
    table = book.table
    details = called(table.columns[table.columns.index(value) :], _OBSERVATION_DETAILS)
    scored = {text.lower() for text in book.cells(trait).values()}
    others = [name for name in table.columns if name not in (trait, value, *details)]
    placing = [*id_columns(others), *called(others, ROWS + COLS + RANGES)]
    kept = {name + _IMPORTED if name.lower() in scored and name not in placing else name: name for name in others}
    names: dict[str, str] = {}
    traits = {}
    for line, text in book.cells(trait).items():
        if text.lower() not in names:
            names[text.lower()] = free_name(text or value, [*kept, *names.values()])
        traits[line] = names[text.lower()]
    rows = {
        line: {new: row[old] for new, old in kept.items()} | {traits[line]: row[value]}
        for line, row in table.rows.items()
    }
    left_out = f" Left out: {listing(details)}." if details else ""
    feedback.info(f"It has a row per observation. Each trait becomes a column: {listing(names.values())}.{left_out}")
    times = _times(book, called(details, ["timestamp"]))
    return Book(book.name, replace(table, columns=[*kept, *names.values()], rows=rows), traits, times)
