"""Training a model, and measuring it on groups of plots that it has never seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..feedback import LOG, Feedback
from .calibration import calibrate, calibrated
from .card import Card, Inputs, Performance, Validation
from .fitting import Recipe, held_out_predictions, recipe_for
from .measures import by_trial, performance
from .model import Model
from .predictor import Lesson
from .sensitivity import reliance, sensitivity
from .typical import Typical
from .validation import held_out_folds

_ENOUGH_FOR_RELIANCE = 300  # plots


@dataclass(frozen=True)
class Validated:
    """What the lesson's plots got when they were held out."""

    raw: np.ndarray
    scores: pd.DataFrame  # from `calibrated`, with each fold calibrated on the others
    performance: Performance
    by_member: np.ndarray  # raw, with a column for each member


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: Validated
    baseline: Validated
    # For every plot of the season: from the fold that held it out, if it was trained on, or else from the model.
    table: pd.DataFrame
    losses: Mapping[str, Sequence[tuple[int, float, float]]]


def validate(lesson: Lesson, architecture: str | Recipe, feedback: Feedback = LOG) -> Validated:
    """Cross-validate an architecture on whole groups. It needs only arrays: no rasters, plots or dates."""
    recipe = recipe_for(architecture, lesson, feedback) if isinstance(architecture, str) else architecture
    raw, by_member = held_out_predictions(recipe, lesson, feedback)
    trait, distance = lesson.trait, Typical.of(lesson.season, lesson.positions).distance(lesson.season)
    distance, tables = distance[lesson.positions], []
    for fold in held_out_folds(lesson.groups):
        calibration = calibrate(trait, lesson.scores[~fold], raw[~fold], distance[~fold])
        tables.append(calibrated(trait, calibration, raw[fold], distance[fold]).set_axis(np.flatnonzero(fold)))
    scores = pd.concat(tables).sort_index()
    chance = scores["chance"].to_numpy() if "chance" in scores else None
    return Validated(raw, scores, performance(trait, lesson.scores, scores["score"].to_numpy(), chance), by_member)


def train(
    name: str, recipe: Recipe, lesson: Lesson, inputs: Inputs, held_out: str, trials: np.ndarray, feedback: Feedback
) -> Trained:
    """Validate on folds, beside the baseline, and then train on all the scored plots. `trials` names each plot's."""
    season, positions = lesson.season, lesson.positions
    unseen = validate(lesson, recipe, feedback.part(0, 0.8))
    baseline = unseen if name == "Baseline" else validate(lesson, "Baseline")
    fit = recipe(lesson, feedback.part(0.8, 0.97))

    def judged(one: Validated) -> Performance:
        scores = one.scores["score"].to_numpy()
        return by_trial(one.performance, lesson.trait, lesson.scores, scores, trials[positions])

    typical = Typical.of(season, positions)
    sample = positions[:: len(positions) // _ENOUGH_FOR_RELIANCE + 1]
    shifts = reliance(fit.ensemble, [features[sample] for features in fit.features], len(inputs.flights))
    card = Card(
        trait=lesson.trait,
        architecture=name,
        inputs=replace(inputs, flights=[replace(one, reliance=shifts[at]) for at, one in enumerate(inputs.flights)]),
        members=[part.member for part in fit.ensemble.parts],
        calibration=calibrate(lesson.trait, lesson.scores, unseen.raw, typical.distance(season)[positions]),
        sensitivity=sensitivity(fit.ensemble, lesson, inputs),
        validation=Validation(
            held_out=held_out,
            plots=len(positions),
            groups=len(np.unique(lesson.groups)),
            folds=len(held_out_folds(lesson.groups)),
            model=judged(unseen),
            baseline=judged(baseline),
        ),
        seed=lesson.seed,
    )
    model = Model(card, fit.ensemble, typical)
    raw = fit.ensemble.predict(fit.features)
    raw[positions] = unseen.raw
    return Trained(
        model, unseen, baseline, model.score_table(raw, season, unseen.scores.set_axis(positions)), fit.losses
    )
