from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..columns import DATE, FLAG, free_name, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..field_book.book import read_book
from ..field_book.choices import (
    AUTOMATIC,
    BY_ID,
    BY_POSITION,
    DECIMAL_MARKS,
    DEFAULT_MAP_LAYOUT,
    MAP_LAYOUTS,
    MATCHES,
    setting,
)
from ..field_book.field_map import lay_map, read_map
from ..field_book.layout import compass_corners, plot_numbering
from ..field_book.matching import book_id_columns, choose_match
from ..field_book.merging import merge
from ..field_book.names import PLOT_ID, KeyColumns, find_column, id_columns, id_key
from ..field_book.report import Outcome, duplicates, report
from ..field_book.values import Value, id_values, read_values, typed
from ..plots.attributes import texts
from ..plots.outlines import plot_outlines

_RECOGNISE = KeyColumns()
_RESERVED = (FLAG, "fid", "geom", "geometry")


@dataclass(frozen=True)
class JoinedFieldBook:
    table: pd.DataFrame  # a row per plot, indexed like the plots
    matched_count: int
    unmatched_count: int  # plots that are not in the book, other than fillers
    unused_count: int  # rows of the book that have no plot
    duplicate_count: int  # plots that share their id, or row and column
    repeated_count: int  # plots with several rows
    conflict_count: int  # plots whose rows disagree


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
    selection: Sequence[int] | None = None,
    feedback: Feedback = LOG,
) -> JoinedFieldBook:
    """The field book's columns for each plot. Identities come from all the plots, even if only `selection` is kept."""
    _check_choice(map_layout, MAP_LAYOUTS, "MAP_LAYOUT")
    _check_choice(match_by, MATCHES, "MATCH_BY")
    _check_choice(decimal_mark, DECIMAL_MARKS, "DECIMAL_MARK")
    if selection is not None and not selection:
        raise PlotScoreError("There are no plots: the layer, or its selection, is empty.")
    outlines, grid = plot_outlines(plots), plot_numbering(plots, plot_columns)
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
    columns = {name: [entry.values.get(name) for entry in entries] for name in values}
    identity: dict[str, list[Value]] = {}
    if field_map:
        identity[PLOT_ID] = id_values(ids[""])
    elif book_ids and not match.is_by_id:
        identity[PLOT_ID] = columns[book_ids[0]]
    protected = [*identity, *ids, *(grid.columns if grid else ())]
    columns = identity | _new_columns(columns, plots, identity, protected, feedback)
    table = pd.DataFrame({name: typed(column) for name, column in columns.items()}, index=plots.index)

    if identity:
        labels = texts(plots.assign(**{PLOT_ID: table[PLOT_ID].array}), PLOT_ID)
    else:
        labels = texts(plots, match.plot_columns[0]) if match.is_by_id else match.plot_keys
    shared = duplicates(match, texts(plots, DATE) if DATE in plots else [""] * len(plots))
    outcomes = [
        Outcome(label or key or f"feature {feature}", entry, cell == "", is_shared)
        for feature, label, key, entry, cell, is_shared in zip(
            plots.index, labels, match.plot_keys, entries, mapped, shared, strict=True
        )
    ]
    table[FLAG] = typed([join_flags(*outcome.flags) for outcome in outcomes])
    kept = plots.index.isin(plots.index if selection is None else selection)
    counts = report([outcome for outcome, keep in zip(outcomes, kept, strict=True) if keep], match, feedback)
    corners = [f"{label} in the {corner}" for corner, label in compass_corners(outlines, labels).items()]
    if corners:
        feedback.info(f"Check the corners against your sowing plan: {listing(corners)}.")
    return JoinedFieldBook(table[kept], **counts)


def _check_choice(value: str, options: Collection[str], name: str) -> None:
    if value not in options:
        raise PlotScoreError(f"'{value}' is not a choice for {setting(name)}. Use one of: {'; '.join(options)}.")


def _plot_ids(plots: GeoDataFrame, keys: KeyColumns) -> dict[str, list[str]]:
    names = list(plots.columns.drop(plots.geometry.name))
    return {
        name: texts(plots, name)
        for name in ([find_column(names, keys.id, "the plots")] if keys.id else id_columns(names))
    }


def _implied_match(match_by: str, plot_columns: KeyColumns, book_columns: KeyColumns) -> str:
    """Naming the columns for one way of matching chooses that way."""
    names_position = bool(book_columns.row or book_columns.col)
    if match_by != AUTOMATIC or bool(plot_columns.id) == names_position:
        return match_by
    return BY_POSITION if names_position else BY_ID


def _new_columns(
    columns: Mapping[str, list[Value]],
    plots: GeoDataFrame,
    identity: Mapping[str, list[Value]],
    protected: Sequence[str],
    feedback: Feedback,
) -> dict[str, list[Value]]:
    """The book's columns, less those that the plots have already. None takes the name of one that places a plot."""
    present = {name.lower(): plots[name].tolist() for name in plots.columns} | dict(identity)
    keys = {name.lower() for name in protected}
    new: dict[str, list[Value]] = {}
    for name, values in columns.items():
        if name.lower() in present and _adds_nothing(values, present[name.lower()], name.lower() in keys):
            continue
        if name.lower() in (*keys, *_RESERVED):
            renamed = free_name(f"book_{name}", [*columns, *new])
            feedback.info(f"The field book's column '{name}' is called '{renamed}' in the output.")
            name = renamed
        new[name] = values
    return new


def _adds_nothing(values: Sequence[Value], present: Sequence[object], are_ids: bool) -> bool:
    return all(
        not pd.isna(old) and (id_key(str(new)) == id_key(str(old)) if are_ids else new == old)
        for new, old in zip(values, present, strict=True)
        if new is not None
    )
