"""Whether a plot looks like those that a model learnt from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .season import Season
from .standardise import centre_and_spread, standardise

# A plot is unlike the training plots when it is this much farther from their average than nearly all of them.
_FAR = 1.25
_NEARLY_ALL = 98  # percent


@dataclass(frozen=True)
class Typical:
    """The statistics of the average training plot, their spread, and the distance beyond which a plot is unlike it."""

    centre: np.ndarray
    spread: np.ndarray
    limit: np.ndarray

    @classmethod
    def of(cls, season: Season, positions: np.ndarray) -> Typical:
        centre, spread = centre_and_spread(season.statistics[positions])
        usual = np.percentile(cls(centre, spread, np.ones(1)).distance(season)[positions], [_NEARLY_ALL])
        return cls(centre, spread, _FAR * usual.clip(1))

    def distance(self, season: Season) -> np.ndarray:
        """Each plot's root mean square standard score, over the flights that it has."""
        squares = np.square(standardise(season.statistics, self.centre, self.spread)).mean(axis=(2, 3))
        return np.asarray(np.sqrt(squares.sum(axis=1) / season.present.sum(axis=1).clip(1)))
