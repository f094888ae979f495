"""What every architecture provides."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from ..feedback import Feedback
from .card import MEMBER_TYPES, Trait
from .season import Season

Tensors = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """The plots that one model learns from: their positions in the season, scores and groups. Yes is 1 and no is 0."""

    season: Season
    positions: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    trait: Trait
    seed: int = 1
    settings: Mapping[str, float] = field(default_factory=dict)
    backbone_folder: Path | None = None

    def without(self, held_out: np.ndarray) -> Lesson:
        kept = ~held_out
        return replace(self, positions=self.positions[kept], scores=self.scores[kept], groups=self.groups[kept])


@dataclass(frozen=True)
class Learnt:
    predictor: Predictor
    features: np.ndarray  # of every plot in the season
    # For each of the lesson's plots, the prediction from an inner fold that left it out; or NaN.
    inner: np.ndarray
    # A network's step, its loss on the plots that it learns from, and on held-out ones or NaN.
    losses: Sequence[tuple[int, float, float]] = ()
    # The season's flights that the predictor takes, if not all.
    flights: Sequence[int] | None = None


class Predictor(ABC):
    """Scores a plot in two steps, so that the costly one, on images, is done once for each flight."""

    @classmethod
    @abstractmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt: ...

    @classmethod
    @abstractmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], flights: int, bands: int, indices: int) -> Self:
        """Raises ValueError or KeyError if the tensors do not fit."""

    @abstractmethod
    def store(self) -> tuple[Tensors, dict[str, float]]:
        """The tensors and settings that `restore` takes."""

    @abstractmethod
    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        """Shape (plots, flights, ...), and NaN where a plot has no image on a flight."""

    @abstractmethod
    def predict(self, features: np.ndarray) -> np.ndarray: ...

    def evidence(self, season: Season, position: int, features: np.ndarray) -> np.ndarray | None:
        """A network's coarse map of the plot with these features: how far each part pulls the score up."""
        return None

    def attention(self) -> dict[str, np.ndarray]:
        """Any learnt weights over "bands", "flights" and "chunks", with a row for each head."""
        return {}


def shaped(tensors: Tensors, **shapes: tuple[int, ...]) -> dict[str, np.ndarray]:
    """The tensors of these names. Raises ValueError or KeyError unless each has its shape."""
    if any(tensors[name].shape != shape for name, shape in shapes.items()):
        raise ValueError("its weights do not fit its card")
    return {name: tensors[name] for name in shapes}


def predictor_type(architecture: str) -> type[Predictor]:
    """Imports only what is asked for, so that torch is loaded only for a network."""
    module, name = MEMBER_TYPES[architecture].split(".")
    kind: type[Predictor] = getattr(importlib.import_module(f".architectures.{module}", __package__), name)
    return kind
