"""A trained model's verdict on lodging, in the columns that lodging from height has."""

from __future__ import annotations

import datetime
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..columns import FLAG, join_flags
from ..errors import PlotScoreError
from ..feedback import Feedback
from ..models.card import Inputs, Trait
from .model_fit import Matching

_HIGHEST_RATING = 10
# For a model that has no chance of lodging to give: on the 0-100 score, and as a share of a rating's scale.
_LODGED_SCORE, _LODGED_RATING = 5, 0.5
_DISAGREEMENT = 30  # points of the score


def check_after_storm(inputs: Inputs, matching: Matching, storm: datetime.date | None) -> None:
    """A model that sees only standing crop would call every plot standing."""
    seen = [flight.date for trained, flight in matching.pairs(inputs) if trained.reliance and flight.date]
    if storm and seen and max(seen) < storm:
        raise PlotScoreError(
            f"The model looks no later in the season than {max(seen)}, when the crop still stood. "
            "Run this without the model, or train one on these flights."
        )


def lodging_columns(scores: pd.DataFrame, trait: Trait, feedback: Feedback) -> pd.DataFrame:
    """`lodged` and, if the model gives a degree of lodging, `lodg_score`."""
    score = scores["score"]
    if trait.labels:
        feedback.info(f"Lodged means '{trait.labels[1]}'. The model gives no severity, so lodg_score is from height.")
        return pd.DataFrame({"lodged": _yes(score, 0.5)})
    if trait.lowest < 0 or trait.highest > 100:
        raise PlotScoreError(
            f"The model predicts {trait.name} from {trait.lowest:g} to {trait.highest:g}, which is no lodging score. "
            "Use it in 'Score plots'."
        )
    lodged_from = _LODGED_SCORE
    if trait.highest <= _HIGHEST_RATING:
        feedback.warn(
            f"The model's {trait.name} is a rating, so lodg_score puts {trait.lowest:g} at 0 and {trait.highest:g} at "
            "100. If your scale reaches further, give its ends when you train the model."
        )
        score, lodged_from = 100 * (score - trait.lowest) / (trait.highest - trait.lowest), int(100 * _LODGED_RATING)
    if "chance" not in scores:
        feedback.info(f"The model learnt from few standing plots, so lodged means a lodg_score from {lodged_from}.")
        return pd.DataFrame({"lodged": _yes(score, lodged_from), "lodg_score": score})
    return pd.DataFrame({"lodged": _yes(scores["chance"], 0.5), "lodg_score": score})


def overrule(by_height: pd.DataFrame, by_model: pd.DataFrame, flags: Sequence[str | None]) -> pd.DataFrame:
    """The model's columns in place of those from height, with a flag where the two are far apart."""
    merged = by_height.assign(**by_model)
    apart = np.abs(merged["lodg_score"] - by_height["lodg_score"]) > _DISAGREEMENT
    doubts = np.where(apart, "the model and the heights disagree", "")
    return merged.assign(**{FLAG: list(map(join_flags, flags, doubts, by_height[FLAG].fillna("")))})


def _yes(values: pd.Series, least: float) -> pd.Series:
    return (values >= least).astype("Int64").mask(values.isna())
