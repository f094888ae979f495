"""Writing a large raster piece by piece, on all cores."""

from __future__ import annotations

import errno
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..feedback import Feedback
from ..parallel import parallel_map
from .grid import Grid
from .raster import grid_of

_TILE = 256
_TILES_A_PIECE = 8
_CUT_SHORT = "it was not written in full"


@contextmanager
def create_raster(
    path: Path,
    grid: Grid,
    names: Sequence[str],
    dtype: str = "float32",
    nodata: float = np.nan,
    interleave: str = "band",
) -> Iterator[DatasetWriter]:
    """A tiled, compressed GeoTIFF with named bands."""
    with (
        _checked(path),
        rasterio.open(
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
        ) as dataset,
    ):
        dataset.descriptions = tuple(names)
        yield dataset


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


def add_overviews(path: Path, resampling: Resampling = Resampling.average) -> None:
    """To a file that is closed and whole. GDAL crashes on one that it failed to write."""
    options = rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", ZLEVEL_OVERVIEW=1)
    with _checked(path, has_overviews=True), options, rasterio.open(path, "r+") as dataset:
        levels = [2**power for power in range(1, 20) if power == 1 or max(dataset.shape) / 2**power >= _TILE / 2]
        dataset.build_overviews(levels, resampling)


@contextmanager
def _checked(path: Path, has_overviews: bool = False) -> Iterator[None]:
    """Raises OSError unless every tile reached the file. GDAL writes late, and says nothing when that fails."""
    try:
        yield
        with rasterio.open(path) as dataset:
            overviews = range(max(len(dataset.overviews(1)), has_overviews))
        is_whole = _has_every_tile(path) and all(_has_every_tile(path, overview_level=one) for one in overviews)
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(errno.EIO, _CUT_SHORT, path.name) from error
    if not is_whole:
        raise OSError(errno.EIO, _CUT_SHORT, path.name)


def _has_every_tile(path: Path, **options: int) -> bool:
    end = path.stat().st_size
    with rasterio.open(path, **options) as dataset:
        tiles = (
            [int(dataset.get_tag_item(f"BLOCK_{item}_{col}_{row}", "TIFF", band) or 0) for item in ("OFFSET", "SIZE")]
            for band in dataset.indexes
            for (row, col), _ in dataset.block_windows(band)
        )
        return all(0 < offset < offset + size <= end for offset, size in tiles)
