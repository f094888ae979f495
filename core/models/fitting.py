"""Fitting one architecture to a lesson, or the several that make up Auto."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import PlotScoreError
from ..feedback import Feedback
from ..imagery.bands import HEIGHT
from .architectures.linear import Baseline
from .ensemble import Ensemble, Part
from .predictor import Learnt, Lesson, predictor_type
from .validation import held_out_folds

AUTO = "Auto"
_FEWEST_FOR_A_NETWORK = 60  # plots
_FEWEST_IN_A_SEQUENCE = 3  # flights
# The members' usual weights. Inner folds move them only as far as they outweigh this many plots' worth of doubt.
_QUICK_MEMBERS = {"Baseline": 0.15, "Relevance": 0.6, "Similarity": 0.25}
_NETWORK_WEIGHT = 0.2
_DOUBT = 8.0


@dataclass(frozen=True)
class Fit:
    ensemble: Ensemble
    features: Sequence[np.ndarray]  # each member's, of every plot in the season
    losses: Mapping[str, Sequence[tuple[int, float, float]]]  # by network


Recipe = Callable[[Lesson, Feedback], Fit]


def recipe_for(architecture: str, lesson: Lesson, feedback: Feedback) -> Recipe:
    """The members are chosen once, by the kind of trait and of imagery, and never by how well they do."""
    members = [*_QUICK_MEMBERS, *_suitable_networks(lesson, feedback)] if architecture == AUTO else [architecture]
    return lambda some, step: _fit(members, some, step)


def adapting(base: Ensemble, lesson: Lesson, feedback: Feedback) -> Recipe:
    """The base model's members stay as they are. Their sum is rescaled, and a new baseline learns what it misses."""
    features = base.features(lesson.season, feedback)
    predicted = base.predict(features)

    def fit(some: Lesson, step: Feedback) -> Fit:
        known = predicted[some.positions]
        slope = float(max(np.cov(known, some.scores)[0, 1], 0) / (known.var(ddof=1) + 1e-12))
        rest = Baseline.learn(replace(some, scores=some.scores - slope * known), step)
        parts = [replace(part, weight=slope * part.weight) for part in base.parts]
        return Fit(Ensemble([*parts, _part("Baseline", 1.0, rest, some)]), [*features, rest.features], {})

    return fit


def held_out_predictions(recipe: Recipe, lesson: Lesson, feedback: Feedback) -> tuple[np.ndarray, np.ndarray]:
    """Each plot's prediction by a model that was fitted, normalised and weighted without its group.

    The second result has a column for each member's own prediction.
    """
    folds, together, apart = held_out_folds(lesson.groups), [], []
    for held_out, step in zip(folds, feedback.parts(len(folds)), strict=True):
        fit = recipe(lesson.without(held_out), step)
        parts = zip(fit.ensemble.parts, fit.features, strict=True)
        own = np.column_stack([part.predictor.predict(all_of[lesson.positions[held_out]]) for part, all_of in parts])
        apart.append(own)
        together.append((own * [part.weight for part in fit.ensemble.parts]).sum(axis=1))
    order = np.concatenate([np.flatnonzero(held_out) for held_out in folds]).argsort()
    return np.concatenate(together)[order], np.concatenate(apart)[order]


def _suitable_networks(lesson: Lesson, feedback: Feedback) -> list[str]:
    if len(lesson.scores) < _FEWEST_FOR_A_NETWORK:
        return []
    if not importlib.util.find_spec("torch"):  # there is none for Intel Macs
        feedback.warn("Auto goes on without a network, as the package torch is not installed.")
        return []
    if lesson.trait.unaffected is not None and HEIGHT in lesson.season.bands:
        return ["3D-CNN"]
    from .architectures.backbone import pretrained_weights

    try:
        pretrained_weights(lesson.backbone_folder, feedback)
    except PlotScoreError as error:
        if lesson.backbone_folder:
            raise
        feedback.warn(f"Auto goes on without a pretrained network. {error}")
        return []
    return ["BLSTM" if lesson.trait.labels and lesson.season.shape[0] >= _FEWEST_IN_A_SEQUENCE else "TriNet"]


def _fit(members: Sequence[str], lesson: Lesson, feedback: Feedback) -> Fit:
    ends = np.cumsum([0, *(1 if name in _QUICK_MEMBERS else 8 for name in members)])
    learnt = [
        predictor_type(name).learn(lesson, feedback.part(start / ends[-1], end / ends[-1]))
        for name, start, end in zip(members, ends, ends[1:], strict=False)
    ]
    weights = _weights(np.column_stack([one.inner for one in learnt]), lesson.scores) if len(members) > 1 else [1.0]
    parts = [_part(*one, lesson) for one in zip(members, weights, learnt, strict=True)]
    losses = {name: one.losses for name, one in zip(members, learnt, strict=True) if one.losses}
    return Fit(Ensemble(parts), [one.features for one in learnt], losses)


def _part(architecture: str, weight: float, learnt: Learnt, lesson: Lesson) -> Part:
    return Part(architecture, weight, learnt.flights or range(lesson.season.shape[0]), learnt.predictor)


def _weights(inner: np.ndarray, scores: np.ndarray) -> list[float]:
    """Weights of zero or more that sum to one, from the members' errors on inner folds.

    A network is checked on one fold only. So the others are weighted first, and then it against their sum.
    """
    errors, quick = inner - scores[:, None], len(_QUICK_MEMBERS)
    weights = _least_error(errors[:, :quick], np.array(list(_QUICK_MEMBERS.values())))
    if inner.shape[1] > quick:
        pair = np.column_stack([errors[:, :quick] @ weights, errors[:, quick]])
        others, network = _least_error(pair, np.array([1 - _NETWORK_WEIGHT, _NETWORK_WEIGHT]))
        weights = np.r_[others * weights, network]
    return list(weights.tolist())


def _least_error(errors: np.ndarray, usual: np.ndarray) -> np.ndarray:
    from scipy.optimize import nnls  # slow to load, and only training needs it

    errors = errors[np.isfinite(errors).all(axis=1)]
    errors = errors / (np.sqrt(np.mean(errors**2, axis=0).min()) + 1e-12)
    doubt, firmly = np.sqrt(_DOUBT), 1e4
    terms = np.vstack([errors, doubt * np.eye(len(usual)), np.full(len(usual), firmly)])
    weights = nnls(terms, np.r_[np.zeros(len(errors)), doubt * usual, firmly])[0]
    return np.asarray(weights / weights.sum())
