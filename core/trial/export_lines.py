"""The workbook's sheet of lines: the results of a trial analysis, or else plain means."""

from __future__ import annotations

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..columns import DATE, FLAG, join_flags, name_key
from ..errors import PlotScoreError, listing
from ..models.validation import number_groups
from ..plots.attributes import field_named, field_names, optional_texts, texts, visual_scores
from ..plots.origins import MIXED, PREDICTED
from .export_plots import Cell, ExportedPlots, Trait, cells

_NEEDED = ("genotype", "trait", "blue", "blup")
_COMPARED_WITHIN = ("trial", "trait", DATE, "treatment")
_RANK, _SOURCE = "rank", "source"

Columns = dict[str, list[Cell]]


def predicted_in(lines: GeoDataFrame) -> set[str]:
    """The traits that the analysis knew for predictions."""
    _check(lines)
    sources = zip(texts(lines, "trait"), optional_texts(lines, _SOURCE), strict=True)
    return {name for name, source in sources if source.lower() in (PREDICTED, MIXED)}


def analysed_lines(lines: GeoDataFrame, predicted: set[str]) -> Columns:
    """Every row and column of the analysis, with the best lines of each trait first."""
    fields = [name for name in field_names(lines) if name.lower() != "fid"]
    table = {name.lower(): cells(lines, name, name.lower() in ("genotype", *_COMPARED_WITHIN)) for name in fields}
    sources = zip(table["trait"], table.get(_SOURCE, [None] * len(lines)), strict=True)
    table[_SOURCE] = [PREDICTED if name in predicted and said != MIXED else said for name, said in sources]
    # Trials, traits and dates stay in the order in which they come.
    keys = pd.DataFrame({name: pd.Series(table[name]).factorize()[0] for name in _COMPARED_WITHIN if name in table})
    keys[_RANK] = pd.to_numeric(pd.Series(table.get(_RANK), keys.index), errors="coerce")
    order = keys.sort_values(list(keys.columns), kind="stable").index
    return {name: [values[row] for row in order] for name, values in table.items()}


def mismatches(lines: Columns, plots: ExportedPlots) -> list[str]:
    """What suggests that the analysis is not of these plots and traits."""
    found = []
    if lacking := sorted({trait.name for trait in plots.traits} - set(lines["trait"])):
        found.append(f"The analysis has no results for {listing(lacking)}.")
    if "genotype" in plots.columns:
        sown = {name_key(str(name)) for name in plots.columns["genotype"]}
        if strangers := [name for name in dict.fromkeys(lines["genotype"]) if name_key(str(name)) not in sown]:
            found.append(f"The analysis has lines that are not among these plots: {listing(strangers)}.")
    if _RANK not in lines:
        found.append("The table of lines has no rank, so it is in its own order.")
    return found


def line_means(plots: ExportedPlots) -> tuple[Columns, list[str]]:
    """The mean of each line's plots, less the excluded ones, and what could not be averaged."""
    names = [str(name or "") for name in plots.columns["genotype"]]
    within = [role for role in ("trial", "treatment") if role in plots.columns]
    frame = pd.DataFrame({role: plots.columns[role] for role in within}, range(len(names)), dtype=object).fillna("")
    frame = frame.assign(line=number_groups(names), genotype=names, excluded=plots.excluded)
    frame["flagged"] = np.array([bool(flag) for flag in plots.flags]) & ~frame["excluded"]
    omissions = [f"Plots without a line, which are in no mean: {names.count('')}."] if "" in names else []
    if merged := [" = ".join(some) for some in frame.groupby("line")["genotype"].unique() if len(some) > 1]:
        omissions.append(f"Names that differ only in case or spaces count as one line: {listing(merged)}.")
    parts = []
    for trait in plots.traits:
        try:
            values = _numbers(trait, plots.excluded)
        except PlotScoreError as error:
            omissions.append(f"No means of {trait.heading}. {error}")
            continue
        grouped = frame.assign(value=values)[frame["genotype"] != ""].groupby([*within, "line"], sort=False)
        means = grouped.agg(
            genotype=("genotype", "first"),
            uncorrected_mean=("value", "mean"),
            sd=("value", "std"),
            plots=("value", "count"),
            excluded=("excluded", "sum"),
            flagged=("flagged", "sum"),
        )
        means = means.reset_index().sort_values([*within, "line"], key=lambda one: one.astype(str).str.zfill(9))
        parts.append(means.assign(trait=trait.name, date=trait.date, predicted="yes" if trait.is_predicted else "no"))
    if not parts:
        return {}, omissions
    table = pd.concat(parts)
    table[FLAG] = list(map(_flag, table["plots"], table["excluded"], table["flagged"]))
    dated = [DATE] if table[DATE].any() else []
    table = table[["genotype", *within, "trait", *dated, "uncorrected_mean", "sd", "plots", "predicted", FLAG]]
    return {name: [_cell(one) for one in table[name]] for name in table}, omissions


def _check(lines: GeoDataFrame) -> None:
    if lacking := [name for name in _NEEDED if not field_named(lines, name)]:
        raise PlotScoreError(
            f"The table of lines (LINES) has no {listing(lacking)}. Choose the one that the trial analysis made, or "
            "leave it out."
        )
    if lines.empty:
        raise PlotScoreError("The table of lines (LINES) is empty. Clear its selection or filter, or leave it out.")


def _numbers(trait: Trait, excluded: list[bool]) -> np.ndarray:
    """Words, and codes such as -9 for 'not scored', are refused as they are in training."""
    kept = [None if is_out else one for one, is_out in zip(trait.values, excluded, strict=True)]
    return visual_scores(GeoDataFrame({trait.name: kept}, geometry=[None] * len(kept)), trait.name)


def _flag(counted: int, excluded: int, flagged: int) -> str | None:
    return join_flags(
        None if counted else "no value",
        f"plots excluded in review: {excluded}" if excluded else None,
        f"flagged plots: {flagged}" if flagged else None,
    )


def _cell(value: float | str | None) -> Cell:
    if value is None or pd.isna(value):
        return None
    return value or None if isinstance(value, str) else float(value)
