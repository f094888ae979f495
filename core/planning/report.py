"""The report of `planflights`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import listing
from ..imagery.bands import describe
from ..models.card import Inputs, TrainingFlight
from ..reports.charts import bars, heat_table, lines
from ..reports.colours import Scale
from ..reports.page import Html, bold, decimal, figure, join, note, page, paragraph, section, table, verdict
from .advice import advice, dates, interval
from .plans import Plan, camera_name
from .study import CAMERA, FULL, ONE_BAND, ONE_FLIGHT, ONE_OF_EACH, SPACED, UNTIL, Study


def planning_report(study: Study, inputs: Inputs, plots: int, held_out: str) -> str:
    parts = [verdict(*advice(study, inputs.flights)), _confirmed(study, inputs.flights, plots, held_out)]
    if study.has_signal:
        parts += [_flights(study, inputs.flights), _bands(study, inputs), _attention(study, inputs), _limits()]
    return page(f"Flights and camera for {study.trait.name}", *parts)


def _confirmed(study: Study, flown: Sequence[TrainingFlight], plots: int, held_out: str) -> Html:
    full, rows, choices = study.confirmed[FULL], [], []
    for name, one in study.confirmed.items():
        difference = one.estimate - full.estimate
        low, high = difference.interval
        change = f"{difference.value:+z.2f} ({low:+z.2f} to {high:+z.2f})"
        title = bold(name.capitalize()) if name == study.recommended else name.capitalize()
        against = ("", "") if one is full else (change, "yes" if study.keeps(one) else "no")
        rows.append((title, len(one.plan.flights), camera_name(one.plan.bands), decimal(one.estimate.value), *against))
        if one is not full and study.has_signal:
            choices += [
                (name.capitalize(), dates(plan.flights, flown), camera_name(plan.bands), count)
                for plan, count in Counter(one.by_fold).most_common()
            ]
    headings = "Plan", "Flights", "Camera", study.measure, "Change (90% interval)", "Keeps the accuracy"
    alike = "The folds chose as follows. Where they differ, several plans are about as good as each other."
    return section(
        "On plots that did not choose the plan",
        table(headings, rows),
        note(
            f"The {plots} scored plots were split into {len(full.by_fold)} folds, holding out {held_out}. For each "
            f"fold, the other plots chose a plan and trained {study.architecture} on it. A plan keeps the accuracy if "
            f"it loses at most {100 * study.loss:g}% of what every flight and band explain.",
            None if full.performance.within_trials is None else " Telling one trial from another earns no credit.",
        ),
        join(paragraph(alike), table(("Plan", "Flights", "Camera", "Folds"), choices)) if choices else None,
    )


def _flights(study: Study, flown: Sequence[TrainingFlight]) -> Html:
    start, name = flown[0].sown or flown[0].date, study.measure
    days = [(one.date - start).days if one.date and start else 0 for one in flown]
    curves = {
        "All flights up to this one": (days, list(_figures(study, UNTIL).values())),
        "This flight alone": (days, list(_figures(study, ONE_FLIGHT).values())),
    }
    schedules = [
        (
            len(plan.flights),
            dates(plan.flights[:1], flown),
            dates(plan.flights[-1:], flown),
            _every(plan),
            decimal(one),
        )
        for plan, one in _figures(study, SPACED).items()
    ]
    return join(
        section(
            "How early the trait can be seen",
            figure(
                lines(curves, "Days after sowing" if flown[0].sown else f"Days after {start}", name),
                "From here on, the figures come from retraining the baseline on held-out groups. They serve to compare "
                "plans: the best of many is likely to look a little better than it is.",
            ),
        ),
        section("Schedules", table(("Flights", "First", "Last", "Taking", name), schedules)),
    )


def _bands(study: Study, inputs: Inputs) -> Html:
    name, by_camera = study.measure, _figures(study, CAMERA)
    cells = np.reshape(
        [*_figures(study, ONE_OF_EACH).values(), *_figures(study, ONE_BAND).values()], (-1, len(inputs.bands))
    )
    rows = [*(dates([flight], inputs.flights) for flight in range(len(inputs.flights))), "All flights"]
    scale = Scale(0.5 if study.trait.labels else 0, 1)
    cameras = bars([camera_name(plan.bands) for plan in by_camera], list(by_camera.values()), name, decimal)
    return join(
        section("Cameras", figure(cameras, "With every flight, and the indices that the camera's bands allow.")),
        section(
            "One band at a time",
            heat_table(rows, [describe([band]) for band in inputs.bands], cells, name, decimal, scale),
            note("A band that tells little alone may still be needed for an index."),
        ),
    )


def _attention(study: Study, inputs: Inputs) -> Html:
    if not study.attention:
        return Html()
    rows = [
        (
            dates(check.chosen, inputs.flights)
            if check.what == "flights"
            else listing(describe([inputs.channels[channel]]) for channel in check.chosen),
            decimal(check.attended),
            decimal(np.median(check.random)),
            f"{np.sum(check.attended > check.random)} of {len(check.random)}",
        )
        for check in study.attention
    ]
    return section(
        "TriNet's attention against random choices",
        table(("Chosen most often", study.measure, "Median at random", "Random choices beaten"), rows),
        note(
            "In each fold the baseline was retrained on what TriNet attended to most, and on as many flights or "
            "channels taken at random. The advice above does not rest on attention."
        ),
    )


def _limits() -> Html:
    return section(
        "Before you rely on this",
        paragraph(
            "This is one season. Next year, fly at the same stages of the crop rather than on the same dates, and "
            "allow a spare flight for the weather. Simpler cameras were imitated with your own camera's bands: an "
            "ordinary RGB camera has broader bands and is not calibrated, so try one before giving up the other."
        ),
    )


def _figures(study: Study, kind: str) -> dict[Plan, float]:
    return {plan: performance.skill for plan, performance in study.compared[kind].items()}


def _every(plan: Plan) -> str:
    return {None: "", 1: "every flight"}.get(interval(plan), f"one flight in {interval(plan)}")
