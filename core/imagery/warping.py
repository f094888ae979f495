"""Mapping a quadrilateral of pixels onto a rectangle. Corners count from the outer corner of the first pixel."""

from __future__ import annotations

import math

import cv2
import numpy as np

NEAREST = cv2.INTER_NEAREST
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])

# Shrinking by more than this is done from a larger, smoothed image, so that crop rows leave no false pattern.
_SMOOTH_BEYOND = 1.1
_SMOOTHING = 0.4  # standard deviation, in pixels of the result

cv2.setNumThreads(1)  # plots are already spread over the cores


def homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))


def warp(bands: np.ndarray, corners: np.ndarray, width: int, height: int, interpolation: int) -> np.ndarray:
    # OpenCV counts from the centre of the first pixel.
    to_source = homography(UNIT_SQUARE * (width, height) - 0.5, corners - 0.5)
    flags = interpolation | cv2.WARP_INVERSE_MAP
    warped = np.empty((len(bands), height, width), np.float32)
    for band, out in zip(bands, warped, strict=True):
        cv2.warpPerspective(band, to_source, (width, height), out, flags, cv2.BORDER_REPLICATE)
    return warped


def smooth_warp(bands: np.ndarray, corners: np.ndarray, width: int, height: int) -> np.ndarray:
    """Bicubic, free of aliasing where it shrinks, and NaN only where the source mostly is."""
    has_data = np.isfinite(bands)
    if not has_data.all():
        # Weighting by the data's own mask keeps gaps from spreading, or from darkening their edges.
        weight = smooth_warp(has_data.astype(np.float32), corners, width, height)
        return smooth_warp(np.where(has_data, bands, 0), corners, width, height) / np.where(
            weight > 0.5, weight, np.nan
        )
    shrinking = np.hypot(*(corners[[1, 3]] - corners[0]).T) / (width, height)
    steps = [math.ceil(factor) if factor > _SMOOTH_BEYOND else 1 for factor in shrinking]
    fine = warp(bands, corners, width * steps[0], height * steps[1], cv2.INTER_CUBIC)
    if steps == [1, 1]:
        return fine
    along, across = (_SMOOTHING * step if step > 1 else 1e-3 for step in steps)
    blurred = (cv2.GaussianBlur(band, (0, 0), sigmaX=along, sigmaY=across) for band in fine)
    return np.stack([cv2.resize(band, (width, height), interpolation=cv2.INTER_AREA) for band in blurred])
