"""A model's members, and their weighted sum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..feedback import Feedback
from .card import Member
from .predictor import Predictor
from .season import Season


@dataclass(frozen=True)
class Part:
    architecture: str
    weight: float
    flights: Sequence[float]  # as in `Member`
    predictor: Predictor

    @property
    def member(self) -> Member:
        return Member(self.architecture, self.weight, self.predictor.store()[1], list(map(float, self.flights)))


@dataclass(frozen=True)
class Ensemble:
    parts: Sequence[Part]

    def features(self, season: Season, feedback: Feedback) -> list[np.ndarray]:
        steps = zip(self.parts, feedback.parts(len(self.parts)), strict=True)
        return [part.predictor.features(season.at(part.flights), step) for part, step in steps]

    def predict(self, features: Sequence[np.ndarray]) -> np.ndarray:
        parts = zip(self.parts, features, strict=True)
        return np.asarray(np.sum([part.weight * part.predictor.predict(own) for part, own in parts], axis=0))

    def without_flight(self, features: Sequence[np.ndarray], flight: int) -> list[np.ndarray]:
        hidden = [own.copy() for own in features]
        for part, own in zip(self.parts, hidden, strict=True):
            own[:, np.abs(np.array(part.flights) - flight) < 1] = np.nan
        return hidden

    @property
    def networks(self) -> list[Part]:
        return [part for part in self.parts if type(part.predictor).evidence is not Predictor.evidence]

    def evidence(self, season: Season, position: int, features: Sequence[np.ndarray]) -> np.ndarray:
        """How far each pixel of a plot's image pulls its score up or down, as the networks among the members see it."""
        total = np.zeros(season.images[position].shape[2:], np.float32)
        for part, own in zip(self.parts, features, strict=True):
            coarse = part.predictor.evidence(season.at(part.flights), position, own[position])
            if coarse is not None:
                total += cv2.resize(coarse - coarse.mean(), total.shape[::-1], interpolation=cv2.INTER_LINEAR)
        return total / max(len(self.networks), 1)
