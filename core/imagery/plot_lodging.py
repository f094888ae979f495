"""Each plot's lodging, from a storm between two flights or, more weakly, from one flight."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
import shapely
from rasterio.features import rasterize

from ..columns import join_flags
from ..plots.outlines import Outline
from .canopy_change import SHORTEST_CROP, Canopy, crop_in, disc
from .grid import Grid, reproject_points
from .lodging import Evidence, Fall, severity_map, severity_of
from .visiting import NO_IMAGERY, coverage_flag

NO_STORM = "no storm found"
ONE_FLIGHT = "judged from one flight, which misses slight leaning"
NO_CROP = "no standing crop to judge"

_LEAST_CROP = 0.1  # of the plot
_NOTABLE = 0.1  # of the plot's crop
_FAST_GROWTH = 1.3
# With one flight, as shares of the plot's own standing height, and of the field's.
_DOWN_BELOW, _SOIL_BELOW, _LEVEL_WITHIN, _SHORTEST_LINE = 0.75, 0.12, 0.12, 0.55
_SIDE_WIDTH = 0.25  # metres over which a DSM slopes down round a plot


@dataclass(frozen=True)
class Reading:
    numbers: dict[str, float] = field(default_factory=dict)
    flag: str | None = None


@dataclass(frozen=True)
class _Cells:
    """The cells of a map that lie in a plot."""

    window: tuple[slice, slice]
    inside: np.ndarray
    count: int  # with those beyond the map

    @classmethod
    def of(cls, outline: Outline, grid: Grid) -> _Cells:
        shape = shapely.transform(outline.shape, lambda points: reproject_points(points, outline.crs, grid.crs))
        points = shapely.get_coordinates(shape)
        if not (np.isfinite(points).all() and grid.share_inside(around := grid.around(points, grid.crs))):
            return cls(np.s_[:0, :0], np.zeros((0, 0), bool), 1)
        inside = rasterize([shape], around.shape, transform=around.transform, dtype="uint8").view(bool)
        col, row = np.rint(grid.to_pixels(around.corners[:1], grid.crs)[0]).astype(int)
        window = np.s_[max(row, 0) : row + around.height, max(col, 0) : col + around.width]
        on_map = inside[max(-row, 0) : grid.height - row, max(-col, 0) : grid.width - col]
        return cls(window, on_map, max(int(inside.sum()), 1))

    def pick(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values[self.window][self.inside])

    def valid(self, values: np.ndarray) -> float:
        return float(np.isfinite(self.pick(values)).sum() / self.count)


class FromOneFlight:
    """Crop is down where it is well below the rest of its own plot. `severity` fills in as plots are read."""

    def __init__(self, canopy: Canopy) -> None:
        self.grid, self._height = canopy.grid, canopy.layers["height"]
        self.severity = np.full(self.grid.shape, np.nan, np.float32)
        cell = self.grid.pixel_metres
        inner = crop_in(self._height, cell)[1]
        self._usual = float(np.percentile(self._height[inner], 60)) if inner.any() else np.inf
        self._side = disc(max(_SIDE_WIDTH, canopy.dsm_pixel) / cell)
        # The sides of plots and gaps slope through every height, so only level stretches can be called low.
        self._highest_near = cv2.dilate(np.nan_to_num(self._height), self._side)
        self._lowest_near = cv2.erode(np.nan_to_num(self._height), self._side)

    def read(self, outline: Outline) -> Reading:
        cells = _Cells.of(outline, self.grid)
        if not (valid := cells.valid(self._height)):
            return Reading(flag=NO_IMAGERY)
        height = np.where(cells.inside, np.nan_to_num(self._height[cells.window]), 0)
        top = float(np.percentile(height[cells.inside], 98))
        if top < SHORTEST_CROP / 2 or np.isinf(self._usual):
            return Reading(flag=NO_CROP)
        if top < max(SHORTEST_CROP, _SHORTEST_LINE * self._usual):
            return Reading(flag="either very short or wholly down, which one flight cannot tell")
        standing = float(np.median(height[height > 0.85 * top]))
        highest, lowest = self._highest_near[cells.window], self._lowest_near[cells.window]
        is_low = (highest < _DOWN_BELOW * standing) & (lowest > _SOIL_BELOW * standing)
        is_low &= highest - lowest < _LEVEL_WITHIN * standing
        is_low &= cv2.erode(cells.inside.astype(np.uint8), self._side, borderValue=0).view(bool)
        down = cv2.dilate(is_low.view(np.uint8), self._side, iterations=2).view(bool) & (
            height > _SOIL_BELOW * standing
        )
        down &= height < _DOWN_BELOW * standing
        is_crop = down | (height > _DOWN_BELOW * standing)
        severity = np.where(is_crop, down * severity_of(height / standing), np.nan)
        self.severity[cells.window][is_crop] = severity[is_crop]
        return Reading(_scores(severity[is_crop]), join_flags(coverage_flag(valid), ONE_FLIGHT))


class FromFall:
    def __init__(self, fall: Fall, kept_later: np.ndarray | None = None) -> None:
        self._fall, self._kept_later = fall, kept_later
        self.grid, self.severity = fall.change.grid, severity_map(fall)

    def read(self, outline: Outline) -> Reading:
        fall, change = self._fall, self._fall.change
        cells = _Cells.of(outline, self.grid)
        if not (valid := cells.valid(change.before)):
            return Reading(flag=NO_IMAGERY)
        is_crop = np.isfinite(cells.pick(change.kept))
        if is_crop.sum() < _LEAST_CROP * valid * cells.count:
            return Reading(flag=join_flags(coverage_flag(valid), NO_CROP))
        kept, severity, lost, cut, low = (
            cells.pick(values)[is_crop] for values in (change.kept, self.severity, fall.lost, fall.cut, fall.may_be_cut)
        )
        if cut.mean() > 0.5:
            return Reading(flag=f"harvested, or flat and dry, by {change.second.date}")
        numbers = _scores(severity[~cut]) | {"height_lost": 100 * max(1 - float(kept[~cut].mean()), 0)}
        flags = [coverage_flag(valid), self._basis]
        if fall.is_storm:
            flags.append("as low as stubble, so perhaps harvested" if low.mean() > 0.9 else None)
            if self._kept_later is not None and lost.mean() >= _NOTABLE:
                numbers |= _recovery(kept[lost], cells.pick(self._kept_later)[is_crop][lost])
        elif lost.mean() >= _NOTABLE:
            flags.append(f"lost height by {change.second.date}, but not clearly by lodging")
            if fall.evidence is Evidence.BLURRED:
                numbers = {}
        elif all(flight.read(outline).numbers.get("lodged_pct", 0) > 100 * _NOTABLE for flight in self._each_flight):
            numbers, flags = {}, [*flags, f"perhaps down already on {change.first.date}"]
        return Reading(numbers, join_flags(*flags))

    @cached_property
    def _basis(self) -> str | None:
        if not self._fall.is_storm:
            return NO_STORM
        return join_flags(
            "judged by height alone, which misses slight leaning" if self._fall.evidence is Evidence.HEIGHT else None,
            "the crop grew much between the flights" if self._fall.change.growth > _FAST_GROWTH else None,
        )

    @cached_property
    def _each_flight(self) -> list[FromOneFlight]:
        change = self._fall.change
        return [FromOneFlight(Canopy.of(flight, with_colour=False)) for flight in (change.first, change.second)]


def _scores(severity: np.ndarray) -> dict[str, float]:
    """The paper's score is the lodged area in per cent, times severity over 3."""
    return {"lodged_pct": 100 * float((severity > 0).mean()), "lodg_score": 100 * float(severity.mean()) / 3}


def _recovery(kept: np.ndarray, later: np.ndarray) -> dict[str, float]:
    seen = np.isfinite(later)
    if not seen.any():
        return {}
    return {"recovery": 100 * float(np.clip((later - kept)[seen].mean() / (1 - kept[seen]).mean(), 0, 1))}
