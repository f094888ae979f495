"""The sections on accuracy, which the reports of training and of evaluation share."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np

from ..models.bootstrap import Estimate
from .charts import heat_table, lines, scatter
from .colours import Scale
from .comparison import Comparison
from .judgement import expected
from .page import Html, decimal, figure, join, note, number, paragraph, percent, section, table
from .selection import Selection

Show = Callable[[float], str]
_BANDS = 5  # of a trait that has no classes, or of probability
_MOST_TRIALS = 40


_MEASURES: dict[str, tuple[str, Show]] = {
    "r2": ("R² (1 is perfect; 0 is no better than the average score)", decimal),
    "rank_correlation": ("Rank correlation (1 is the same order)", decimal),
    "mae": ("Mean absolute deviation (MAD)", number),
    "rmse": ("Root mean square error (RMSE)", number),
    "mse": ("Mean square error (MSE)", number),
    "bias": ("Bias (predicted minus observed)", lambda value: number(value, 2)),
    "top1": ("Top-1: the nearest class is right", percent),
    "top2": ("Top-2: one of the two nearest is right", percent),
    "top3": ("Top-3: one of the three nearest is right", percent),
    "coverage": ("Plots observed inside their 90% interval", percent),
    "width": ("Mean width of those intervals", number),
}
_DETECTION: dict[str, tuple[str, Show]] = {
    "accuracy": ("Accuracy: plots called rightly", percent),
    "precision": ("Precision: yes calls that are right", percent),
    "recall": ("Recall: yes plots that are found", percent),
    "f1": ("F1: precision and recall together", decimal),
    "auc": ("AUC (1 is perfect; 0.5 is guessing)", decimal),
    "severity_r2": ("R² of severity, among affected plots", decimal),
    "severity_mae": ("MAE of severity, among affected plots", number),
    "severity_rmse": ("RMSE of severity, among affected plots", number),
}


def accuracy_sections(columns: Mapping[str, Comparison], chosen: Selection | None, introduction: str) -> Html:
    """The first column is the subject of the report. Any others stand beside it in the tables."""
    first = next(iter(columns.values()))
    if first.trait.labels:
        measures = {name: one for name, one in _DETECTION.items() if name != "auc" or not first.is_labels_only}
        return join(
            section("Accuracy", paragraph(introduction), _table(columns, measures), _meaning_of_yes(first)),
            _trials(first),
            section("Confusion matrix", _yes_and_no(first)),
            section("Can the probabilities be believed?", _reliability(first)),
        )
    stages = _meaning_of_yes(first), _table(columns, _DETECTION), _yes_and_no(first), _reliability(first)
    chart = scatter(first.observed, first.predicted, "Observed", "Predicted")
    return join(
        section("Accuracy", paragraph(introduction), _table(columns, _MEASURES)),
        _trials(first),
        section("Predicted against observed", figure(chart, "Perfect scores would lie on the dashed line.")),
        _selection(chosen) if chosen else None,
        section("Confusion matrix", _confusion(first)),
        section("Affected or not, and how badly", *stages),
    )


def _cell(estimate: Estimate, show: Show) -> str:
    low, high = estimate.interval
    return f"{show(estimate.value)} ({show(low)} to {show(high)})" if math.isfinite(low) else show(estimate.value)


def _table(columns: Mapping[str, Comparison], measures: Mapping[str, tuple[str, Show]]) -> Html | None:
    figures = [one.figures for one in columns.values()]
    rows = [
        [title, *(_cell(one[name], show) for one in figures)]
        for name, (title, show) in measures.items()
        if name in figures[0]
    ]
    return table(["", *columns], rows) if rows else None


def _trials(comparison: Comparison) -> Html | None:
    if not comparison.is_pooled:
        return None
    names = ("accuracy", "f1", "auc") if comparison.trait.labels else ("r2", "rank_correlation", "rmse", "bias")
    titles = ("Accuracy", "F1", "AUC") if comparison.trait.labels else ("R²", "Rank correlation", "RMSE", "Bias")
    rows, trials = [], list(comparison.by_trial.items())
    for trial, plots in trials[:_MOST_TRIALS]:
        figures = comparison.only(plots).figures
        rows.append([trial, len(plots), *(_cell(figures[one], (_MEASURES | _DETECTION)[one][1]) for one in names)])
    return section(
        "Each trial",
        paragraph("Differences between trials are easy to predict, and flatter the figures above. Judge by these."),
        table(["Trial", "Plots", *titles], rows),
        note(f"These are the first {len(rows)} of {len(trials)} trials.") if len(rows) < len(trials) else None,
    )


def _selection(chosen: Selection) -> Html:
    ends = {"Highest 20%": chosen.highest, "Lowest 20%": chosen.lowest}
    rows = [
        [name, *(expected(count) for count in (one.count, one.right, one.by_chance, one.opposite))]
        for name, one in ends.items()
    ]
    return section(
        f"Finding the best and the worst {chosen.unit}",
        table(
            ["As predicted", chosen.unit.title(), "Observed there too", "By chance", "Observed at the other end"], rows
        ),
        note(
            f"Of {chosen.total:,} {chosen.unit}, with a rank correlation of {decimal(chosen.rank_correlation)}. ",
            "A line's score is the mean of its plots. " if chosen.unit == "lines" else None,
            "Those tied with a fifth count as in it. Which end is the best depends on your trait.",
        ),
    )


def _confusion(comparison: Comparison) -> Html:
    if (classes := comparison.classes) is not None:
        names, cuts = [f"{one:g}" for one in classes], (classes[1:] + classes[:-1]) / 2
        made = "Each prediction goes to the nearest class."
    else:
        edges = np.linspace(comparison.observed.min(), comparison.observed.max(), _BANDS + 1)
        digits = 3 + max(int(np.log10(np.abs(edges).max() / np.ptp(edges))), 0)
        names, cuts = (
            [f"{number(edges[at], digits)} to {number(edges[at + 1], digits)}" for at in range(_BANDS)],
            edges[1:-1],
        )
        made = (
            f"The trait is not a rating with a few classes, so its observed range is cut into {_BANDS} equal bands, "
            "and there is no top-1, 2 or 3. Predictions beyond the range go to the outer bands."
        )
    return join(
        _counts(names, *np.searchsorted(cuts, [comparison.observed, comparison.predicted])),
        note(made, " Cells count plots, and are shaded by their share of the row."),
    )


def _counts(names: list[str], observed: np.ndarray, predicted: np.ndarray) -> Html:
    counts = np.bincount(observed * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    return heat_table(names, names, counts, "Observed ↓ Predicted →", "{:,.0f}".format, Scale(0, 1), shares)


def _meaning_of_yes(comparison: Comparison) -> Html | None:
    if not comparison.detector:
        return None
    trait, (evidence, threshold) = comparison.trait, comparison.detector
    yes = f"'{trait.labels[1]}'" if trait.labels else f"affected: observed above {trait.unaffected:g}"
    basis = "probability" if trait.labels or evidence is comparison.chance else "predicted score"
    rule = "" if comparison.is_labels_only else f" A plot is called yes from a {basis} of {number(threshold)}."
    return note(f"Yes is {yes} ({comparison.truly.sum():,} of {len(evidence):,} plots).{rule}")


def _yes_and_no(comparison: Comparison) -> Html | None:
    if not comparison.detector:
        return None
    evidence, threshold = comparison.detector
    return _counts(comparison.trait.labels or ["Unaffected", "Affected"], comparison.truly, evidence >= threshold)


def _reliability(comparison: Comparison) -> Html | None:
    chance = comparison.predicted if comparison.trait.labels else comparison.chance
    if chance is None or not comparison.detector or comparison.is_labels_only:
        return None
    band = np.minimum(chance * _BANDS, _BANDS - 1).astype(int)
    bands = [band == one for one in np.unique(band)]
    points = [chance[one].mean() for one in bands], [comparison.truly[one].mean() for one in bands]
    return figure(
        lines({"": points}, "Predicted probability of yes", "Share observed yes", diagonal=True, y_shown=(0, 1)),
        "Plots are grouped by probability. Points near the dashed line mean that it can be taken at face value. "
        f"Plots behind each point, from the left: {'; '.join(f'{one.sum():,}' for one in bands)}.",
    )
