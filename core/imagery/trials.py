"""Telling apart the sites and seasons that one flights table and one plot layer hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..choices import DEFAULT_TRIAL_FIELD
from ..errors import PlotScoreError, listing
from ..plots.attributes import texts
from .flights import read_flights
from .source import Imagery

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


@dataclass(frozen=True)
class Trial:
    positions: np.ndarray  # of its plots in the layer
    imagery: Imagery


def trial_names(trials: Sequence[Trial]) -> np.ndarray:
    """For each plot."""
    names = np.empty(sum(len(trial.positions) for trial in trials), object)
    for trial in trials:
        names[trial.positions] = trial.imagery.only_trial
    return names


def split_trials(plots: GeoDataFrame, imagery: Imagery, field: str = "") -> list[Trial]:
    """One trial for each name in the plots' `field`, if the flights table names several; or else one of everything."""
    rows = read_flights(imagery.flights, imagery.folder) if imagery.flights and not imagery.only_trial else []
    flown = {row.trial.lower(): row.trial for row in rows}
    has_field = field or DEFAULT_TRIAL_FIELD in map(str.lower, plots.columns)
    if len(flown.keys() - {""}) <= 1 and not (field and any(flown)):
        return [Trial(np.arange(len(plots)), imagery)]
    if "" in flown:
        raise PlotScoreError("Some rows of the flights table name a trial and some do not. Fill in its trial column.")
    if not has_field:
        raise PlotScoreError(
            f"The flights table names several trials ({listing(flown.values())}). Choose the column that says which "
            "trial each plot belongs to (TRIAL), or select the flights of one trial."
        )
    labels = np.array(texts(plots, field or DEFAULT_TRIAL_FIELD))
    names = np.char.lower(labels)
    if (unflown := ~np.isin(names, list(flown))).any():
        raise PlotScoreError(
            f"Some plots belong to {listing(repr(str(one)) for one in np.unique(labels[unflown]))}, but the flights "
            f"table has only the trials {listing(flown.values())}."
        )
    return [Trial(np.flatnonzero(names == name), replace(imagery, only_trial=flown[name])) for name in np.unique(names)]
