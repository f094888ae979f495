"""The report of `analysetrial`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import listing
from ..plots.origins import OBSERVED
from ..trial.analysis import GRADES, LOW_H2, Analysis
from ..trial.layout import Layout
from ..trial.spatial_model import OUTLIER
from .colours import diverging, sequential
from .field_map import grid_map
from .page import Html, bold, caution, join, note, number, page, paragraph, section, table, tag, verdict
from .ranking import ranking

_MOST_IN_FULL, _MOST_IN_VERDICT, _MOST_OUTLIERS = 12, 4, 20
_MOST_MAPPED = 30_000  # plots over all sections, beyond which the page is too large to send
_STYLE = """
.maps svg { height: auto } .maps figure { display: inline-block; margin: .5em 1% .5em 0; vertical-align: top }
.tall figure { width: 32% } .tall text { font-size: 17px } summary { cursor: pointer; color: #31688e }
"""


def headline(analyses: Sequence[Analysis]) -> str:
    if len(analyses) == 1:
        return analyses[0].judgement
    counts = Counter(one.grade for one in analyses)
    parts = (f"{grade} in {counts[grade]}" for grade in GRADES if counts[grade])
    return f"The lines {listing(parts)} of the {len(analyses)} analyses."


def trial_report(analyses: Sequence[Analysis], layout: Layout) -> str:
    estimated, is_alone = [one for one in analyses if one.estimates], len(analyses) == 1
    in_full = _most_telling(estimated)
    left_out = layout.rows["left_out"][layout.rows["left_out"] != ""].value_counts()
    refused: dict[str, list[str]] = {}
    for one in analyses:
        if one.refusal and not is_alone:
            refused.setdefault(str(one.refusal), []).append(one.title)
    opening = [_finding(one) for one in estimated] if len(estimated) <= _MOST_IN_VERDICT else []
    mapped = np.cumsum([len(one.plots) for one in in_full]) <= _MOST_MAPPED
    return page(
        f"Lines compared for {listing(dict.fromkeys(one.trait for one in analyses), 4)}",
        tag("style", Html(_STYLE)),
        verdict(headline(analyses), *opening),
        *(caution(f"No estimate for {listing(titles, 4)}: {reason}") for reason, titles in refused.items()),
        *map(caution, dict.fromkeys(text for one in analyses for text in one.cautions)),
        note(f"Rows left out: {listing(f'{n:,} ({why})' for why, n in left_out.items())}.") if len(left_out) else None,
        None if is_alone else _summary(analyses),
        note(f"The {len(in_full)} most heritable follow in full, taking each trait and trial in turn.")
        if len(in_full) < len(estimated)
        else None,
        *(
            section(one.title, ranking(one), _maps(one) if has_maps else None, _outliers(one))
            for one, has_maps in zip(in_full, mapped, strict=True)
        ),
        _method(layout) if estimated else None,
    )


def _most_telling(analyses: Sequence[Analysis]) -> list[Analysis]:
    """Each trait's and trial's most heritable date, then its second, and so on; in their own order."""
    figures = pd.DataFrame([(one.trait, one.trial, -one.lines["h2"].iloc[0]) for one in analyses], columns=range(3))
    figures["turn"] = figures.astype({2: float}).groupby([0, 1])[2].rank(method="first")
    return [analyses[at] for at in sorted(figures.sort_values(["turn", 2]).index[:_MOST_IN_FULL])]


def _finding(one: Analysis) -> Html:
    ranked = one.lines[one.lines["rank"].notna()]
    is_telling = ranked["h2"].iloc[0] >= LOW_H2
    doubtful = ranked["genotype"][:3][lambda best: best.isin(one.plots["genotype"][one.plots["outlier"] == 1])]
    return join(
        bold(one.title),
        "" if one.source == OBSERVED else f" ({one.source} scores)",
        f", where {one.better} is better: ",
        f"the best lines are {listing(ranked['genotype'][:3])}. " if is_telling else "the ranking is mostly chance. ",
        f"Clearly better than the mean of {'the checks' if one.has_checks else 'all lines'}: ",
        f"{one.clearly_better:,} of {(ranked['check'] == 0).sum():,}.",
        f" Check the outlying plots of {listing(doubtful)} first." if is_telling and len(doubtful) else None,
    )


def _summary(analyses: Sequence[Analysis]) -> Html:
    def row(one: Analysis) -> list[object]:
        start = [one.title, one.better, one.source, one.plots["value"].count()]
        if not one.estimates:
            return [*start, np.nan, "no estimate", np.nan]
        return [*start, f"{one.estimates.h2:.2f}", one.lines["genotype"].iloc[0], one.estimates.outliers.sum()]

    headings = ["Trait", "Better", "Source", "Plots", "Heritability", "Best line", "Outliers"]
    return section("All analyses", table(headings, map(row, analyses)))


def _maps(one: Analysis) -> Html:
    plots = one.plots.sort_values("value", na_position="first")  # an excluded twin lies under the plot that counts
    plots = plots.dropna(subset=["row", "col"]).drop_duplicates(["row", "col"], keep="last")
    both = diverging(plots["value"] - plots["value"].mean())
    views = {"Raw values": ("value", sequential(plots["value"])), "Trend": ("trend", both)}
    views["Residuals"] = "residual", both
    maps = (
        tag("figure", grid_map(plots["row"], plots["col"], plots[column], title, scale))
        for title, (column, scale) in views.items()
    )
    is_tall = np.ptp(plots["row"]) >= 0.7 * np.ptp(plots["col"])
    raw = one.lines[["raw_mean", "blue"]].corr().iloc[0, 1]
    return join(
        tag("h3", "The field"),
        tag("div", *maps, class_="maps tall" if is_tall else "maps"),
        note(
            "The lowest row and column are at the top left. The trend is what the field added to each plot, and is "
            "taken off. Residuals are what neither line nor field explains, and should show no pattern. ",
            f"Raw line means correlate {raw:.2f} with the corrected ones." if np.isfinite(raw) else None,
        ),
    )


def _outliers(one: Analysis) -> Html:
    plots = one.plots[one.plots["outlier"] == 1].sort_values("residual", key=abs, ascending=False)
    if plots.empty:
        return note("No plot is an outlier.")
    rows = (
        [f"{plot.row:g}", f"{plot.col:g}", plot.genotype, number(plot.value, 4), number(plot.value - plot.residual, 4)]
        for plot in plots[:_MOST_OUTLIERS].itertuples()
    )
    return join(
        tag("h3", f"Outliers: {len(plots):,}"),
        table(["Row", "Column", "Line", "Value", "Expected"], rows),
        note("These still count. If one is a mistake, correct it or exclude the plot in review, and run this again."),
    )


def _method(layout: Layout) -> Html:
    return section(
        "How the numbers were made",
        paragraph(
            "Each trait, trial and date has its own model, fitted by REML: a smooth surface (PS-ANOVA P-splines; "
            "Rodríguez-Álvarez et al. 2018) with random row and column effects. ",
            f"The blocks in '{layout.block}' are random effects. " if layout.block else None,
            f"The treatments in '{layout.treatment}' are fixed effects, and line values are averaged over them. "
            if layout.treatment
            else None,
        ),
        table(
            [],
            [
                ["BLUE", "The line's value in the field's average plot. SE is its standard error."],
                ["BLUP", "That value drawn towards the mean, the more so the less is known of the line."],
                ["Heritability", "The share of the differences between lines that is not noise, in this trial."],
                ["Outlier", f"A plot more than {OUTLIER} standard deviations from its expected value."],
            ],
        ),
    )
