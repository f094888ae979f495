from __future__ import annotations

import datetime
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from .. import limits
from ..columns import FLAG
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..models.card import read_card
from ..plots.attributes import visual_scores
from ..plots.compared_plots import ComparedPlots, compared_plots
from ..plots.outlines import refuse_empty
from ..plots.plain_tables import as_layer
from ..plots.predictions import beside
from ..plots.provenance import provenance
from ..plots.target import describe_trait
from ..reports.colours import diverging
from ..reports.comparison import Comparison
from ..reports.evaluation import UNFAIR, evaluation_report
from ..reports.judgement import judge
from ..reports.page import check_report_name


@dataclass(frozen=True)
class Evaluated:
    table: pd.DataFrame  # indexed like the plots: error, which is predicted minus observed, and flag
    measures: dict[str, float]  # those that apply and are defined, such as r2, mae, top1, auc and coverage
    count: int
    verdict: str
    held_out: bool | None  # None if that cannot be told
    reach: float  # nearly all errors are within this of zero
    # The earlier flags that this result replaces.
    outdated: str = "no (observed|predicted) score|of another date"


def evaluate_scores(
    plots: GeoDataFrame,
    observed: str,
    predicted: str,
    report: Path | None = None,
    group: str = "",
    positive: str = "",
    trial: str = "",
    date: datetime.date | None = None,
    model: Path | None = None,
    feedback: Feedback = LOG,
) -> Evaluated:
    """Compare two columns of a layer or a plain table. The `model` that scored them helps to tell a fair test."""
    check_report_name(report)
    refuse_empty(plots)
    limits.refuse_beyond(len(plots), limits.PLOTS, "plots")
    plots = as_layer(plots)
    card = read_card(model) if model else None
    compared = compared_plots(plots, observed, predicted, positive, group, trial, date)
    counted = plots[compared.counted]
    comparison = _comparison(compared, counted, observed)
    feedback.progress(0.3)
    origin = provenance(counted, predicted, observed, comparison.observed, card)
    judged = judge(comparison, groups_are_lines=bool(compared.group))
    feedback.progress(0.7)
    if report:
        with staged_file(report, feedback) as path:
            path.write_text(evaluation_report(compared, comparison, judged, origin), encoding="utf-8")

    verdict = UNFAIR if origin.held_out is False else f"{judged.headline} {judged.use}"
    if compared.labels:
        feedback.info(f"Yes is '{compared.labels[1]}', as against '{compared.labels[0]}'.")
    feedback.info(f"{judged.accuracy} {verdict}")
    (feedback.warn if origin.held_out is False else feedback.info)(origin.explanation)
    for caution in judged.cautions:
        feedback.warn(caution)
    flags = compared.reasons.where(np.isnan(compared.errors)).to_numpy()
    table = pd.DataFrame({"error": compared.errors, FLAG: flags}, plots.index)
    return Evaluated(
        table, _measures(comparison), len(counted), verdict, origin.held_out, diverging(table["error"]).high
    )


def _comparison(compared: ComparedPlots, counted: GeoDataFrame, observed: str) -> Comparison:
    names = [beside(counted, compared.predicted_name, suffix) for suffix in ("lo", "hi", "chance")]
    low, high, chance = (visual_scores(counted, name) if name else None for name in names)
    seen, said, groups, trials = (
        one[compared.counted] for one in (compared.observed, compared.predicted, compared.groups, compared.trials)
    )
    is_chance = chance is not None and ((chance >= 0) & (chance <= 1)).all()
    trait = describe_trait(observed, seen, compared.labels)
    return Comparison(trait, seen, said, groups, trials, low, high, chance if is_chance else None)


def _measures(comparison: Comparison) -> dict[str, float]:
    values = {name: one.value for name, one in comparison.figures.items()}
    values["within_auc" if comparison.trait.labels else "within_r2"] = values.pop("skill")
    undefined = {"auc", "within_auc"} if comparison.is_labels_only else set()
    return {name: one for name, one in values.items() if math.isfinite(one) and name not in undefined}
