"""Regressions on the statistics of each band and index on each flight."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ...feedback import Feedback
from ..pixel_statistics import PROFILE_SIZE, SUMMARY_SIZE
from ..predictor import Learnt, Lesson, Predictor, Tensors, shaped
from ..season import Season
from ..standardise import centre_and_spread, standardise
from .relevance import fit_relevance
from .ridge import fit_ridge


@dataclass(frozen=True)
class Baseline(Predictor):
    """Plain ridge regression."""

    centre: np.ndarray
    spread: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray

    _STATISTICS = SUMMARY_SIZE
    _fit = staticmethod(fit_ridge)

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        features = cls.features(lesson.season, feedback)
        centre, spread = centre_and_spread(features[lesson.positions])
        fit = cls._fit(standardise(features[lesson.positions], centre, spread), lesson.scores, lesson.groups)
        feedback.progress(1)
        return Learnt(cls(centre, spread, fit.coefficients, np.array([fit.intercept])), features, fit.inner)

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], flights: int, bands: int, indices: int) -> Self:
        shape = flights, bands + indices, cls._STATISTICS
        return cls(**shaped(tensors, centre=shape, spread=shape, coefficients=shape, intercept=(1,)))

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return asdict(self), {}

    @staticmethod
    def features(season: Season, feedback: Feedback) -> np.ndarray:
        return season.statistics

    def predict(self, features: np.ndarray) -> np.ndarray:
        weighted = standardise(features, self.centre, self.spread) * self.coefficients
        return np.asarray(weighted.sum(axis=(1, 2, 3), dtype=np.float64) + self.intercept)


class Relevance(Baseline):
    """On more statistics, each penalised by how little its flight, channel and kind tell about the trait."""

    _STATISTICS = PROFILE_SIZE
    _fit = staticmethod(fit_relevance)

    @staticmethod
    def features(season: Season, feedback: Feedback) -> np.ndarray:
        return season.profile
