from __future__ import annotations

import datetime
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame

from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..files import refuse_overwriting, staged_file
from ..imagery.flights import FlightFile, check_table_name, write_flights
from ..imagery.grid import reproject_points
from ..imagery.plot_finding import Found, find_plots
from ..imagery.raster import Raster
from ..imagery.reader import Flight, open_flights
from ..imagery.registration import Offset, measure_offsets
from ..imagery.source import Imagery
from ..plots.field_frame import FieldFrame
from ..plots.ground import metres_per_unit
from ..plots.outlines import plot_outlines


@dataclass(frozen=True)
class AlignedFlights:
    reference: str  # its date
    unmeasured_count: int


def align_flights(
    plots: GeoDataFrame, imagery: Imagery, output: Path, date: datetime.date | None = None, feedback: Feedback = LOG
) -> AlignedFlights:
    """Write a flights table whose dx and dy bring every flight on to a reference flight.

    That is the flight of `date`, or else the one on which the plots sit best.
    """
    check_table_name(output)
    refuse_overwriting(output, [imagery.flights] if imagery.flights else [])
    flights = open_flights(imagery, feedback.part(0, 0.1))
    if len(flights) < 2:
        raise PlotScoreError("There is only one flight, so there is nothing to align it with.")
    found = find_plots(plot_outlines(plots), flights, date, feedback.part(0.1, 0.9))
    offsets = measure_offsets(found.survey, found.flight)
    reference = found.flight if date else _nearest_the_plots(found, offsets)
    feedback.info(f"The reference is {reference.name}, which stays where it is.")

    rows, unmeasured = [], 0
    for flight in flights:
        offset = offsets.get(flight, Offset(None, "it has no colour or multispectral imagery"))
        if offset.move is None:
            feedback.warn(f"Left {flight.name} where it is: {offset.doubt}. Check it on the map.")
            rows += [raster.file for raster in flight.rasters]
            unmeasured += 1
        else:
            move = offset.move - offsets[reference].move
            feedback.info(f"{flight.date}: moved by {np.hypot(*move):.2f} m.")
            rows += [_moved(raster, found.survey.frame, move) for raster in flight.rasters]
    with staged_file(output, feedback) as path:
        write_flights(rows, path, output.parent)
    return AlignedFlights(str(reference.date), unmeasured)


def _nearest_the_plots(found: Found, offsets: dict[Flight, Offset]) -> Flight:
    """Plots that were drawn on one flight must still fit afterwards, so that flight is the one to keep still."""
    plots_need = np.median(found.blocks[0][1].shifts, axis=0) if found.blocks else np.zeros(2)
    misfit = {flight: np.hypot(*(one.move - plots_need)) for flight, one in offsets.items() if one.move is not None}
    best = min(misfit, key=misfit.__getitem__)
    return best if misfit[best] < misfit[found.flight] - found.survey.pixel else found.flight


def _moved(raster: Raster, frame: FieldFrame, move: np.ndarray) -> FlightFile:
    start, end = reproject_points(frame.to_map(np.array([(0, 0), move])), frame.crs, raster.grid.crs)
    dx, dy = (end - start) * metres_per_unit(raster.grid.crs, start[None])[0]
    return replace(raster.file, dx=round(raster.file.dx + dx, 3), dy=round(raster.file.dy + dy, 3))
