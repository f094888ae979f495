"""Smooth random patterns that stay put on the ground from one flight to the next."""

from __future__ import annotations

from statistics import NormalDist

import cv2
import numpy as np

_SIDE = 509
_GRAIN = 4  # table cells to one patch of the pattern


class Pattern:
    """Values with mean 0 and SD 1, in patches about `across` by `along` metres."""

    def __init__(self, random: np.random.Generator, across: float, along: float | None = None) -> None:
        frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
        spectrum = np.fft.rfft2(random.normal(size=(_SIDE, _SIDE))) * np.exp(-((frequency * _GRAIN * 2) ** 2))
        table = np.fft.irfft2(spectrum, (_SIDE, _SIDE))
        self._table = (table / table.std()).astype(np.float32)
        self._cells_per_metre = _GRAIN / across, _GRAIN / (along or across)

    def __call__(self, across: np.ndarray, along: np.ndarray) -> np.ndarray:
        cols, rows = (
            np.atleast_2d(metres * cells).astype(np.float32)
            for metres, cells in zip((across, along), self._cells_per_metre, strict=True)
        )
        return cv2.remap(self._table, cols, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).reshape(across.shape)


def level_exceeded_by(share: float) -> float:
    """The level above which this share of a pattern lies."""
    return NormalDist().inv_cdf(1 - share) if share else 99.0


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))
