"""From a model's raw predictions to scores with 90% intervals, or to probabilities, by way of held-out errors."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from .card import Calibration, Trait
from .measures import is_yes

COVERAGE = 0.9
NORMAL_90 = 1.645
# Intervals vary between plots only as far as the errors show it: this many plots of doubt must be outweighed.
_DOUBT = 25
_NARROWEST, _WIDEST = 0.25, 3.0  # times the average interval


def calibrate(trait: Trait, observed: np.ndarray, raw: np.ndarray, distance: np.ndarray) -> Calibration:
    """`raw` must be held-out predictions. `distance` is each plot's from the average training plot."""
    has_odds = trait.labels or trait.unaffected is not None
    odds = _fit_odds(_evidence(trait, raw), is_yes(trait, observed)) if has_odds else []
    if trait.labels:
        return Calibration(0.0, [], odds)
    errors = np.abs(raw.clip(trait.lowest, trait.highest) - observed)
    terms = _spread_terms(trait, raw, distance)
    spread = _fit_spread(terms, errors)
    relative = _relative_width(terms, spread)
    # The conformal allowance for a small sample.
    rank = min(math.ceil((len(errors) + 1) * COVERAGE), len(errors))
    return Calibration(float(np.sort(errors / relative)[rank - 1]), spread, odds)


def calibrated(
    trait: Trait, calibration: Calibration, raw: np.ndarray, distance: np.ndarray, shift: np.ndarray | float = 0.0
) -> pd.DataFrame:
    """Columns score, lo, hi, uncertainty and, where it applies, chance. `shift` is the SD of any further error."""
    if trait.labels:
        return _probabilities(calibration.odds, raw, shift)
    score = raw.clip(trait.lowest, trait.highest)
    usual = calibration.interval * _relative_width(_spread_terms(trait, raw, distance), calibration.spread)
    half = np.hypot(usual, NORMAL_90 * shift)
    low, high = (score - half).clip(trait.lowest), (score + half).clip(max=trait.highest)
    table = pd.DataFrame({"score": score, "lo": low, "hi": high, "uncertainty": half})
    if calibration.odds:
        table["chance"] = chance_of(calibration.odds, _evidence(trait, raw))
    return table


def chance_of(odds: list[float], evidence: np.ndarray) -> np.ndarray:
    return _sigmoid(odds[0] + odds[1] * evidence)


def _probabilities(odds: list[float], evidence: np.ndarray, shift: np.ndarray | float) -> pd.DataFrame:
    intercept, slope, intercept_variance, slope_variance, covariance = odds
    logit = intercept + slope * evidence
    variance = intercept_variance + 2 * covariance * evidence + slope_variance * evidence**2
    reach = NORMAL_90 * np.sqrt(variance.clip(0) + (slope * shift) ** 2)
    # Averaged over the further error (MacKay 1992).
    chance = _sigmoid(logit / np.sqrt(1 + math.pi / 8 * (slope * shift) ** 2))
    low, high = np.minimum(_sigmoid(logit - reach), chance), np.maximum(_sigmoid(logit + reach), chance)
    columns = {"score": chance, "lo": low, "hi": high, "uncertainty": np.minimum(chance, 1 - chance)}
    return pd.DataFrame({**columns, "chance": chance})


def _evidence(trait: Trait, raw: np.ndarray) -> np.ndarray:
    """The root spreads out the low scores, among which affected plots part from the others."""
    if trait.unaffected is None:
        return raw
    return np.asarray(np.sqrt((raw - trait.unaffected).clip(0) / (trait.highest - trait.unaffected)))


def _fit_odds(evidence: np.ndarray, truly: np.ndarray) -> list[float]:
    """Platt's logistic regression, whose softened targets keep a perfect split from claiming certainty."""
    yeses, noes = truly.sum(), np.sum(~truly)
    target = np.where(truly, (yeses + 1) / (yeses + 2), 1 / (noes + 2))
    # Held-out predictions with no signal lean the wrong way, which must not be turned into accuracy.
    has_signal = np.mean((evidence - evidence.mean()) * target) > 0
    terms = np.column_stack([np.ones(len(target)), evidence * has_signal])

    def loss(logit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.logaddexp(0, logit) - target * logit, _sigmoid(logit) - target

    weights = _minimise(terms, loss, np.zeros(2))
    chance = _sigmoid(terms @ weights)
    covariance = np.linalg.pinv(terms.T @ (terms * (chance * (1 - chance))[:, None]))
    return [*weights.tolist(), *covariance.ravel()[[0, 3, 1]].tolist()]


def _spread_terms(trait: Trait, raw: np.ndarray, distance: np.ndarray) -> np.ndarray:
    level = ((raw - trait.lowest) / (trait.highest - trait.lowest)).clip(0, 1)
    return np.column_stack([np.ones(len(raw)), np.sqrt(level), level**2, np.log(distance.clip(0.1))])


def _fit_spread(terms: np.ndarray, errors: np.ndarray) -> list[float]:
    """The log of the expected error over the average one, as a linear function of the terms."""
    centre, size = terms.mean(axis=0), terms.std(axis=0) + 0.02
    centre[0], size[0] = 0, 1
    relative = (errors + 1e-12) / (errors.mean() + 1e-12)

    def loss(log_size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratio = relative * np.exp(-log_size.clip(-30))
        return log_size + ratio, 1 - ratio

    weights = _minimise((terms - centre) / size, loss, np.array([0, _DOUBT, _DOUBT, _DOUBT])) / size
    weights[0] -= weights @ centre
    return list(weights.tolist())


def _relative_width(terms: np.ndarray, spread: list[float]) -> np.ndarray:
    return np.asarray(np.exp((terms @ spread).clip(math.log(_NARROWEST), math.log(_WIDEST))))


def _minimise(
    terms: np.ndarray, loss: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], penalty: np.ndarray
) -> np.ndarray:
    """The weights of the terms that minimise a loss, which gives its values and its slopes."""
    from scipy.optimize import minimize  # slow to load, and only training needs it

    def total(weights: np.ndarray) -> tuple[float, np.ndarray]:
        values, slopes = loss(terms @ weights)
        return values.sum() + penalty @ weights**2 / 2, terms.T @ slopes + penalty * weights

    return np.asarray(minimize(total, np.zeros(terms.shape[1]), jac=True, method="BFGS").x)


def _sigmoid(logit: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logit))
