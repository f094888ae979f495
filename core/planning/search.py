"""Comparing plans by retraining the baseline, which is quick, and choosing among them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..models.architectures.ridge import LinearFit, fit_ridge
from ..models.card import Performance
from ..models.predictor import Lesson
from ..models.standardise import centre_and_spread, standardise
from .judging import as_scores, explained, judged
from .plans import Plan, cameras, schedules

_ENOUGH_PLOTS = 1000
_ENOUGH_GROUPS = 10


class Search:
    """It sees the lesson's plots alone. Its figures flatter the best plan, as that is picked for having the best."""

    def __init__(self, lesson: Lesson, trials: np.ndarray) -> None:
        place = np.unique(lesson.groups, return_inverse=True)[1]
        every = max(min(round(len(place) / _ENOUGH_PLOTS), (int(place.max()) + 1) // _ENOUGH_GROUPS), 1)
        self._lesson, self._trials = lesson.without(place % every > 0), trials
        self._tried: dict[Plan, Performance] = {}
        self.full = Plan(tuple(range(lesson.season.shape[0])), tuple(lesson.season.bands))

    def performance(self, plan: Plan) -> Performance:
        if plan not in self._tried:
            lesson = self._lesson
            fit = fit_statistics(lesson, lesson.season.only(plan.bands).statistics[:, plan.flights])[0]
            self._tried[plan] = judged(lesson, as_scores(lesson, fit.inner), self._trials)
        return self._tried[plan]

    def skill(self, plan: Plan) -> float:
        return explained(self.performance(plan))

    def until(self) -> list[Plan]:
        """For each flight, all the flights up to it."""
        return [replace(self.full, flights=self.full.flights[: last + 1]) for last in self.full.flights]

    def schedule(self, loss: float) -> Plan:
        """The schedule that ends earliest, and then has fewest flights, and loses at most this share of the skill."""
        enough = (1 - loss) * max(map(self.skill, self.until()))
        earliest = next(plan for plan in self.until() if self.skill(plan) >= enough)
        for count in range(1, len(earliest.flights)):
            plans = [replace(earliest, flights=flights) for flights in schedules(earliest.flights[-1], count)]
            if self.skill(best := max(plans, key=self.skill)) >= enough:
                return best
        return earliest

    def schedule_and_camera(self, loss: float) -> Plan:
        """That schedule, with the simplest camera that stays within the same loss."""
        schedule = self.schedule(loss)
        enough = (1 - loss) * max(map(self.skill, [*self.until(), schedule]))
        plans = [replace(schedule, bands=bands) for bands in cameras(schedule.bands)]
        return next(plan for plan in plans if self.skill(plan) >= enough)


def fit_statistics(lesson: Lesson, statistics: np.ndarray) -> tuple[LinearFit, np.ndarray]:
    """Ridge regression on some statistics of every plot in the season, and its predictions for all those plots."""
    features = standardise(statistics, *centre_and_spread(statistics[lesson.positions]))
    fit = fit_ridge(features[lesson.positions], lesson.scores, lesson.groups)
    return fit, features.reshape(len(features), -1) @ fit.coefficients.ravel() + fit.intercept
