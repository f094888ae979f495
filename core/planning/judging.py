"""The figure that plans are judged by. `trials` names the trial of every plot in the season."""

from __future__ import annotations

import functools

import numpy as np

from ..models.bootstrap import Estimate, bootstrap
from ..models.calibration import calibrate, calibrated
from ..models.card import Performance
from ..models.measures import by_trial, performance, within_trials
from ..models.predictor import Lesson


def explained(found: Performance) -> float:
    """From 0 for guessing to 1 for no mistakes: R², or the AUC put on that scale."""
    return max(2 * found.skill - 1, 0) ** 2 if found.is_yes_no else max(found.skill, 0)


def as_scores(lesson: Lesson, raw: np.ndarray) -> np.ndarray:
    """Held-out predictions, within the trait's scale or as probabilities."""
    trait, usual = lesson.trait, np.ones(len(raw))
    if not trait.labels:
        return raw.clip(trait.lowest, trait.highest)
    return np.asarray(calibrated(trait, calibrate(trait, lesson.scores, raw, usual), raw, usual)["score"])


def judged(lesson: Lesson, scores: np.ndarray, trials: np.ndarray) -> Performance:
    """Telling pooled trials apart earns nothing, or bare soil would seem to show the trait."""
    trait, own = lesson.trait, trials[lesson.positions]
    found = performance(trait, lesson.scores, scores, scores if trait.labels else None)
    return by_trial(found, trait, lesson.scores, scores, own)


def skill_estimate(lesson: Lesson, scores: np.ndarray, trials: np.ndarray) -> Estimate:
    measure = functools.partial(within_trials, lesson.trait, lesson.scores, scores, trials[lesson.positions])
    return bootstrap(measure, lesson.groups)["skill"]
