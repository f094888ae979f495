"""Writing a large raster piece by piece, on all cores."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..feedback import Feedback
from ..parallel import parallel_map
from .grid import Grid
from .raster import grid_of

_TILE = 256
_TILES_A_PIECE = 8


def create_raster(
    path: Path,
    grid: Grid,
    names: Sequence[str],
    dtype: str = "float32",
    nodata: float = np.nan,
    interleave: str = "band",
) -> DatasetWriter:
    """A tiled, compressed GeoTIFF with named bands."""
    dataset = rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=grid.width,
        height=grid.height,
        count=len(names),
        dtype=dtype,
        nodata=nodata,
        crs=grid.crs,
        transform=grid.transform,
        tiled=True,
        blockxsize=_TILE,
        blockysize=_TILE,
        interleave=interleave,
        compress="deflate",
        zlevel=1,
        num_threads="all_cpus",
        bigtiff="if_safer",
    )
    dataset.descriptions = tuple(names)
    return dataset


def fill_raster(
    dataset: DatasetWriter, render: Callable[[Grid], np.ndarray], feedback: Feedback, first_band: int = 1
) -> None:
    """Write what `render` gives for each piece of the raster, to the bands from `first_band` on."""
    grid = grid_of(dataset)
    writing = threading.Lock()

    def write(piece: tuple[int, int, int, int]) -> None:
        values = render(grid.window(*piece))
        with writing:
            dataset.write(values, list(range(first_band, first_band + len(values))), window=Window(*piece))

    parallel_map(write, grid.tiles(_TILES_A_PIECE * _TILE, _TILE), feedback)


def add_overviews(dataset: DatasetWriter, resampling: Resampling = Resampling.average) -> None:
    levels = [2**power for power in range(1, 20) if power == 1 or max(dataset.shape) / 2**power >= _TILE / 2]
    with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", ZLEVEL_OVERVIEW=1):
        dataset.build_overviews(levels, resampling)
