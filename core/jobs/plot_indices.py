from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_STATISTICS, STATISTICS
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.bands import describe
from ..imagery.by_date import measured_rows, table_by_date
from ..imagery.reader import open_flights
from ..imagery.source import Imagery
from ..imagery.statistics import PlotMeter, column_name, vegetation_rule
from ..imagery.suitability import indices_for
from ..imagery.visiting import check_overlap
from ..plots.long_layers import refuse_long
from ..plots.outlines import plot_outlines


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
    by_flight = [
        measured_rows(one.flight, outlines, one.measure, step) for one, step in zip(meters, steps, strict=True)
    ]
    numbers = [*(column_name(index, name) for index in chosen for name in statistics), "cover", "valid"]
    return PlotIndices(table_by_date(by_flight, plots.index, numbers))
