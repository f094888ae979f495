"""Everything that is tried on one lesson, and the plan that follows from it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..feedback import Feedback
from ..models.card import Performance, Trait
from ..models.predictor import Lesson
from .attention_check import AttentionCheck, check_attention
from .confirmation import Confirmed, confirm
from .judging import explained
from .plans import Plan, cameras, paper_schedules
from .search import Search

FULL, SCHEDULE, SCHEDULE_AND_CAMERA = "everything", "fewer flights", "simpler camera"
UNTIL, ONE_FLIGHT, SPACED, CAMERA, ONE_BAND = "up to a date", "one flight", "schedule", "camera", "one band"
ONE_OF_EACH = "one band on one flight"

_VISIBLE = 0.15  # explained; a model with less is of no use
# The search aims within this part of the bearable loss, as what it picks tends to do worse on other plots.
_AIM = 0.5


@dataclass(frozen=True)
class Study:
    trait: Trait
    architecture: str
    loss: float  # the share of the skill that may be given up
    confirmed: dict[str, Confirmed]  # from the dearest plan
    compared: dict[str, dict[Plan, Performance]]  # by the search, on all the plots
    attention: list[AttentionCheck]

    @property
    def measure(self) -> str:
        return "AUC" if self.trait.labels else "R²"

    @property
    def has_signal(self) -> bool:
        return any(map(self._is_usable, self.confirmed.values()))

    @property
    def recommended(self) -> str | None:
        """The cheapest of the confirmed plans that kept the accuracy."""
        return next((name for name in reversed(self.confirmed) if self.keeps(self.confirmed[name])), None)

    @property
    def first_seen(self) -> int | None:
        """The flight from which the flights so far always show the trait."""
        seen = [explained(one) >= _VISIBLE for one in self.compared[UNTIL].values()]
        return next((flight for flight in range(len(seen)) if all(seen[flight:])), None) if self.has_signal else None

    def best(self, kind: str) -> Plan:
        return max(self.compared[kind], key=lambda plan: self.compared[kind][plan].skill)

    def keeps(self, confirmed: Confirmed) -> bool:
        enough = (1 - self.loss) * explained(self.confirmed[FULL].performance)
        return self._is_usable(confirmed) and explained(confirmed.performance) >= enough

    def _is_usable(self, confirmed: Confirmed) -> bool:
        beats_guessing = confirmed.estimate.interval[0] > (0.5 if self.trait.labels else 0)
        return bool(beats_guessing and explained(confirmed.performance) >= _VISIBLE)


def study_plans(lesson: Lesson, trials: np.ndarray, architecture: str, loss: float, feedback: Feedback) -> Study:
    """`trials` names the trial of every plot in the season."""
    remedy = "Select fewer, such as one a week, in the flights table."
    limits.refuse_beyond(lesson.season.shape[0], limits.PLANNED_FLIGHTS, "flights to plan from", remedy)
    searches: dict[bytes, Search] = {}

    def chosen(way: Callable[[Search, float], Plan], some: Lesson) -> Plan:
        return way(searches.setdefault(some.positions.tobytes(), Search(some, trials)), _AIM * loss)

    search = searches[lesson.positions.tobytes()] = Search(lesson, trials)
    kinds, searching = _comparisons(search), 0.4 if architecture == "Baseline" else 0.1
    compared: dict[str, dict[Plan, Performance]] = {}
    for (kind, plans), step in zip(kinds.items(), feedback.part(0, searching).parts(len(kinds)), strict=True):
        compared[kind] = {plan: search.performance(plan) for plan in plans}
        step.progress(1)

    ways: dict[str, Callable[[Lesson], Plan]] = {
        FULL: lambda some: search.full,
        SCHEDULE: functools.partial(chosen, Search.schedule),
        SCHEDULE_AND_CAMERA: functools.partial(chosen, Search.schedule_and_camera),
    }
    confirmed: dict[str, Confirmed] = {}
    for (name, choose), step in zip(ways.items(), feedback.part(searching, 1).parts(len(ways)), strict=True):
        if (plan := choose(lesson)) not in [one.plan for one in confirmed.values()]:
            feedback.info(f"Testing '{name}' with {architecture}.")
            confirmed[name] = confirm(lesson, trials, architecture, plan, choose, step)
    attention = check_attention(lesson, trials, confirmed[FULL].attention) if architecture == "TriNet" else []
    return Study(lesson.trait, architecture, loss, confirmed, compared, attention)


def _comparisons(search: Search) -> dict[str, list[Plan]]:
    full = search.full
    return {
        UNTIL: search.until(),
        SPACED: [replace(full, flights=flights) for flights in paper_schedules(len(full.flights))],
        ONE_FLIGHT: [replace(full, flights=(flight,)) for flight in full.flights],
        CAMERA: [replace(full, bands=bands) for bands in cameras(full.bands)],
        ONE_BAND: [replace(full, bands=(band,)) for band in full.bands],
        ONE_OF_EACH: [Plan((flight,), (band,)) for flight in full.flights for band in full.bands],
    }
