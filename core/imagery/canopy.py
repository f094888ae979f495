"""Maps of greenness that lie square to a trial, and the flight on which its plots stand out best."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .. import limits
from ..errors import PlotScoreError
from ..feedback import Feedback
from ..parallel import parallel_map
from ..plots.canopy_map import CanopyMap
from ..plots.field_frame import FieldFrame
from .formula import Formula
from .indices import index_named
from .reader import Flight
from .warping import UNIT_SQUARE, smooth_warp

# The first that the camera allows. GLI also tells yellowing leaves from soil.
_GREENNESS = ("NDVI", "GLI", "NGRDI", "value")
_TILE = 384  # pixels of the map
_FINEST = 0.05  # metres; sharper imagery adds only time
_PATCHES = 16
_PATCH_SIDE = 10.0  # metres
# The earliest flight with this share of the best contrast is used, as later greenness is what will be scored.
_CLEAR_ENOUGH = 0.75


def greenness(flight: Flight) -> Formula | None:
    return next((index.formula for index in map(index_named, _GREENNESS) if index.fits(flight.bands)), None)


def map_pixel(flight: Flight, plot_width: float) -> float:
    return max(flight.grid.pixel_metres, min(_FINEST, plot_width / 20))


def read_canopy(
    flight: Flight, frame: FieldFrame, low: np.ndarray, high: np.ndarray, pixel: float, feedback: Feedback
) -> CanopyMap:
    """Greenness between two corners given in the frame."""
    width, height = np.ceil((high - low) / pixel).astype(int)
    limits.refuse_beyond(width * height, limits.CANOPY_PIXELS, "pixels under the plots", "Take one field at a time.")
    values = np.empty((height, width), np.float32)

    def fill(corner: tuple[int, int]) -> None:
        tile = values[corner[1] : corner[1] + _TILE, corner[0] : corner[0] + _TILE]
        tile[:] = _read_tile(flight, frame, low + np.array(corner) * pixel, tile.shape[1], tile.shape[0], pixel)

    corners = list(itertools.product(range(0, width, _TILE), range(0, height, _TILE)))
    try:
        parallel_map(fill, sorted(corners, key=lambda corner: corner[::-1] if height > width else corner), feedback)
    finally:
        flight.close()
    return CanopyMap(values, low, pixel)


@dataclass(frozen=True)
class Survey:
    """Greenness in the same few patches of a trial on every flight: enough to compare the flights."""

    frame: FieldFrame
    pixel: float
    centres: np.ndarray
    patches: dict[Flight, np.ndarray]

    @classmethod
    def of(cls, flights: Sequence[Flight], frame: FieldFrame, places: np.ndarray, feedback: Feedback) -> Survey:
        """Patches round some of `places`, spread as widely as they can be."""
        usable = [flight for flight in flights if greenness(flight)]
        if not usable:
            raise PlotScoreError("The crop cannot be told from the soil without a colour or multispectral flight.")
        pixel = max(_FINEST, float(np.median([flight.grid.pixel_metres for flight in usable])))
        centres, side = _spread_out(places), round(_PATCH_SIDE / pixel)

        def read(flight: Flight) -> np.ndarray:
            try:
                return np.stack([_read_tile(flight, frame, at - side * pixel / 2, side, side, pixel) for at in centres])
            finally:
                flight.close()

        return cls(frame, pixel, centres, dict(zip(usable, parallel_map(read, usable, feedback), strict=True)))

    def clear_flights(self, among: Collection[Flight] = ()) -> list[Flight]:
        """The flights on which crop and soil stand well apart, the earliest first."""
        contrast = {flight: self._contrast(flight) for flight in self.patches if flight in among or not among}
        # Indices differ in range, so each flight is compared with those of its own kind of camera.
        best = {
            flight: max(contrast[other] for other in contrast if greenness(other) is greenness(flight))
            for flight in contrast
        }
        clear = [flight for flight in contrast if contrast[flight] > max(_CLEAR_ENOUGH * best[flight], 0.03)]
        return clear or [max(contrast, key=contrast.__getitem__)]

    def _contrast(self, flight: Flight) -> float:
        smooth = [cv2.GaussianBlur(patch, (0, 0), 0.1 / self.pixel) for patch in self.patches[flight]]
        return float(np.median([np.nanstd(patch) if np.isfinite(patch).any() else 0 for patch in smooth]))


def _spread_out(places: np.ndarray) -> np.ndarray:
    chosen = [int(places.sum(axis=1).argmin())]
    distance = np.full(len(places), np.inf)
    while len(chosen) < _PATCHES:
        distance = np.minimum(distance, np.hypot(*(places - places[chosen[-1]]).T))
        if distance.max() < _PATCH_SIDE / 4:
            break
        chosen.append(int(distance.round(2).argmax()))
    return places[chosen]


def _read_tile(flight: Flight, frame: FieldFrame, low: np.ndarray, width: int, height: int, pixel: float) -> np.ndarray:
    formula = greenness(flight)
    assert formula is not None  # nosec B101
    corners = frame.to_map(low + UNIT_SQUARE * (width, height) * pixel)
    grid = flight.grid.around(corners, frame.crs, padding=3)
    if not grid.share_inside(flight.grid):
        return np.full((height, width), np.nan, np.float32)
    values = formula(flight.read(grid, formula.bands))
    return np.asarray(smooth_warp(values[None], grid.to_pixels(corners, frame.crs), width, height)[0])
