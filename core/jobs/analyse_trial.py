from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from .. import limits
from ..columns import FLAG, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..files import staged_file
from ..plots.attributes import visual_scores
from ..plots.origins import are_predicted
from ..plots.outlines import refuse_empty
from ..plots.plain_tables import as_layer
from ..reports.page import check_report_name
from ..reports.trial import headline, trial_report
from ..trial.analysis import Analysis, analyse
from ..trial.layout import read_layout
from ..trial.line_columns import LINE_COLUMNS
from ..trial.spatial_model import Estimates, Field, estimate


@dataclass(frozen=True)
class Analysed:
    table: pd.DataFrame  # indexed like the plots: TRAIT_corrected, _trend, _residual and _outlier, and flag
    lines: dict[str, list[Any]]  # by column: a row for each line, trait, trial and date, with None for unknown
    verdict: str
    h2: float | None  # if there is just one analysis
    estimated_count: int  # analyses that gave estimates
    outlier_count: int
    # The earlier flags that this result replaces.
    outdated: str = r"no (genotype|row or column|date)|excluded in review|(no value of|no estimate of|outlier in) .*"


def analyse_trial(
    plots: GeoDataFrame,
    traits: Sequence[str],
    genotype: str,
    row: str,
    col: str,
    report: Path | None = None,
    checks: str = "",
    lower_is_better: Sequence[str] = (),
    treatment: str = "",
    block: str = "",
    trial: str = "",
    allow_mixed: bool = False,
    feedback: Feedback = LOG,
) -> Analysed:
    """Correct each trait for the field's trend and rank the lines, for each trial and date. A plain table will do."""
    traits = list({name.lower(): name for name in traits}.values())
    lower = {name.lower() for name in lower_is_better}
    _check(plots, traits, lower, report)
    plots = as_layer(plots)
    layout = read_layout(plots, genotype, row, col, checks, treatment, block, trial, feedback)
    rows = layout.rows
    counted, fields = (rows["left_out"] == "").to_numpy(), rows[rows["left_out"] != "no date"]
    if not counted.any():
        raise PlotScoreError(f"No plot can be analysed: {listing(rows['left_out'].unique())}.")
    sizes = fields.groupby(["trial", "date"]).size()
    limits.refuse_beyond(sizes.max(), limits.TRIAL_PLOTS, "plots in one trial", "Name each field in the trial column.")
    limits.refuse_beyond(len(sizes) * len(traits), limits.ANALYSES, "analyses (traits × trials × dates)")
    values = pd.DataFrame({name: visual_scores(plots[counted], name) for name in traits}, rows.index[counted])

    analyses: list[Analysis] = []
    for trait in traits:
        fit = _LastFit()
        with_trait = fields.assign(value=values[trait], predicted=pd.Series(are_predicted(plots, trait)))
        for _, one in with_trait.groupby(["trial", "date"]):
            analyses.append(analyse(one, trait, trait.lower() in lower, allow_mixed, fit))
            feedback.progress(0.95 * len(analyses) / (len(sizes) * len(traits)))
    if report:
        with staged_file(report, feedback) as path:
            path.write_text(trial_report(analyses, layout), encoding="utf-8")

    outliers = int(sum(one.plots["outlier"].sum() for one in analyses))
    _tell(analyses, rows["left_out"], outliers, feedback)
    estimates = [one.estimates for one in analyses if one.estimates]
    h2 = estimates[0].h2 if len(estimates) == len(analyses) == 1 else None
    table = _corrected(analyses, traits, rows["left_out"]).set_axis(plots.index)
    return Analysed(table, _lines(analyses, rows), headline(analyses), h2, len(estimates), outliers)


class _LastFit:
    """A long layer repeats a trait such as yield on every date, and it need only be fitted once."""

    def __init__(self) -> None:
        self._last: tuple[Field, Estimates] | None = None

    def __call__(self, field: Field) -> Estimates:
        if not (self._last and all(map(np.array_equal, vars(field).values(), vars(self._last[0]).values()))):
            self._last = field, estimate(field)
        return self._last[1]


def _check(plots: GeoDataFrame, traits: Sequence[str], lower: set[str], report: Path | None) -> None:
    check_report_name(report)
    refuse_empty(plots)
    limits.refuse_beyond(len(plots), limits.PLOTS, "plots")
    if not traits:
        raise PlotScoreError("Choose at least one trait to analyse (TRAITS).")
    if unknown := lower - {str(name).lower() for name in plots.columns}:
        raise PlotScoreError(f"Lower is to be better for {listing(sorted(unknown))}, but there is no such column.")


def _tell(analyses: Sequence[Analysis], left_out: pd.Series, outliers: int, feedback: Feedback) -> None:
    for reason, count in left_out[left_out != ""].value_counts().items():
        feedback.info(f"Rows left out ({reason}): {count:,}.")
    for one in analyses:
        if one.estimates:
            feedback.info(f"{one.title}, where {one.better} is better: {one.judgement}")
        else:
            feedback.warn(f"{one.title}: {one.judgement}")
    for caution in dict.fromkeys(text for one in analyses for text in one.cautions):
        feedback.warn(caution)
    if outliers:
        feedback.warn(f"Outliers, which are flagged but still counted: {outliers:,}. Correct or empty any mistakes.")


def _corrected(analyses: Sequence[Analysis], traits: Sequence[str], left_out: pd.Series) -> pd.DataFrame:
    columns, flags = {}, [left_out]
    for trait in traits:
        own = [
            one.plots.assign(why=one.refusal.reason if one.refusal else "") for one in analyses if one.trait == trait
        ]
        plots = pd.concat(own).reindex(left_out.index)
        columns[f"{trait}_corrected"] = plots["value"] - plots["trend"]
        columns |= {f"{trait}_{name}": plots[name] for name in ("trend", "residual")}
        columns[f"{trait}_outlier"] = plots["outlier"].astype("Int64")
        cases = [left_out != "", plots["value"].isna(), plots["why"] != "", plots["outlier"] == 1]
        reasons = ["", f"no value of {trait}", f"no estimate of {trait}: " + plots["why"], f"outlier in {trait}"]
        flags.append(np.select(cases, reasons, ""))
    return pd.DataFrame({**columns, FLAG: [join_flags(*reasons) for reasons in zip(*flags, strict=True)]})


def _lines(analyses: Sequence[Analysis], rows: pd.DataFrame) -> dict[str, list[Any]]:
    described = ("trait", "trial", "date", "better", "source")
    lines = pd.concat(one.lines.assign(**{name: getattr(one, name) or None for name in described}) for one in analyses)
    lines["rank"] = lines["rank"].astype("Int64")
    needs = {"trial": "trial", "date": "date", "check": "check", "vs_checks": "check", "vs_checks_se": "check"}
    names = [name for name in LINE_COLUMNS if name not in needs or any(rows[needs[name]])]
    return {name: lines[name].astype(object).where(lines[name].notna(), None).tolist() for name in names}
