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
from ..predictor import Learnt, Lesson, Predictor, Tensors
from ..season import Season
from ..standardise import centre_and_spread, standardise
from ..validation import held_out_folds

_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 30.0)
_MOST_EXAMPLES = 1500
_FARTHEST = 3.0  # standard deviations


@dataclass(frozen=True)
class Similarity(Predictor):
    centre: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray  # for each flight, so that indices which say the same do not count many times over
    examples: np.ndarray  # the training plots' statistics, standardised and whitened
    weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        features = cls.features(lesson.season, feedback)
        chosen = np.sort(np.random.default_rng(lesson.seed).permutation(len(lesson.scores))[:_MOST_EXAMPLES])
        own, scores = features[lesson.positions[chosen]], lesson.scores[chosen]
        centre, spread = centre_and_spread(own)
        by_flight = _by_flight(own, centre, spread)
        values, vectors = np.linalg.eigh(by_flight.mT @ by_flight / len(own))
        whitening = vectors / np.sqrt(values[:, None] + 1) @ vectors.mT
        whitening /= np.abs(by_flight @ whitening).mean() + 1e-12
        examples = _by_plot(by_flight @ whitening).astype(np.float16)
        kernel = np.exp(-squareform(pdist(examples, "cityblock")) / examples.shape[1])

        def solve(kept: np.ndarray, penalty: float) -> np.ndarray:
            return np.linalg.solve(
                kernel[kept][:, kept] + penalty * np.eye(kept.sum()), scores[kept] - scores[kept].mean()
            )

        tried = np.zeros((len(_PENALTIES), len(scores)))
        for held_out in held_out_folds(lesson.groups[chosen]):
            for predicted, penalty in zip(tried, _PENALTIES, strict=True):
                predicted[held_out] = scores[~held_out].mean() + kernel[held_out][:, ~held_out] @ solve(
                    ~held_out, penalty
                )
        best = np.square(tried - scores).sum(axis=1).argmin()
        inner = np.full(len(lesson.scores), np.nan)
        inner[chosen] = tried[best]
        weights = solve(np.ones(len(scores), bool), _PENALTIES[best])
        return Learnt(cls(centre, spread, whitening, examples, weights, scores.mean(keepdims=True)), features, inner)

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], flights: int, bands: int, indices: int) -> Self:
        centre, spread = (
            tensors[name].reshape(flights, bands + indices, len(WHOLE_PLOT)) for name in ("centre", "spread")
        )
        examples = tensors["examples"].reshape(-1, centre.size)
        whitening = tensors["whitening"].reshape(flights, centre[0].size, centre[0].size)
        return cls(
            centre,
            spread,
            whitening,
            examples,
            tensors["weights"].reshape(len(examples)),
            tensors["intercept"].reshape(1),
        )

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return asdict(self), {}

    @staticmethod
    def features(season: Season, feedback: Feedback) -> np.ndarray:
        return season.profile[..., WHOLE_PLOT]

    def predict(self, features: np.ndarray) -> np.ndarray:
        flat = _by_plot(_by_flight(features, self.centre, self.spread) @ self.whitening)
        return np.asarray(
            np.exp(-cdist(flat, self.examples, "cityblock") / flat.shape[1]) @ self.weights + self.intercept
        )


def _by_flight(features: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    standard = standardise(features, centre, spread).clip(-_FARTHEST, _FARTHEST)
    return standard.reshape(*features.shape[:2], -1).swapaxes(0, 1)


def _by_plot(by_flight: np.ndarray) -> np.ndarray:
    return by_flight.swapaxes(0, 1).reshape(by_flight.shape[1], -1)
