from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP, DEFAULT_PLAN_ARCHITECTURE, DEFAULT_PLAN_LOSS, DEFAULT_SEED, WITH_HEIGHT
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..imagery.lesson import check_architecture, read_lesson
from ..imagery.source import Imagery
from ..imagery.trials import trial_names
from ..planning.advice import advice, dates, plan_table
from ..planning.plans import camera_name
from ..planning.report import planning_report
from ..planning.study import FULL, ONE_BAND, ONE_FLIGHT, study_plans
from ..reports.page import check_report_name


@dataclass(frozen=True)
class FlightPlan:
    """Accuracies are R², or the AUC for labels. Where the imagery does not show the trait, the plan is left empty."""

    table: pd.DataFrame  # a row for each plan that was tried
    advice: str
    full_accuracy: float
    plan_accuracy: float | None = None  # on plots that did not choose the plan
    dates: str | None = None
    flight_count: int | None = None
    camera: str | None = None
    first_seen: str | None = None
    best_flight: str | None = None
    best_band: str | None = None


def plan_flights(
    plots: GeoDataFrame,
    imagery: Imagery,
    target: str,
    report: Path | None = None,
    group: str = "",
    unreplicated: bool = False,
    architecture: str = DEFAULT_PLAN_ARCHITECTURE,
    loss: float = DEFAULT_PLAN_LOSS,
    positive: str = "",
    features: str = WITH_HEIGHT,
    trial: str = "",
    seed: int = DEFAULT_SEED,
    margin: float = 0.0,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    backbone_folder: Path | None = None,
    settings: Mapping[str, float] | None = None,
    feedback: Feedback = LOG,
) -> FlightPlan:
    """Find the earliest, sparsest schedule and the simplest camera that lose at most `loss` per cent of the accuracy.

    The baseline searches, and `architecture` is trained on what it finds.
    """
    check_architecture(architecture)
    check_report_name(report)
    if not 0 <= loss < 100:
        raise PlotScoreError(f"The accuracy to give up must be from 0 to under 100 per cent, and is {loss:g}.")
    reading = 0.4 if architecture == "Baseline" else 0.05
    given = read_lesson(
        plots,
        imagery,
        target,
        group=group,
        unreplicated=unreplicated,
        positive=positive,
        features=features,
        trial=trial,
        seed=seed,
        margin=margin,
        largest_gap=largest_gap,
        backbone_folder=backbone_folder,
        settings=settings,
        feedback=feedback.part(0, reading),
    )
    trials, flown = trial_names(given.trials), given.read.inputs.flights
    study = study_plans(given.lesson, trials, architecture, loss / 100, feedback.part(reading, 1))
    if report:
        text = planning_report(study, given.read.inputs, len(given.lesson.scores), given.held_out)
        with staged_file(report, feedback) as path:
            path.write_text(text, encoding="utf-8")

    table, words = plan_table(study, flown), " ".join(advice(study, flown))
    full_accuracy = study.confirmed[FULL].performance.skill
    if study.recommended is None:
        feedback.warn(words)
        return FlightPlan(table, words, full_accuracy)
    feedback.info(words)
    chosen = study.confirmed[study.recommended]
    return FlightPlan(
        table,
        words,
        full_accuracy,
        plan_accuracy=chosen.performance.skill,
        dates=dates(chosen.plan.flights, flown),
        flight_count=len(chosen.plan.flights),
        camera=camera_name(chosen.plan.bands),
        first_seen=None if study.first_seen is None else dates([study.first_seen], flown),
        best_flight=dates(study.best(ONE_FLIGHT).flights, flown),
        best_band=study.best(ONE_BAND).bands[0],
    )
