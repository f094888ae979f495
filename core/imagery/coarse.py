"""Maps of a whole flight, coarse enough to hold in memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from rasterio.transform import Affine

from ..parallel import parallel_map
from .grid import Grid
from .ground_level import block_means
from .warping import warp

_TILE = 1024  # pixels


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


def coarsen(fine: Grid, read: Callable[[Grid], np.ndarray], cell: float, most_cells: int) -> list[CoarseMap]:
    """Each layer that `read` gives, averaged over cells of about `cell` metres, or larger ones if the field is."""
    step = max(round(cell / fine.pixel_metres), math.ceil(math.sqrt(fine.width * fine.height / most_cells)))
    grid = Grid(fine.crs, fine.transform * Affine.scale(step), -(-fine.width // step), -(-fine.height // step))
    side = max(1, _TILE // step)
    tiles = grid.tiles(side, side)
    pieces = parallel_map(
        lambda tile: [block_means(one, step) for one in read(fine.window(*(step * n for n in tile)))], tiles
    )
    layers = np.empty((len(pieces[0]), *grid.shape), np.float32)
    for (col, row, width, height), piece in zip(tiles, pieces, strict=True):
        layers[:, row : row + height, col : col + width] = piece
    return [CoarseMap(grid, layer) for layer in layers]
