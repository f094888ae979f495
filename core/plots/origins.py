"""Which values came from a model or from imagery, going by the columns beside them."""

from __future__ import annotations

import re

import numpy as np
from geopandas import GeoDataFrame

from ..columns import PREDICTED_SUFFIX
from ..tables import is_missing
from .attributes import texts
from .predictions import beside

OBSERVED, PREDICTED, MIXED = "observed", "predicted", "mixed"
SOURCE = r"source(_\d+)?"  # the column that says so, perhaps renamed in a clash
_FROM_A_MODEL = ["predicted", "held-out"]
# What scoring, the trial analysis and season traits make of a score.
_FROM_A_SCORE = re.compile(
    r"(.+?)_(?:lo|hi|label|chance|uncertainty|corrected|trend|residual|auc|avg|max|growth|senescence|\d{8}"
    r"|peak|(?:peak|rise|fall)_(?:day|date))(_\d+)?"
)
# Results whose names a field book may use too, and a column that always comes with each.
_MEASURED_WITH = {"height": "volume", "cover": "valid", "lodged": "lodged_pct", "lodg_score": "lodged_pct"}


def are_predicted(plots: GeoDataFrame, trait: str) -> np.ndarray:
    """For each row. A score without an interval, among scores that have one, was typed in."""
    if source := _source_column(plots, trait):
        return _from_a_model(plots, source)
    if _has_interval(plots, trait):
        with_interval = np.array([not is_missing(cell) for cell in texts(plots, beside(plots, trait, "lo"))])
        return np.asarray(with_interval | (not with_interval.any()))
    name, names = trait.lower(), [str(one).lower() for one in plots.columns]
    if part := _FROM_A_SCORE.fullmatch(name):
        return are_predicted(plots, part[1] + (part[2] or "")) | (PREDICTED_SUFFIX in name)
    # Lodging with a model writes its score last.
    is_lodging = name in ("lodged", "lodg_score") and {name, "lodged_pct", "score_lo"} <= set(names)
    return np.full(len(plots), PREDICTED_SUFFIX in name or (is_lodging and names.index("score_lo") > names.index(name)))


def is_prediction(plots: GeoDataFrame, name: str) -> bool:
    return bool(are_predicted(plots, name).any())


def is_measured(plots: GeoDataFrame, name: str) -> bool:
    return _MEASURED_WITH.get(name.lower()) in [one.lower() for one in plots.columns]


def _source_column(plots: GeoDataFrame, trait: str) -> str:
    """Training's `source` describes its own scores, and not the observed ones beside them. Any other describes all."""
    if (own := beside(plots, trait, "source")) and _from_a_model(plots, own).any():
        return own
    names = [str(name) for name in plots.columns]
    for at, name in enumerate(names):
        if re.fullmatch(SOURCE, name, re.IGNORECASE) and _from_a_model(plots, name).any():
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
