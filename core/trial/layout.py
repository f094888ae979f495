"""What each row of a layer says about the trial's design: its line, place, treatment, block, trial and date."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_TRIAL_FIELD
from ..columns import DATE, name_key
from ..dates import AmbiguousDate, parse_dates
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..field_book.names import id_key
from ..number_text import parse_number
from ..plots.attributes import NO_TRIAL, excluded, field_named, names_in, optional_texts, texts
from ..tables import is_missing


@dataclass(frozen=True)
class Layout:
    """`rows` has genotype, row, col, treatment, block, trial, date, check, and `left_out`: a reason, or ""."""

    rows: pd.DataFrame
    treatment: str  # the columns used, if any
    block: str


def read_layout(
    plots: GeoDataFrame,
    genotype: str,
    row: str,
    col: str,
    checks: str,
    treatment: str,
    block: str,
    trial: str,
    feedback: Feedback,
) -> Layout:
    if row.lower() == col.lower():
        raise PlotScoreError(f"'{row}' is both the row and the column. Choose two columns.")
    is_out = excluded(plots)
    rows = pd.DataFrame({"genotype": names_in(plots, genotype)})
    rows["row"], rows["col"] = _places(plots, row, is_out), _places(plots, col, is_out)
    trial = trial or _usual(plots, DEFAULT_TRIAL_FIELD, rows["genotype"])
    treatment = treatment or _usual(plots, "treatment", rows["genotype"])
    treatment = "" if treatment.lower() == trial.lower() else treatment
    block = block or _usual(plots, "block", rows["genotype"])
    for name, field in (("trial", trial), ("treatment", treatment), ("block", block)):
        rows[name] = names_in(plots, field)
        if rows[name].nunique() > 1:
            feedback.info(f"The {name}s in '{field}': {listing(one or '(empty)' for one in sorted(set(rows[name])))}.")
    usual = _usual(plots, DEFAULT_TRIAL_FIELD, rows["genotype"])
    if usual and pd.Series(names_in(plots, usual)).groupby(rows["trial"]).nunique().max() > 1:
        feedback.warn(f"Plots with the same '{trial}' are taken as one field, although their '{usual}' differs.")
    if any(rows["trial"]):
        rows["trial"] = rows["trial"].replace("", NO_TRIAL)
    rows["date"], undated = _dates(plots, rows, feedback)
    rows["check"] = rows["genotype"].isin(_checks(checks, set(rows["genotype"]) - {""}))
    reasons = {
        "excluded in review": is_out,
        "no genotype": rows["genotype"] == "",
        "no row or column": rows["row"].isna() | rows["col"].isna(),
        "no date": undated,
    }
    rows["left_out"] = np.select(list(reasons.values()), list(reasons), "")
    _warn_of_twins(rows["genotype"].unique().tolist(), feedback)
    varies = rows.groupby("trial")[["treatment", "block"]].nunique().max() > 1
    return Layout(rows, treatment if varies["treatment"] else "", block if varies["block"] else "")


def _usual(plots: GeoDataFrame, name: str, lines: pd.Series) -> str:
    """The column of that name, unless it only names the lines again, as an agronomist's `treatment` often does."""
    if not (field := field_named(plots, name)):
        return ""
    pairs = pd.DataFrame({"line": lines, "label": names_in(plots, field)})[lines != ""].drop_duplicates()
    return "" if len(pairs) > 1 and pairs["line"].is_unique and pairs["label"].is_unique else field


def _places(plots: GeoDataFrame, field: str, is_out: np.ndarray) -> np.ndarray:
    cells = pd.Series(texts(plots, field))
    places = cells.map({cell: _whole_number(cell) for cell in cells.unique()})
    if wrong := [cell for cell in cells[places.isna() & ~is_out].unique() if not is_missing(cell)]:
        raise PlotScoreError(
            f"'{field}' must number the rows or columns 1, 2, 3 and so on, but it has {listing(map(repr, wrong), 4)}."
        )
    return places.to_numpy(float)


def _whole_number(cell: str) -> float:
    try:
        return number if (number := parse_number(cell)).is_integer() else np.nan
    except ValueError:
        return np.nan


def _dates(plots: GeoDataFrame, rows: pd.DataFrame, feedback: Feedback) -> tuple[pd.Series, np.ndarray]:
    """The date of each row's analysis, and which rows lack one that they need."""
    field = field_named(plots, DATE)
    cells = pd.Series(["" if is_missing(one) else one for one in optional_texts(plots, DATE)])
    placed = rows.assign(date=cells).dropna(subset=["row", "col"]).drop_duplicates(["trial", "row", "col", "date"])
    # A field book's own date varies from plot to plot. A result's repeats the plots.
    repeated = placed.duplicated(["trial", "row", "col"], keep=False).groupby(placed["trial"]).mean()
    is_long = rows["trial"].isin(repeated.index[repeated > 0.2])
    is_one_day = cells.groupby(rows["trial"]).transform("nunique") == 1
    if not (is_long | is_one_day).all():
        feedback.info(f"The plots have several dates in '{field}', but each has one row, so all are analysed together.")
    try:
        found = parse_dates(cells.tolist())
    except AmbiguousDate:
        if is_long.any():
            raise
        found = [None] * len(cells)
    dates = pd.Series([str(day or "") for day in found]).where(is_long | is_one_day, "")
    if len(wrong := cells[is_long & (cells != "") & (dates == "")].unique()):
        raise PlotScoreError(f"'{field}' has {listing(map(repr, wrong), 4)}. Write dates as 2026-06-05.")
    return dates, np.asarray(is_long & (dates == ""))


def _checks(typed: str, lines: set[str]) -> set[str]:
    known = {name_key(line): line for line in lines}
    parts = (
        one for part in re.split(r"[;\n]", typed) for one in ([part] if name_key(part) in known else part.split(","))
    )
    names = [one.strip() for one in parts if one.strip()]
    if unknown := [name for name in names if name_key(name) not in known]:
        raise PlotScoreError(
            f"No line is called {listing(map(repr, unknown))}. Type the checks' names as they are in the genotype "
            f"column, with commas between them. It has {listing(sorted(lines))}."
        )
    return {known[name_key(name)] for name in names}


def _warn_of_twins(lines: Sequence[str], feedback: Feedback) -> None:
    names = pd.Series(lines)
    if twins := sorted(names[names.map(id_key).duplicated(keep=False)], key=id_key):
        feedback.warn(f"{listing(map(repr, twins))} are taken as different lines. If they are one, spell it one way.")
