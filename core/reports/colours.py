"""Colour scales that people with any common colour blindness can read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's
MISSING = "#cccccc"
# ColorBrewer's YlGnBu and RdBu.
_SEQUENTIAL = ("#ffffd9", "#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58")
_DIVERGING = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b")
_TAIL = 2  # per cent; so that one wild value does not wash out the rest


@dataclass(frozen=True)
class Scale:
    """Equal steps from `low` to `high`. Values beyond them take the colours of the ends."""

    low: float
    high: float
    colours: tuple[str, ...] = _SEQUENTIAL

    def of(self, values: ArrayLike) -> np.ndarray:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low or 1)
        steps = np.clip(np.nan_to_num(share) * len(self.colours), 0, len(self.colours) - 1).astype(int)
        return np.where(np.isnan(share), MISSING, np.array(self.colours)[steps])


def sequential(values: ArrayLike) -> Scale:
    """From pale to dark blue."""
    low, high = np.percentile(_known(values), [_TAIL, 100 - _TAIL])
    return Scale(float(low), float(high))


def diverging(values: ArrayLike) -> Scale:
    """Blue below zero and red above."""
    sizes = np.abs(_known(values))
    reach = float(np.percentile(sizes, 100 - _TAIL) or sizes.max() or 1)
    return Scale(-reach, reach, _DIVERGING)


def ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return "#000" if 0.3 * red + 0.59 * green + 0.11 * blue > 130 else "#fff"


def _known(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values, float)
    return numbers[np.isfinite(numbers)] if np.isfinite(numbers).any() else np.zeros(1)
