"""TriNet's check (section 3.5 of its paper): does what the attention chose do better than a random choice?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.predictor import Lesson
from .confirmation import folds_of
from .judging import as_scores, judged
from .search import fit_statistics

_RANDOM_CHOICES = 30
_FLIGHTS = 2  # as in the paper


@dataclass(frozen=True)
class AttentionCheck:
    """The figures are the baseline's, retrained on each choice and judged on plots that the attention never saw."""

    what: str  # "flights" or "bands", which include the indices
    chosen: list[int]  # by most folds
    attended: float
    random: np.ndarray


def check_attention(
    lesson: Lesson, trials: np.ndarray, attention: Sequence[dict[str, np.ndarray]]
) -> list[AttentionCheck]:
    """`attention` has an entry for each fold."""
    checks = []
    for axis, what in ((1, "flights"), (2, "bands")):
        if what not in attention[0]:
            continue
        heads, size = attention[0][what].shape
        count = min(heads if what == "bands" else _FLIGHTS, size - 1)
        if not count:
            continue
        by_fold = [np.argsort(-weights[what].max(axis=0))[:count] for weights in attention]  # by any head
        rng = np.random.default_rng(lesson.seed)
        others = [[rng.choice(size, count, replace=False)] * len(by_fold) for _ in range(_RANDOM_CHOICES)]
        attended, *rest = (_retrained(lesson, trials, axis, choices) for choices in (by_fold, *others))
        commonest = np.argsort(-np.bincount(np.concatenate(by_fold)), kind="stable")[:count]
        checks.append(AttentionCheck(what, sorted(commonest.tolist()), attended, np.array(rest)))
    return checks


def _retrained(lesson: Lesson, trials: np.ndarray, axis: int, by_fold: Sequence[np.ndarray]) -> float:
    raw = np.zeros(len(lesson.scores))
    for (some, held_out), chosen in zip(folds_of(lesson), by_fold, strict=True):
        statistics = lesson.season.statistics.take(np.sort(chosen), axis)
        raw[held_out] = fit_statistics(some, statistics)[1][lesson.positions[held_out]]
    return judged(lesson, as_scores(lesson, raw), trials).skill
