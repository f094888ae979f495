"""Testing a way of choosing plans: each fold chooses its own, trains on it, and is judged on the plots left out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..feedback import Feedback
from ..models.bootstrap import Estimate
from ..models.card import Performance
from ..models.fitting import Fit, recipe_for
from ..models.predictor import Lesson
from ..models.training import validate
from ..models.validation import held_out_folds
from .judging import judged, skill_estimate
from .plans import Plan


@dataclass(frozen=True)
class Confirmed:
    plan: Plan  # as all the plots choose it
    by_fold: list[Plan]
    # Of each fold's plan on the plots that had no part in choosing it or in training.
    performance: Performance
    estimate: Estimate  # of R², or of the AUC for labels
    attention: list[dict[str, np.ndarray]]  # of each fold's first member


def confirm(
    lesson: Lesson,
    trials: np.ndarray,
    architecture: str,
    plan: Plan,
    choose: Callable[[Lesson], Plan],
    feedback: Feedback,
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

    scores = validate(lesson, recipe, feedback).scores["score"].to_numpy()
    return Confirmed(plan, by_fold, judged(lesson, scores, trials), skill_estimate(lesson, scores, trials), attention)


def folds_of(lesson: Lesson) -> list[tuple[Lesson, np.ndarray]]:
    """In the order of `Confirmed`'s lists: what each fold learns from, and the mask of the plots that it holds out."""
    return [(lesson.without(held_out), held_out) for held_out in held_out_folds(lesson.groups)]
