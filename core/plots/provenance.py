"""Whether a column of predictions came from a model that was trained on the same plots, as far as can be told."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..models.card import Card
from .attributes import texts
from .origins import SOURCE
from .predictions import beside

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_INTERVAL_END = r".*_(lo|hi)(_\d+)?"


@dataclass(frozen=True)
class Provenance:
    held_out: bool | None  # None if unknown
    explanation: str


def provenance(plots: GeoDataFrame, predicted: str, observed: str, scores: np.ndarray, card: Card | None) -> Provenance:
    """`plots` are those compared, and `scores` what was observed in them."""
    names, score = [str(name).lower() for name in plots.columns], predicted.lower().removesuffix("_label")
    trained: dict[str, int] = {}  # by the column of scores that training wrote: how many of these plots it learnt from
    for at, name in enumerate(names):
        if (
            re.fullmatch(SOURCE, name)
            and (sources := texts(plots, name))
            and set(sources) <= {"held-out", "predicted", ""}
        ):
            # Training writes `source` just after its own scores. Scoring again adds columns, and leaves it there.
            own = next((one for one in reversed(names[:at]) if not re.fullmatch(_INTERVAL_END, one)), "")
            if any(sources) and (own == score or beside(plots, own, "lo")):
                trained[own] = sources.count("held-out")
    if score in trained:
        others = len(plots) - trained[score]
        if not others:
            return Provenance(
                True, "These are held-out scores: each came from a model that had not seen the plot's group."
            )
        return Provenance(
            True,
            f"No score came from a model that had seen its plot. For {others:,} of them the model may have seen other "
            "plots of the same line, so new lines may be scored less well.",
        )
    is_same_trait = card is not None and card.trait.name.lower() == observed.lower()
    if card and is_same_trait and _are_its_plots(card, scores):
        return Provenance(
            False,
            f"The model was trained on these {len(scores):,} scores, so the figures here are too good. On plots that "
            f"it had not seen, it has {card.validation.model.headline}.",
        )
    if any(trained.values()) and beside(plots, score, "lo"):
        own = max(trained, key=trained.__getitem__)
        return Provenance(
            False,
            f"The source column shows that {trained[own]:,} of these plots were used in training, and '{predicted}' "
            f"is not the held-out score. If it came from that model, the figures here are too good: evaluate '{own}' "
            "instead. If it came from another, they stand.",
        )
    unknown = "PlotScore cannot tell whether a model was trained on these plots. If so, the figures here are too good."
    if card and is_same_trait:
        unknown += (
            f" This model learnt a column of the same name from {card.validation.plots:,} plots, and had "
            f"{card.validation.model.headline} on those held out."
        )
    return Provenance(None, unknown)


def _are_its_plots(card: Card, scores: np.ndarray) -> bool:
    """The card keeps no plots, but its figures give away the number and variance of their scores."""
    accuracy = card.validation.model.accuracy
    return len(scores) == card.validation.plots and math.isclose(scores.var() * (1 - accuracy.r2), accuracy.rmse**2)
