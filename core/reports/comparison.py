"""Predictions beside observations, and every figure that a report gives about them."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..models import measures
from ..models.bootstrap import Estimate, bootstrap
from ..models.card import Trait
from ..models.measures import Figures, mean

_MOST_CLASSES = 12


@dataclass(frozen=True)
class Comparison:
    """Each array has a value for each plot. For a yes/no trait, `predicted` is the probability of yes."""

    trait: Trait
    observed: np.ndarray
    predicted: np.ndarray
    groups: np.ndarray
    trials: np.ndarray  # names
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    chance: np.ndarray | None = None  # of being affected at all, for a trait with two stages

    def only(self, kept: np.ndarray) -> Comparison:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return Comparison(**{name: one[kept] if isinstance(one, np.ndarray) else one for name, one in parts.items()})

    def predicting(self, raw: np.ndarray) -> Comparison:
        """The same plots, with a model's raw predictions."""
        return replace(self, predicted=raw if self.trait.labels else raw.clip(self.trait.lowest, self.trait.highest))

    @cached_property
    def by_trial(self) -> dict[str, np.ndarray]:
        return {str(name): np.flatnonzero(self.trials == name) for name in np.unique(self.trials)}

    @property
    def is_pooled(self) -> bool:
        return len(self.by_trial) > 1

    @property
    def is_labels_only(self) -> bool:
        return bool(self.trait.labels) and bool(np.isin(self.predicted, (0, 1)).all())

    @cached_property
    def classes(self) -> np.ndarray | None:
        """The steps of a rating, such as 1 to 9 or 0, 10, … 100. None for any other trait."""
        values = np.unique(self.observed)
        if self.trait.labels or len(values) < 2 or (values % 1).any() or np.abs(values).max() > 1e6:
            return None
        step = np.gcd.reduce(np.diff(values).astype(int))
        return np.arange(values[0], values[-1] + 1, step) if np.ptp(values) < step * _MOST_CLASSES else None

    @cached_property
    def detector(self) -> tuple[np.ndarray, float] | None:
        """What tells yes from no, or affected plots from the others, and the value from which it says yes."""
        if self.trait.labels:
            return self.predicted, 0.5
        if self.trait.unaffected is None:
            return None
        if self.chance is not None:
            return self.chance, 0.5
        return self.predicted, float(self.trait.unaffected + self.observed[self.truly].min()) / 2

    @property
    def truly(self) -> np.ndarray:
        return measures.is_yes(self.trait, self.observed)

    @property
    def skill_name(self) -> str:
        name = "balanced accuracy" if self.is_labels_only else "AUC" if self.trait.labels else "R²"
        return f"{name} within trials" if self.is_pooled else name

    @property
    def skill(self) -> float:
        return float(self._within_trials(measures.once_each(self.observed))["skill"][0])

    @cached_property
    def figures(self) -> dict[str, Estimate]:
        return bootstrap(self._measure, self.groups)

    @cached_property
    def _class_places(self) -> np.ndarray | None:
        return None if self.classes is None else measures.class_places(self.observed, self.predicted, self.classes)

    def _measure(self, weights: np.ndarray) -> Figures:
        figures = self._within_trials(weights)
        if self.detector:
            figures |= measures.detection_figures(self.truly, self.detector[0], weights, self.detector[1])
        if self.trait.labels:
            return figures
        figures |= measures.error_figures(self.observed, self.predicted, weights)
        if self.detector:
            some = self.truly
            severity = measures.error_figures(self.observed[some], self.predicted[some], weights[:, some])
            figures |= {f"severity_{name}": severity[name] for name in ("r2", "rmse", "mae")}
        if self.classes is not None and self._class_places is not None:
            figures |= {f"top{k}": mean(self._class_places <= k, weights) for k in (1, 2, 3) if k < len(self.classes)}
        if self.low is not None and self.high is not None:
            width, inside = self.high - self.low, (self.low <= self.observed) & (self.observed <= self.high)
            figures |= {"coverage": mean(np.where(np.isnan(width), np.nan, inside), weights)}
            figures |= {"width": mean(width, weights)}
        return figures

    def _within_trials(self, weights: np.ndarray) -> Figures:
        return measures.within_trials(self.trait, self.observed, self.predicted, self.trials, weights)
