"""The BLSTM and `planflights` on simulated RGB drought, with genotypes held out.

Each seed on the command line simulates a trial of its own, and seeds its training. If none is given they are 2, 3
and 4, because the BLSTM was designed on the trial of seed 1.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from plotscore.core.choices import DEFAULT_PLAN_LOSS, RGB
from plotscore.core.feedback import Feedback
from plotscore.core.imagery.lesson import read_lesson
from plotscore.core.imagery.source import Imagery
from plotscore.core.models.training import validate
from plotscore.core.planning.study import FULL, study_plans
from plotscore.core.simulation.scenario import DROUGHT, DROUGHT_STARTS
from plotscore.core.simulation.trial import FLIGHTS, PLOTS, write_trial

QUIET = Feedback(lambda kind, value: None)
DAYS = DROUGHT.flight_days


def measured(folder: Path, seed: int) -> pd.DataFrame:
    write_trial(folder, DROUGHT, seed, QUIET)
    plots, imagery = gpd.read_file(folder / PLOTS), Imagery(folder / FLIGHTS)
    lesson = read_lesson(plots, imagery, "treatment", group="genotype", features=RGB, seed=seed, feedback=QUIET).lesson

    def figures(architecture: str, flights: Sequence[int]) -> tuple[float, float]:
        found = validate(replace(lesson, season=lesson.season.at(flights)), architecture, QUIET).performance.detection
        assert found
        return found.f1, found.auc

    every, before = range(len(DAYS)), range(sum(day < DROUGHT_STARTS for day in DAYS))
    rows = {f"{name}, every flight": figures(name, every) for name in ("BLSTM", "Baseline")}
    # Picked after the event, which favours the single flight.
    singles = {flight: figures("Baseline", [flight]) for flight in every}
    best = max(singles, key=singles.__getitem__)
    rows["Baseline, best single flight"] = singles[best]
    rows["Relevance, best single flight"] = max(figures("Relevance", [flight]) for flight in {best, *every[-2:]})
    rows["BLSTM, best single flight"] = figures("BLSTM", [best])
    rows["BLSTM, before the drought"] = figures("BLSTM", before)
    rows["Baseline, before the drought"] = figures("Baseline", before)
    rows["Baseline, before the drought, less the last"] = figures("Baseline", before[:-1])

    study = study_plans(lesson, np.zeros(len(plots)), "Baseline", DEFAULT_PLAN_LOSS / 100, QUIET)
    chosen = study.confirmed[study.recommended or FULL]
    flights, found = chosen.plan.flights, chosen.performance.detection
    assert found and study.first_seen is not None
    print(f"Seed {seed}: fly on days {[DAYS[flight] for flight in flights]}; first seen on {DAYS[study.first_seen]}.")
    rows["planflights, on plots that did not choose"] = found.f1, found.auc
    rows["BLSTM, on the plan"] = figures("BLSTM", flights)
    rows["BLSTM, every flight before the plan's last"] = figures("BLSTM", range(flights[-1]))
    return pd.DataFrame(rows, index=["F1", "AUC"]).T


if __name__ == "__main__":
    tables = {}
    for seed in map(int, sys.argv[1:] or "234"):
        with tempfile.TemporaryDirectory() as name:
            tables[seed] = measured(Path(name), seed)
    both = pd.concat({**tables, "mean": sum(tables.values()) / len(tables)}, axis=1)
    print(both.round(3).to_string())
