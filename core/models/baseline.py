"""The baseline: ridge regression on the statistics of each band and index on each flight."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ..feedback import Feedback
from .card import Inputs
from .predictor import Lesson, Tensors
from .ridge import fit_ridge
from .season import Season, statistics_shape
from .standardise import centre_and_spread, standardise


@dataclass(frozen=True)
class Baseline:
    centre: np.ndarray
    spread: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> tuple[Self, np.ndarray]:
        statistics = lesson.season.statistics[lesson.positions]
        centre, spread = centre_and_spread(statistics)
        features = standardise(statistics, centre, spread).reshape(len(statistics), -1)
        coefficients = fit_ridge(features, lesson.scores, lesson.groups)[0].reshape(centre.shape)
        feedback.progress(1)
        return cls(centre, spread, coefficients, lesson.scores.mean(keepdims=True)), lesson.season.statistics

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], inputs: Inputs) -> Self:
        arrays = (tensors[name].reshape(statistics_shape(inputs)) for name in ("centre", "spread", "coefficients"))
        centre, spread, coefficients = arrays
        return cls(centre, spread, coefficients, tensors["intercept"].reshape(1))

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return asdict(self), {}

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        return season.statistics

    def predict(self, features: np.ndarray) -> np.ndarray:
        weighted = standardise(features, self.centre, self.spread) * self.coefficients
        return np.asarray(weighted.sum(axis=(1, 2, 3), dtype=np.float64) + self.intercept)
