"""A flight's DSM or DTM in metres, and coarse maps of it that are small enough to hold."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import rasterio
from pyproj import CRS
from rasterio.transform import Affine

from .grid import Grid
from .ground_level import block_means
from .raster import Raster
from .reader import Flight
from .warping import warp

_CELL = 0.15  # metres
_MOST_CELLS = 2_000_000
_TILE = 1024  # pixels
_FOOT = 0.3048


@dataclass(frozen=True)
class CoarseMap:
    grid: Grid
    values: np.ndarray

    def on(self, grid: Grid) -> np.ndarray:
        """The values on another grid, interpolated, and NaN more than a cell beyond this one."""
        corners = self.grid.to_pixels(grid.corners, grid.crs) + 2
        return np.asarray(warp(self._bordered[None], corners, grid.width, grid.height, cv2.INTER_LINEAR)[0])

    @cached_property
    def _bordered(self) -> np.ndarray:
        return np.pad(np.pad(self.values.astype(np.float32), 1, mode="edge"), 1, constant_values=np.nan)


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
        fine = self.grid
        step = max(round(_CELL / fine.pixel_metres), math.ceil(math.sqrt(fine.width * fine.height / _MOST_CELLS)))
        grid = Grid(fine.crs, fine.transform * Affine.scale(step), -(-fine.width // step), -(-fine.height // step))
        values = np.empty(grid.shape, np.float32)
        side = max(1, _TILE // step)
        try:
            for col, row, width, height in grid.tiles(side, side):
                pixels = self.read(fine.window(col * step, row * step, width * step, height * step))
                values[row : row + height, col : col + width] = block_means(pixels, step)
        finally:
            self.flight.close()
        return CoarseMap(grid, values)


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
