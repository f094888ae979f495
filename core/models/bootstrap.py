"""90% intervals, from drawing whole groups of plots at random with replacement."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .measures import Figures, once_each

# Large trials have narrow intervals, which fewer draws place closely enough.
_FEWEST_DRAWS, _MOST_DRAWS, _PLOTS_DRAWN = 200, 2000, 1_000_000
_AT_ONCE = 200_000  # weights


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: np.ndarray

    @cached_property
    def interval(self) -> tuple[float, float]:
        """NaN if the figure is undefined in over half of the draws, or there was only one group to draw."""
        known = self.draws[np.isfinite(self.draws)]
        low, high = np.percentile(known, [5, 95]) if 2 * len(known) > len(self.draws) else (math.nan, math.nan)
        return float(low), float(high)

    def __sub__(self, other: Estimate) -> Estimate:
        """A paired difference, as the same groups always give the same draws."""
        return Estimate(self.value - other.value, self.draws - other.draws)


def bootstrap(measure: Callable[[np.ndarray], Figures], groups: np.ndarray) -> dict[str, Estimate]:
    """`measure` takes weights, as the functions of `measures.py` do."""
    names, place = np.unique(groups, return_inverse=True)
    draws = min(max(_PLOTS_DRAWN // len(groups), _FEWEST_DRAWS), _MOST_DRAWS) if len(names) > 1 else 0
    random, batch, samples = np.random.default_rng(0), _AT_ONCE // len(groups) + 1, [measure(once_each(groups))]
    for done in range(0, draws, batch):
        drawn = random.integers(len(names), size=(min(batch, draws - done), len(names)))
        times = np.array([np.bincount(one, minlength=len(names)) for one in drawn], float)
        samples.append(measure(times.take(place, axis=1)))
    figures = {name: np.concatenate([one[name] for one in samples]) for name in samples[0]}
    return {name: Estimate(float(values[0]), values[1:]) for name, values in figures.items()}
