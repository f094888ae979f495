"""Deciding which lines of the field book belong to which plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from ..columns import COLS, RANGES, ROWS, called, find_column
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from .book import Book
from .choices import BY_ID, BY_POSITION, setting
from .layout import Cell, Grid, extent, read_grid, shape_of
from .names import KeyColumns, id_columns, id_key


@dataclass(frozen=True)
class Match:
    """A plot and a line belong together where their keys are equal. An empty key matches nothing."""

    plot_keys: list[str]
    line_keys: dict[int, str]
    plot_columns: tuple[str, ...]
    book_columns: tuple[str, ...]
    notes: tuple[str, ...] = ()  # what the user should check if this match is used

    @property
    def is_by_id(self) -> bool:
        return len(self.book_columns) == 1

    def lines(self) -> list[list[int]]:
        """The book's lines for each plot."""
        by_key: dict[str, list[int]] = {}
        for line, key in self.line_keys.items():
            by_key.setdefault(key, []).append(line)
        return [by_key.get(key, []) if key else [] for key in self.plot_keys]

    def shared_keys(self) -> set[str]:
        return set(self.plot_keys) & set(self.line_keys.values()) - {""}

    def describe(self) -> str:
        plots = f"the plots' {listing(self.plot_columns)}" if self.plot_columns else "the field map's ids"
        return f"{plots} with the field book's {listing(self.book_columns)}"

    def contradictions(self, other: Match) -> list[int]:
        """The plots that the two give different lines, or that give a line to different plots."""
        ours, theirs = self.lines(), other.lines()
        taken = {line for lines in theirs for line in lines}
        return [
            plot
            for plot, (one, two) in enumerate(zip(ours, theirs, strict=True))
            if one and (two or taken.intersection(one)) and not set(one) & set(two)
        ]


def book_id_columns(book: Book, keys: KeyColumns) -> list[str]:
    columns = book.table.columns
    return [find_column(columns, keys.id, book.name)] if keys.id else id_columns(columns)


def match_ids(ids: Mapping[str, Sequence[str]], book: Book, keys: KeyColumns) -> Match | None:
    """The pair of id columns that shares most ids. `ids` has the plots' by column, and a field map's under ""."""
    pairs = [
        Match(
            [id_key(one) for one in values],
            {line: id_key(cell) for line, cell in book.cells(column).items()},
            (name,) if name else (),
            (column,),
        )
        for name, values in ids.items()
        for column in book_id_columns(book, keys)
    ]
    pairs = sorted((pair for pair in pairs if pair.shared_keys()), key=lambda pair: -len(pair.shared_keys()))
    for other in pairs[1:]:
        if len(other.shared_keys()) * 2 > len(pairs[0].shared_keys()) and other.contradictions(pairs[0]):
            raise PlotScoreError(
                f"Matching {pairs[0].describe()} gives other plots than matching {other.describe()}. "
                f"Name the right {setting('BOOK_ID' if other.book_columns != pairs[0].book_columns else 'ID')}."
            )
    return pairs[0] if pairs else None


def choose_match(
    ids: Mapping[str, Sequence[str]], grid: Grid | None, book: Book, keys: KeyColumns, by: str, feedback: Feedback
) -> Match:
    by_id = match_ids(ids, book, keys) if by != BY_POSITION else None
    if by == BY_ID:
        return by_id or _refuse_unmatched(ids, book, keys)
    if by_id and _is_running_number(by_id) and not _counts_alike(by_id):
        by_id = None  # ids such as 101 and 201 meet a grid's running number by chance
    needs_position = by_id is None or _is_running_number(by_id)
    by_position = _match_positions(grid, book, keys, needs_position) if grid else None
    if by == BY_POSITION and not by_position:
        raise PlotScoreError(
            f"The plots and {book.name} have no row and column numbers in common. Name {setting('ROW')}, "
            f"{setting('COL')}, {setting('BOOK_ROW')} and {setting('BOOK_COL')}."
        )
    if by_id and by_position:
        return _settle(by_id, by_position, feedback)
    if by_id and _is_running_number(by_id):
        feedback.warn(
            f"The plots' {by_id.plot_columns[0]} is a running number. The match is right only if they were numbered "
            "from the same corner, and along the same path, as the trial."
        )
    return by_id or by_position or _refuse_unmatched(ids, book, keys)


def _is_running_number(match: Match) -> bool:
    """Whether the plots count up from about 1, as a new grid's do whatever the trial's own numbers are."""
    keys = set(match.plot_keys) - {""}
    return all(key.isdecimal() for key in keys) and min(map(int, keys)) <= len(keys) / 4 + 1


def _counts_alike(match: Match) -> bool:
    numbers = {key for key in match.line_keys.values() if key.isdecimal()}
    return min(filter(None, match.plot_keys), key=int) in numbers or numbers <= set(match.plot_keys)


