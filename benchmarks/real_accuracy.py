"""Auto's accuracy and intervals on the real wheat trial and the real rust patches, which must be on this machine."""

from __future__ import annotations

import itertools
import sys
import time
from dataclasses import replace

import geopandas as gpd
import numpy as np
import rasterio
from sklearn.metrics import r2_score, roc_auc_score

from plotscore.core.choices import WITH_HEIGHT
from plotscore.core.feedback import LOG
from plotscore.core.imagery.source import Imagery
from plotscore.core.imagery.training_season import read_training_season
from plotscore.core.imagery.trials import split_trials
from plotscore.core.models.calibration import calibrate, calibrated
from plotscore.core.models.card import Trait
from plotscore.core.models.fitting import recipe_for
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season, model_indices
from plotscore.core.models.training import validate
from plotscore.core.models.typical import Typical
from plotscore.core.models.validation import held_out_folds, number_groups
from plotscore.core.plots.outlines import plot_outlines
from plotscore.core.plots.target import describe_trait
from support import FIVE, REAL_DATA

SEEDS = (1, 2, 3)
# The best of ridge, extra trees, ridge on ResNet features and their mean, on the same folds.
REFERENCE = {"MAT_DAY": 0.799, "HT": 0.596, "YLD": 0.655, "LODG": 0.243}
MEMBERS = "Baseline, Relevance, Similarity, TriNet"


def wheat_lessons() -> dict[str, Lesson]:
    folder = REAL_DATA / "wheat-season"
    plots = gpd.read_file(folder / "Shapefile")
    imagery = Imagery(rasters=sorted(folder.rglob("*.tif")), bands="red,green,blue,rededge,nir")
    trials, everything = split_trials(plots, imagery), np.arange(len(plots))
    season = read_training_season(trials, plot_outlines(plots), everything, WITH_HEIGHT, 0, 7, LOG).season
    groups, lessons = number_groups(plots.NAME.tolist()), {}
    for name in REFERENCE:
        scored = np.flatnonzero(plots[name].notna())
        scores = plots[name].to_numpy(float)[scored]
        lessons[name] = Lesson(season, scored, scores, groups[scored], describe_trait(name, scores, []))
    return lessons


def wheat() -> None:
    for name, lesson in wheat_lessons().items():
        start = time.monotonic()
        runs = [validate(replace(lesson, seed=seed), "Auto") for seed in SEEDS]
        r2 = [run.performance.accuracy.r2 for run in runs]
        members = np.mean([[r2_score(lesson.scores, own) for own in run.by_member.T] for run in runs], axis=0)
        print(
            f"{name}: R² {np.mean(r2):.3f} {np.round(r2, 3)}; {1 - (1 - np.mean(r2)) / (1 - REFERENCE[name]):.0%} less "
            f"error variance than the reference; {MEMBERS} {members.round(3)}; "
            f"{(time.monotonic() - start) / len(SEEDS):.0f} s for five folds"
        )
        print("  ", coverage(lesson, runs[0].raw), flush=True)


def coverage(lesson: Lesson, raw: np.ndarray) -> str:
    """Each fold's intervals are calibrated by models that saw neither that fold nor the plot that they predict."""
    folds, recipe = held_out_folds(lesson.groups), recipe_for("Auto", lesson, LOG)
    without_fold = np.zeros((len(folds), len(raw)))
    for one, other in itertools.combinations(range(len(folds)), 2):
        fit = recipe(lesson.without(folds[one] | folds[other]), LOG)
        predicted = fit.ensemble.predict(fit.features)[lesson.positions]
        without_fold[one, folds[other]], without_fold[other, folds[one]] = (
            predicted[folds[other]],
            predicted[folds[one]],
        )
    low, high = np.zeros((2, len(raw)))
    for fold, inner in zip(folds, without_fold, strict=True):
        distance = Typical.of(lesson.season, lesson.positions[~fold]).distance(lesson.season)[lesson.positions]
        calibration = calibrate(lesson.trait, lesson.scores[~fold], inner[~fold], distance[~fold])
        low[fold], high[fold] = calibrated(lesson.trait, calibration, raw[fold], distance[fold])[["lo", "hi"]].T.values
    covered, rmse = (
        np.mean((low <= lesson.scores) & (lesson.scores <= high)),
        np.sqrt(np.mean((raw - lesson.scores) ** 2)),
    )
    return f"90% intervals cover {covered:.1%}, and are {np.mean(high - low) / rmse:.2f} RMSEs wide"


def rust() -> None:
    images, is_rust = [], []
    for path in sorted((REAL_DATA / "rust-patches").glob("[HR]*.tif")):
        with rasterio.open(path) as patch:
            if (pixels := patch.read()).std(axis=(1, 2)).all():
                images.append((pixels[None] / 10_000).astype(np.float16))
                is_rust.append(path.name.startswith("Rust"))
    season, labels = Season(images, FIVE, model_indices(FIVE, False)), np.array(is_rust, float)
    results = []
    for seed in SEEDS:
        # Groups are dealt out in order, so numbering the patches at random within each label stratifies the folds.
        groups = (labels + np.random.default_rng(seed).random(len(labels))).argsort().argsort()
        lesson = Lesson(season, np.arange(len(labels)), labels, groups, Trait("rust", 0, 1, ["Health", "Rust"]), seed)
        run = validate(lesson, "Auto")
        results.append([roc_auc_score(labels, one) for one in (run.scores.score, *run.by_member.T)])
    print(f"Rust against Health, {len(labels)} patches. AUC of Auto, {MEMBERS}:\n{np.round(results, 3)}")
    print(f"Mean {np.mean(results, axis=0).round(3)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("wheat", "rust"):
        {"wheat": wheat, "rust": rust}[part]()
