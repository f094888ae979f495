"""Lines in order of merit, as a chart and a table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..trial.analysis import Analysis
from .colours import SERIES
from .drawing import LETTER, Axis, line, shortened, svg, text
from .page import Html, figure, join, note, number, table, tag

_CHARTED, _MOST_CHECKS, _LISTED = 20, 10, 1000
_ROW, _WIDTH = 20, 420  # pixels


def ranking(analysis: Analysis) -> Html:
    lines = analysis.lines[analysis.lines["rank"].notna()]
    shown = lines.loc[lines.index[:_CHARTED].union(lines.index[lines["check"] == 1][:_MOST_CHECKS])]
    against = "the mean of the checks" if analysis.has_checks else "the mean of all lines"
    return join(
        figure(
            _chart(shown, analysis.reach, f"{analysis.trait}: difference from {against}"),
            f"The best {_CHARTED} of {len(lines):,} lines" if len(lines) > _CHARTED else "All the lines",
            ", with the checks in orange. " if analysis.has_checks else ". ",
            f"{analysis.better.capitalize()} is better. Lines are ranked by their BLUP. Dots are BLUEs, with 95% "
            f"intervals: a line whose bar crosses zero is not clearly different from {against}.",
        ),
        tag(
            "details",
            tag("summary", "Table of the lines"),
            _table(analysis.lines[:_LISTED], analysis.has_checks),
            note("The rest are in the table of lines in QGIS.") if len(analysis.lines) > _LISTED else None,
            **({"open": ""} if len(analysis.lines) <= _CHARTED else {}),
        ),
    )


def _chart(lines: pd.DataFrame, reach: float, title: str) -> Html:
    gains, margins = lines["gain"].to_numpy(), reach * lines["gain_se"].to_numpy()
    names = [f"{shortened(one.genotype, 30)}{' (check)' * one.check}" for one in lines.itertuples()]
    axis = Axis.around(title, np.r_[gains - margins, gains + margins, 0])
    left, foot = 50 + (LETTER + 1.5) * max(map(len, names)), _ROW * len(names)

    def x(values: object) -> np.ndarray:
        return left + _WIDTH * axis.share(np.asarray(values))

    parts = [text(left + _WIDTH / 2, foot + 36, shortened(title, 70))]
    for tick, across in zip(axis.ticks, x(axis.ticks), strict=True):
        parts += [line([across] * 2, [0, foot], "#eee" if tick else "#555"), text(across, foot + 16, number(tick, 5))]
    for at, (name, rank, is_check) in enumerate(zip(names, lines["rank"], lines["check"], strict=True)):
        down, colour = _ROW * (at + 0.5), SERIES[is_check]
        parts += [
            text(28, down + 4, f"{rank:.0f}", "end"),
            text(38, down + 4, name, "start"),
            line(x([gains[at] - margins[at], gains[at] + margins[at]]), [down, down], colour, stroke_width=2),
            tag("circle", cx=round(float(x(gains[at]))), cy=down, r=4, fill=colour),
        ]
    return svg(left + _WIDTH + 30, foot + 44, title, *parts)


def _table(lines: pd.DataFrame, has_checks: bool) -> Html:
    figures = {"blup": "BLUP", "blue": "BLUE", "blue_se": "SE", "raw_mean": "Raw mean"}
    figures |= {"vs_checks": "Against checks"} if has_checks else {}
    decimals = int(np.clip(1 - np.floor(np.log10(lines["blue_se"].median())), 0, 8))

    def shown(value: float) -> str:
        return f"{value:z,.{decimals}f}" if np.isfinite(value) else number(value)

    rows = (
        [
            f"{one['rank']:.0f}" if np.isfinite(one["rank"]) else "",
            join(one["genotype"], " (check)" * one["check"]),
            *(shown(one[name]) for name in figures),
            one["plots"],
            one["flag"] if isinstance(one["flag"], str) else "",
        ]
        for one in lines.to_dict("records")
    )
    return table(["Rank", "Line", *figures.values(), "Plots", "Note"], rows)