def _settle(by_id: Match, by_position: Match, feedback: Feedback) -> Match:
    differing = by_id.contradictions(by_position)
    if not differing:
        return max(by_id, by_position, key=lambda match: sum(map(bool, match.lines())))
    difference = f"Matching {by_id.describe()} disagrees with matching {by_position.describe()}"
    # Rows and columns outrank a running number only if both count from the same plot.
    if _is_running_number(by_id) and "1" in by_id.shared_keys() and by_id.plot_keys.index("1") not in differing:
        feedback.warn(f"{difference} for {len(differing)} plots. The ids are a running number, so they are not used.")
        return by_position
    raise PlotScoreError(
        f"{difference} for {len(differing)} plots, such as {by_id.plot_keys[differing[0]]}. "
        f"Choose the one to trust under {setting('MATCH_BY')}."
    )


def _match_positions(grid: Grid, book: Book, keys: KeyColumns, needed: bool) -> Match | None:
    """The match by row and column. Where that is in doubt, it stops if `needed`, and otherwise gives None."""
    readings = _book_grids(book, keys)
    if not readings:
        return None
    shape = shape_of(grid.cells)
    is_turned = shape_of(readings[0].cells) == shape[::-1] != shape
    fitting = [one for one in readings if shape_of(one.cells) == shape] if len(readings) > 1 or is_turned else readings
    if len(fitting) == 1:
        return _align(grid, fitting[0], book)
    if not needed:
        return None
    (first, second), (rows, cols) = readings[0].columns, shape_of(readings[0].cells)
    raise PlotScoreError(
        f"The plots have {shape[0]} rows of {shape[1]}, and {book.name} counts {rows} under '{first}' and {cols} under "
        f"'{second}'. Say which is which under {setting('BOOK_ROW')} and {setting('BOOK_COL')}, give a "
        f"{setting('FIELD_MAP')}, or set {setting('MATCH_BY')} to '{BY_ID}'."
    )


def _book_grids(book: Book, keys: KeyColumns) -> list[Grid]:
    """The book's rows and columns. Ranges run either way, depending on the programme, so they give two readings."""
    columns = book.table.columns
    rows = [find_column(columns, keys.row, book.name)] if keys.row else called(columns, ROWS)
    cols = [find_column(columns, keys.col, book.name)] if keys.col else called(columns, COLS)
    axes = list(dict.fromkeys([*rows[:1], *cols[:1], *called(columns, RANGES)]))
    if len(axes) < 2:
        return []
    pairs = [(axes[0], axes[1])] if rows and cols else [(axes[0], axes[1]), (axes[1], axes[0])]
    found = [read_grid((row, col), book.cells(row).values(), book.cells(col).values()) for row, col in pairs]
    return [one for one in found if one]


def _align(grid: Grid, theirs: Grid, book: Book) -> Match | None:
    """Match equal numbers, unless the book has the plots' very shape and only starts counting elsewhere."""
    shifts, notes = [0, 0], []
    if shape_of(grid.cells) == shape_of(theirs.cells):
        for axis, (ours, book_numbers) in enumerate(zip(extent(grid.cells), extent(theirs.cells), strict=True)):
            shifts[axis] = ours[0] - book_numbers[0]
            if shifts[axis]:
                notes.append(
                    f"The field book's {theirs.columns[axis]} {book_numbers[0]} to {book_numbers[-1]} is taken as the "
                    f"plots' {grid.columns[axis]} {ours[0]} to {ours[-1]}."
                )
    else:
        notes.append(
            f"The plots have {_span(grid)}, and the field book {_span(theirs)}. "
            "Check that both count from the same plot."
        )
    shifted = [cell and (cell[0] + shifts[0], cell[1] + shifts[1]) for cell in theirs.cells]
    line_keys = dict(zip(book.table.rows, map(_cell_key, shifted), strict=True))
    match = Match(list(map(_cell_key, grid.cells)), line_keys, grid.columns, theirs.columns, tuple(notes))
    return match if match.shared_keys() else None


def _span(grid: Grid) -> str:
    rows, cols = extent(grid.cells)
    return f"rows {rows[0]} to {rows[-1]} and columns {cols[0]} to {cols[-1]}"


def _cell_key(cell: Cell | None) -> str:
    return f"row {cell[0]} column {cell[1]}" if cell else ""


def _refuse_unmatched(ids: Mapping[str, Sequence[str]], book: Book, keys: KeyColumns) -> NoReturn:
    ours = [f"{name or 'the field map'} has {_examples(values)}" for name, values in ids.items()]
    theirs = [f"{name} has {_examples(list(book.cells(name).values()))}" for name in book_id_columns(book, keys)]
    remedy = f"Name the {setting('BOOK_ID')}"
    if "" not in ids:
        remedy += f" and the {setting('ID')}, or give a {setting('FIELD_MAP')} that shows where each id lies"
    raise PlotScoreError(
        f"The plots' ids ({'; '.join(ours) or 'no id column'}) are not those of {book.name} "
        f"({'; '.join(theirs) or 'no id column'}). {remedy}."
    )


def _examples(ids: Sequence[str]) -> str:
    return listing(dict.fromkeys(filter(None, ids)), 4) or "nothing"
