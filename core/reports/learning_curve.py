"""The baseline's accuracy against the number of scored plots, which shows whether scoring more would help."""

from __future__ import annotations

import math

import numpy as np

from ..feedback import LOG
from ..models.architectures.linear import Baseline
from ..models.predictor import Lesson
from ..models.validation import held_out_folds
from .charts import lines
from .comparison import Comparison
from .page import Html, decimal, figure, join, paragraph

# These keep it to about a second, however large the trial.
_MOST_TAUGHT, _MOST_TESTED, _MOST_REPEATS = 300, 2000, 4
_FEWEST_TAUGHT, _ENOUGH_TO_TELL = 10, 100  # plots
_WORTHWHILE = 0.03  # of R² or AUC, from twice the plots


def learning_curve(lesson: Lesson, baseline: Comparison) -> dict[int, float]:
    """Held-out skill, on the validation's own folds, by the number of plots learnt from. The last is all of them."""
    folds, rng = held_out_folds(lesson.groups), np.random.default_rng(lesson.seed)
    taught = [int(np.sum(~fold)) for fold in folds]
    largest = min(min(taught) // 2, _MOST_TAUGHT)
    tested = rng.permutation(len(lesson.scores)) < _MOST_TESTED
    test, curve = baseline.only(tested), {}

    def skill(size: int) -> float:
        raw = np.zeros(len(tested))
        for fold in folds:
            left_out = np.ones(len(fold), bool)
            left_out[rng.choice(np.flatnonzero(~fold), size, replace=False)] = False
            some = lesson.without(left_out)
            if len(np.unique(some.groups)) < 2:
                return math.nan
            learnt = Baseline.learn(some, LOG)
            raw[fold & tested] = learnt.predictor.predict(learnt.features[lesson.positions[fold & tested]])
        return test.predicting(raw[tested]).skill

    for size in (largest // 4, largest // 2, largest):
        if size >= _FEWEST_TAUGHT:
            curve[size] = float(np.mean([skill(size) for _ in range(min(_MOST_TAUGHT // largest, _MOST_REPEATS))]))
    curve[round(float(np.mean(taught)))] = test.skill
    return {size: one for size, one in curve.items() if math.isfinite(one)}


def more_plots(lesson: Lesson, baseline: Comparison) -> Html | None:
    curve = learning_curve(lesson, baseline)
    if len(curve) < 2:
        return None
    (fewer, before), (most, after) = list(curve.items())[-2:]
    is_rising = (after - before) / math.log2(most / fewer) >= _WORTHWHILE
    if is_rising and most > 4 * fewer:
        advice = "More plots have helped, but the curve is too coarse to show whether still more would. "
    elif is_rising:
        advice = "Scoring more plots would probably help. "
    elif len(lesson.scores) < _ENOUGH_TO_TELL:
        advice = "With so few plots the curve is a poor guide, and scoring more usually helps. "
    else:
        advice = "Scoring more plots would probably help little. "
    series, shown = {"": (list(curve), list(curve.values()))}, (0.5 if lesson.trait.labels else 0, 1)
    return join(
        paragraph(
            advice,
            f"The baseline's {baseline.skill_name} goes from {decimal(before)} with {fewer:,} plots to "
            f"{decimal(after)} with {most:,}.",
        ),
        figure(
            lines(series, "Scored plots learnt from", f"Held-out {baseline.skill_name}", y_shown=shown),
            "The baseline, trained again on random parts of each fold. Networks may gain more from more plots.",
        ),
    )
