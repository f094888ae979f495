"""Training a model, and measuring it on groups of plots that it has never seen."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..feedback import Feedback
from .baseline import Baseline
from .card import Calibration, Card, Inputs, Member, Validation
from .model import Model, Typical
from .predictor import Lesson, Predictor, predictor_type
from .standardise import centre_and_spread
from .validation import accuracy, held_out_folds, interval_half_width

# A plot is unlike the training plots when it is this much farther from their average than nearly all of them.
_FAR = 1.25
_NEARLY_ALL = 98  # percent


@dataclass(frozen=True)
class Trait:
    name: str
    lowest: float
    highest: float


@dataclass(frozen=True)
class Trained:
    model: Model
    # For every plot of the season: from the fold that held it out, if it was trained on, or else from the model.
    predicted: np.ndarray


def train(
    architecture: str, lesson: Lesson, trait: Trait, inputs: Inputs, held_out: str, feedback: Feedback
) -> Trained:
    """Validate on folds, beside the baseline, and then train on all the scored plots."""
    kind = predictor_type(architecture)
    folds = held_out_folds(lesson.groups)
    *fold_steps, final_step = feedback.parts(len(folds) + 1)
    unseen = _cross_validate(kind, lesson, folds, fold_steps)
    baseline = unseen if kind is Baseline else _cross_validate(Baseline, lesson, folds, [Feedback()] * len(folds))
    predictor, features = kind.learn(lesson, final_step)

    scores, baseline_scores = (values.clip(trait.lowest, trait.highest) for values in (unseen, baseline))
    typical = Typical(*centre_and_spread(lesson.season.statistics[lesson.positions]))
    usual_distance = float(np.percentile(typical.distance(lesson.season)[lesson.positions], _NEARLY_ALL))
    reliance = _reliance(predictor, features[lesson.positions])
    card = Card(
        target=trait.name,
        lowest=trait.lowest,
        highest=trait.highest,
        inputs=replace(inputs, flights=[replace(one, reliance=reliance[at]) for at, one in enumerate(inputs.flights)]),
        members=[Member(architecture, 1.0, predictor.store()[1])],
        calibration=Calibration(interval_half_width(scores - lesson.scores), _FAR * max(usual_distance, 1)),
        validation=Validation(
            held_out=held_out,
            plots=len(scores),
            groups=len(np.unique(lesson.groups)),
            folds=len(folds),
            accuracy=accuracy(lesson.scores, scores),
            baseline=accuracy(lesson.scores, baseline_scores),
        ),
        seed=lesson.seed,
    )
    predicted = predictor.predict(features)
    predicted[lesson.positions] = unseen
    return Trained(Model(card, [predictor], typical), predicted)


def _cross_validate(
    kind: type[Predictor], lesson: Lesson, folds: list[np.ndarray], steps: list[Feedback]
) -> np.ndarray:
    """Each plot's prediction by a model that was fitted, normalised and tuned without its group."""
    predicted = np.zeros(len(lesson.scores))
    for held_out, step in zip(folds, steps, strict=True):
        predictor, features = kind.learn(lesson.without(held_out), step)
        predicted[held_out] = predictor.predict(features[lesson.positions[held_out]])
    return predicted


def _reliance(predictor: Predictor, features: np.ndarray) -> list[float]:
    """How far the scores move when each flight in turn is hidden."""
    complete = predictor.predict(features)
    shifts = []
    for flight in range(features.shape[1]):
        hidden = features.copy()
        hidden[:, flight] = np.nan
        shifts.append(math.sqrt(np.mean((predictor.predict(hidden) - complete) ** 2)))
    return shifts
