"""How well plots and flights are aligned and checked, on simulated trials and on real ones if present."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from plotscore.core.feedback import Feedback
from plotscore.core.jobs.align_flights import align_flights
from plotscore.core.jobs.align_plots import align_plots
from plotscore.core.jobs.check_plots import check_plots
from support import REAL_DATA, real_trial
from trials import AWKWARD, displaced, iou, simulate, with_faults

QUIET = Feedback(lambda kind, value: None)
SEEDS = (11, 12, 13)
THOUSAND = replace(AWKWARD, rows=20, cols=50, pixel=0.04, flight_days=(35, 66, 96), flight_offset=0.3)


def starts(random: np.random.Generator) -> list[np.ndarray]:
    """Displacements as shares of the pitch: the largest both ways, and two at random."""
    return [0.35 * random.choice((-1, 1), 2), *random.uniform(-0.35, 0.35, (2, 2))]


def simulated(folder: Path, seed: int) -> dict[str, float]:
    trial = simulate(folder, replace(THOUSAND, angle=37.0 * seed % 180), seed)
    grids = [trial.displaced(shares) for shares in starts(np.random.default_rng(seed))]
    aligned = [align_plots(grid, trial.in_place, feedback=QUIET).table for grid in grids]
    flights = align_flights(trial.planned, trial.as_flown, folder / "aligned.csv", feedback=QUIET)
    true = trial.offsets - trial.offsets.loc[flights.reference]
    measured = pd.read_csv(folder / "aligned.csv").groupby("date")[["dx", "dy"]].first().fillna(0)
    # The empty plots are faults too, and make up a twentieth; as many again are planted.
    spoilt, planted = with_faults(trial.planned, trial.scenario, seed)
    worst = check_plots(spoilt, trial.in_place, feedback=QUIET).table.concern.nlargest(len(spoilt) // 10).index
    crowded = np.isin(planted, worst).mean()
    sown = ~trial.truth["empty"]
    spoilt, planted = with_faults(trial.planned[sown].reset_index(), trial.scenario, seed)
    worst = check_plots(spoilt, trial.in_place, feedback=QUIET).table.concern.nlargest(len(spoilt) // 10).index
    return {
        "on the right canopy": np.mean([trial.truth.contains(table.centroid) for table in aligned]),
        "mean IoU": np.mean([iou(table, trial.truth) for table in aligned]),
        "largest flight offset, m": np.hypot(true.dx, true.dy).max(),
        "its worst error, pixels": np.hypot(*(measured - true).to_numpy().T).max() / THOUSAND.pixel,
        "faults in the worst tenth": np.isin(planted, worst).mean(),
        "the same, beside 5% empty plots": crowded,
    }


def real(name: str) -> dict[str, float]:
    plots, imagery, pitch, angle = real_trial(name)
    grids = [plots, *(displaced(plots, pitch * shares, angle) for shares in starts(np.random.default_rng(0)))]
    first, *others = (align_plots(grid, imagery, feedback=QUIET).table for grid in grids)
    return {
        "median distance between results, m": max(table.centroid.distance(first.centroid).median() for table in others),
        "centres in the supplied polygon": np.mean([plots.contains(table.centroid) for table in others]),
        "flagged by the check once aligned": check_plots(first, imagery, feedback=QUIET).flagged_count / len(plots),
    }


if __name__ == "__main__":
    results = {}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            results[f"seed {seed}"] = simulated(Path(folder), seed)
    print(pd.DataFrame(results).round(3))
    if REAL_DATA.is_dir():
        print(pd.DataFrame({name: real(name) for name in ("wheat", "soy")}).round(3))
