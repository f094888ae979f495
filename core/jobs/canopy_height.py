from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..feedback import LOG, Feedback
from ..imagery.bands import HEIGHT
from ..imagery.by_date import Row, empty_row, measured_rows, table_by_date
from ..imagery.height import GroundChoice, require_height
from ..imagery.plot_height import NUMBERS, HeightMeter
from ..imagery.reader import Flight, open_flights
from ..imagery.result_raster import check_destination
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap
from ..plots.long_layers import refuse_long
from ..plots.outlines import Outline, plot_outlines
from .height_raster import write_heights


@dataclass(frozen=True)
class CanopyHeight:
    table: pd.DataFrame  # a row per plot and date, indexed like the plots
    tops: list[float]  # for each band of the raster, the height that 2% of it exceeds


def canopy_height(
    plots: GeoDataFrame,
    imagery: Imagery,
    raster: Path | None = None,
    ground: Path | None = None,
    bare_date: datetime.date | None = None,
    alleys_only: bool = False,
    correct: bool = True,
    margin: float = 0.0,
    feedback: Feedback = LOG,
) -> CanopyHeight:
    """Height, its spread and volume for every plot and flight; and `raster`, with a band for each flight's DSM.

    `ground` is a DTM or a DSM of bare soil. `correct` levels each flight on its own bare ground.
    """
    outlines = plot_outlines(plots, margin)
    refuse_long(plots.columns, outlines)
    flights = open_flights(imagery, feedback.part(0, 0.1))
    if raster:
        check_destination(raster, flights, ground)
    check_overlap(flights, outlines, feedback)
    flights = require_height(flights, feedback.part(0.1, 0.4), GroundChoice(ground, bare_date, alleys_only, correct))

    steps = feedback.part(0.4, 0.7 if raster else 1).parts(len(flights))
    by_flight = [_measure(one, outlines, step) for one, step in zip(flights, steps, strict=True)]
    table = table_by_date(by_flight, plots.index, NUMBERS)
    return CanopyHeight(table, write_heights(raster, flights, feedback.part(0.7, 1)) if raster else [])


def _measure(flight: Flight, outlines: Sequence[Outline], feedback: Feedback) -> list[Row]:
    if HEIGHT not in flight.bands:
        return [empty_row(flight, outline, "this flight has no DSM") for outline in outlines]
    meter = HeightMeter(flight)
    return measured_rows(meter.flight, outlines, meter.measure, feedback)
