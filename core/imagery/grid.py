"""A block of pixels on the ground."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.transformer import TransformerGroup
from rasterio.transform import Affine

from ..plots.ground import metres_per_unit

_ALIGNED_WITHIN = 1e-3  # pixels


@dataclass(frozen=True)
class Grid:
    crs: str | None  # WKT
    transform: Affine
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def corners(self) -> np.ndarray:
        return self.to_map(np.array([(0, 0), (self.width, 0), (self.width, self.height), (0, self.height)]))

    @property
    def pixel_metres(self) -> float:
        """The side of a square with the ground area of one pixel."""
        per_unit = metres_per_unit(self.crs, self.corners[:1])[0]
        return math.sqrt(abs(self.transform.determinant) * per_unit.prod())

    def to_map(self, points: np.ndarray) -> np.ndarray:
        return _apply(self.transform, points)

    def to_pixels(self, points: np.ndarray, crs: str | None) -> np.ndarray:
        """Column and row of points given in `crs`, where (0, 0) is the grid's outer corner."""
        return _apply(~self.transform, reproject_points(points, crs, self.crs))

    def window(self, col: int, row: int, width: int, height: int) -> Grid:
        return replace(self, transform=self.transform * Affine.translation(col, row), width=width, height=height)

    def around(self, points: np.ndarray, crs: str | None, padding: int = 0) -> Grid:
        """The smallest window that holds the points. It may reach outside this grid."""
        pixels = self.to_pixels(points, crs)
        col, row = (math.floor(low + _ALIGNED_WITHIN) - padding for low in pixels.min(axis=0))
        right, bottom = (math.ceil(high - _ALIGNED_WITHIN) + padding for high in pixels.max(axis=0))
        return self.window(col, row, max(right - col, 1), max(bottom - row, 1))

    def covering(self, grids: Sequence[Grid]) -> Grid:
        return self.around(np.vstack([reproject_points(grid.corners, grid.crs, self.crs) for grid in grids]), self.crs)

    def share_inside(self, other: Grid) -> float:
        """The share of this grid's extent that lies within the other's."""
        pixels = self.to_pixels(other.corners, other.crs).clip(0, (self.width, self.height))
        return float(np.ptp(pixels, axis=0).prod() / (self.width * self.height))

    def offset_of(self, other: Grid) -> tuple[int, int] | None:
        """The column and row at which `other` starts, if its pixels coincide with this grid's."""
        if other.crs != self.crs:
            return None
        pixels = self.to_pixels(other.corners, other.crs)
        col, row = round(pixels[0, 0]), round(pixels[0, 1])
        right, bottom = col + other.width, row + other.height
        aligned = np.abs(pixels - [(col, row), (right, row), (right, bottom), (col, bottom)]).max() < _ALIGNED_WITHIN
        return (col, row) if aligned else None

    def tiles(self, width: int, height: int) -> list[tuple[int, int, int, int]]:
        """Column, row, width and height of the pieces that cover the grid."""
        return [
            (col, row, min(width, self.width - col), min(height, self.height - row))
            for row in range(0, self.height, height)
            for col in range(0, self.width, width)
        ]


def reproject_points(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """Points of shape (n, 2) in another CRS. Where either CRS is unknown, both are taken to be the same."""
    transformer = None if source is None or target is None or source == target else _transformer(source, target)
    return np.column_stack(transformer.transform(*points.T)) if transformer else points


@lru_cache
def changes_datum(source: str | None, target: str | None) -> bool:
    """Whether going between two CRSs shifts the datum, which programs do in slightly different ways."""
    one, other = (CRS(crs).geodetic_crs if crs else None for crs in (source, target))
    if one is None or other is None:
        return False
    return any("noop" not in way.definition for way in TransformerGroup(one, other, always_xy=True).transformers)


@lru_cache
def _transformer(source: str, target: str) -> Transformer | None:
    if CRS(source).is_engineering or CRS(target).is_engineering or CRS(source).equals(target, ignore_axis_order=True):
        return None
    return Transformer.from_crs(source, target, always_xy=True)


def _apply(transform: Affine, points: np.ndarray) -> np.ndarray:
    a, b, c, d, e, f = transform[:6]
    return np.asarray(points @ np.array(((a, d), (b, e))) + (c, f))
