"""What every architecture provides."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from ..feedback import Feedback
from .card import Inputs
from .season import Season

Tensors = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """The plots that one model learns from: their positions in the season, scores and groups."""

    season: Season
    positions: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    seed: int
    settings: Mapping[str, float]
    backbone_folder: Path | None = None

    def without(self, held_out: np.ndarray) -> Lesson:
        kept = self.positions[~held_out], self.scores[~held_out], self.groups[~held_out]
        return Lesson(self.season, *kept, self.seed, self.settings, self.backbone_folder)


class Predictor(Protocol):
    """Scores a plot in two steps, so that the costly one, on images, is done once for each flight."""

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> tuple[Self, np.ndarray]:
        """A trained predictor, and the features of every plot in the season."""

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], inputs: Inputs) -> Self:
        """Raises ValueError or KeyError if the tensors do not fit."""

    def store(self) -> tuple[Tensors, dict[str, float]]:
        """The tensors and settings that `restore` takes."""

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        """Shape (plots, flights, ...), and NaN where a plot has no image on a flight."""

    def predict(self, features: np.ndarray) -> np.ndarray: ...


def predictor_type(architecture: str) -> type[Predictor]:
    """Imports only what is asked for, so that the baseline does not load torch."""
    if architecture == "TriNet":
        from .trinet_predictor import TriNetPredictor

        return TriNetPredictor
    from .baseline import Baseline

    return Baseline
