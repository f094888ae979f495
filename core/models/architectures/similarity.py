"""Kernel ridge regression: a plot's score leans on those of the training plots that it is most like.

It serves traits that are far from linear in the statistics.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from ...feedback import Feedback
from ..pixel_statistics import WHOLE_PLOT
from ..predictor import Learnt, Lesson, Predictor, Tensors, shaped
from ..season import Season
from ..standardise import centre_and_spread, standardise
from ..validation import held_out_folds

_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 30.0)
_MOST_EXAMPLES = 1500
_FARTHEST = 3.0  # standard deviations


@dataclass(frozen=True)
class Similarity(Predictor):
    """Plots are compared twice: as they are, and whitened, so that indices which say the same count only once."""

    centre: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray  # for each flight
    examples: np.ndarray  # the training plots' standardised statistics, flight by flight
    weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        features = cls.features(lesson.season, feedback)
        chosen = np.sort(np.random.default_rng(lesson.seed).permutation(len(lesson.scores))[:_MOST_EXAMPLES])
        own, scores = features[lesson.positions[chosen]], lesson.scores[chosen]
        centre, spread = centre_and_spread(own)
        examples = _by_flight(own, centre, spread)
        values, vectors = np.linalg.eigh(examples.mT @ examples / len(own))
        whitening = vectors / np.sqrt(values[:, None] + 1) @ vectors.mT
        whitening /= np.abs(examples @ whitening).mean() + 1e-12
        examples = examples.astype(np.float16)
        distances = [squareform(pdist(view, "cityblock")) for view in _views(examples, whitening)]
        kernel = np.exp(-np.array(distances) / centre.size).mean(axis=0)

        def solve(kept: np.ndarray, penalty: float) -> np.ndarray:
            return np.linalg.solve(
                kernel[kept][:, kept] + penalty * np.eye(kept.sum()), scores[kept] - scores[kept].mean()
            )

        tried = np.zeros((len(_PENALTIES), len(scores)))
        for held_out in held_out_folds(lesson.groups[chosen]):
            alike, mean = kernel[held_out][:, ~held_out], scores[~held_out].mean()
            tried[:, held_out] = [mean + alike @ solve(~held_out, penalty) for penalty in _PENALTIES]
        best = np.square(tried - scores).sum(axis=1).argmin()
        inner = np.full(len(lesson.scores), np.nan)
        inner[chosen] = tried[best]
        weights = solve(np.ones(len(scores), bool), _PENALTIES[best])
        return Learnt(cls(centre, spread, whitening, examples, weights, scores.mean(keepdims=True)), features, inner)

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], flights: int, bands: int, indices: int) -> Self:
        shape, each = (flights, bands + indices, len(WHOLE_PLOT)), (bands + indices) * len(WHOLE_PLOT)
        count = tensors["weights"].size
        if not 0 < count <= 10 * _MOST_EXAMPLES:
            raise ValueError(f"it compares each plot with {count:,} others")
        by_flight = {"whitening": (flights, each, each), "examples": (flights, count, each)}
        return cls(**shaped(tensors, centre=shape, spread=shape, **by_flight, weights=(count,), intercept=(1,)))

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return asdict(self), {}

    @staticmethod
    def features(season: Season, feedback: Feedback) -> np.ndarray:
        return season.profile[..., WHOLE_PLOT]

    def predict(self, features: np.ndarray) -> np.ndarray:
        plots = _by_flight(features, self.centre, self.spread)
        pairs = zip(_views(plots, self.whitening), _views(self.examples, self.whitening), strict=True)
        distances = np.array([cdist(*pair, "cityblock") for pair in pairs])
        return np.asarray(np.exp(-distances / self.centre.size).mean(axis=0) @ self.weights + self.intercept)


def _by_flight(features: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    standard = standardise(features, centre, spread).clip(-_FARTHEST, _FARTHEST)
    return standard.reshape(*features.shape[:2], -1).swapaxes(0, 1)


def _views(by_flight: np.ndarray, whitening: np.ndarray) -> list[np.ndarray]:
    """A row for each plot: as it is, and whitened."""
    plain = by_flight.astype(np.float32)
    return [view.swapaxes(0, 1).reshape(view.shape[1], -1) for view in (plain, plain @ whitening)]
