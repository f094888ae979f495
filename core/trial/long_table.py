"""A table with a row per plot and date: which plot and which day each row is of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from ..columns import FLAG, flag_reasons, join_flags, name_key
from ..dates import parse_dates
from ..errors import PlotScoreError, listing
from ..field_book.names import id_key
from ..plots.attributes import excluded, field_named, names_in, texts
from .curve import written
from .season_columns import identity_columns

NO_DAY = 0
SEVERAL_TRIALS = "If they are of different sites or seasons, choose the column that says so (TRIAL)."


@dataclass(frozen=True)
class LongTable:
    # For each row:
    plot: np.ndarray  # numbered from 0 in order of appearance, or -1 for an empty line
    day: np.ndarray  # the date's ordinal, or NO_DAY
    trial: np.ndarray
    # For each plot:
    first_row: np.ndarray
    label: list[str]
    is_excluded: np.ndarray


def long_table(rows: GeoDataFrame, id_field: str, date_field: str, trial: str, has_value: np.ndarray) -> LongTable:
    ids = _each(rows, id_field, id_key)
    trials = np.array(names_in(rows, trial), object)
    shapes = rows.geometry.to_numpy().copy()
    shapes[shapely.is_empty(shapes)] = None
    # A plot without an id, such as a border plot, is known by its outline.
    nameless = ids == ""
    ids[nameless] = shapely.to_wkb(shapes[nameless], hex=True)
    if (lost := pd.isna(ids) & has_value).any():
        raise PlotScoreError(f"{lost.sum()} rows have a value but nothing in '{id_field}'. Give each its plot's id.")
    groups = pd.DataFrame({"trial": trials, "id": ids}).groupby(["trial", "id"], sort=False).ngroup()
    plot = groups.fillna(-1).to_numpy(int)
    numbers, first_row = np.unique(plot, return_index=True)
    first_row = first_row[numbers >= 0]
    labels = [text or "without an id" for text in texts(rows.iloc[first_row], id_field)]
    is_excluded = np.isin(np.arange(len(first_row)), plot[excluded(rows)])
    table = LongTable(plot, _days(rows, date_field, has_value), trials, first_row, labels, is_excluded)
    _refuse_shared_ids(rows, shapes, table, id_field)
    return table


def earlier_flags(rows: GeoDataFrame, table: LongTable) -> list[str | None]:
    """Each plot's flags so far. A reason that holds on only some of its dates names them."""
    flags: list[str | None] = [None] * len(table.label)
    name = field_named(rows, FLAG)
    if not name or pd.api.types.is_numeric_dtype(rows[name]):
        return flags
    days: dict[tuple[int, str], set[int]] = defaultdict(set)
    for plot, day, flag in zip(table.plot.tolist(), table.day.tolist(), texts(rows, name), strict=True):
        for reason in flag_reasons(flag) if plot >= 0 else ():
            days[plot, reason].add(day)
    counts = pd.Series(table.day).groupby(table.plot).nunique().to_dict()
    for (plot, reason), when in days.items():
        is_general = len(when) == counts[plot] or NO_DAY in when
        dated = reason if is_general else f"{reason} ({listing(map(written, sorted(when)), 3)})"
        flags[plot] = join_flags(flags[plot], dated)
    return flags


def _each(rows: GeoDataFrame, field: str, change: Callable[[str], str]) -> np.ndarray:
    cells = texts(rows, field)
    changed = {cell: change(cell) for cell in set(cells)}
    return np.array([changed[cell] for cell in cells], object)


def _days(rows: GeoDataFrame, field: str, has_value: np.ndarray) -> np.ndarray:
    cells = texts(rows, field)
    days = np.array([date.toordinal() if date else NO_DAY for date in parse_dates(cells)])
    if (undated := (days == NO_DAY) & has_value).any():
        cell = cells[undated.argmax()]
        problem = f"'{cell}' in '{field}' is not a date" if cell else f"A row has a value but nothing in '{field}'"
        raise PlotScoreError(f"{problem}. Write each row's date as in 2026-06-24.")
    return days


def _refuse_shared_ids(rows: GeoDataFrame, shapes: np.ndarray, table: LongTable, id_field: str) -> None:
    """Rows of two plots must not be joined into one curve, even if their dates differ."""

    def refuse(plot: int, how: str) -> None:
        raise PlotScoreError(
            f"The rows with {id_field} {table.label[plot]} {how}, so they are not one plot. Choose an id that is "
            f"different for every plot. {SEVERAL_TRIALS}"
        )

    # By their boxes, so that outlines which were moved a little for each flight are still one plot.
    boxes = pd.DataFrame(shapely.bounds(shapes)).groupby(table.plot)
    apart = (boxes.max().to_numpy()[:, :2] >= boxes.min().to_numpy()[:, 2:]) & (boxes.nunique().to_numpy()[:, :2] > 1)
    for plot in boxes.size().index[apart.any(axis=1)]:
        if plot >= 0:
            refuse(plot, "lie in different places")
    for name in identity_columns(list(rows.columns)):
        cells = pd.Series(_each(rows, name, lambda text: name_key(id_key(text))))
        counts = cells[(cells != "") & (table.plot >= 0)].groupby(pd.Series(table.plot)).nunique()
        if (counts > 1).any():
            refuse(int(counts.idxmax()), f"differ in '{name}'")
