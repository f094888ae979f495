from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..columns import DATE, FLAG, find_column, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..field_book.book import read_book
from ..field_book.choices import (
    AUTOMATIC,
    BY_ID,
    BY_POSITION,
    DECIMAL_MARKS,
    DEFAULT_MAP_LAYOUT,
    LEAVE_EMPTY,
    MAP_LAYOUTS,
    MATCHES,
    REPEAT_RULES,
    UNMATCHED,
    setting,
)
from ..field_book.field_map import lay_map, read_map
from ..field_book.joining import adds_nothing, new_columns
from ..field_book.layout import compass_corners, plot_grid
from ..field_book.matching import book_id_columns, choose_match
from ..field_book.merging import merge
from ..field_book.names import PLOT_ID, KeyColumns, id_columns, id_key
from ..field_book.repeats import settle_repeats
from ..field_book.report import Outcome, duplicates, report
from ..field_book.values import Value, id_values, read_values, typed
from ..plots.attributes import field_names, optional_texts, texts
from ..plots.outlines import plot_outlines, refuse_empty

_RECOGNISE = KeyColumns()


@dataclass(frozen=True)
class JoinedFieldBook:
    table: pd.DataFrame  # a row per plot, indexed like the plots
    matched_count: int
    unmatched_count: int  # plots that are not in the book, other than fillers
    unused_count: int  # rows of the book that have no plot
    duplicate_count: int  # plots that share their id, or row and column
    repeated_count: int  # plots with several rows
    conflict_count: int  # plots whose rows disagree
    changed_count: int  # plots with an earlier value that the book replaces
    filled: list[str]  # the plots' own columns whose values are all in the table, which takes their place
    outdated: str  # the earlier flags that this result replaces


def join_field_book(
    plots: GeoDataFrame,
    field_book: Path,
    field_map: Path | None = None,
    map_layout: str = DEFAULT_MAP_LAYOUT,
    match_by: str = AUTOMATIC,
    plot_columns: KeyColumns = _RECOGNISE,
    book_columns: KeyColumns = _RECOGNISE,
    sheet: str = "",
    map_sheet: str = "",
    decimal_mark: str = AUTOMATIC,
    repeats: str = LEAVE_EMPTY,
    selection: Sequence[int] | None = None,
    feedback: Feedback = LOG,
) -> JoinedFieldBook:
    """The field book's columns for each plot. Identities come from all the plots, even if only `selection` is kept."""
    _check_choice(map_layout, MAP_LAYOUTS, "MAP_LAYOUT")
    _check_choice(match_by, MATCHES, "MATCH_BY")
    _check_choice(decimal_mark, DECIMAL_MARKS, "DECIMAL_MARK")
    _check_choice(repeats, REPEAT_RULES, "REPEATS")
    refuse_empty(plots if selection is None else selection)
    outlines, grid = plot_outlines(plots), plot_grid(plots, plot_columns)
    book = read_book(field_book, sheet, book_columns, feedback)
    book_ids = book_id_columns(book, book_columns)

    mapped: list[str | None] = [None] * len(plots)
    if field_map:
        if match_by == BY_POSITION:
            raise PlotScoreError(f"A field map is matched by id. Leave it out, or change {setting('MATCH_BY')}.")
        known = {id_key(cell) for name in book_ids for cell in book.cells(name).values()} - {""}
        mapped = lay_map(read_map(field_map, map_sheet, known, feedback), map_layout, grid, outlines, feedback)
        ids, match_by = {"": [one or "" for one in mapped]}, BY_ID
    else:
        ids, match_by = _plot_ids(plots, plot_columns), _implied_match(match_by, plot_columns, book_columns)
    match = choose_match(ids, grid, book, book_columns, match_by, feedback)

    lines = match.lines()
    values = read_values(book, sorted({line for some in lines for line in some}), DECIMAL_MARKS[decimal_mark], feedback)
    entries = [merge(book, values, some, book_ids) for some in lines]
    entries, repeated = settle_repeats(book, values, lines, entries, repeats, feedback)
    columns = {name: [entry.values.get(name) for entry in entries] for name in values} | repeated
    identity: dict[str, list[Value]] = {}
    if field_map:
        identity[PLOT_ID] = id_values(ids[""])
    elif (
        book_ids
        and not match.is_by_id
        and not (PLOT_ID in plots and adds_nothing(columns[book_ids[0]], plots[PLOT_ID].tolist(), True))
    ):
        identity[PLOT_ID] = columns[book_ids[0]]
    protected = [*identity, *ids, *(grid.columns if grid else ())]
    new = new_columns(book, columns, plots, identity, protected, feedback)
    table = pd.DataFrame({name: typed(column) for name, column in new.values.items()}, index=plots.index)

    if identity:
        labels = texts(plots.assign(**{PLOT_ID: table[PLOT_ID].array}), PLOT_ID)
    else:
        labels = texts(plots, match.plot_columns[0]) if match.is_by_id else match.plot_keys
    shared = duplicates(match, optional_texts(plots, DATE))
    outcomes = [
        Outcome(label or key or f"feature {feature}", entry, cell == "", is_shared, new.had_value(at))
        for at, (feature, label, key, entry, cell, is_shared) in enumerate(
            zip(plots.index, labels, match.plot_keys, entries, mapped, shared, strict=True)
        )
    ]
    changes = new.flags(len(plots))
    table[FLAG] = typed([join_flags(*one.flags, *changed) for one, changed in zip(outcomes, changes, strict=True)])
    kept = plots.index.isin(plots.index if selection is None else selection)
    counts = report([outcome for outcome, keep in zip(outcomes, kept, strict=True) if keep], match, feedback)
    positions = kept.nonzero()[0].tolist()
    for kept_in, one in new.filled.items():
        one.report(positions, [outcome.label for outcome in outcomes], kept_in, feedback)
    corners = [f"{label} in the {corner}" for corner, label in compass_corners(outlines, labels).items()]
    if corners:
        # Rows and columns match just as well when the grid was started from the wrong corner.
        say = feedback.info if match.is_by_id else feedback.warn
        say(f"Check the corners against your sowing plan: {listing(corners)}.")
    filled = [one.name for one in new.filled.values()]
    if identity and PLOT_ID in plots and adds_nothing(id_values(texts(plots, PLOT_ID)), identity[PLOT_ID], True):
        filled.append(PLOT_ID)
    outdated = UNMATCHED if filled else ""
    return JoinedFieldBook(
        table[kept],
        **counts,
        changed_count=sum(bool(changes[at]) for at in positions),
        filled=filled,
        outdated=outdated,
    )


def _check_choice(value: str, options: Collection[str], name: str) -> None:
    if value not in options:
        raise PlotScoreError(f"'{value}' is not a choice for {setting(name)}. Use one of: {'; '.join(options)}.")


def _plot_ids(plots: GeoDataFrame, keys: KeyColumns) -> dict[str, list[str]]:
    names = field_names(plots)
    return {name: texts(plots, name) for name in ([find_column(names, keys.id)] if keys.id else id_columns(names))}


def _implied_match(match_by: str, plot_columns: KeyColumns, book_columns: KeyColumns) -> str:
    """Naming the columns for one way of matching chooses that way."""
    names_position = bool(book_columns.row or book_columns.col)
    if match_by != AUTOMATIC or bool(plot_columns.id) == names_position:
        return match_by
    return BY_POSITION if names_position else BY_ID
