"""The words under the chart."""

from __future__ import annotations

from .series import Plot, Series


def describe(series: Series, plot: Plot | None, trait: str, date: str) -> str:
    if not trait:
        count = len(series.same_line(plot)) + 1 if plot and plot.line else 0
        found = f"{plot.line} has {count} plot{'s' * (count > 1)}.\n" if plot and count else ""
        return (
            f"{found}Curves need a result with a row for each plot and date. Choose one as the layer, or make one "
            "from the plots and flights chosen above."
        )
    if plot is None:
        return "Pick or select a plot on the map, or choose a plot or a line from the lists."
    value, spread = series.curve(plot, trait).get(date), series.spread(plot.trial, trait).get(date)
    facts = [f"Plot {plot.name}: {'no value' if value is None else _rounded(value)}"]
    if spread:
        facts.append(f"trial median {_rounded(spread.median)}")
    warnings = "; ".join(filter(None, ["excluded in review" * plot.is_excluded, series.flag(plot, date)]))
    return " · ".join(facts) + (f"\n⚠ {warnings}" if warnings else "")


def _rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
