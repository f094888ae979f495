"""The one reader of imagery: a season's flights, each a set of bands that can be read on any grid."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from .. import limits
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..parallel import parallel_map
from .bands import OPTICAL, describe, measured
from .catalog import SAME_GROUND, catalog
from .flights import FlightFile, read_flights
from .grid import Grid
from .plausibility import check_band_order, check_one_scale, looks_like_reflectance
from .raster import Raster
from .sampling import PATCH, patch_corners
from .source import Imagery

Key = TypeVar("Key")
Item = TypeVar("Item")


class Mosaic:
    """Files with the same bands that together cover the field. Usually there is one."""

    def __init__(self, blocks: Sequence[Raster]) -> None:
        self.blocks = blocks
        self.bands = measured(blocks[0].roles)
        self.grid = _finest([block.grid for block in blocks]).covering([block.grid for block in blocks])

    def read(self, grid: Grid, bands: Sequence[str]) -> np.ndarray:
        first, *others = [block for block in self.blocks if len(self.blocks) > 1 and grid.share_inside(block.grid)] or [
            self.blocks[0]
        ]
        values = first.read(grid, bands)
        for block in others:
            np.copyto(values, block.read(grid, bands), where=np.isnan(values))
        return values


class Flight:
    """All the files of one date. `grid` is that of its sharpest optical band."""

    def __init__(self, rasters: Sequence[Raster]) -> None:
        self.rasters = rasters
        self.date: datetime.date | None = rasters[0].file.date
        self.sown = next((raster.file.sown for raster in rasters if raster.file.sown), None)
        self.name = f"the flight of {self.date}" if self.date else "the imagery"
        self._refuse_rival_files()
        self.mosaics = [Mosaic(blocks) for blocks in _grouped(rasters, lambda raster: measured(raster.roles))]
        self.bands = measured(band for mosaic in self.mosaics for band in mosaic.bands)
        self.optical_bands = tuple(band for band in self.bands if band in OPTICAL)
        main = [mosaic for mosaic in self.mosaics if mosaic.bands[0] in OPTICAL] or self.mosaics
        self.grid = _finest([mosaic.grid for mosaic in main]).covering([mosaic.grid for mosaic in self.mosaics])

    def read(self, grid: Grid, bands: Sequence[str]) -> dict[str, np.ndarray]:
        """Each band on `grid`, as float32 in physical units, with NaN where there is no data."""
        return self.gather(bands, lambda mosaic, wanted: mosaic.read(grid, wanted))

    def gather(self, bands: Sequence[str], read: Callable[[Mosaic, list[str]], np.ndarray]) -> dict[str, np.ndarray]:
        """Collect the bands from the mosaics that hold them."""
        pixels: dict[str, np.ndarray] = {}
        for mosaic in self.mosaics:
            if wanted := [band for band in bands if band in mosaic.bands]:
                for band, values in zip(wanted, read(mosaic, wanted), strict=True):
                    pixels[band] = np.where(np.isnan(pixels[band]), values, pixels[band]) if band in pixels else values
        return pixels

    @cached_property
    def sample(self) -> dict[str, np.ndarray]:
        """Optical pixels from across the flight, the same ones in every band."""
        optical = [raster for raster in self.rasters if not set(raster.roles).isdisjoint(OPTICAL)]
        if len(optical) == 1:
            return {band: optical[0].sample[band] for band in self.optical_bands}
        corners = patch_corners(self.grid.width, self.grid.height, across=5)
        patches = [self.read(self.grid.window(*corner, PATCH, PATCH), self.optical_bands) for corner in corners]
        self.close()
        values = np.array([np.ravel([patch[band] for patch in patches]) for band in self.optical_bands], ndmin=2)
        return dict(zip(self.optical_bands, values[:, np.isfinite(values).all(axis=0)], strict=False))

    @cached_property
    def levels(self) -> dict[str, float]:
        """Each optical band's typical value across the flight."""
        return {band: float(np.median(values)) for band, values in self.sample.items() if values.size}

    @cached_property
    def is_reflectance(self) -> bool:
        return all(raster.may_be_reflectance for raster in self.rasters) and looks_like_reflectance(self.sample)

    def close(self) -> None:
        """Give back the file handles and their cached blocks. Reading again reopens them."""
        for raster in self.rasters:
            raster.close()

    def _refuse_rival_files(self) -> None:
        for one, other in itertools.combinations(self.rasters, 2):
            shared = measured(set(one.roles) & set(other.roles))
            if shared and max(one.grid.share_inside(other.grid), other.grid.share_inside(one.grid)) > SAME_GROUND:
                problem = f"are both dated {self.date}" if self.date else "have no dates"
                raise PlotScoreError(
                    f"{one.file.path} and {other.file.path} {problem}, and both give {describe(shared)} for the same "
                    "ground. Leave one out, or give each its date, in the file name or in a flights table."
                )


def open_flights(imagery: Imagery, feedback: Feedback) -> list[Flight]:
    """The flights in order of date, checked for plausibility."""
    if bool(imagery.flights) == bool(imagery.rasters):
        raise PlotScoreError("Give either a flights table (FLIGHTS) or raster layers (RASTERS), one of the two.")
    if imagery.flights and (imagery.bands or imagery.scale):
        raise PlotScoreError("BANDS and SCALE go with RASTERS. With a flights table, edit its own columns instead.")
    if imagery.flights:
        files = read_flights(imagery.flights, imagery.folder)
        files = [file for file in files if not imagery.only_trial or file.trial.lower() == imagery.only_trial.lower()]
        if not files:
            raise PlotScoreError(f"No row of the flights table is of the trial '{imagery.only_trial}'.")
    else:
        files = catalog(imagery.rasters, imagery.bands, imagery.scale, feedback.part(0, 0.5))
    if len(trials := {file.trial.lower() for file in files if file.trial}) > 1:
        raise PlotScoreError(f"The flights table names several trials ({listing(sorted(trials))}). Use one at a time.")
    if (undated := [file.path.name for file in files if not file.date]) and len(undated) < len(files):
        raise PlotScoreError(f"No date is known for {listing(undated)}. Give it in the flights table or the file name.")
    return assemble_flights(files, imagery.trust_bands, feedback.part(0.5, 1))


def assemble_flights(files: Sequence[FlightFile], trust_bands: bool, feedback: Feedback) -> list[Flight]:
    def assemble(rows: Sequence[FlightFile]) -> Flight:
        flight = Flight([Raster(file) for file in rows])
        check_one_scale(flight.name, flight.levels)
        if not trust_bands:
            check_band_order(flight.name, flight.sample, flight.is_reflectance)
        return flight

    used = sorted((file for file in files if measured(file.bands)), key=lambda file: file.date or datetime.date.max)
    if not used:
        raise PlotScoreError("Every band of the imagery is marked 'skip' or 'alpha'.")
    by_date = _grouped(used, lambda file: file.date)
    limits.refuse_beyond(len(by_date), limits.FLIGHTS, "flights")
    return parallel_map(assemble, by_date, feedback)


def flight_on(date: datetime.date, flights: Sequence[Flight]) -> Flight:
    for flight in flights:
        if flight.date == date:
            return flight
    raise PlotScoreError(
        f"There is no flight on {date}. There are {listing(one.date or 'undated' for one in flights)}."
    )


def _finest(grids: Sequence[Grid]) -> Grid:
    return grids[0] if len(grids) == 1 else min(grids, key=lambda grid: round(grid.pixel_metres, 5))


def _grouped(items: Sequence[Item], key: Callable[[Item], Key]) -> list[list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
