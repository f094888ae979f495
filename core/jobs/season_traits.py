from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from .. import limits
from ..choices import DEFAULT_TRIAL_FIELD
from ..columns import DATE, FLAG, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..plots.attributes import field_named, visual_scores
from ..plots.origins import PREDICTED, is_prediction
from ..plots.outlines import refuse_empty
from ..plots.plain_tables import as_layer
from ..trial.curve import Curve, written
from ..trial.long_table import NO_DAY, SEVERAL_TRIALS, LongTable, earlier_flags, long_table
from ..trial.season_columns import CROSSINGS, SUMMARIES, result_names

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_LONGEST_SEASON = 366  # days


@dataclass(frozen=True)
class SeasonTraits:
    table: pd.DataFrame  # a row per plot, with the index of its first row
    plot_of_row: list[int]  # each input row's place in the table, or -1 for an empty line


def season_traits(
    plots: GeoDataFrame,
    id_field: str,
    traits: Sequence[str],
    threshold: float | None = None,
    sown: datetime.date | None = None,
    date_field: str = DATE,
    trial: str = "",
    area_from: datetime.date | None = None,
    area_to: datetime.date | None = None,
    average_repeats: bool = False,
    missed: Mapping[str, Sequence[int]] | None = None,
    short_names: bool = False,
    feedback: Feedback = LOG,
) -> SeasonTraits:
    """Sum up each plot's curve of each trait, from a layer or plain table with a row per plot and date.

    When `plots` are only a selection, `missed` lists by trait the empty rows on whose date other plots have a value.
    """
    traits = list({name.lower(): name for name in traits}.values())
    if not traits:
        raise PlotScoreError("Choose at least one trait, such as ndvi_mean or a disease score.")
    refuse_empty(plots)
    limits.refuse_beyond(len(plots), limits.PLOTS, "rows")
    plots = as_layer(plots)
    trial = trial or field_named(plots, DEFAULT_TRIAL_FIELD)
    values = {name: visual_scores(plots, name) for name in traits}
    table = long_table(plots, id_field, date_field, trial, ~np.isnan(list(values.values())).all(axis=0))
    _check_dates(table, sown, feedback)
    is_flown = {name: ~np.isnan(values[name]) | plots.index.isin((missed or {}).get(name, [])) for name in traits}
    days = {name: np.unique(table.day[is_flown[name] & (table.day != NO_DAY)]) for name in traits}
    if all(len(one) < 2 for one in days.values()):
        raise PlotScoreError(f"A season needs values of {listing(traits)} on at least two dates.")
    dates = [datetime.date.fromordinal(day) for day in np.unique(np.concatenate(list(days.values())))]
    names = result_names(traits, dates, short_names)
    kinds = [*SUMMARIES, *(CROSSINGS if threshold is not None else ())]
    trials = table.trial[table.first_row]
    zero = _day_zero(table, sown, feedback)

    columns: dict[str, np.ndarray] = {}
    reasons: list[list[str]] = [[] for _ in table.label]
    for name, step in zip(traits, feedback.part(0.2, 1).parts(len(traits)), strict=True):
        by_date = _by_date(table, name, values[name], days[name], average_repeats)
        found = {kind: np.full(len(trials), np.nan) for kind in kinds}
        for one in dict.fromkeys(trials):
            title = f"'{name}' in {one}" if one else f"'{name}'"
            is_own = table.trial == one
            flown = np.isin(days[name], table.day[is_own & is_flown[name]])
            season, members = days[name][flown].tolist(), np.flatnonzero((trials == one) & ~table.is_excluded)
            span = _span(title, season, table.day[is_own], area_from, area_to, feedback)
            for plot, row in zip(members, by_date[np.ix_(members, flown)].tolist(), strict=True):
                curve = Curve(season, row, span, threshold)
                reasons[plot] += [f"{name}: {reason}" for reason in curve.reasons]
                for kind, value in curve.found.items():
                    found[kind][plot] = value
            if lacking := np.isnan(found["auc"][members]).sum():
                feedback.warn(
                    f"{lacking} of {len(members)} plots have no area of {title}, as their values do not span the "
                    "season. To compare them all, choose dates that they do span (AREA_FROM and AREA_TO)."
                )
        for kind in (kind for kind in kinds if kind.endswith("_day")):
            found[kind.replace("_day", "_date")] = _as_dates(found[kind])
            found[kind] -= zero
        columns.update({names[name, kind]: found[kind] for kind in kinds})
        columns.update({names[name, written(day)]: by_date[:, at] for at, day in enumerate(days[name])})
        if is_prediction(plots, name):
            columns[f"{names[name, 'auc'].removesuffix('_auc')}_source"] = np.full(len(trials), PREDICTED)
        if short_names:
            feedback.info(f"The columns of '{name}' have short names, such as {names[name, 'auc']}.")
        step.progress(1)

    flags = [
        join_flags(*(["excluded in review"] if is_out else own), earlier)
        for own, is_out, earlier in zip(reasons, table.is_excluded, earlier_flags(plots, table), strict=True)
    ]
    result = pd.DataFrame({**columns, FLAG: pd.array(flags, "string")}, plots.index[table.first_row])
    return SeasonTraits(result, table.plot.tolist())


