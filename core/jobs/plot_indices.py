from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_STATISTICS, STATISTICS
from ..columns import DATE, FLAG, join_flags
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.bands import describe
from ..imagery.reader import open_flights
from ..imagery.source import Imagery
from ..imagery.statistics import PlotMeter, column_name, vegetation_rule
from ..imagery.suitability import indices_for
from ..imagery.visiting import NO_IMAGERY, check_overlap, map_plots
from ..plots.long_layers import refuse_long
from ..plots.outlines import Outline, plot_outlines


@dataclass(frozen=True)
class PlotIndices:
    table: pd.DataFrame  # a row per plot and date, indexed like the plots


def plot_indices(
    plots: GeoDataFrame,
    imagery: Imagery,
    indices: Sequence[str] = (),
    statistics: Sequence[str] = DEFAULT_STATISTICS,
    formulas: str = "",
    vegetation_only: bool = False,
    vegetation: str = "",
    margin: float = 0.0,
    feedback: Feedback = LOG,
) -> PlotIndices:
    """Statistics of each index for every plot and flight, with canopy cover and the share of valid pixels."""
    statistics = list(dict.fromkeys(name.lower() for name in statistics or DEFAULT_STATISTICS))
    if unknown := set(statistics) - set(STATISTICS):
        raise PlotScoreError(f"'{unknown.pop()}' is not a statistic. Use {', '.join(STATISTICS)}.")
    outlines = plot_outlines(plots, margin)
    refuse_long(plots.columns, outlines)
    flights = open_flights(imagery, feedback.part(0, 0.1))
    chosen = indices_for(flights, indices, formulas, feedback)
    check_overlap(flights, outlines, feedback)
    meters = [
        PlotMeter(flight, chosen, statistics, vegetation_rule(flight, vegetation), vegetation_only)
        for flight in flights
    ]
    for meter in meters:
        needs_rule = vegetation_only or (vegetation.strip() and meter.flight.optical_bands)
        if needs_rule and not meter.vegetation and any(index.fits(meter.flight.bands) for index in chosen):
            raise PlotScoreError(
                f"Vegetation cannot be told from soil on {meter.flight.name}, which has "
                f"{describe(meter.flight.bands)}. Give a vegetation rule that uses those bands."
            )
    for rule in dict.fromkeys(meter.vegetation.text for meter in meters if meter.vegetation):
        feedback.info(f"Vegetation is where {rule}.")

    steps = feedback.part(0.1, 1).parts(len(meters))
    by_flight = [_measure(meter, outlines, step) for meter, step in zip(meters, steps, strict=True)]
    numbers = [*(column_name(index, name) for index in chosen for name in statistics), "cover", "valid"]
    table = pd.DataFrame(
        [row for rows in zip(*by_flight, strict=True) for row in rows],
        index=plots.index.repeat(len(flights)),
        columns=[DATE, *numbers, FLAG],
    )
    return PlotIndices(table.astype({DATE: "datetime64[s]", FLAG: "string"} | dict.fromkeys(numbers, "float64")))


def _measure(meter: PlotMeter, outlines: Sequence[Outline], feedback: Feedback) -> list[dict[str, object]]:
    measured = map_plots(meter.flight, outlines, lambda position: meter.measure(outlines[position]), feedback)
    rows: list[dict[str, object]] = []
    for position, outline in enumerate(outlines):
        numbers, flag = measured.get(position, ({"valid": 0.0}, NO_IMAGERY) if outline.shape else ({}, None))
        rows.append({DATE: meter.flight.date, **numbers, FLAG: join_flags(outline.flag, flag)})
    return rows
