"""Measurements of every plot on every flight, as a table with a row per plot and date."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pandas as pd

from ..columns import DATE, FLAG, join_flags
from ..feedback import Feedback
from ..plots.outlines import Outline
from .reader import Flight
from .visiting import NO_IMAGERY, map_plots

Row = dict[str, object]
Measure = Callable[[Outline], tuple[dict[str, float], str | None]]  # to numbers by column, and a flag


def measured_rows(flight: Flight, outlines: Sequence[Outline], measure: Measure, feedback: Feedback) -> list[Row]:
    measured = map_plots(flight, outlines, lambda position: measure(outlines[position]), feedback)
    return [
        _row(flight, outline, *measured[position]) if position in measured else empty_row(flight, outline, NO_IMAGERY)
        for position, outline in enumerate(outlines)
    ]


def empty_row(flight: Flight, outline: Outline, reason: str) -> Row:
    return _row(flight, outline, {"valid": 0.0}, reason) if outline.shape else _row(flight, outline, {}, None)


def table_by_date(by_flight: Sequence[Sequence[Row]], keys: pd.Index, numbers: Sequence[str]) -> pd.DataFrame:
    rows = [row for of_plot in zip(*by_flight, strict=True) for row in of_plot]
    table = pd.DataFrame(rows, index=keys.repeat(len(by_flight)), columns=[DATE, *numbers, FLAG])
    return table.astype({DATE: "datetime64[s]", FLAG: "string"} | dict.fromkeys(numbers, "float64"))


def _row(flight: Flight, outline: Outline, numbers: dict[str, float], flag: str | None) -> Row:
    return {DATE: flight.date, **numbers, FLAG: join_flags(outline.flag, flag)}
