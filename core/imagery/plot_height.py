"""Height, its spread and canopy volume in one plot."""

from __future__ import annotations

import copy
from dataclasses import replace

import cv2
import numpy as np
import shapely

from ..columns import join_flags
from ..plots.outlines import Outline, centres_of
from .bands import HEIGHT
from .elevation import COARSE_DSM
from .flight_ground import NO_GROUND, TALLEST_CROP
from .height import has_ground, heights_of
from .reader import Flight
from .statistics import plot_pixels, summarise, vegetation_rule
from .visiting import coverage_flag

NUMBERS = ("height", "height_mean", "height_sd", "volume", "ground_err", "valid")

# In metres.
_FAR_GROUND = 10.0
_LEVEL_WITH_GROUND = 0.15
_SURROUNDINGS = 2.0


class HeightMeter:
    """Measures plots on a flight that `with_height` gave a height band."""

    def __init__(self, flight: Flight) -> None:
        heights = heights_of(flight)
        self._ground, self._has_ground, self._vegetation = heights.ground, has_ground(flight), vegetation_rule(flight)
        # Plots are read on the DSM's own pixels.
        self.flight = copy.copy(flight)
        self.flight.grid = heights.grid
        self._is_coarse = heights.grid.pixel_metres > COARSE_DSM
        self._to_bare = None
        if bare := self._ground.bare:
            cells = cv2.distanceTransform((~bare.values).view(np.uint8), cv2.DIST_L2, 3)
            self._to_bare = replace(bare, values=cells * bare.grid.pixel_metres)

    def measure(self, outline: Outline) -> tuple[dict[str, float], str | None]:
        assert outline.shape is not None  # nosec B101
        if not self._has_ground:
            return {}, self._ground.flag
        pixels, size_flag = plot_pixels(self.flight, outline, [HEIGHT])
        heights = pixels[HEIGHT][np.isfinite(pixels[HEIGHT])]
        valid = len(heights) / len(pixels[HEIGHT])
        if not valid:
            return {"valid": 0.0}, coverage_flag(0)
        top, mean, spread = summarise(heights, ("p95", "mean", "sd"))
        if top < _LEVEL_WITH_GROUND and self._ground.bare and self._is_green_all_round(outline):
            return {"valid": valid}, NO_GROUND
        area = outline.shape.area * float(outline.metres_per_unit.prod())
        numbers = top, mean, spread, max(mean, 0) * area, self._ground.error, valid
        flags = (
            size_flag,
            coverage_flag(valid),
            self._ground.flag,
            "nothing stands above the ground: bare, harvested or no soil visible" if self._ground.looks_bare else None,
            f"no bare ground within {_FAR_GROUND:.0f} m" if self._distance_to_ground(outline) > _FAR_GROUND else None,
            "a coarse DSM understates height" if self._is_coarse and top > _LEVEL_WITH_GROUND else None,
            "taller than any crop: a tree, or a DSM not in metres" if top > TALLEST_CROP else None,
        )
        return dict(zip(NUMBERS, numbers, strict=True)), join_flags(*flags)

    def _distance_to_ground(self, outline: Outline) -> float:
        if self._to_bare is None:
            return 0.0
        grid = self._to_bare.grid
        place = grid.to_pixels(centres_of([outline.shape]), outline.crs)[0]
        col, row = place.clip(0, (grid.width - 1, grid.height - 1)).astype(int)
        return float(self._to_bare.values[row, col])

    def _is_green_all_round(self, outline: Outline) -> bool:
        """Then what was taken for ground is the top of a closed canopy."""
        assert outline.shape is not None  # nosec B101
        if self._vegetation is None:
            return False
        wider = shapely.buffer(outline.shape, _SURROUNDINGS / outline.metres_per_unit.mean(), join_style="mitre")
        green = self._vegetation(plot_pixels(self.flight, replace(outline, shape=wider), self._vegetation.bands)[0])
        return bool(np.isfinite(green).any() and np.nanmean(green) > 0.97)
