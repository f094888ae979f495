"""One raster file, read as physical values with NaN wherever there is no data."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine
from rasterio.windows import Window

from ..errors import PlotScoreError
from ..plots.ground import metres_per_unit
from .bands import MEASURED, OPTICAL, SURFACES, describe
from .block_cache import make_room
from .flights import FlightFile
from .grid import Grid
from .sampling import is_alpha, stored_sample
from .scales import band_scales
from .warping import NEAREST, warp

# No measurement takes these values, so they mean "no data" whether or not the file says so.
_FILL_VALUES = (-10000, -9999, -32767, -32768)
_LARGEST_VALUE = 1e30

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns GDAL's errors into a message that names the file."""
    try:
        yield
    except RasterioError as error:
        if not path.exists():
            raise PlotScoreError(f"There is no file at {path}.") from error
        raise PlotScoreError(
            f"{path.name} cannot be read: it is damaged, incomplete, or in a format such as ECW that must first be "
            f"saved as GeoTIFF. ({error.__cause__ or error})"
        ) from error


def grid_of(dataset: DatasetReader) -> Grid:
    # QGIS draws a picture without georeferencing below the origin, and plots drawn on it follow.
    transform = Affine.scale(1, -1) if dataset.transform.is_identity else dataset.transform
    return Grid(dataset.crs.to_wkt() if dataset.crs else None, transform, dataset.width, dataset.height)


