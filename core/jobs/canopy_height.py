from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..columns import DATE, FLAG, join_flags
from ..feedback import LOG, Feedback
from ..imagery.bands import HEIGHT
from ..imagery.height import GroundChoice, require_height
from ..imagery.plot_height import NUMBERS, HeightMeter
from ..imagery.reader import Flight, open_flights
from ..imagery.result_raster import check_destination
from ..imagery.source import Imagery
from ..imagery.visiting import NO_IMAGERY, check_overlap, map_plots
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
    table = pd.DataFrame(
        [row for rows in zip(*by_flight, strict=True) for row in rows],
        index=plots.index.repeat(len(flights)),
        columns=[DATE, *NUMBERS, FLAG],
    ).astype({DATE: "datetime64[s]", FLAG: "string"} | dict.fromkeys(NUMBERS, "float64"))
    return CanopyHeight(table, write_heights(raster, flights, feedback.part(0.7, 1)) if raster else [])


def _measure(flight: Flight, outlines: Sequence[Outline], feedback: Feedback) -> list[dict[str, object]]:
    measured, unseen = {}, "this flight has no DSM"
    if HEIGHT in flight.bands:
        meter, unseen = HeightMeter(flight), NO_IMAGERY
        measured = map_plots(meter.flight, outlines, lambda position: meter.measure(outlines[position]), feedback)
    rows: list[dict[str, object]] = []
    for position, outline in enumerate(outlines):
        numbers, flag = measured.get(position, ({"valid": 0.0}, unseen) if outline.shape else ({}, None))
        rows.append({DATE: flight.date, **numbers, FLAG: join_flags(outline.flag, flag)})
    return rows
