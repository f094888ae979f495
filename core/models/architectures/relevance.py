"""Ridge regression that learns which flights, channels and statistics matter.

A coefficient's prior variance is the product of a relevance for each of its axes. Those, and the variances of a
group's and of a plot's own error, maximise the marginal likelihood (automatic relevance determination).
"""

from __future__ import annotations

import functools

import numpy as np

from ..validation import FOLDS, held_out_folds
from .ridge import LinearFit, solve

# Priors on logarithms: of each relevance; and of the signal's variance, a group's error over a plot's, and the latter.
_RELEVANCE_SD = 1.0
_VARIANCE_MEANS, _VARIANCE_SD = (0.0, 0.0, -2.0), 3.0
# With more, the fit would follow the small differences within lines, and miss those between them.
_LARGEST_GROUP_ERROR = 1.0
_STEPS, _INNER_STEPS = 15, 6
_ENOUGH_PLOTS = 600  # to learn the relevances from


def fit_relevance(features: np.ndarray, target: np.ndarray, groups: np.ndarray, folds: int = FOLDS) -> LinearFit:
    """`features` are standardised, with a plot along the first axis. Only the last `folds` inner folds are tried."""
    shape, flat = features.shape[1:], features.reshape(len(features), -1).astype(np.float64)
    place = np.unique(groups, return_inverse=True)[1]
    standard = (target - target.mean()) / (target.std() or 1)

    def fit(kept: np.ndarray, steps: int) -> tuple[np.ndarray, float, np.ndarray]:
        # Whole groups, from all through the list.
        sample = kept[np.argsort(place[kept] % 97, kind="stable")[:_ENOUGH_PLOTS]]
        prior, of_group, of_plot = _variances(flat[sample], standard[sample], place[sample], shape, steps)
        scale = np.sqrt(prior.ravel())
        both = np.column_stack([flat[kept] * scale, target[kept]])
        centre = both.mean(axis=0)
        both = _decorrelated(both - centre, place[kept], of_group / of_plot)
        coefficients = solve(both[:, :-1], both[:, -1], np.array([of_plot]))[:, 0]
        return coefficients * scale, centre[-1] - centre[:-1] @ coefficients, (of_plot + of_group) / prior

    inner = np.full(len(target), np.nan)
    for held_out in held_out_folds(groups)[-folds:]:
        coefficients, intercept, _ = fit(np.flatnonzero(~held_out), _INNER_STEPS)
        inner[held_out] = flat[held_out] @ coefficients + intercept
    coefficients, intercept, penalties = fit(np.arange(len(target)), _STEPS)
    return LinearFit(coefficients.reshape(shape), intercept, penalties, inner)


def _decorrelated(values: np.ndarray, groups: np.ndarray, ratio: float) -> np.ndarray:
    """Less the share of each group's mean that makes the errors of its plots independent."""
    counts = np.bincount(groups)[groups, None]
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return np.asarray(values - (1 - (1 + counts * ratio) ** -0.5) * sums[groups] / counts)


def _variances(
    flat: np.ndarray, target: np.ndarray, groups: np.ndarray, shape: tuple[int, ...], steps: int
) -> tuple[np.ndarray, float, float]:
    from scipy.optimize import minimize  # slow to load, and only training needs it

    means = np.r_[np.zeros(sum(shape)), _VARIANCE_MEANS]
    precision = np.r_[np.full(sum(shape), _RELEVANCE_SD), np.full(3, _VARIANCE_SD)] ** -2
    same_group, same_plot = groups[:, None] == groups, np.eye(len(target))

    def unpack(logs: np.ndarray) -> tuple[np.ndarray, float, float]:
        *relevances, (signal, ratio, of_plot) = np.split(np.exp(logs), np.cumsum(shape))
        return signal / flat.shape[1] * functools.reduce(np.multiply.outer, relevances), ratio * of_plot, of_plot

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        prior, of_group, of_plot = unpack(logs)
        scaled = flat * np.sqrt(prior.ravel())
        covariance = scaled @ scaled.T + 1 + of_group * same_group + of_plot * same_plot
        inverse = np.linalg.inv(covariance)
        weights = inverse @ target
        slope = (inverse - np.outer(weights, weights)) / 2  # of the loss, along each cell of the covariance
        by_feature = ((slope @ scaled) * scaled).sum(axis=0).reshape(shape)
        by_axis = [by_feature.swapaxes(0, axis).reshape(size, -1).sum(axis=1) for axis, size in enumerate(shape)]
        by_group = of_group * slope[same_group].sum()
        slopes = np.r_[*by_axis, by_feature.sum(), by_group, by_group + of_plot * slope.trace()]
        total = target @ weights + np.linalg.slogdet(covariance)[1] + precision @ (logs - means) ** 2
        return total / 2, slopes + precision * (logs - means)

    bounds = [(-9.0, 9.0)] * len(means)
    bounds[-2] = -9, np.log(_LARGEST_GROUP_ERROR)
    return unpack(minimize(loss, means, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps}).x)
