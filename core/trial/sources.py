"""Which of a trait's values were predicted by a model, going by the columns beside it."""

from __future__ import annotations

import re

import numpy as np
from geopandas import GeoDataFrame

from ..plots.attributes import texts
from ..plots.predictions import beside
from ..tables import is_missing

OBSERVED, PREDICTED, MIXED = "observed", "predicted", "mixed"
_FROM_A_MODEL = ["predicted", "held-out"]


def are_predicted(plots: GeoDataFrame, trait: str) -> np.ndarray:
    """For each row. A score without an interval, among scores that have one, was typed in."""
    if source := _source_column(plots, trait):
        return _from_a_model(plots, source)
    if _has_interval(plots, trait):
        with_interval = np.array([not is_missing(cell) for cell in texts(plots, beside(plots, trait, "lo"))])
        return np.asarray(with_interval | (not with_interval.any()))
    stem, _, suffix = trait.rpartition("_")
    if suffix.lower() in ("lo", "hi", "chance", "corrected") and stem.lower() in map(str.lower, plots.columns):
        return are_predicted(plots, stem)
    return np.zeros(len(plots), bool)


def _source_column(plots: GeoDataFrame, trait: str) -> str:
    """Training's `source` describes its own scores, and not the observed ones beside them. Any other describes all."""
    if (own := beside(plots, trait, "source")) and _from_a_model(plots, own).any():
        return own
    names = [str(name) for name in plots.columns]
    for at, name in enumerate(names):
        if re.fullmatch(r"source(_\d+)?", name, re.IGNORECASE) and _from_a_model(plots, name).any():
            scores = [one for one in names[:at][::-1] + names[at:] if _is_score(plots, one)]
            is_mixed = "observed" in map(str.lower, texts(plots, name))
            if not scores or trait.lower() in map(str.lower, scores[:1] + names[at - 1 : at] * is_mixed):
                return name
    return ""


def _from_a_model(plots: GeoDataFrame, source: str) -> np.ndarray:
    return np.isin([cell.lower() for cell in texts(plots, source)], _FROM_A_MODEL)


def _has_interval(plots: GeoDataFrame, name: str) -> bool:
    return bool(beside(plots, name, "lo") and beside(plots, name, "hi"))


def _is_score(plots: GeoDataFrame, name: str) -> bool:
    return bool(re.fullmatch(r"score(_\d+)?", name, re.IGNORECASE)) or _has_interval(plots, name)
