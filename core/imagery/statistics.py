"""Statistics of indices over the pixels of one plot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely
from rasterio.features import rasterize

from .. import limits
from ..choices import STATISTICS
from ..columns import join_flags
from ..errors import PlotScoreError
from ..plots.outlines import Outline
from .bands import describe, measured
from .formula import Formula
from .grid import reproject_points
from .indices import Index, formula_named
from .reader import Flight
from .visiting import WELL_COVERED, coverage_flag

# What counts as green canopy: the first rule that the camera allows. Fixed thresholds, so that no plot's cover
# depends on the other plots. The second is excess green minus excess red (Meyer and Neto 2008).
_VEGETATION_RULES = ("NDVI > 0.45", "3 * green - 2.4 * red - blue > 0", "NGRDI > 0")
_QUANTILES = {"min": 0.0, "median": 0.5, "max": 1.0} | {name: int(name[1:]) / 100 for name in STATISTICS[5:]}


def vegetation_rule(flight: Flight, own_rule: str = "") -> Formula | None:
    rules = [Formula.parse(text, formula_named) for text in ([own_rule] if own_rule.strip() else _VEGETATION_RULES)]
    if own_rule.strip() and not rules[0].is_condition:
        raise PlotScoreError(f"The vegetation rule '{own_rule}' must be a comparison, such as NDVI > 0.45.")
    return next((rule for rule in rules if set(rule.bands) <= set(flight.bands)), None)


def column_name(index: Index, statistic: str) -> str:
    return f"{index.name.lower()}_{statistic}"


def summarise(values: np.ndarray, statistics: Sequence[str]) -> list[float]:
    """The statistics of finite values. SD is that of the pixels themselves, and percentiles are interpolated."""
    mean = cv2.mean(values)[0]
    # OpenCV sums the squares as they come, so the spread of a DSM would drown in its elevation.
    moments = {"mean": mean, "sd": cv2.meanStdDev(values - mean)[1].item()}
    return [moments[name] if name in moments else _quantile(values, _QUANTILES[name]) for name in statistics]


def _quantile(values: np.ndarray, share: float) -> float:
    """As np.quantile, which takes ten times as long."""
    below, weight = divmod(share * (len(values) - 1), 1)
    from_there = np.partition(values, int(below))[int(below) :]
    return float(from_there[0]) * (1 - weight) + (float(from_there[1:].min()) * weight if weight else 0)


@dataclass(frozen=True)
class PlotMeter:
    """Measures plots on one flight, reading each plot's pixels once for all indices."""

    flight: Flight
    indices: Sequence[Index]
    statistics: Sequence[str]
    vegetation: Formula | None
    vegetation_only: bool

    @cached_property
    def _possible(self) -> list[Index]:
        return [index for index in self.indices if index.fits(self.flight.bands)]

    @cached_property
    def _index_bands(self) -> tuple[str, ...]:
        return measured(band for index in self._possible for band in index.formula.bands) or self.flight.bands[:1]

    @cached_property
    def _missing_bands(self) -> str | None:
        missing = measured({band for index in self.indices for band in index.formula.bands} - set(self.flight.bands))
        return f"this flight has no {describe(missing)}" if missing else None

    def measure(self, outline: Outline) -> tuple[dict[str, float], str | None]:
        """The numbers by column, and the flag. What cannot be measured is left out, and the flag says why."""
        bands = measured([*self._index_bands, *(self.vegetation.bands if self.vegetation else ())])
        pixels, size_flag = plot_pixels(self.flight, outline, bands)
        valid = float(np.logical_and.reduce([np.isfinite(pixels[band]) for band in self._index_bands]).mean())
        row = {"valid": valid}
        flags = [size_flag, coverage_flag(valid), self._missing_bands]
        if self.vegetation:
            green = self.vegetation(pixels)
            if np.isfinite(green).any():
                row["cover"] = float(np.nanmean(green, dtype=np.float64))
            if self.vegetation_only:
                pixels = {band: values[green == 1] for band, values in pixels.items()}
                flags.append("no vegetation" if row.get("cover") == 0 else None)
        for index in self._possible:
            values = index.formula(pixels)
            finite = np.isfinite(values)
            if not finite.all():
                values = values[finite]
                with_data = np.logical_and.reduce([np.isfinite(pixels[band]) for band in index.formula.bands]).sum()
                if len(values) < WELL_COVERED * with_data:
                    flags.append(f"{index.name} is undefined on {1 - len(values) / with_data:.0%} of the pixels")
            if len(values):
                names = (column_name(index, statistic) for statistic in self.statistics)
                row.update(zip(names, summarise(values, self.statistics), strict=True))
        return row, join_flags(*flags)


def plot_pixels(flight: Flight, outline: Outline, bands: Sequence[str]) -> tuple[dict[str, np.ndarray], str | None]:
    """The pixels whose centres lie in the plot or, with a flag, the one pixel under a plot that holds none."""
    crs = flight.grid.crs
    shape = shapely.transform(outline.shape, lambda points: reproject_points(points, outline.crs, crs))
    grid = flight.grid.around(shapely.get_coordinates(shape), crs)
    limits.refuse_beyond(grid.width * grid.height, limits.PLOT_PIXELS, "pixels in one plot", "Is it the whole field?")
    inside = rasterize([shape], grid.shape, transform=grid.transform, dtype="uint8").view(bool)
    if inside.any():
        return {band: values[inside] for band, values in flight.read(grid, bands).items()}, None
    under = flight.grid.around(shapely.get_coordinates(shape.point_on_surface()), crs)
    return {band: values.ravel() for band, values in flight.read(under, bands).items()}, "smaller than a pixel"
