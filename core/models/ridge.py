"""Ridge regression, with its penalty chosen on held-out groups of the training plots."""

from __future__ import annotations

import numpy as np

from .validation import held_out_folds

# Per feature. The largest all but predicts the mean, which is right when there is no signal.
_PENALTIES = np.logspace(-3, 3, 19)


def fit_ridge(features: np.ndarray, target: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, float]:
    """Coefficients for standardised features (plots, features), to add to the target's mean; and the penalty."""
    penalties = _PENALTIES * features.shape[1]
    errors = np.zeros(len(penalties))
    for held_out in held_out_folds(groups):
        centre, mean = features[~held_out].mean(axis=0), target[~held_out].mean()
        coefficients = _coefficients(features[~held_out] - centre, target[~held_out] - mean, penalties)
        errors += np.square((features[held_out] - centre) @ coefficients + mean - target[held_out, None]).sum(axis=0)
    best = penalties[[errors.argmin()]]
    return _coefficients(features, target - target.mean(), best)[:, 0].astype(np.float32), float(best[0])


def _coefficients(features: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    left, singular, right = np.linalg.svd(features.astype(np.float64), full_matrices=False)
    shrunk = singular[:, None] / (singular[:, None] ** 2 + penalties)
    return np.asarray(right.T @ (shrunk * (left.T @ target)[:, None]))
