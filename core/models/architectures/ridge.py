"""Ridge regression, with its penalty chosen on held-out groups of the training plots."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..validation import held_out_folds

# Per feature. The largest all but predicts the mean, which is right when there is no signal.
_PENALTIES = np.logspace(-3, 3, 19)


@dataclass(frozen=True)
class LinearFit:
    """The coefficients and their penalties have the shape of one plot's features."""

    coefficients: np.ndarray
    intercept: float
    penalties: np.ndarray
    inner: np.ndarray  # each plot's prediction from the fold that left it out


def fit_ridge(features: np.ndarray, target: np.ndarray, groups: np.ndarray) -> LinearFit:
    """`features` are standardised, with a plot along the first axis."""
    flat = features.reshape(len(features), -1).astype(np.float64)
    penalties = _PENALTIES * flat.shape[1]
    inner = np.zeros((len(target), len(penalties)))
    for held_out in held_out_folds(groups):
        centre, mean = flat[~held_out].mean(axis=0), target[~held_out].mean()
        inner[held_out] = mean + (flat[held_out] - centre) @ solve(
            flat[~held_out] - centre, target[~held_out] - mean, penalties
        )
    best = np.square(inner - target[:, None]).sum(axis=0).argmin()
    coefficients = solve(flat, target - target.mean(), penalties[[best]]).reshape(features.shape[1:])
    return LinearFit(coefficients, target.mean(), np.full(coefficients.shape, penalties[best]), inner[:, best])


def solve(features: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """A column of coefficients for each penalty, by way of plots or of features, whichever are fewer."""
    by_plots = len(features) <= features.shape[1]
    gram, wanted = (features @ features.T, target) if by_plots else (features.T @ features, features.T @ target)
    if len(penalties) == 1:
        solution = np.linalg.solve(gram + penalties * np.eye(len(gram)), wanted)[:, None]
    else:
        values, vectors = np.linalg.eigh(gram)
        solution = vectors @ ((wanted @ vectors)[:, None] / (values[:, None] + penalties))
    return np.asarray(features.T @ solution if by_plots else solution)
