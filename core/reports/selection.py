"""What would happen if lines were kept or discarded on the predictions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..models.measures import once_each, rank_correlation
from .comparison import Comparison

_SHARE = 0.2
_FEWEST_LINES = 10
_MOST_REPLICATES = 12  # in a trial; larger groups are blocks or sites, whose means would flatter the predictions


@dataclass(frozen=True)
class Picked:
    """The fifth that the predictions put at one end. Ties make the counts fractions: those expected by drawing lots."""

    count: int
    right: float  # observed in that fifth too, or tied with it
    by_chance: float
    opposite: float  # observed in the fifth at the other end, or tied with it


@dataclass(frozen=True)
class Selection:
    unit: str  # lines or plots
    total: int
    highest: Picked
    lowest: Picked
    rank_correlation: float


def selection(comparison: Comparison, groups_are_lines: bool) -> Selection:
    """By each line's mean. Pooled plots are first taken relative to their trial's mean."""
    table = pd.DataFrame({"observed": comparison.observed, "predicted": comparison.predicted})
    if comparison.is_pooled:
        table -= table.groupby(comparison.trials).transform("mean")
    replicates = table.groupby([comparison.trials, comparison.groups]).size().median()
    by_line = groups_are_lines and len(set(comparison.groups)) >= _FEWEST_LINES and replicates <= _MOST_REPLICATES
    means = table.groupby(comparison.groups).mean() if by_line else table
    observed, predicted = means.to_numpy().round(10).T
    return Selection(
        "lines" if by_line else "plots",
        len(means),
        _highest(observed, predicted),
        _highest(-observed, -predicted),
        float(rank_correlation(observed, predicted, once_each(observed))[0]),
    )


def _highest(observed: np.ndarray, predicted: np.ndarray) -> Picked:
    count = max(round(_SHARE * len(observed)), 1)
    cut, ordered = np.sort(predicted)[-count], np.sort(observed)
    picked = (predicted > cut) + (predicted == cut) * (count - np.sum(predicted > cut)) / np.sum(predicted == cut)
    deserving, opposite = observed >= ordered[-count], (observed <= ordered[count - 1]) & (observed < ordered[-count])
    return Picked(count, float(picked @ deserving), float(count * deserving.mean()), float(picked @ opposite))
