"""A flight's DSM or DTM in metres."""

from __future__ import annotations

import math

import numpy as np
import rasterio
from pyproj import CRS

from .coarse import CoarseMap, coarsen
from .grid import Grid
from .raster import Raster
from .reader import Flight

COARSE_DSM = 0.25  # metres a pixel, from which the tops of plots are rounded off
_CELL = 0.15  # metres
_MOST_CELLS = 2_000_000
_FOOT = 0.3048


class Elevation:
    """The `dsm` or the `dtm` of a flight."""

    def __init__(self, flight: Flight, band: str) -> None:
        self.flight, self.band = flight, band
        grids = [mosaic.grid for mosaic in flight.mosaics if band in mosaic.bands]
        self.grid = grids[0].covering(grids)
        self._unit, self.unit_is_guessed = _unit(next(one for one in flight.rasters if band in one.roles), band)

    def read(self, grid: Grid) -> np.ndarray:
        return self.flight.read(grid, [self.band])[self.band] * np.float32(self._unit)

    def coarse(self) -> CoarseMap:
        try:
            return coarsen(self.grid, lambda grid: self.read(grid)[None], _CELL, _MOST_CELLS)[0]
        finally:
            self.flight.close()


def _unit(raster: Raster, band: str) -> tuple[float, bool]:
    """Metres per unit of elevation, and whether that is a guess from the unit of the map."""
    if raster.file.scale:
        return 1.0, False
    with rasterio.open(raster.file.path) as dataset:
        stated = (dataset.units[raster.roles.index(band)] or "").lower()
    if any(word in stated for word in ("ft", "foot", "feet")):
        return _FOOT, False
    if stated == "m" or stated.startswith("met") or raster.grid.crs is None:
        return 1.0, False
    axes = CRS(raster.grid.crs).axis_info
    if axes[-1].direction == "up":
        return axes[-1].unit_conversion_factor, False
    # Photogrammetry programs give elevations in feet when the map is in feet.
    in_feet = math.isclose(axes[0].unit_conversion_factor, _FOOT, rel_tol=1e-3)
    return (_FOOT, True) if in_feet else (1.0, False)
