"""Turning a plot into an upright rectangle: a homography from its four corners, with bicubic resampling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import Affine

from .. import limits
from ..plots.frames import Frame
from .grid import reproject_points
from .reader import Flight, Mosaic
from .warping import UNIT_SQUARE, homography, smooth_warp

_BICUBIC_REACH = 3  # pixels


@dataclass(frozen=True)
class PlotImage:
    """Where a plot's image lies, and its size in pixels. It is the same on every flight."""

    frame: Frame
    length: int
    width: int

    @classmethod
    def at_resolution(cls, frame: Frame, pixel_metres: float) -> PlotImage:
        # The nudge keeps equal plots the same size when a side is exactly half a pixel over.
        length, width = (max(1, round(side / pixel_metres + 0.01)) for side in (frame.length, frame.width))
        return cls(frame, length, width)

    def __post_init__(self) -> None:
        limits.refuse_beyond(self.length * self.width, limits.PLOT_PIXELS, "pixels in one plot image")

    def transform(self, crs: str | None) -> Affine:
        """The geotransform that best puts the image back in place. It is exact for parallelograms."""
        corners = reproject_points(self.frame.corners, self.frame.outline.crs, crs)
        pixels = np.column_stack([UNIT_SQUARE * (self.length, self.width), np.ones(4)])
        fit = np.linalg.lstsq(pixels, corners - corners[0], rcond=None)[0].T
        return Affine.translation(*corners[0]) * Affine(*fit.ravel())

    def read(self, flight: Flight, bands: Sequence[str]) -> tuple[np.ndarray, float]:
        """The image, of shape (bands, width, length) and NaN off the plot, and the share of the plot with data."""
        pixels = flight.gather(bands, self._resample)
        image = np.stack([pixels[band] for band in bands])
        has_data = np.isfinite(image).all(axis=0)
        if self.frame.is_filled:
            return image, float(has_data.mean())
        inside = self._inside()
        image[:, ~inside] = np.nan
        return image, float(has_data[inside].mean())

    def _resample(self, mosaic: Mosaic, bands: Sequence[str]) -> np.ndarray:
        crs = self.frame.outline.crs
        grid = mosaic.grid.around(self.frame.corners, crs, padding=_BICUBIC_REACH)
        limits.refuse_beyond(grid.width * grid.height, limits.PLOT_PIXELS, "pixels in one plot")
        return smooth_warp(mosaic.read(grid, bands), grid.to_pixels(self.frame.corners, crs), self.length, self.width)

    def _inside(self) -> np.ndarray:
        frame = self.frame
        origin, scale = frame.corners[0], frame.outline.metres_per_unit
        to_image = homography((frame.corners - origin) * scale, UNIT_SQUARE * (self.length, self.width))
        shape = shapely.transform(
            frame.outline.shape, lambda points: cv2.perspectiveTransform(((points - origin) * scale)[None], to_image)[0]
        )
        inside = rasterize([shape], (self.width, self.length), dtype="uint8").view(bool)
        return np.asarray(inside if inside.any() else ~inside)
