"""REML for values = line + fixed effects + independent random terms + error.

Each plot has one line, so the lines' equations are diagonal and are absorbed: the work does not grow with their number.
A `ratio` is the error's variance over a term's. Fixed effects have a ratio of zero.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

_TOLERANCE = 1e-4  # in the deviance
_MOST_STEPS = 500
_LONGEST_STRIDE = 50
_RATIOS = 1e-7, 1e9


@dataclass(frozen=True)
class Fit:
    ratios: np.ndarray  # of the random terms
    line_ratio: float
    variance: float  # of the error
    effects: np.ndarray  # fixed, then random
    lines: np.ndarray  # each line's value where all the effects' columns are zero
    residuals: np.ndarray
    inverse: np.ndarray  # of the effects' equations
    dimensions: np.ndarray  # effective, of the random terms
    line_dimension: float
    freedom: float  # degrees of it that are left for the error
    deviance: float


class MixedModel:
    """`lines` numbers each plot's line from zero. `fixed` has no intercept."""

    def __init__(self, values: np.ndarray, lines: np.ndarray, fixed: np.ndarray, terms: Sequence[np.ndarray]) -> None:
        self.design, self.counts = np.hstack([fixed, *terms]), np.bincount(lines)
        self._values, self._lines, self._fixed = values, lines, fixed.shape[1]
        self._sizes = np.array([term.shape[1] for term in terms], int)
        self._term = np.arange(len(terms)).repeat(self._sizes)
        both = np.column_stack([self.design, values])
        self._means = line_means(both, lines)
        both -= self._means[lines]
        self._within = both.T @ both
        # Lines with equally many plots have equal weights, so their products are summed once for all steps.
        self._replications = np.unique(self.counts)
        groups = (self._means[self.counts == count] for count in self._replications)
        self._between = np.array([means.T @ means for means in groups])

    def fit(self, random_lines: bool) -> tuple[Fit, bool]:
        """The REML fit, and whether it settled. A variance creeps towards zero, so steps lengthen while they help."""
        fit, stride = self.solve(np.ones(len(self._sizes)), float(random_lines)), 1.0
        for _ in range(_MOST_STEPS):
            tried = self._step(fit, stride)
            gain = fit.deviance - tried.deviance
            if stride == 1 and abs(gain) < _TOLERANCE:
                return tried, True
            fit = tried if stride == 1 or gain > 0 else fit
            stride = min(1.5 * stride, _LONGEST_STRIDE) if gain >= _TOLERANCE else 1.0
        return fit, False

    def solve(self, ratios: np.ndarray, line_ratio: float) -> Fit:
        """The mixed model equations for given variances."""
        equations, weights = self._equations(line_ratio), self._weights(line_ratio)
        penalties = np.concatenate([np.zeros(self._fixed), ratios[self._term]])
        factor = linalg.cholesky(equations[:-1, :-1] + np.diag(penalties), lower=True, check_finite=False)
        inverse = np.tril(linalg.lapack.dpotri(factor, lower=True)[0])
        inverse += np.tril(inverse, -1).T
        effects = linalg.cho_solve((factor, True), equations[:-1, -1], check_finite=False)
        lines = self._means[:, -1] - self._means[:, :-1] @ effects
        squares, line_dimension = float(penalties @ effects**2), len(lines) - 1.0
        determinants = 2 * np.log(np.diag(factor)).sum() - self._sizes @ np.log(ratios)
        if line_ratio:
            middle, kept = weights @ lines / weights.sum(), self.counts / (self.counts + line_ratio)
            squares += line_ratio * np.sum((kept * (lines - middle)) ** 2)
            lines = middle + kept * (lines - middle)
            line_dimension = self._line_dimension(inverse, line_ratio)
            determinants += np.log1p(self.counts / line_ratio).sum() + np.log(weights.sum())
        residuals = self._values - lines[self._lines] - self.design @ effects
        dimensions = np.bincount(self._term, (1 - penalties * np.diag(inverse))[self._fixed :], len(ratios))
        contrasts = len(residuals) - self._fixed - (1 if line_ratio else len(lines))
        variance = max((squares + float(residuals @ residuals)) / contrasts, 1e-14)
        freedom = max(len(residuals) - 1 - self._fixed - dimensions.sum() - line_dimension, 1e-6)
        deviance = float(determinants + contrasts * np.log(variance))
        return Fit(
            ratios, line_ratio, variance, effects, lines, residuals, inverse, dimensions, line_dimension, freedom,
            deviance,
        )  # fmt: skip

    def errors(self, fit: Fit, against: np.ndarray) -> np.ndarray:
        """With fixed lines, the standard error of each line minus the sum of all the lines weighted by `against`."""
        places = self._means[:, :-1] - against @ self._means[:, :-1]
        own = (1 - 2 * against) / self.counts + against**2 @ (1 / self.counts)
        return np.asarray(np.sqrt(fit.variance * np.maximum(own + _quadratic(places, fit.inverse), 0)))

    def leverages(self, fit: Fit) -> np.ndarray:
        """With random lines, how far each plot's fitted value follows its own value."""
        weights, kept = self._weights(fit.line_ratio), self.counts / (self.counts + fit.line_ratio)
        centre = self._centre(fit.line_ratio)[:-1]
        absorbed = centre + kept[:, None] * (self._means[:, :-1] - centre)
        own = kept / self.counts + (1 - kept) ** 2 / weights.sum()
        return np.asarray(own[self._lines] + _quadratic(self.design - absorbed[self._lines], fit.inverse))

    def _step(self, fit: Fit, stride: float) -> Fit:
        """Towards making each variance its effects' sum of squares over their effective dimension."""
        squares = np.bincount(self._term, fit.effects[self._fixed :] ** 2, len(self._sizes))
        squares = np.append(squares, np.sum((fit.lines - fit.lines.mean()) ** 2))
        dimensions = np.append(fit.dimensions, fit.line_dimension)
        error = max(float(fit.residuals @ fit.residuals) / fit.freedom, 1e-100)
        aims = error * np.maximum(dimensions, 1e-12) / np.maximum(squares, 1e-100)
        ratios = np.append(fit.ratios, fit.line_ratio or 1)
        moves = np.log(aims / ratios)
        ratios = np.clip(ratios * np.exp(moves + np.clip((stride - 1) * moves, -1, 1)), *_RATIOS)
        return self.solve(ratios[:-1], float(ratios[-1]) if fit.line_ratio else 0.0)

    def _weights(self, line_ratio: float) -> np.ndarray:
        """The precision of each line's mean as a measure of the intercept."""
        return np.asarray(self.counts * line_ratio / (self.counts + line_ratio))

    def _centre(self, line_ratio: float) -> np.ndarray:
        return np.asarray(np.average(self._means, axis=0, weights=self._weights(line_ratio)))

    def _equations(self, line_ratio: float) -> np.ndarray:
        """The products of the design and the values, with the lines and the intercept absorbed."""
        if not line_ratio:
            return np.asarray(self._within)
        centre, total = self._centre(line_ratio), self._weights(line_ratio).sum()
        weights = self._replications * line_ratio / (self._replications + line_ratio)
        return np.asarray(self._within + np.tensordot(weights, self._between, 1) - np.outer(total * centre, centre))

    def _line_dimension(self, inverse: np.ndarray, line_ratio: float) -> float:
        """The trace of the lines' hat matrix: what they would keep alone, less what the other effects take."""
        kept, centre = self.counts / (self.counts + line_ratio), self._centre(line_ratio)[:-1]
        shares = (self._replications / (self._replications + line_ratio)) ** 2
        spread = np.sum(np.tensordot(shares, self._between, 1)[:-1, :-1] * inverse)
        spread += (kept @ kept * centre - 2 * kept**2 @ self._means[:, :-1]) @ inverse @ centre
        return float(kept.sum() - kept @ kept / kept.sum() - line_ratio * spread)


def line_means(matrix: np.ndarray, lines: np.ndarray) -> np.ndarray:
    shares = 1 / np.bincount(lines)[lines]
    return np.asarray(sparse.csr_array((shares, (lines, np.arange(len(lines))))) @ matrix)


def _quadratic(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", rows @ matrix, rows))