def _check_dates(table: LongTable, sown: datetime.date | None, feedback: Feedback) -> None:
    days = pd.Series(table.day)[table.day != NO_DAY]
    limits.refuse_beyond(days.nunique(), limits.FLIGHTS, "dates")
    for first, last in days.groupby(pd.Series(table.trial)).agg(["min", "max"]).to_numpy():
        if last - first > _LONGEST_SEASON:
            feedback.warn(f"The dates run from {written(first)} to {written(last)}, over a year. {SEVERAL_TRIALS}")
        if sown and not last >= sown.toordinal() >= first - _LONGEST_SEASON:
            raise PlotScoreError(
                f"The sowing date {sown} does not fit dates from {written(first)} to {written(last)}. Correct it, "
                "or leave it empty."
            )


def _day_zero(table: LongTable, sown: datetime.date | None, feedback: Feedback) -> np.ndarray:
    """For each plot, the day from which days are counted."""
    if sown:
        feedback.info(f"Days are counted from sowing, on {sown}.")
        if len(set(table.trial[table.first_row])) > 1:
            feedback.warn("Every trial is given that sowing date. If they differ, run each trial on its own.")
        return np.full(len(table.label), sown.toordinal())
    feedback.info("Days are days of the year, and run on past 365 in a season that crosses the new year.")
    dated = table.day != NO_DAY
    starts = pd.Series(table.day[dated]).groupby(table.trial[dated]).min()
    eves = starts.map(lambda day: datetime.date.fromordinal(day).replace(month=1, day=1).toordinal() - 1)
    return np.asarray(eves.reindex(table.trial[table.first_row]), float)


def _by_date(table: LongTable, name: str, values: np.ndarray, days: np.ndarray, average: bool) -> np.ndarray:
    """A row for each plot and a column for each day."""
    counted = ~np.isnan(values) & ~table.is_excluded[table.plot]
    cells = pd.Series(values[counted]).groupby([table.plot[counted], table.day[counted]]).agg(["min", "max", "mean"])
    differs = cells["min"] != cells["max"]
    if differs.any() and not average:
        plot, day = differs.idxmax()
        raise PlotScoreError(
            f"Plot {table.label[plot]} has different values of '{name}' on {written(day)}. {SEVERAL_TRIALS} If they "
            "are samples from one plot, tick 'Average repeated values' (AVERAGE_REPEATS). Otherwise keep one."
        )
    by_date = np.full((len(table.label), len(days)), np.nan)
    places = cells.index.get_level_values(0), np.searchsorted(days, cells.index.get_level_values(1))
    by_date[places] = cells["mean"].where(differs, cells["min"])
    return by_date


def _span(
    title: str,
    season: Sequence[int],
    listed: np.ndarray,
    start: datetime.date | None,
    end: datetime.date | None,
    feedback: Feedback,
) -> tuple[int, int]:
    """The days between which the area is taken: the same for all of a trial's plots."""
    if empty := sorted(set(np.unique(listed).tolist()) - {NO_DAY, *season}):
        feedback.warn(f"No plot has {title} on {listing(map(written, empty))}, so its season leaves that out.")
    if len(season) < 2:
        return NO_DAY, NO_DAY
    first, last = start.toordinal() if start else season[0], end.toordinal() if end else season[-1]
    if first >= last:
        raise PlotScoreError(
            f"The area of {title} would run from {written(first)} to {written(last)}. Choose a start before its end."
        )
    feedback.info(f"The area of {title} runs from {written(first)} to {written(last)}: {last - first} days.")
    return first, last


def _as_dates(days: np.ndarray) -> np.ndarray:
    return np.asarray(pd.to_datetime(np.floor(days + 0.5) - _EPOCH, unit="D"))
