"""How the crop changed between two flights, cell by cell, beyond what the standing crop round it did."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from rasterio.transform import Affine

from .bands import OPTICAL
from .coarse import CoarseMap, coarsen
from .elevation import COARSE_DSM
from .flight_ground import TALLEST_CROP
from .grid import Grid
from .height import heights_of
from .reader import Flight
from .statistics import vegetation_rule

# Lengths are in metres.
SHORTEST_CROP = 0.2  # anything lower cannot be seen to fall
_CELL, _MOST_CELLS = 0.1, 3_000_000
_SMOOTHING = 0.2
_NEIGHBOURHOOD = 5.0  # over which light and growth are taken to be even
_LARGEST_SHIFT = 0.5
_LEAST_GROWTH = 0.9  # a ripening crop settles a little; a field that loses more has fallen
_GAMMA = 2.2


@dataclass(frozen=True)
class Canopy:
    """One flight's height, colour and green cover, on one coarse grid."""

    flight: Flight
    grid: Grid
    layers: dict[str, np.ndarray]

    @classmethod
    def of(cls, flight: Flight, with_colour: bool = True) -> Canopy:
        heights, rule = heights_of(flight), vegetation_rule(flight)
        try:
            height = coarsen(heights.grid, heights.read, _CELL, _MOST_CELLS)[0]
            if not (with_colour and rule and {"green", "red"} <= set(flight.bands)):
                return cls(flight, height.grid, {"height": height.values})
            bands = [band for band in flight.optical_bands if band != "pan"]

            def read(grid: Grid) -> list[np.ndarray]:
                pixels = flight.read(grid, bands)
                return [*(pixels[band] for band in bands), rule(pixels)]

            colours = coarsen(flight.grid, read, _CELL, _MOST_CELLS)
        finally:
            flight.close()
        layers = {name: one.values for name, one in zip([*bands, "cover"], colours, strict=True)}
        if any(raster.is_picture and "green" in raster.roles for raster in flight.rasters):
            layers |= {band: layers[band] ** _GAMMA for band in bands}
        return cls(flight, colours[0].grid, layers | {"height": height.on(colours[0].grid)})

    @property
    def dsm_pixel(self) -> float:
        return heights_of(self.flight).grid.pixel_metres

    def laid_on(self, other: Canopy) -> dict[str, np.ndarray]:
        """The layers on the other's grid, moved so that the two canopies coincide."""
        reach = max(1, round(_LARGEST_SHIFT / other.grid.pixel_metres))
        mine, theirs = (
            np.nan_to_num(height).clip(0, TALLEST_CROP)
            for height in (CoarseMap(self.grid, self.layers["height"]).on(other.grid), other.layers["height"])
        )
        grid = other.grid
        if min(mine.shape) > 4 * reach:
            match = cv2.matchTemplate(mine, theirs[reach:-reach, reach:-reach], cv2.TM_CCOEFF_NORMED)
            _, best, _, (col, row) = cv2.minMaxLoc(match)
            if best > 0.5 and best > match[reach, reach] + 0.005:
                grid = replace(grid, transform=grid.transform * Affine.translation(col - reach, row - reach))
        return {name: CoarseMap(self.grid, values).on(grid) for name, values in self.layers.items()}


@dataclass(frozen=True)
class ColourChange:
    before: dict[str, np.ndarray]  # the log of each band
    brightening: dict[str, np.ndarray]  # how much more that rose than in the standing crop nearby
    cover_before: np.ndarray
    cover_after: np.ndarray


@dataclass(frozen=True)
class Change:
    """Maps on `grid`. All but `before` are NaN where no crop stood on the first flight, or either has no data."""

    first: Flight
    second: Flight
    grid: Grid
    before: np.ndarray  # height on the first flight, wherever both have data
    kept: np.ndarray  # the share of its expected height that the crop has
    is_inner: np.ndarray  # crop clear of the plots' sloping sides
    growth: float  # of the standing crop, as a ratio
    coarse: bool  # either DSM is coarse
    blurred: bool  # the second DSM is too much coarser than the first to trust alone
    colour: ColourChange | None = None