class Raster:
    """May be read from several threads at once: each gets its own handle, until `close`."""

    def __init__(self, file: FlightFile) -> None:
        self.file = file
        self._handles: dict[int, DatasetReader] = {}
        with reading(file.path), rasterio.open(file.path) as dataset:
            self._stored = stored_sample(dataset)
            self.roles = self._roles_with_alpha(dataset)
            self.scales, self.offsets = band_scales(dataset, file, self.roles, self._stored)
            self.grid = _shifted(grid_of(dataset), file.dx, file.dy)
            self.block_width = dataset.block_shapes[0][1]
            self.paths = [file.path, *map(Path, dataset.files)]  # with those that a VRT draws on
            self._dtype = np.dtype(dataset.dtypes[0])
            self._nodata = dataset.nodata
            self._has_mask = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
        self._measured = [band for band, role in enumerate(self.roles) if role in MEASURED]
        self._blanks = self._blank_values()

    @cached_property
    def sample(self) -> dict[str, np.ndarray]:
        """Pixels with data from across the file, the same ones in every band."""
        values = self._physical(dict(enumerate(self._stored)), self._measured)
        values = values[:, np.isfinite(values).all(axis=0)]
        return {self.roles[band]: row for band, row in zip(self._measured, values, strict=True)}

    @property
    def may_be_reflectance(self) -> bool:
        """Whole numbers are reflectance only once a scale says so."""
        optical = [band for band, role in enumerate(self.roles) if role in OPTICAL]
        return self._dtype.kind == "f" or all(self.scales[band] != 1 for band in optical)

    @property
    def is_picture(self) -> bool:
        """Whether the values are 8-bit brightness with no scale to give them a unit."""
        return self._dtype == np.uint8 and set(self.scales) == {1} and not self.file.scale

    def read(self, grid: Grid, roles: Sequence[str]) -> np.ndarray:
        """The bands on `grid`, as float32. Where that is not the file's own, each pixel takes the nearest value."""
        if offset := self.grid.offset_of(grid):
            return self._read_window(*offset, grid.width, grid.height, roles)
        own = self.grid.around(grid.corners, grid.crs, padding=1)
        return warp(self.read(own, roles), own.to_pixels(grid.corners, grid.crs), grid.width, grid.height, NEAREST)

    def close(self) -> None:
        while self._handles:
            self._handles.popitem()[1].close()

    def _read_window(self, col: int, row: int, width: int, height: int, roles: Sequence[str]) -> np.ndarray:
        left, top = max(col, 0), max(row, 0)
        right, bottom = min(col + width, self.grid.width), min(row + height, self.grid.height)
        if left >= right or top >= bottom:
            return np.full((len(roles), height, width), np.nan, np.float32)
        window = Window(left, top, right - left, bottom - top)
        wanted = [self.roles.index(role) for role in roles]
        needed = self._measured if self._blanks else wanted
        needed = sorted({*needed, *(band for band, role in enumerate(self.roles) if role == "alpha")})
        with reading(self.file.path):
            thread = threading.get_ident()
            if thread not in self._handles:
                self._handles[thread] = rasterio.open(self.file.path)
            make_room(self._handles[thread], self.roles, window)
            stored = self._handles[thread].read([band + 1 for band in needed], window=window)
            values = self._physical(dict(zip(needed, stored, strict=True)), wanted)
            if self._has_mask:
                values[:, self._handles[thread].read_masks(1, window=window) == 0] = np.nan
        if values.shape[1:] == (height, width):
            return values
        padding = (0, 0), (top - row, row + height - bottom), (left - col, col + width - right)
        return np.pad(values, padding, constant_values=np.nan)

    def _physical(self, stored: dict[int, np.ndarray], wanted: Sequence[int]) -> np.ndarray:
        hidden = np.zeros(stored[wanted[0]].shape, bool)
        if "alpha" in self.roles:
            hidden |= ~(stored[self.roles.index("alpha")] > 0)
        for blank in self._blanks:
            if (stored[self._measured[0]] == blank).any():
                hidden |= np.logical_and.reduce([stored[band] == blank for band in self._measured])
        values = np.empty((len(wanted), *hidden.shape), np.float32)
        for band, out in zip(wanted, values, strict=True):
            missing = hidden
            if self._nodata is not None and self._nodata not in self._blanks:
                missing = missing | (stored[band] == self._nodata)
            if self._dtype.kind != "u" and not (stored[band] > max(_FILL_VALUES)).all():
                missing = missing | np.isin(stored[band], _FILL_VALUES) | (stored[band] < -_LARGEST_VALUE)
            if self._dtype.kind == "f":
                missing = missing | (stored[band] > _LARGEST_VALUE)
            with np.errstate(over="ignore"):
                np.multiply(stored[band], self.scales[band], out=out, dtype=np.float32, casting="unsafe")
            if self.offsets[band]:
                out += self.offsets[band]
            out[missing] = np.nan
        return values

    def _blank_values(self) -> tuple[float, ...]:
        """Values that mean "no data" only when every band has them, since a single band may truly be black or full."""
        if self._dtype == np.uint8 and self._nodata is not None:
            return (self._nodata,)
        # A ready-made index may truly be 0, or fill its 8 bits; and a field may lie at 255 m.
        is_optical = not set(self.roles).isdisjoint(OPTICAL)
        declares_nothing = self._nodata is None and not self._has_mask and "alpha" not in self.roles
        blanks = {
            0: declares_nothing and "value" not in self.roles,
            255: declares_nothing and is_optical if self._dtype == np.uint8 else self._dtype.kind == "f",
            65535: self._dtype != np.uint8,
        }
        is_surface = not set(self.roles).isdisjoint(SURFACES)
        return tuple(
            value for value, is_blank in blanks.items() if is_blank and value != self._nodata and not is_surface
        )

    def _roles_with_alpha(self, dataset: DatasetReader) -> tuple[str, ...]:
        """The row's roles, checked against the file. A last band that is alpha need not be named."""
        roles, name = self.file.bands, self.file.path.name
        ends_in_alpha = dataset.count > 1 and is_alpha(self._stored[-1], dataset.colorinterp[-1] == ColorInterp.alpha)
        if len(roles) == dataset.count - 1 and ends_in_alpha and "alpha" not in roles:
            return (*roles, "alpha")
        if len(roles) != dataset.count:
            raise PlotScoreError(
                f"{name} has {dataset.count} bands, but {len(roles)} are named: {describe(roles)}. "
                "Name every band in file order, with 'skip' for any to leave out."
            )
        if ends_in_alpha and roles[-1] in MEASURED:
            raise PlotScoreError(
                f"The last band of {name} is said to be {describe(roles[-1:])}, but it holds only 'empty' and 'full'. "
                "It is a transparency band: name it 'alpha'."
            )
        return (*roles[:-1], "alpha") if ends_in_alpha and "alpha" not in roles else roles


def _shifted(grid: Grid, east: float, north: float) -> Grid:
    if not (east or north):
        return grid
    move = np.array([east, north]) / metres_per_unit(grid.crs, grid.corners[:1])[0]
    return Grid(grid.crs, Affine.translation(*move) * grid.transform, grid.width, grid.height)
