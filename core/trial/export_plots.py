"""The plots as every export sees them: a row each, with a column per trait and date."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
from geopandas import GeoDataFrame

from ..columns import (
    COLS,
    EXCLUDED,
    FLAG,
    GENOTYPES,
    PREDICTED_SUFFIX,
    RANGES,
    REVIEW,
    ROWS,
    called,
    find_column,
    flag_reasons,
    free_name,
    join_flags,
)
from ..field_book.names import PRIORITY, WALK
from ..field_book.values import CODE
from ..plots.attributes import as_numbers, field_names, iso_dates, optional_texts, texts

Cell = float | str | None

NO_ID, REPEATED_ID = "no id", "same id as another plot"
# What the columns that describe a plot are called, in the order in which they are exported.
_SPELLINGS = {
    WALK: (WALK,),
    PRIORITY: (PRIORITY,),
    "trial": ("trial",),
    "row": ROWS,
    "col": COLS,
    "range": RANGES,
    "genotype": GENOTYPES,
    "rep": ("rep", "replicate", "replication", "repnumber", "repid"),
    "block": ("block", "blocknumber", "subblock"),
    "treatment": ("treatment",),
    "check": ("check", "ischeck", "isacontrol"),
    REVIEW: (REVIEW,),
}
_NAMES = ("id", "trial", "genotype")  # text, even where they look like numbers


@dataclass(frozen=True)
class Trait:
    name: str  # of its column in the layer
    date: str  # empty if it has none
    heading: str
    values: list[Cell]
    is_predicted: bool


@dataclass(frozen=True)
class ExportedPlots:
    features: GeoDataFrame  # the first row of each plot
    names: dict[str, str]  # the layer's column for each role, such as genotype, that it has
    columns: dict[str, list[Cell]]  # by role
    traits: list[Trait]
    flags: list[str | None]
    row_count: int  # in the layer, which may have a row per plot and date

    @property
    def excluded(self) -> list[bool]:
        return [str(one).lower() == EXCLUDED for one in self.role(REVIEW)]

    @property
    def labels(self) -> list[str]:
        return [str(one or f"feature {key}") for one, key in zip(self.columns["id"], self.features.index, strict=True)]

    def role(self, role: str) -> list[Cell]:
        return self.columns.get(role, [None] * len(self.features))

    def headed(self, *roles: str) -> list[tuple[str, list[Cell]]]:
        """The columns of these roles, or of all, under the layer's own names."""
        return [(self.names[role], self.columns[role]) for role in roles or self.names if role in self.names]


def exported_plots(
    plots: GeoDataFrame, chosen: dict[str, str], traits: Sequence[str], predicted: Collection[str]
) -> ExportedPlots:
    """`chosen` has the user's columns by role, the id's at least. The other roles are recognised."""
    fields = field_names(plots)
    names = {"id": find_column(fields, chosen["id"])}
    for role, spellings in _SPELLINGS.items():
        given = chosen.get(role)
        unused = [name for name in fields if name not in (*traits, *names.values())]
        if found := [find_column(fields, given)] if given else called(unused, spellings):
            names[role] = found[0]
    by_role = {role: cells(plots, name, as_text=role in _NAMES) for role, name in names.items()}
    dates = iso_dates(plots)
    groups = _rows_of_each_plot(plots, by_role, dates)
    columns = {role: [_first(values, rows) for rows in groups] for role, values in by_role.items()}
    if REVIEW in columns:  # on any date
        for plot, rows in enumerate(groups):
            if any(str(by_role[REVIEW][row]).lower() == EXCLUDED for row in rows):
                columns[REVIEW][plot] = EXCLUDED

    exported: list[Trait] = []
    for name in traits:
        by_date = _by_date(cells(plots, name), dates, groups)
        for date, values in by_date.items():
            heading = f"{name}_{date.replace('-', '_') or 'undated'}" if len(by_date) > 1 else name
            if name in predicted and PREDICTED_SUFFIX not in heading.lower():
                heading += PREDICTED_SUFFIX
            taken = [*names.values(), FLAG, *(one.heading for one in exported)]
            exported.append(Trait(name, date, free_name(heading, taken), values, name in predicted))

    notes = optional_texts(plots, FLAG)
    flags = [
        join_flags(_flag(rows, notes, dates), fault) for rows, fault in zip(groups, _id_faults(columns), strict=True)
    ]
    return ExportedPlots(plots.iloc[[rows[0] for rows in groups]], names, columns, exported, flags, len(plots))


def cells(plots: GeoDataFrame, name: str, as_text: bool = False) -> list[Cell]:
    """A column as numbers if it holds nothing else, and otherwise as the text that it is."""
    if not as_text and plots[name].dtype.kind in "iuf":
        return [None if pd.isna(one) or math.isinf(one) else float(one) for one in plots[name]]
    written = texts(plots, name)
    if not as_text and not any(map(CODE.fullmatch, written)):
        with suppress(ValueError):
            return list(as_numbers(written))
    return [text or None for text in written]


def _rows_of_each_plot(plots: GeoDataFrame, by_role: dict[str, list[Cell]], dates: Sequence[str]) -> list[list[int]]:
    """A plot has one row a date at most. Those whose ids do not tell them apart are told apart by their outlines."""
    keys = pd.DataFrame({role: by_role[role] for role in (*_NAMES, "row", "col") if role in by_role}, dtype=object)
    keys = keys.fillna("").assign(date=dates)
    identity = list(keys.columns.drop("date"))
    is_unclear = keys.duplicated(keep=False).groupby([keys[role] for role in identity], sort=False).transform("any")
    keys["outline"] = pd.Series(plots.geometry.to_wkb().to_numpy()).where(is_unclear | (keys["id"] == "")).fillna("")
    keys["copy"] = keys.groupby(list(keys.columns), sort=False).cumcount()
    groups: dict[tuple[object, ...], list[int]] = {}
    for row, key in enumerate(keys.drop(columns="date").itertuples(index=False, name=None)):
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _first(values: Sequence[Cell], rows: Sequence[int]) -> Cell:
    return next((values[row] for row in rows if values[row] is not None), None)


def _by_date(values: Sequence[Cell], dates: Sequence[str], groups: Sequence[list[int]]) -> dict[str, list[Cell]]:
    """A trait such as yield, which a long layer only repeats on each date, counts once."""
    if all(values[row] == values[rows[0]] for rows in groups for row in rows):
        return {dates[0] if len(set(dates)) == 1 else "": [values[rows[0]] for rows in groups]}
    by_date: dict[str, list[Cell]] = {date: [None] * len(groups) for date in sorted(set(dates))}
    for plot, rows in enumerate(groups):
        for row in rows:
            by_date[dates[row]][plot] = values[row]
    return by_date


def _flag(rows: Sequence[int], notes: Sequence[str], dates: Sequence[str]) -> str | None:
    """A reason that holds on only some dates says which."""
    seen: dict[str, list[str]] = {}
    for row in rows:
        for reason in flag_reasons(notes[row]):
            seen.setdefault(reason, []).append(dates[row])
    return join_flags(*(one if len(days) >= len(rows) else f"{one} ({', '.join(days)})" for one, days in seen.items()))


def _id_faults(columns: dict[str, list[Cell]]) -> list[str | None]:
    keys = pd.DataFrame({role: columns[role] for role in ("trial", "id") if role in columns})
    return [
        NO_ID if one is None else REPEATED_ID if is_repeated else None
        for one, is_repeated in zip(columns["id"], keys.duplicated(keep=False), strict=True)
    ]
