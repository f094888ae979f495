"""The plots on which predictions can be checked, each counted once."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ..choices import DEFAULT_TRIAL_FIELD
from ..columns import DATE, find_id_field
from ..errors import PlotScoreError, listing
from ..models.validation import number_groups
from .attributes import NO_TRIAL, excluded, field_named, iso_dates, names_in, plot_labels, texts
from .predictions import read_pair

_FEWEST_PLOTS = 5
_GENOTYPE = "genotype"


@dataclass(frozen=True)
class ComparedPlots:
    """Each array has a value for every row of the layer."""

    predicted_name: str
    group: str  # the column, if any
    labels: list[str]
    observed: np.ndarray
    predicted: np.ndarray
    groups: np.ndarray
    trials: np.ndarray
    reasons: pd.Series  # why a row does not count, or None
    shown: np.ndarray  # a mask of one row for each plot: the one that counts, if any does
    places: GeoSeries | np.ndarray | None  # of the rows shown: outlines, or rows and columns

    @property
    def counted(self) -> np.ndarray:
        return np.asarray(self.reasons.isna())

    @property
    def errors(self) -> np.ndarray:
        return np.asarray(self.predicted - self.observed)


def compared_plots(
    plots: GeoDataFrame,
    observed: str,
    predicted: str,
    positive: str,
    group: str,
    trial: str,
    date: datetime.date | None,
) -> ComparedPlots:
    if observed.lower() == predicted.lower():
        raise PlotScoreError(f"'{observed}' is both the observed and the predicted column. Choose two columns.")
    group, trial = group or field_named(plots, _GENOTYPE), trial or field_named(plots, DEFAULT_TRIAL_FIELD)
    trials = np.array([name or NO_TRIAL for name in names_in(plots, trial)], object)
    dates = np.array(iso_dates(plots))
    if date and str(date) not in dates:
        raise PlotScoreError(f"No row has the date {date}. There are {listing(np.unique(texts(plots, DATE)))}.")
    reasons = pd.Series([None] * len(plots), dtype=object)

    def leave_out(rows: np.ndarray, reason: str) -> None:
        reasons[rows & reasons.isna().to_numpy()] = reason

    leave_out(excluded(plots), "excluded in review")
    leave_out((dates != str(date)) & bool(date), "of another date")
    seen, said, wanted = np.full(len(plots), np.nan), np.full(len(plots), np.nan), reasons.isna().to_numpy()
    seen[wanted], said[wanted], labels = read_pair(plots[wanted], observed, predicted, positive)
    leave_out(np.isnan(seen), "no observed score")
    leave_out(np.isnan(said), "no predicted score")

    rows = pd.DataFrame({"plot": _identities(plots), "trial": trials, "seen": seen, "said": said, "date": dates})
    is_repeat = rows[reasons.isna()].duplicated(["plot", "trial", "seen", "said"])
    leave_out(is_repeat.reindex(rows.index, fill_value=False).to_numpy(), "repeats another row")
    _check(plots, rows[reasons.isna()], observed, predicted)
    counted_first = rows.iloc[reasons.notna().to_numpy().argsort(kind="stable")]
    shown = ~counted_first.duplicated(["plot", "trial"]).sort_index().to_numpy()
    if group and not any(texts(plots, group)):
        group = ""
    groups = number_groups(texts(plots, group)) if group else np.arange(len(plots))
    return ComparedPlots(predicted, group, labels, seen, said, groups, trials, reasons, shown, _places(plots[shown]))


def _grid_columns(plots: GeoDataFrame) -> tuple[str, str]:
    return field_named(plots, "row"), field_named(plots, "col", "column")


def _identities(plots: GeoDataFrame) -> list[object]:
    """What rows of the same plot share: an outline, or else an id, row and column. Failing those, the row's number."""
    columns = list(filter(None, [find_id_field(plots.columns), *_grid_columns(plots)]))
    is_enough = find_id_field(plots.columns) or len(columns) == 2
    names = list(zip(*(texts(plots, one) for one in columns), strict=True)) if is_enough else [()] * len(plots)
    shapes = plots.geometry.to_numpy()
    outlines = shapely.to_wkb(np.where(shapely.is_empty(shapes), None, shapes))
    return [one or (name if any(name) else at) for at, (one, name) in enumerate(zip(outlines, names, strict=True))]


def _check(plots: GeoDataFrame, rows: pd.DataFrame, observed: str, predicted: str) -> None:
    repeats, per_date = rows[rows.duplicated(["plot", "trial"], keep=False)], rows["date"].value_counts()
    is_nameless_and_long = len(per_date) > 1 == per_date.nunique() and all(isinstance(one, int) for one in rows["plot"])
    if repeats["date"].nunique() > 1 or is_nameless_and_long:
        raise PlotScoreError(
            f"This layer has a row for each plot and date ({listing(sorted(per_date.index))}), so plots would count "
            "several times. Choose the date to evaluate (DATE)."
        )
    if len(repeats):
        raise PlotScoreError(
            f"Plot {plot_labels(plots)[repeats.index[0]]} has several rows with different scores. Keep one row for "
            "each plot, or, if they are of different sites or seasons, choose the column that says so (TRIAL)."
        )
    if len(rows) < _FEWEST_PLOTS:
        raise PlotScoreError(
            f"Only {len(rows)} plots have both '{observed}' and '{predicted}'. At least {_FEWEST_PLOTS} are needed, "
            "and thirty or more give a much surer answer."
        )
    if rows["seen"].nunique() == 1:
        raise PlotScoreError(f"Every plot compared has the same '{observed}', so there is nothing to tell apart.")


def _places(plots: GeoDataFrame) -> GeoSeries | np.ndarray | None:
    if (shapely.area(plots.geometry.to_numpy()) > 0).any():
        return plots.geometry
    columns = _grid_columns(plots)
    if not all(columns):
        return None
    places = np.column_stack([pd.to_numeric(np.array(texts(plots, one), object), errors="coerce") for one in columns])
    return places if np.isfinite(places).all(axis=1).any() else None
