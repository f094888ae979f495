from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.io import DatasetWriter

from .. import limits
from ..feedback import LOG, Feedback
from ..imagery.bands import measured
from ..imagery.grid import Grid
from ..imagery.indices import Index
from ..imagery.reader import Flight, flight_on, open_flights
from ..imagery.result_raster import check_destination, result_raster
from ..imagery.source import Imagery
from ..imagery.suitability import indices_for
from ..imagery.writing import fill_raster

_SAMPLE_STEP = 16


@dataclass(frozen=True)
class IndexRaster:
    names: list[str]  # of the bands: each index on each date
    ranges: list[list[float]]  # each band's 2nd and 98th percentile, for colouring


def index_raster(
    imagery: Imagery,
    output: Path,
    indices: Sequence[str] = (),
    formulas: str = "",
    date: datetime.date | None = None,
    feedback: Feedback = LOG,
) -> IndexRaster:
    """Write a GeoTIFF with a band for each index on each flight, or on the flight of `date` alone."""
    flights = open_flights(imagery, feedback.part(0, 0.05))
    check_destination(output, flights)
    flights = [flight_on(date, flights)] if date else flights
    chosen = indices_for(flights, indices, formulas, feedback)
    work = [(flight, fit) for flight in flights if (fit := [index for index in chosen if index.fits(flight.bands)])]
    names = [f"{index.name} {flight.date or ''}".strip() for flight, fit in work for index in fit]
    grids = [flight.grid for flight, _ in work]
    grid = min(grids, key=lambda grid: grid.pixel_metres).covering(grids)
    limits.refuse_beyond(grid.width * grid.height * len(names), limits.INDEX_RASTER_PIXELS, "pixels", "Choose a DATE.")

    ranges: list[list[float]] = []
    with result_raster(output, "indices", grid, names, feedback) as dataset:
        for (flight, fit), step in zip(work, feedback.part(0.05, 0.85).parts(len(work)), strict=True):
            ranges += _write_flight(dataset, len(ranges) + 1, flight, fit, step)
    return IndexRaster(names, ranges)


def _write_flight(
    dataset: DatasetWriter, first_band: int, flight: Flight, indices: Sequence[Index], feedback: Feedback
) -> list[list[float]]:
    """Write the flight's indices, and return their ranges."""
    bands = measured(band for index in indices for band in index.formula.bands)
    samples = []

    def render(grid: Grid) -> np.ndarray:
        pixels = flight.read(grid, bands)
        values = np.stack([index.formula(pixels) for index in indices])
        values[np.isinf(values)] = np.nan
        samples.append(values[:, ::_SAMPLE_STEP, ::_SAMPLE_STEP].reshape(len(indices), -1).copy())
        return values

    try:
        fill_raster(dataset, render, feedback, first_band)
    finally:
        flight.close()
    for number, index in enumerate(indices, first_band):
        dataset.update_tags(number, FORMULA=index.expression)
    finite = [values[np.isfinite(values)] for values in np.hstack(samples)]
    return [np.percentile(values, (2, 98)).tolist() if values.size else [0.0, 1.0] for values in finite]
