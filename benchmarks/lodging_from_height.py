"""Canopy height, and lodging without a model, on simulated storms and on the real trials if present."""

from __future__ import annotations

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio

from plotscore.core.feedback import Feedback
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.canopy_height import canopy_height
from plotscore.core.jobs.detect_lodging import detect_lodging
from plotscore.core.jobs.height_raster import height_raster
from plotscore.core.simulation.crop import sow, state_on
from plotscore.core.simulation.scenario import Scenario
from plotscore.core.simulation.trial import flight_files
from support import REAL_DATA
from trials import simulate

QUIET = Feedback(lambda kind, value: None)
DAYS = (72, 84, 96, 104, 116)
TRIALS = {
    21: Scenario(8, 32, 1.4, 4.0, 0.05, DAYS),
    22: Scenario(16, 20, 2.4, 2.4, 0.06, DAYS, angle=-31.0),
    23: Scenario(5, 50, 1.6, 9.3, 0.06, DAYS, angle=4.0, gap=0.25),
    24: Scenario(10, 24, 1.2, 3.0, 0.05, DAYS, angle=63.0, flight_offset=0.1, empty_share=0.05, weed_share=0.08),
}


def simulated(folder: Path, seed: int) -> dict[str, float]:
    trial = simulate(folder, TRIALS[seed], seed)
    truth = trial.truth[~trial.truth["empty"]]
    is_lodged = truth.lodged_pct >= 10

    def files(*days: int, kinds: slice = slice(None)) -> Imagery:
        return Imagery(rasters=[folder / path for day in days for path in flight_files(day)[kinds]])

    def lodging(imagery: Imagery) -> pd.DataFrame:
        return detect_lodging(trial.planned, imagery, feedback=QUIET).table.loc[truth.index].astype({"lodged": float})

    figures = {"plots": len(truth), "all standing: accuracy": 1 - is_lodged.mean()}
    figures["all standing: MAE"] = truth.lodging.mean()
    optical = [folder / flight_files(day)[0] for day in (96, 104)]
    as_rgb = Imagery(rasters=[*map(_without_nir, optical), *files(96, 104, kinds=slice(1, 2)).rasters])
    for name, imagery in {
        "season": trial.as_flown,
        "RGB and DSM": as_rgb,
        "DSMs alone": files(96, 104, kinds=slice(1, 2)),
        "one flight": files(104),
    }.items():
        started, table = time.process_time(), lodging(imagery)
        # A plot left empty counts as wrong, and as a score of 0.
        figures[f"{name}: accuracy"] = (table.lodged == is_lodged).mean()
        figures[f"{name}: MAE"] = (table.lodg_score.fillna(0) - truth.lodging).abs().mean()
        if name == "season":
            figures["season: CPU seconds"] = time.process_time() - started
            plots = sow(TRIALS[seed], np.random.default_rng([seed, 0]))
            fallen, later = (np.cos(state_on(day, plots)["lean"])[truth.index] for day in (104, 116))
            figures["recovery: MAE"] = (table.recovery - 100 * (later - fallen) / (1 - fallen)).abs().mean()
    figures["no storm: marked lodged"] = (lodging(files(72, 84, 96)).lodged == 1).mean()
    heights = canopy_height(trial.planned, files(96), feedback=QUIET).table.height[truth.index]
    true = state_on(96, plots)["height"][truth.index]
    return figures | {
        "height: r": heights.corr(pd.Series(true, truth.index)),
        "height: bias, m": (heights - true).mean(),
    }


def _without_nir(path: Path) -> Path:
    copy = path.with_name(path.name.replace("multispectral", "rgb"))
    with rasterio.open(path) as source, rasterio.open(copy, "w", **source.profile | {"count": 3}) as rgb:
        rgb.write(source.read((1, 2, 3)))
        rgb.descriptions, rgb.scales = source.descriptions[:3], source.scales[:3]
    return copy


def wheat() -> dict[str, object]:
    folder = REAL_DATA / "wheat-season"
    plots = gpd.read_file(folder / "Shapefile")
    season = Imagery(bands="red,green,blue,rededge,nir")

    def flights(*numbers: int) -> Imagery:
        return replace(season, rasters=[path for number in numbers for path in folder.glob(f"*/EX_{number}_*.tif")])

    heights = canopy_height(plots, flights(*range(1, 16)), feedback=QUIET).table
    storm = detect_lodging(plots, flights(*range(1, 15)), feedback=QUIET)
    figures = {
        "height on flight 15 against HT, r": heights[heights.date == heights.date.max()].height.corr(plots.HT),
        "lowest median height of a flight, m": heights.groupby("date").height.median().min(),
        "lowest median of mean heights, m": heights.groupby("date").height_mean.median().min(),
        "storm, given flights 1 to 14": f"{storm.before} to {storm.after}",
        "score against LODG, rank correlation": storm.table.lodg_score.corr(plots.LODG, method="spearman"),
        "marked lodged": storm.table.lodged.mean(),
    }
    for first in (10, 11):
        lodged = detect_lodging(plots, flights(first, first + 1), feedback=QUIET).table.lodged
        figures[f"flights {first} to {first + 1}: marked lodged"] = lodged.sum() / len(plots)
        figures[f"flights {first} to {first + 1}: left empty"] = lodged.isna().mean()
    return figures


def potato(folder: Path) -> dict[str, object]:
    bare, canopy = (REAL_DATA / "potato-dsm-pair" / f"EX_DSM{number}.tif" for number in (0, 1))
    height_raster(Imagery(rasters=[canopy], bands="dsm"), folder / "potato.tif", ground=bare, feedback=QUIET)
    with rasterio.open(folder / "potato.tif") as dataset:
        heights = dataset.read(1)
    # The strips down the west and east edges are headland, which no row reaches.
    soil = np.concatenate([heights[: len(heights) // 2, :40].ravel(), heights[len(heights) // 2 :, -40:].ravel()])
    return {
        "potato headland: median height, m": np.nanmedian(soil),
        "potato headland: 5th and 95th percentiles, m": np.nanpercentile(soil, (5, 95)).round(3),
        "potato: share more than 5 cm below ground": np.mean(heights[np.isfinite(heights)] < -0.05),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        if REAL_DATA.is_dir():
            for label, value in (wheat() | potato(Path(name))).items():
                print(f"{label}: {value:.3f}" if isinstance(value, float | np.floating) else f"{label}: {value}")
        seeds = [] if "--real" in sys.argv else list(TRIALS)
        results = {f"seed {seed}": simulated(Path(tempfile.mkdtemp(dir=name)), seed) for seed in seeds}
    if results:
        table = pd.DataFrame(results)
        print("Simulated:", table.assign(mean=table.mean(axis=1)).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