def compare(first: Canopy, second: Canopy) -> Change | None:
    """The change, or None if the first flight shows no crop tall enough to fall."""
    cell, before, after = second.grid.pixel_metres, first.laid_on(second), second.layers
    coarsest = max(first.dsm_pixel, second.dsm_pixel)
    known = np.isfinite(before["height"] + after["height"])
    was, now = (
        np.where(known, average(layers["height"], known, 0.6 * math.sqrt(coarsest**2 - pixel**2) / cell), np.nan)
        for layers, pixel in ((before, first.dsm_pixel), (after, second.dsm_pixel))
    )
    is_crop, is_inner = crop_in(was, cell)
    if is_inner.sum() * cell**2 < 1:
        return None

    def ratio(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        usable = is_inner & np.isfinite(old + new)
        old, new = (average(values, usable, _SMOOTHING / cell) for values in (old, new))
        return np.where(is_crop, new / np.where(old > 0, old, np.nan), np.nan)

    height = ratio(was, now)
    growth = max(float(np.nanpercentile(height[is_inner], 65)), _LEAST_GROWTH)
    if growth > 2:  # what stood then was weeds or a seedling crop
        return None
    is_inner &= np.isfinite(height)
    standing = is_inner / (1 + (np.nan_to_num(height / growth - 1) / 0.08) ** 4)
    growth = max(float(np.average(height[is_inner], weights=standing[is_inner])), _LEAST_GROWTH)
    coarse = coarsest > COARSE_DSM
    blurred = coarse and second.dsm_pixel > 2 * first.dsm_pixel
    change = Change(first.flight, second.flight, second.grid, was, height / growth, is_inner, growth, coarse, blurred)
    if "cover" not in before or "cover" not in after:
        return change

    def brightening(band: str) -> np.ndarray:
        values = np.log(ratio(before[band], after[band]).clip(1e-6))
        return np.asarray(values - average(values, standing, _NEIGHBOURHOOD / cell))

    bands = [band for band in OPTICAL if band in before and band in after]
    colour = ColourChange(
        {band: np.log(average(before[band], is_inner, _SMOOTHING / cell).clip(1e-6)) for band in bands},
        {band: brightening(band) for band in bands},
        *(average(layers["cover"], is_crop, _SMOOTHING / cell) for layers in (before, after)),
    )
    return replace(change, colour=colour)


def crop_in(height: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """Where crop stands, and the part of that which is clear of its sloping sides."""
    height = np.nan_to_num(height)
    top = cv2.dilate(height, disc(0.4 / cell))
    is_crop = (height > np.maximum(SHORTEST_CROP, 0.6 * top)) & (top < TALLEST_CROP)
    return is_crop, is_crop & (height > 0.8 * top)


def disc(radius: float) -> np.ndarray:
    """A round footprint that reaches at least one cell from its middle."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)


def average(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """The weighted mean round each cell, over a Gaussian of `sigma` cells. NaN where nothing is near."""
    weights = np.where(np.isfinite(values), np.nan_to_num(weights), 0).astype(np.float32)
    total, weight = (_blur(layer, sigma) for layer in (np.nan_to_num(values).astype(np.float32) * weights, weights))
    return np.asarray(total / np.where(weight > 1e-9, weight, np.nan))


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    if sigma <= 8:
        return cv2.GaussianBlur(values, (0, 0), max(sigma, 0.01))
    size = [math.ceil(side * 4 / sigma) for side in values.shape[::-1]]
    small = cv2.GaussianBlur(cv2.resize(values, size, interpolation=cv2.INTER_AREA), (0, 0), 4)
    return cv2.resize(small, values.shape[::-1], interpolation=cv2.INTER_LINEAR)
