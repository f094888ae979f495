"""Testing a way of choosing plans: each fold chooses its own, trains on it, and is judged on the plots left out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..feedback import Feedback
from ..models.card import Performance, Trait
from ..models.fitting import Fit, recipe_for
from ..models.measures import detection
from ..models.predictor import Lesson
from ..models.training import validate
from ..models.validation import held_out_folds
from .plans import Plan

_RESAMPLES = 300


@dataclass(frozen=True)
class Confirmed:
    plan: Plan  # as all the plots choose it
    by_fold: list[Plan]
    # Of each fold's plan on the plots that had no part in choosing it or in training.
    performance: Performance
    resampled: np.ndarray  # R², or the AUC of labels, on resamples of the groups; the same ones for every plan
    attention: list[dict[str, np.ndarray]]  # of each fold's first member


def confirm(
    lesson: Lesson, architecture: str, plan: Plan, choose: Callable[[Lesson], Plan], feedback: Feedback
) -> Confirmed:
    by_fold, attention = [], []
    seasons = {plan.bands: lesson.season.only(plan.bands)}  # so that folds share what is measured

    def recipe(some: Lesson, step: Feedback) -> Fit:
        own = choose(some)
        season = seasons.setdefault(own.bands, lesson.season.only(own.bands)).at(own.flights)
        fit = recipe_for(architecture, replace(lesson, season=season), step)(replace(some, season=season), step)
        by_fold.append(own)
        attention.append(fit.ensemble.parts[0].predictor.attention())
        return fit

    validated = validate(lesson, recipe, feedback)
    resampled = _resampled(lesson, validated.scores["score"].to_numpy())
    return Confirmed(plan, by_fold, validated.performance, resampled, attention)


def folds_of(lesson: Lesson) -> list[tuple[Lesson, np.ndarray]]:
    """In the order of `Confirmed`'s lists: what each fold learns from, and the mask of the plots that it holds out."""
    return [(lesson.without(held_out), held_out) for held_out in held_out_folds(lesson.groups)]


def measure_name(trait: Trait) -> str:
    return "AUC" if trait.labels else "R²"


def measure(trait: Trait, performance: Performance) -> float:
    return performance.detection.auc if trait.labels and performance.detection else performance.accuracy.r2


def _resampled(lesson: Lesson, scores: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(lesson.seed)
    members = [np.flatnonzero(lesson.groups == group) for group in np.unique(lesson.groups)]
    figures = []
    for groups in random.integers(len(members), size=(_RESAMPLES, len(members))):
        plots = np.concatenate([members[group] for group in groups])
        observed, given = lesson.scores[plots], scores[plots]
        if lesson.trait.labels:
            figures.append(detection(observed > 0, given).auc)
        else:
            figures.append(1 - np.mean((given - observed) ** 2) / observed.var() if observed.var() else 0.0)
    return np.array(figures)
