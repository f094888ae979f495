"""The analysis of one trait, in one trial, on one date: its table of lines, its plots, and what to say of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..columns import FLAG, join_flags
from ..plots.origins import MIXED, OBSERVED, PREDICTED
from .spatial_model import Estimates, Field, Unsupported
from .trait_names import is_usually_unwanted

LOW_H2 = 0.3
# With the least heritability for each.
GRADES = {
    "can be ranked with confidence": 0.6,
    "can be ranked only roughly": LOW_H2,
    "can hardly be told apart": 0.0,
    "cannot be compared": -np.inf,
}
_FEW_DEGREES = 20
_MIXED = Unsupported(
    "predicted and observed scores are mixed",
    "Predictions are smoother, so lines would be compared on different terms. Keep one kind in the column, or tick "
    "'Allow predicted and observed scores in one trait' (ALLOW_MIXED).",
)


@dataclass(frozen=True)
class Analysis:
    trait: str
    trial: str
    date: str
    lower_is_better: bool
    source: str
    plots: pd.DataFrame  # the layout's rows, with value, trend, residual and outlier
    lines: pd.DataFrame  # best first
    estimates: Estimates | None
    refusal: Unsupported | None

    @property
    def title(self) -> str:
        return self.trait + (f" in {self.trial}" if self.trial else "") + (f" on {self.date}" if self.date else "")

    @property
    def better(self) -> str:
        return "lower" if self.lower_is_better else "higher"

    @property
    def has_checks(self) -> bool:
        return bool(self.lines["vs_checks"].notna().any())

    @property
    def reach(self) -> float:
        """The standard errors to each side in a 95% interval."""
        return float(stdtrit(self.estimates.freedom, 0.975)) if self.estimates else np.nan

    @property
    def clearly_better(self) -> int:
        """The lines, other than checks, whose interval lies wholly on the better side of the checks or the mean."""
        lines = self.lines[self.lines["check"] == 0]
        return int(((-1 if self.lower_is_better else 1) * lines["gain"] > self.reach * lines["gain_se"]).sum())

    @property
    def grade(self) -> str:
        """What the lines are fit for."""
        h2 = self.estimates.h2 if self.estimates else -np.inf
        return next(words for words, least in GRADES.items() if h2 >= least)

    @property
    def judgement(self) -> str:
        if not self.estimates:
            return f"No estimate: {self.refusal}"
        whose = "" if self.source == OBSERVED else f" of {self.source} scores"
        return f"The lines {self.grade} (heritability{whose} {self.estimates.h2:.2f})."

    @property
    def cautions(self) -> list[str]:
        if not self.estimates:
            return []
        name, used = f"'{self.trait}'", self.lines[self.lines["plots"] > 0]
        is_below_zero = self.lines["blue"].min() < 0 <= self.plots["value"].min()
        overstated = "Predictions are smoother than scores by eye, so the lines look better known than they are."
        said = {
            f"{name} was predicted by a model, so its heritability and standard errors describe the prediction, and "
            f"leave out the model's own error. {overstated}": self.source == PREDICTED,
            f"{name} mixes predicted and observed scores, so its heritability and standard errors partly describe a "
            f"prediction. {overstated}": self.source == MIXED,
            f"Higher {name} is ranked as better. If it is worse, choose it under 'Traits where lower is better' "
            "(LOWER_IS_BETTER).": not self.lower_is_better and is_usually_unwanted(self.trait),
            f"Some lines' corrected {name} is below zero, although no plot's is: their plots lie where the trend is "
            "high. Read those values as zero, and do not tell such lines apart.": is_below_zero,
            f"For {name}, most lines have a single plot, so the error is measured on the replicated ones alone. "
            "Choose by the BLUP, which allows for that.": used["plots"].median() == 1,
            f"For {name}, few replicates measure the error, so heritability and standard errors are themselves "
            "uncertain.": self.estimates.freedom < _FEW_DEGREES,
            f"{name} has only two values, so its standard errors are rough.": self.plots["value"].nunique() == 2,
            f"The model of {self.title} did not fully settle, so its figures are rough.": not self.estimates.settled,
        }
        return [text for text, applies in said.items() if applies]


def analyse(
    rows: pd.DataFrame, trait: str, lower_is_better: bool, allow_mixed: bool, fit: Callable[[Field], Estimates]
) -> Analysis:
    """`rows` are the layout's for one trial and date, with each `value`, NaN if left out, and if it is `predicted`."""
    used = rows[rows["value"].notna()].sort_values(["row", "col"])
    numbers, names = pd.factorize(used["genotype"], sort=True)
    lines = _lines(rows)
    source = OBSERVED if not used["predicted"].any() else PREDICTED if used["predicted"].all() else MIXED
    plots = rows.assign(trend=np.nan, residual=np.nan, outlier=np.nan)
    estimates, refusal = None, _MIXED if source == MIXED and not allow_mixed else None
    if not refusal:
        values, down, across = used[["value", "row", "col"]].to_numpy(float).T
        treatments, blocks = (pd.factorize(used[name])[0] for name in ("treatment", "block"))
        checks = lines.loc[names, "check"].to_numpy(bool)
        try:
            estimates = fit(Field(values, numbers, down, across, treatments, blocks, checks))
        except Unsupported as error:
            refusal = error
    if estimates:
        for name in ("blue", "blue_se", "blup", "gain", "gain_se"):
            lines.loc[names, name] = getattr(estimates, name)
        if checks.any():
            lines["vs_checks"], lines["vs_checks_se"] = lines["gain"], lines["gain_se"]
        lines["h2"], lines["rank"] = estimates.h2, lines["blup"].rank(method="min", ascending=lower_is_better)
        found = np.column_stack([estimates.trend, estimates.residuals, estimates.outliers])
        plots.loc[used.index, ["trend", "residual", "outlier"]] = found
    lines[FLAG] = f"no estimate: {refusal.reason}" if refusal else _flags(lines, plots, source)
    lines = lines.sort_values("rank", kind="stable").reset_index()
    trial, date = rows["trial"].iloc[0], rows["date"].iloc[0]
    return Analysis(trait, trial, date, lower_is_better, source, plots, lines, estimates, refusal)


def _lines(rows: pd.DataFrame) -> pd.DataFrame:
    """Every line that was sown, with or without values."""
    by_line = rows[rows["genotype"] != ""].groupby("genotype")
    lines = by_line.agg(check=("check", "first"), plots=("value", "count"), raw_mean=("value", "mean"))
    unknown = ("rank", "blue", "blue_se", "blup", "h2", "gain", "gain_se", "vs_checks", "vs_checks_se")
    return lines.astype({"check": int}).assign(**dict.fromkeys(unknown, np.nan))


def _flags(lines: pd.DataFrame, plots: pd.DataFrame, source: str) -> list[str | None]:
    used = plots[plots["value"].notna()]
    treatments = used.groupby("genotype")["treatment"].nunique().reindex(lines.index)
    reasons = pd.DataFrame(
        {
            "no plot with a value": lines["plots"] == 0,
            "one plot only": lines["plots"] == 1,
            "has an outlier": lines.index.isin(plots["genotype"][plots["outlier"] == 1]),
            "not in every treatment": treatments < used["treatment"].nunique(),
            "some checks have no value": (lines["check"] > lines["plots"]).any(),
            "low heritability": lines["h2"] < LOW_H2,
            "h2 and errors describe a prediction": source != OBSERVED,
        },
        lines.index,
    )
    return [join_flags(*reasons.columns[applies]) for applies in reasons.to_numpy(bool)]
