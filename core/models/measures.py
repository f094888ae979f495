"""How well predictions agree with what was observed.

`weights` has a row for each sample of the plots, saying how many times each plot counts in it. Functions that take it
give a figure for each sample, and NaN where that is undefined.
"""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np

from .card import Accuracy, Detection, Performance, Trait

Figures = dict[str, np.ndarray]


def performance(trait: Trait, observed: np.ndarray, score: np.ndarray, chance: np.ndarray | None) -> Performance:
    """`chance` is the probability of yes, or of being affected at all."""
    if chance is None:
        return Performance(accuracy(observed, score))
    affected = is_yes(trait, observed)
    severity = None if trait.labels else accuracy(observed[affected], score[affected])
    return Performance(accuracy(observed, score), detection(affected, chance), severity)


def by_trial(
    found: Performance, trait: Trait, observed: np.ndarray, score: np.ndarray, trials: np.ndarray
) -> Performance:
    """With the figure within trials added, if there are several."""
    if len(set(trials)) == 1:
        return found
    skill = within_trials(trait, observed, score, trials, once_each(trials))["skill"][0]
    return replace(found, within_trials=float(np.nan_to_num(skill)))


def is_yes(trait: Trait, observed: np.ndarray) -> np.ndarray:
    return observed > (trait.unaffected or 0)


def accuracy(observed: np.ndarray, predicted: np.ndarray) -> Accuracy:
    """For the card, which has 0 for what is undefined."""
    figures = error_figures(observed, predicted, once_each(observed))
    return Accuracy(*(float(np.nan_to_num(figures[field.name][0])) for field in fields(Accuracy)))


def detection(truly: np.ndarray, chance: np.ndarray) -> Detection:
    figures = {name: one[0] for name, one in detection_figures(truly, chance, once_each(truly)).items()}
    return Detection(**{name: float(np.nan_to_num(one, nan=0.5 * (name == "auc"))) for name, one in figures.items()})


def once_each(plots: np.ndarray) -> np.ndarray:
    return np.ones((1, len(plots)))


def error_figures(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Figures:
    errors = predicted - observed
    mse = mean(errors**2, weights)
    return {
        "r2": 1 - ratio(mse, covariance(observed, observed, weights)),
        "rank_correlation": rank_correlation(observed, predicted, weights),
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mae": mean(np.abs(errors), weights),
        "bias": mean(errors, weights),
    }


def detection_figures(truly: np.ndarray, chance: np.ndarray, weights: np.ndarray, threshold: float = 0.5) -> Figures:
    said = chance >= threshold
    hits, calls, yeses, noes = (weights @ one for one in (said & truly, said, truly, ~truly))
    pairs_in_order = (_centred_ranks(chance, weights) * weights) @ truly
    return {
        "accuracy": mean(said == truly, weights),
        "precision": ratio(hits, calls),
        "recall": ratio(hits, yeses),
        "f1": ratio(2 * hits, calls + yeses),
        "auc": 0.5 + ratio(pairs_in_order, yeses * noes),
    }


def within_trials(
    trait: Trait, observed: np.ndarray, predicted: np.ndarray, trials: np.ndarray, weights: np.ndarray
) -> Figures:
    """Skill is R², or the AUC for a yes/no trait, with no credit for telling one trial from another."""
    sums = []
    for plots in (np.flatnonzero(trials == name) for name in np.unique(trials)):
        seen, said, own = observed[plots], predicted[plots], weights.take(plots, axis=1)
        if trait.labels:
            pairs = (own @ seen) * (own @ (1 - seen))
            sums.append([pairs * detection_figures(seen > 0, said, own)["auc"], pairs])
        else:
            moments = [covariance(*pair, own) for pair in ((seen, seen), (said, said), (seen, said))]
            sums.append(own.sum(axis=1) * np.array([mean((said - seen) ** 2, own), *moments]))
    totals = np.nansum(sums, axis=0)
    if trait.labels:
        return {"skill": ratio(*totals)}
    error, of_observed, of_predicted, shared = totals
    return {"skill": 1 - ratio(error, of_observed), "correlation": ratio(shared, np.sqrt(of_observed * of_predicted))}


def rank_correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ranks = _centred_ranks(first, weights), _centred_ranks(second, weights)
    both, *own = (np.einsum("ij,ij,ij->i", weights, ranks[a], ranks[b]) for a, b in ((0, 1), (0, 0), (1, 1)))
    return ratio(both, np.sqrt(own[0] * own[1]))


def class_places(observed: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """1 where a plot's class is the nearest to its prediction, 2 where the next nearest, and so on."""
    nearest_first = classes[np.abs(predicted[:, None] - classes).argsort(axis=1, kind="stable")]
    return np.asarray(1 + (nearest_first == observed[:, None]).argmax(axis=1))


def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the values that are known."""
    return ratio(weights @ np.nan_to_num(values), weights @ np.isfinite(values))


def covariance(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if not len(first):
        return np.full(len(weights), np.nan)
    first, second = first - np.median(first), second - np.median(second)
    product = mean(first * second, weights)
    result = product - mean(first, weights) * mean(second, weights)
    return np.where(np.abs(result) < 1e-12 * np.abs(product), 0, result)  # rounding, in a sample of equal values


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each plot's rank in each sample, less the mean rank. Ties share their ranks."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    running = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights.take(values.argsort(), axis=1), axis=1, out=running[:, 1:])
    ends = np.cumsum(counts)
    below_and_up_to = running.take((ends - counts)[level], axis=1) + running.take(ends[level], axis=1)
    return np.asarray((below_and_up_to - running[:, -1:]) / 2)
