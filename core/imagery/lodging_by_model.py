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
_LODGED_SCORE = 5  # of 100, for a model that has no chance of lodging to give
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
    is_rating = trait.highest <= _HIGHEST_RATING
    if trait.unaffected is None:
        least = (trait.lowest + trait.highest) / 2 if is_rating else _LODGED_SCORE
        feedback.info(
            f"The model learnt from few plots at the foot of its scale, so lodged means a score from {least:g}."
        )
        if is_rating:
            feedback.warn(
                "It is not clear which rating means standing, so lodg_score is from height. The rating is in score."
            )
        return pd.DataFrame({"lodged": _yes(score, least)} | ({} if is_rating else {"lodg_score": score}))
    if is_rating:
        feedback.warn(
            f"The model's {trait.name} is a rating, so lodg_score puts {trait.unaffected:g} at 0 and {trait.highest:g} "
            "at 100. If your scale reaches further, give its ends when you train the model."
        )
        score = (100 * (score - trait.unaffected) / (trait.highest - trait.unaffected)).clip(0)
    return pd.DataFrame({"lodged": _yes(scores["chance"], 0.5), "lodg_score": score})


def overrule(by_height: pd.DataFrame, by_model: pd.DataFrame, flags: Sequence[str | None]) -> pd.DataFrame:
    """The model's columns in place of those from height, with a flag where the two are far apart."""
    merged = by_height.assign(**by_model)
    apart = np.abs(merged["lodg_score"] - by_height["lodg_score"]) > _DISAGREEMENT
    doubts = np.where(apart, "the model and the heights disagree", "")
    return merged.assign(**{FLAG: list(map(join_flags, flags, doubts, by_height[FLAG].fillna("")))})


def _yes(values: pd.Series, least: float) -> pd.Series:
    return (values >= least).astype("Int64").mask(values.isna())
