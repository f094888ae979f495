"""Putting features on one scale, with statistics fixed at training so that no plot affects another's score."""

from __future__ import annotations

import numpy as np

_FARTHEST = 6.0  # standard deviations


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and SD over the first axis, ignoring NaN. What never varies gets a spread that silences it."""
    masked = np.ma.masked_invalid(values.astype(np.float64))
    centre, spread = masked.mean(axis=0).filled(0), masked.std(axis=0).filled(0)
    spread[spread <= 1e-5 * np.abs(centre) + 1e-9] = 1e9
    return centre.astype(np.float32), spread.astype(np.float32)


def standardise(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Standard scores. A missing value counts as average."""
    return np.asarray(np.nan_to_num((values - centre) / spread).clip(-_FARTHEST, _FARTHEST))
