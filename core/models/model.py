"""A trained model, its file, and the scores that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ..columns import FLAG, join_flags
from ..errors import PlotScoreError
from ..feedback import Feedback
from .card import CARD_KEY, Card, read_card
from .predictor import Predictor, predictor_type
from .season import Season, statistics_shape
from .standardise import standardise

UNLIKE = "unlike the training plots"

# Flights may be missing as long as that moves a score by no more than this share of the model's usual error.
_BEARABLE_SHIFT = 0.5
# A plot this many times beyond the limit for a flag, such as bare soil among crops, gets no score at all.
_TOO_STRANGE = 1.75
_NORMAL_90 = 1.645


@dataclass(frozen=True)
class Typical:
    """The statistics of the average training plot, and their spread."""

    centre: np.ndarray
    spread: np.ndarray

    def distance(self, season: Season) -> np.ndarray:
        """Each plot's root mean square standard score, over the flights that it has."""
        squares = np.square(standardise(season.statistics, self.centre, self.spread)).mean(axis=(2, 3))
        return np.asarray(np.sqrt(squares.sum(axis=1) / season.present.sum(axis=1).clip(1)))


@dataclass(frozen=True)
class Model:
    card: Card
    predictors: Sequence[Predictor]
    typical: Typical

    @classmethod
    def load(cls, path: Path) -> Model:
        card = read_card(path)
        try:
            tensors = load_file(path)
            if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
                raise ValueError("some weights are not numbers")
            predictors = [
                predictor_type(member.architecture).restore(_under(f"{number}.", tensors), member.settings, card.inputs)
                for number, member in enumerate(card.members)
            ]
            shape = statistics_shape(card.inputs)
            typical = Typical(tensors["typical.centre"].reshape(shape), tensors["typical.spread"].reshape(shape))
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise PlotScoreError(f"The model file {path.name} is damaged or incomplete ({error}).") from error
        return cls(card, predictors, typical)

    def save(self, path: Path) -> None:
        tensors = {"typical.centre": self.typical.centre, "typical.spread": self.typical.spread}
        for number, predictor in enumerate(self.predictors):
            tensors |= {f"{number}.{name}": tensor for name, tensor in predictor.store()[0].items()}
        contiguous = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
        path.write_bytes(save(contiguous, metadata={CARD_KEY: self.card.to_json()}))

    def predict(self, season: Season, feedback: Feedback) -> np.ndarray:
        """The members' weighted sum, before any check."""
        parts = zip(self.card.members, self.predictors, feedback.parts(len(self.predictors)), strict=True)
        return np.sum([member.weight * one.predict(one.features(season, step)) for member, one, step in parts], axis=0)

    def can_score(self, present: np.ndarray) -> np.ndarray:
        """Whether the flights marked along the last axis are enough."""
        bearable = self._shift(present) <= _BEARABLE_SHIFT * self.card.validation.accuracy.rmse
        return np.asarray(bearable & (present.mean(axis=-1) >= 0.5))

    def score_table(self, predicted: np.ndarray, season: Season, flags: Sequence[str | None]) -> pd.DataFrame:
        """Predictions as users get them: on the trait's scale, with intervals, and withheld or flagged if unsound."""
        card, enough = self.card, self.can_score(season.present) & np.isfinite(predicted)
        strangeness = self.typical.distance(season) / card.calibration.farthest_plot
        scored = enough & (strangeness <= _TOO_STRANGE)
        half = np.hypot(card.calibration.interval, _NORMAL_90 * self._shift(season.present))
        score = np.where(scored, predicted, np.nan).clip(card.lowest, card.highest)
        reasons = {
            "too little imagery to score": ~enough,
            f"too {UNLIKE} to score": enough & ~scored,
            UNLIKE: scored & (strangeness > 1),
            "beyond the scores that the model learnt from": np.abs(predicted - score) > half,
        }
        return pd.DataFrame(
            {
                "score": score,
                "score_lo": (score - half).clip(card.lowest),
                "score_hi": (score + half).clip(max=card.highest),
                FLAG: [
                    join_flags(flag, *(reason for reason, applies in reasons.items() if applies[row]))
                    for row, flag in enumerate(flags)
                ],
            }
        )

    def _shift(self, present: np.ndarray) -> np.ndarray:
        return np.asarray(~present @ np.array([flight.reliance for flight in self.card.inputs.flights]))


def _under(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
