"""Which plots to score by eye: one by one, the plot that most reduces a regression's average variance over all plots.

That variance does not depend on the scores, so the choice can be made before there are any (an I-optimal design).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..feedback import LOG, Feedback
from ..plots.alignment import EMPTY_BELOW
from .standardise import centre_and_spread, standardise

# Variances of what imagery cannot see, in a line and in one plot of it, where that of what it can see is 1.
LINE_ERROR, PLOT_ERROR = 0.3, 0.3
# Being odder than this makes a plot no more worth a visit: in SDs of one statistic, and times the usual plot in all.
_FARTHEST, _OUTLYING = 3.0, 1.5
_FARTHEST_SCORE = 2.5  # standard deviations
_COMPONENTS = 150
_ENOUGH_PLOTS = 1000  # to find the components from
# Bare soil's usual value, and how much greener the trial must get for bare plots to be told from sown ones.
_SOIL = {"NDVI": (0.15, 0.3), "NGRDI": (-0.1, 0.15)}


def choose(
    profile: np.ndarray,
    count: int,
    known: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    scores: np.ndarray | None = None,
    feedback: Feedback = LOG,
) -> np.ndarray:
    """The positions of `count` plots, the most useful first. `known` marks those that are scored already.

    With a model's `scores`, the choice also serves to learn how those must be stretched and bent to fit the trial.
    """
    terms = _components(profile) if scores is None else np.column_stack([_components(profile), _curve(scores)])
    design = Design(terms, np.arange(len(profile)) if groups is None else groups)
    for position in np.flatnonzero(False if known is None else known).tolist():
        design.observe(position)
    chosen = np.zeros(count, int)
    for number in range(count):
        chosen[number] = design.gains().argmax()
        design.observe(chosen[number])
        feedback.progress((number + 1) / count)
    return chosen


def _components(profile: np.ndarray) -> np.ndarray:
    """An intercept, and the plots' principal components, whose variances sum to about one."""
    sample = slice(None, None, len(profile) // _ENOUGH_PLOTS + 1)
    flat = profile.reshape(len(profile), -1)
    flat = standardise(flat, *centre_and_spread(flat[sample])).clip(-_FARTHEST, _FARTHEST)
    distance = np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6
    flat *= np.minimum(_OUTLYING * np.median(distance) / distance, 1)
    some = flat[sample].astype(np.float64)
    values, vectors = np.linalg.eigh(some @ some.T)
    axes = some.T @ (vectors / np.sqrt(values.clip(0) + 1e-6))[:, -_COMPONENTS:]
    size = np.sqrt(values.sum() / len(some) + 1e-6)
    return np.column_stack([np.ones(len(flat)), flat @ axes.astype(flat.dtype) / size])


def _curve(scores: np.ndarray) -> np.ndarray:
    """A slope and a bend, with variances of about 1/4 and 1/16."""
    standard = standardise(scores[:, None], *centre_and_spread(scores[:, None])).clip(-_FARTHEST_SCORE, _FARTHEST_SCORE)
    return np.column_stack([standard / 2, (standard**2 - 1) / 5.6])


class Design:
    """A Bayesian regression on `terms`, of which only the variances are followed, as plots are observed."""

    def __init__(self, terms: np.ndarray, groups: np.ndarray) -> None:
        self._terms, self._groups = terms.copy(), groups
        self._moments = terms.T @ terms / len(terms)
        self._covariance = np.eye(terms.shape[1])  # of the coefficients
        self._line_error = np.full(len(terms), LINE_ERROR)
        self._is_observed = np.zeros(len(terms), bool)
        self._variance, self._reach = self._variance_and_reach(terms)

    def gains(self) -> np.ndarray:
        """How far each plot's score would lower the average variance of all the predictions."""
        return np.where(self._is_observed, -np.inf, self._reach / (self._variance + self._line_error + PLOT_ERROR))

    def observe(self, position: int) -> None:
        terms, line_error = self._terms[position].copy(), self._line_error[position]
        step = self._covariance @ terms / np.sqrt(self._variance[position] + line_error + PLOT_ERROR)
        along, pull = self._terms @ step, self._terms @ (self._covariance @ (self._moments @ step))
        self._variance -= along**2
        self._reach += along * (along * (step @ self._moments @ step) - 2 * pull)
        self._covariance -= np.outer(step, step)
        self._is_observed[position] = True
        # The line's other plots share part of this one's error, so they are news only as far as they differ from it.
        line, shared = self._groups == self._groups[position], line_error / (line_error + PLOT_ERROR)
        self._terms[line] -= shared * terms
        self._line_error[line] *= 1 - shared
        self._variance[line], self._reach[line] = self._variance_and_reach(self._terms[line])

    def _variance_and_reach(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each plot's own variance, and the mean square of its covariances with all the plots."""
        spread = terms @ self._covariance
        return (spread * terms).sum(axis=1), (spread @ self._moments * spread).sum(axis=1)


def is_bare(profile: np.ndarray, channels: Sequence[str]) -> np.ndarray:
    """Which of a trial's plots stay much nearer to soil than the others, on every flight."""
    index = next((name for name in _SOIL if name in channels), None)
    if index is None:
        return np.zeros(len(profile), bool)
    soil, least = _SOIL[index]
    greenest = np.ma.masked_invalid(profile[:, :, channels.index(index), 0]).max(axis=1) - soil
    usual = np.ma.median(greenest)
    return np.asarray(np.ma.filled((usual >= least) & (greenest < EMPTY_BELOW * usual), False), bool)
