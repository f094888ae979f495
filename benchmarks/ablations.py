"""TriNet's ablation table (section 3.3 of its paper) for any trial, on held-out groups, with 90% intervals.

    python benchmarks/ablations.py plots.gpkg flights.csv rust genotype

The shortcut is ours and not the paper's, so it is off except in the last row.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np

from plotscore.core.choices import ALL_BANDS, DEFAULT_SEED, RGB
from plotscore.core.feedback import Feedback
from plotscore.core.imagery.lesson import read_lesson
from plotscore.core.imagery.source import Imagery
from plotscore.core.models.bootstrap import bootstrap
from plotscore.core.models.fitting import recipe_for
from plotscore.core.models.measures import Figures, class_places, error_figures, mean
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.validation import FOLDS, held_out_folds

QUIET = Feedback(lambda kind, value: None)
VARIANTS = {
    "base model": (ALL_BANDS, {}),
    "no heads": (ALL_BANDS, {"heads": 0}),
    "RGB only": (RGB, {}),
    "with chunking": (ALL_BANDS, {"chunks": 3}),
    "no feature selector": (ALL_BANDS, {"selector": 0}),
    "time average": (ALL_BANDS, {"time_average": 1}),
    "time concatenation": (ALL_BANDS, {"time_concatenation": 1}),
    "with our shortcut": (ALL_BANDS, {"shortcut": 1}),
}
COLUMNS = {"MSE": "mse", "MAD": "mae", "Top-1": "top 1", "Top-2": "top 2", "Top-3": "top 3"}


def row(lesson: Lesson, folds: int) -> list[str]:
    predicted = np.full(len(lesson.scores), np.nan)
    for held_out in held_out_folds(lesson.groups)[:folds]:
        fit = recipe_for("TriNet", lesson, QUIET)(lesson.without(held_out), QUIET)
        predicted[held_out] = fit.ensemble.predict(fit.features)[lesson.positions[held_out]]
    tried, trait = np.isfinite(predicted), lesson.trait
    observed, predicted = lesson.scores[tried], predicted[tried].clip(trait.lowest, trait.highest)
    places = class_places(observed.round(), predicted, np.arange(round(trait.lowest), round(trait.highest) + 1))

    def figures(weights: np.ndarray) -> Figures:
        return error_figures(observed, predicted, weights) | {f"top {k}": mean(places <= k, weights) for k in (1, 2, 3)}

    found = bootstrap(figures, lesson.groups[tried])
    cells = ["{:.2f} [{:.2f}, {:.2f}]".format(found[name].value, *found[name].interval) for name in COLUMNS.values()]
    return [str(len(observed)), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("plots", "flights", "target", "group"):
        parser.add_argument(name)
    parser.add_argument("--folds", type=int, default=FOLDS, choices=range(1, FOLDS + 1), help="how many to run")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    given = parser.parse_args()
    trial = gpd.read_file(given.plots), Imagery(Path(given.flights)), given.target
    lessons = {
        features: read_lesson(*trial, group=given.group, features=features, seed=given.seed, feedback=QUIET).lesson
        for features in (ALL_BANDS, RGB)
    }
    print(f"| Variant | Plots | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 2)}|")
    for variant, (features, settings) in VARIANTS.items():
        cells = row(replace(lessons[features], settings={"shortcut": 0, **settings}), given.folds)
        print(f"| {variant} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
