"""Maps of a whole flight, coarse enough to hold in memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from rasterio.transform import Affine

from ..parallel import parallel_map
from .grid import Grid
from .ground_level import block_means
from .warping import warp

_TILE = 512  # pixels


@dataclass(frozen=True)
class CoarseMap:
    grid: Grid
    values: np.ndarray

    def on(self, grid: Grid, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """The values on another grid, and NaN more than a cell beyond this one."""
        corners = self.grid.to_pixels(grid.corners, grid.crs) + 2
        return np.asarray(warp(self._bordered[None], corners, grid.width, grid.height, interpolation)[0])

    @cached_property
    def _bordered(self) -> np.ndarray:
        return np.pad(np.pad(self.values.astype(np.float32), 1, mode="edge"), 1, constant_values=np.nan)


def coarsen(fine: Grid, read: Callable[[Grid], Iterable[np.ndarray]], cell: float, most_cells: int) -> list[CoarseMap]:
    """Each layer that `read` gives, averaged over cells of about `cell` metres, or larger ones if the field is."""
    step = max(round(cell / fine.pixel_metres), math.ceil(math.sqrt(fine.width * fine.height / most_cells)))
    grid = Grid(fine.crs, fine.transform * Affine.scale(step), -(-fine.width // step), -(-fine.height // step))
    side = max(1, _TILE // step)
    layers = [np.empty(grid.shape, np.float32) for _ in read(fine.window(0, 0, 1, 1))]

    def fill(tile: tuple[int, int, int, int]) -> None:
        col, row, width, height = tile
        for layer, values in zip(layers, read(fine.window(*(step * n for n in tile))), strict=True):
            layer[row : row + height, col : col + width] = block_means(values, step)

    parallel_map(fill, grid.tiles(side, side))
    return [CoarseMap(grid, layer) for layer in layers]
