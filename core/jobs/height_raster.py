from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.io import DatasetWriter

from .. import limits
from ..feedback import LOG, Feedback
from ..imagery.bands import HEIGHT
from ..imagery.grid import Grid
from ..imagery.height import GroundChoice, heights_of, require_height
from ..imagery.reader import Flight, open_flights
from ..imagery.result_raster import check_destination, result_raster
from ..imagery.source import Imagery
from ..imagery.writing import fill_raster

_SAMPLE_STEP = 8


@dataclass(frozen=True)
class HeightRaster:
    tops: list[float]  # for each band, the height that 2% of it exceeds


def height_raster(
    imagery: Imagery,
    raster: Path,
    ground: Path | None = None,
    bare_date: datetime.date | None = None,
    alleys_only: bool = False,
    correct: bool = True,
    feedback: Feedback = LOG,
) -> HeightRaster:
    """The raster of `canopy_height`, for a field that has no plots yet."""
    flights = open_flights(imagery, feedback.part(0, 0.1))
    check_destination(raster, flights, ground)
    flights = require_height(flights, feedback.part(0.1, 0.5), GroundChoice(ground, bare_date, alleys_only, correct))
    return HeightRaster(write_heights(raster, flights, feedback.part(0.5, 1)))


def write_heights(output: Path, flights: Sequence[Flight], feedback: Feedback) -> list[float]:
    flights = [flight for flight in flights if HEIGHT in flight.bands]
    grids = [heights_of(flight).grid for flight in flights]
    grid = min(grids, key=lambda grid: grid.pixel_metres).covering(grids)
    limits.refuse_beyond(grid.width * grid.height * len(flights), limits.INDEX_RASTER_PIXELS, "pixels")
    names = [f"height {flight.date or ''}".strip() for flight in flights]
    with result_raster(output, HEIGHT, grid, names, feedback) as dataset:
        steps = zip(flights, feedback.parts(len(flights)), strict=True)
        return [_write_flight(dataset, band, flight, step) for band, (flight, step) in enumerate(steps, 1)]


def _write_flight(dataset: DatasetWriter, band: int, flight: Flight, feedback: Feedback) -> float:
    samples = []

    def render(grid: Grid) -> np.ndarray:
        heights = heights_of(flight).read(grid)
        samples.append(heights[0, ::_SAMPLE_STEP, ::_SAMPLE_STEP].flatten())
        return heights

    try:
        fill_raster(dataset, render, feedback, band)
    finally:
        flight.close()
    seen = np.concatenate(samples)
    return float(np.nanpercentile(seen, 98)) if np.isfinite(seen).any() else 0.0
