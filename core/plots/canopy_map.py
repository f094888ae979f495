"""Greenness over a trial, in the trial's own frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage


@dataclass(frozen=True)
class CanopyMap:
    """`values[row, col]` is at `low + (col + 0.5, row + 0.5) * pixel`, and is NaN where there is no imagery."""

    values: np.ndarray
    low: np.ndarray
    pixel: float

    def at(self, points: np.ndarray) -> np.ndarray:
        """Values at points of shape (..., 2)."""
        pixels = (points - self.low) / self.pixel - 0.5
        return np.asarray(ndimage.map_coordinates(self.values, [pixels[..., 1], pixels[..., 0]], order=1, cval=np.nan))

    def averaged(self, width: float, length: float) -> CanopyMap:
        """Each pixel becomes the mean of a box round it, of this size in metres."""
        box = tuple(round(side / self.pixel) // 2 * 2 + 1 for side in (width, length))
        has_data = np.isfinite(self.values)
        weight = cv2.blur(has_data.astype(np.float32), box)
        weight[weight < 0.5] = np.nan
        return replace(self, values=cv2.blur(np.where(has_data, self.values, np.float32(0)), box) / weight)

    def as_cover(self, soil: float, crop: float) -> CanopyMap:
        """0 on soil and 1 on crop. Capping it keeps a lush patch from pulling a plot towards itself."""
        return replace(self, values=((self.values - np.float32(soil)) / np.float32(crop - soil)).clip(0, 1))
