from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..files import refuse_overwriting, staged_file
from ..imagery.bands import MEASURED, describe
from ..imagery.catalog import catalog, find_rasters
from ..imagery.flights import FlightFile, check_table_name, write_flights
from ..imagery.raster import Raster
from ..imagery.reader import Flight, assemble_flights


@dataclass(frozen=True)
class Catalogued:
    flight_count: int
    file_count: int


def catalog_flights(
    output: Path,
    folder: Path | None = None,
    rasters: Sequence[Path] = (),
    bands: str = "",
    scale: str = "",
    sown: datetime.date | None = None,
    trust_bands: bool = False,
    feedback: Feedback = LOG,
) -> Catalogued:
    """Write a flights table for the orthomosaics and DSMs in `folder`, or for `rasters`."""
    if bool(folder) == bool(rasters):
        raise PlotScoreError("Give either a folder (FOLDER) or raster layers (RASTERS), one of the two.")
    check_table_name(output)
    paths = find_rasters(folder) if folder else rasters
    refuse_overwriting(output, paths)
    files = catalog(paths, bands, scale, feedback.part(0, 0.5), from_folder=bool(folder))
    # Files without dates cannot be grouped into flights until the user fills those in, so each is checked alone.
    undated = [file for file in files if not file.date]
    batches = [[file for file in files if file.date], *([file] for file in undated)]
    flights = [
        flight
        for batch, step in zip(batches, feedback.part(0.5, 1).parts(len(batches)), strict=True)
        if batch
        for flight in assemble_flights(batch, trust_bands, step)
    ]
    for flight in flights:
        feedback.info(_summary(flight))
    if undated:
        feedback.warn(f"Found no date for {listing(file.path.name for file in undated)}. Type it into the table.")
    rows = [replace(_with_scales(raster), sown=sown) for flight in flights for raster in flight.rasters]
    with staged_file(output, feedback) as path:
        write_flights(rows, path, output.parent)
    return Catalogued(len({flight.date for flight in flights}), len(rows))


def _with_scales(raster: Raster) -> FlightFile:
    """The file's row, showing the scale and offset that were recognised."""

    def cell(numbers: tuple[float, ...], neutral: float) -> tuple[float, ...]:
        used = {number for number, role in zip(numbers, raster.roles, strict=True) if role in MEASURED}
        return () if used == {neutral} else tuple(used) if len(used) == 1 else numbers

    return replace(raster.file, bands=raster.roles, scale=cell(raster.scales, 1), offset=cell(raster.offsets, 0))


def _summary(flight: Flight) -> str:
    summary = f"{flight.date or flight.rasters[0].file.path.name}: {describe(flight.bands)}"
    summary += f"; {flight.grid.pixel_metres * 100:.3g} cm pixels"
    if not flight.optical_bands:
        return f"{summary}."
    if flight.is_reflectance:
        return f"{summary}; reflectance."
    return f"{summary}; scale unknown, which suits ratios such as NDVI, but not EVI or SAVI."
