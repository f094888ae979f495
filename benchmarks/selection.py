"""A third of the plots from `selectplots`, against random thirds and all of them, on the same held-out plots.

selection.py [wheat] [simulated]

For each of the five reference folds, the plots are chosen from the other folds without seeing any score. The model is
Auto without its network. The real wheat needs ../shared/data.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from plotscore.core.choices import DEFAULT_LARGEST_GAP, WITH_HEIGHT
from plotscore.core.feedback import Feedback
from plotscore.core.imagery.source import Imagery
from plotscore.core.imagery.training_season import read_training_season
from plotscore.core.imagery.trials import split_trials
from plotscore.core.jobs.demo_trial import demo_trial
from plotscore.core.models import fitting
from plotscore.core.models.calibration import calibrate, calibrated
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season
from plotscore.core.models.selection import choose, is_bare
from plotscore.core.models.training import validate
from plotscore.core.models.typical import Typical
from plotscore.core.models.validation import held_out_folds, number_groups
from plotscore.core.plots.outlines import plot_outlines
from plotscore.core.plots.target import describe_trait
from support import REAL_DATA, rasters

QUIET = Feedback(lambda kind, value: None)
SEEDS = range(3)
# 1 where more is better, and -1 where less is: early, short, standing and healthy lines are the best.
WHEAT = {"MAT_DAY": -1, "HT": -1, "YLD": 1, "LODG": -1}
SIMULATED = {"rust": -1, "height": -1, "maturity": -1, "yield": 1}


def quick_auto(lesson: Lesson, feedback: Feedback) -> fitting.Fit:
    return fitting._fit(list(fitting._QUICK_MEMBERS), lesson, feedback)


def held_out(season: Season, scores: np.ndarray, groups: np.ndarray, taught: np.ndarray, ranges: bool) -> pd.DataFrame:
    """Every plot's score, and with `ranges` its interval, as 'Train a model' would give them."""
    taught = np.sort(taught[np.isfinite(scores[taught])])
    trait = describe_trait("trait", scores[taught], [])
    lesson = Lesson(season, taught, scores[taught], groups[taught], trait)
    fit = quick_auto(lesson, QUIET)
    raw = fit.ensemble.predict(fit.features)
    if not ranges:
        return pd.DataFrame({"score": raw.clip(trait.lowest, trait.highest), "lo": np.nan, "hi": np.nan})
    distance = Typical.of(season, taught).distance(season)
    calibration = calibrate(trait, lesson.scores, validate(lesson, quick_auto, QUIET).raw, distance[taught])
    return calibrated(trait, calibration, raw, distance)


def figures(table: pd.DataFrame, scores: np.ndarray, groups: np.ndarray, direction: int) -> dict[str, float]:
    table = table.assign(seen=scores[table.index], line=groups[table.index]).dropna(subset="seen")
    errors = table.score - table.seen
    lines = direction * table.groupby("line")[["score", "seen"]].mean()
    best = round(0.2 * len(lines))
    # A line that ties with the last of the best is as good as that one.
    recovered = (lines.nlargest(best, "score").seen >= lines.seen.nlargest(best).min()).sum()
    ranged = table.dropna(subset="lo")
    return {
        "R²": 1 - (errors**2).mean() / table.seen.var(ddof=0),
        "best lines": recovered,
        "of": best,
        "coverage": ranged.seen.between(ranged.lo, ranged.hi).mean(),
        "width in RMSEs": (ranged.hi - ranged.lo).mean() / np.sqrt((errors**2).mean()),
    }


def compare(plots: gpd.GeoDataFrame, season: Season, group: str, traits: dict[str, int]) -> pd.DataFrame:
    groups, third = number_groups(plots[group].tolist()), len(plots) // 3
    sown = ~is_bare(season.profile, [*season.bands, *season.indices])
    folds = [fold & sown for fold in held_out_folds(groups)]
    pools = [np.flatnonzero(~fold & sown) for fold in folds]
    ways = [
        ("chosen", [pool[choose(season.profile[pool], third, groups=groups[pool])] for pool in pools]),
        ("all", pools),
    ]
    for random in map(np.random.default_rng, SEEDS):
        ways.append(("random", [random.choice(pool, third, replace=False) for pool in pools]))
    rows = []
    for trait, direction in traits.items():
        scores = plots[trait].to_numpy(float)
        for way, taught in ways:
            tables = [
                held_out(season, scores, groups, some, ranges=way == "chosen")[fold]
                for some, fold in zip(taught, folds, strict=True)
            ]
            rows.append({"trait": trait, "plots": way, **figures(pd.concat(tables), scores, groups, direction)})
    return pd.DataFrame(rows).groupby(["trait", "plots"], sort=False).mean()


def read(plots: gpd.GeoDataFrame, imagery: Imagery) -> Season:
    trials, outlines, every = split_trials(plots, imagery), plot_outlines(plots), np.arange(len(plots))
    return read_training_season(trials, outlines, every, WITH_HEIGHT, 0, DEFAULT_LARGEST_GAP, QUIET).season


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            if name == "wheat":
                plots, group, traits = gpd.read_file(REAL_DATA / "wheat-season/Shapefile"), "NAME", WHEAT
                imagery = rasters(*REAL_DATA.glob("wheat-season/*/EX_*.tif"), bands="red,green,blue,rededge,nir")
            else:
                trial, group, traits = demo_trial(Path(folder), "small"), "genotype", SIMULATED
                plots, imagery = gpd.read_file(trial.plots), Imagery(trial.flights)
            print(name, compare(plots, read(plots, imagery), group, traits).round(3).to_string(na_rep=""), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["wheat", "simulated"])
