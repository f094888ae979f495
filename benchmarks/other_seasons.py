"""A model of one simulated season on others with different dates, light and soil, before and after adapting it."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.simulation.scenario import SIZES
from plotscore.core.simulation.trial import write_trial

FIRST = SIZES["small"]
OTHER_DAYS = {2: (38, 62, 80, 93, 106), 3: (31, 70, 87, 99, 108), 4: (40, 59, 72, 90, 98, 103)}
SCORES = 30


def simulate(folder: Path, days: tuple[int, ...], seed: int) -> tuple[gpd.GeoDataFrame, Imagery]:
    folder.mkdir()
    write_trial(folder, replace(FIRST, flight_days=days), seed)
    return gpd.read_file(folder / "plots.gpkg").dropna(subset="rust"), Imagery(folder / "flights.csv")


def figures(observed: pd.Series, table: pd.DataFrame) -> dict[str, float]:
    table = table.loc[observed.index].dropna(subset="score")
    errors = table.score - observed[table.index]
    return {
        "R²": 1 - np.mean(errors**2) / observed.var(ddof=0),
        "rank": table.score.corr(observed, method="spearman"),
        "bias": abs(errors.mean()),
        "covered": observed[table.index].between(table.score_lo, table.score_hi).mean(),
        "width": np.mean(table.score_hi - table.score_lo),
        "withheld": 1 - len(table) / len(observed),
    }


def main(folder: Path, architecture: str) -> None:
    base, model, rows = folder / "base.safetensors", folder / "new.safetensors", {}
    options = {"group": "genotype", "architecture": architecture, "lowest": 1, "highest": 9}
    print(
        f"Own season: R² {train_model(*simulate(folder / '1', FIRST.flight_days, 1), 'rust', base, **options).r2:.2f}"
    )
    for seed, days in OTHER_DAYS.items():
        plots, imagery = simulate(folder / str(seed), days, seed)
        walked = plots.sample(SCORES, random_state=seed)
        rest = plots.rust[~plots.genotype.isin(walked.genotype)]
        few = plots.assign(rust=walked.rust)
        tables = {
            "as it is": score_plots(plots, imagery, base).table,
            "adapted": train_model(few, imagery, "rust", model, base_model=base, **options).table,
            "from those scores alone": train_model(few, imagery, "rust", model, **options).table,
        }
        rows |= {(way, seed): figures(rest, table) for way, table in tables.items()}
    results = pd.DataFrame(rows).T
    print(results.round(2), results.groupby(level=0).mean().round(2), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1] if sys.argv[1:] else "Auto")
