"""The smooth surface through the bare ground that shows in a map of elevations. Arrays in and out."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import linalg, ndimage
from scipy.interpolate import BSpline

# All in metres.
_BLOCK = 1.5  # the lowest point of each block may be ground
_WIDEST_CROP = 30.0  # anything narrower that stands up, be it plot, tree or shed, is not ground
_KNOT_SPACING = 4.0
_GROUND_BENDS_OVER = 2.5
_TREND_BENDS_OVER = 20.0
# How far above the surface a low point still counts, pass by pass. A crop's edge is a larger step than this.
_TOLERANCES = (*[0.08] * 12, 0.05, 0.03)
_PIT = 0.15  # points further below the surface are ditches, puddles or blunders
_ROUGHNESS = 0.05  # soil rises this far above its lowest points

_MOST_KNOTS = 900
_NEIGHBOURS = np.array([(1, 1, 1), (1, 0, 1), (1, 1, 1)], np.uint8)


@dataclass(frozen=True)
class GroundLevel:
    surface: np.ndarray
    is_bare: np.ndarray  # the cells that it was fitted to
    error: float  # root mean square distance from it of the ground nearby, in metres


def find_ground(elevation: np.ndarray, cell: float) -> GroundLevel:
    """The ground under `elevation`, whose cells are `cell` metres wide and not all NaN."""
    step = max(1, round(_BLOCK / cell))
    padded = np.pad(elevation, [(0, -side % step) for side in elevation.shape], constant_values=np.nan)
    datum = float(np.nanmedian(padded))
    padded = padded - np.float32(datum)
    spline = _Spline(padded.shape, step, cell)

    means = block_means(padded, step)
    trend = spline.fit(means, np.ones_like(means), _TREND_BENDS_OVER)
    trend = spline.fit(means, _closeness(means - spline.on_blocks(trend), 1.0), _TREND_BENDS_OVER)
    # With the slope taken out, the lowest point of a block is not merely its downhill corner.
    relief = padded - spline.on_cells(trend)
    relief[relief < cv2.erode(np.nan_to_num(relief, nan=-1e6), _NEIGHBOURS) - _PIT] = np.nan
    lows = np.fmin.reduce(_blocks(relief, step), axis=(1, 3)).astype(float)

    floor = _without_peaks(lows, round(_WIDEST_CROP / (step * cell)))
    envelope = spline.fit(lows, _closeness(lows - floor, _TOLERANCES[0]), _GROUND_BENDS_OVER)
    for tolerance in _TOLERANCES:
        # Fitting only what is left lets the surface climb rolling ground, a little at a time.
        above = lows - spline.on_blocks(envelope)
        envelope += spline.fit(above, _closeness(above, np.where(above > 0, tolerance, _PIT)), _GROUND_BENDS_OVER)

    # Lowest points are low partly by chance, so the level itself comes from all the soil round them.
    for _ in range(2):
        above = relief - spline.on_cells(envelope)
        is_bare = (above < _ROUGHNESS) & (above > -2 * _ROUGHNESS)
        soil = block_means(np.where(is_bare, above, np.nan), step)
        weight = np.sqrt(_blocks(is_bare, step).mean(axis=(1, 3)))
        envelope = envelope + spline.fit(soil, weight, 2 * _GROUND_BENDS_OVER)
    surface = spline.on_cells(trend + envelope)
    near = (padded - surface)[np.abs(above) < 2 * _ROUGHNESS]
    inside = np.s_[: elevation.shape[0], : elevation.shape[1]]
    error = float(np.sqrt(np.mean(near**2))) if near.size else math.nan
    return GroundLevel(surface[inside] + np.float32(datum), is_bare[inside], error)


def block_means(values: np.ndarray, step: int) -> np.ndarray:
    """The mean of the finite values in each square block, of which the sides hold a whole number."""
    known = np.isfinite(values)
    size = values.shape[1] // step, values.shape[0] // step

    def means(layer: np.ndarray) -> np.ndarray:
        return cv2.resize(layer.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)

    if known.all():
        return means(values)
    share = means(known)
    return np.asarray(means(np.where(known, values, 0)) / np.where(share > 0, share, np.nan))


class _Spline:
    """A penalised cubic spline over a map, fitted to a value per block. Where it has no data it runs on as a plane."""

    def __init__(self, shape: tuple[int, ...], step: int, cell: float) -> None:
        self._block = step * cell
        self._spacing = max(_KNOT_SPACING, cell * math.sqrt(shape[0] * shape[1] / _MOST_KNOTS), cell * max(shape) / 100)
        self._cells = [self._basis((np.arange(side) + 0.5) * cell, side * cell) for side in shape]
        self._blocks = [self._basis((np.arange(side // step) + 0.5) * self._block, side * cell) for side in shape]
        self._shape = rows, cols = self._blocks[0].shape[1], self._blocks[1].shape[1]
        # A knot shares ground only with its near neighbours, so the equations are kept as the diagonals that pair them.
        self._steps = [(down, across) for down in range(4) for across in range(-3, 4) if (down, across) >= (0, 0)]
        self._pairs = [{step: basis * _moved(basis, step) for step in range(-3, 4)} for basis in self._blocks]
        changes = [[np.diff(np.eye(knots), order, axis=0) for order in range(3)] for knots in self._shape]
        self._bending = np.zeros((3 * cols + 4, rows * cols))
        for (down, across), (order, count) in itertools.product(self._steps, enumerate((1, 2, 1))):
            one, other = changes[0][order], changes[1][2 - order]
            products = (one * _moved(one, down)).sum(axis=0), (other * _moved(other, across)).sum(axis=0)
            self._bending[down * cols + across] += count * np.outer(*products).ravel()

    def fit(self, values: np.ndarray, weights: np.ndarray, bends_over: float) -> np.ndarray:
        """The coefficients of the surface that follows `values` over distances longer than `bends_over` metres."""
        known = np.isfinite(values)
        weights = np.where(known, weights, 0) * self._block**2
        normal = bends_over**4 / self._spacing**2 * self._bending
        normal[0] += 1e-7
        for down, across in self._steps:
            normal[down * self._shape[1] + across] += (
                self._pairs[0][down].T @ weights @ self._pairs[1][across]
            ).ravel()
        target = self._blocks[0].T @ (weights * np.where(known, values, 0)) @ self._blocks[1]
        return np.asarray(linalg.solveh_banded(normal, target.ravel(), lower=True).reshape(self._shape))

    def on_blocks(self, coefficients: np.ndarray) -> np.ndarray:
        return np.asarray(self._blocks[0] @ coefficients @ self._blocks[1].T)

    def on_cells(self, coefficients: np.ndarray) -> np.ndarray:
        return np.asarray(self._cells[0] @ coefficients @ self._cells[1].T, np.float32)

    def _basis(self, places: np.ndarray, length: float) -> np.ndarray:
        knots = np.arange(-3, math.ceil(length / self._spacing) + 4) * self._spacing
        return np.asarray(BSpline.design_matrix(places, knots, 3).toarray())


def _moved(columns: np.ndarray, step: int) -> np.ndarray:
    """Each column replaced by the one `step` places on, or by zeros beyond the ends."""
    return np.pad(columns, ((0, 0), (3, 3)))[:, 3 + step : 3 + step + columns.shape[1]]


def _blocks(values: np.ndarray, step: int) -> np.ndarray:
    return values.reshape(values.shape[0] // step, step, values.shape[1] // step, step)


def _closeness(distance: np.ndarray, tolerance: float | np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + (distance / tolerance) ** 8))


def _without_peaks(lows: np.ndarray, width: int) -> np.ndarray:
    """`lows` with everything narrower than `width` blocks levelled, and then narrow pits filled."""
    nearest = ndimage.distance_transform_edt(np.isnan(lows), return_distances=False, return_indices=True)
    filled = lows[tuple(nearest)]
    size = max(width, 1) | 1
    # An opening, but from a low percentile, or one blunder would sink everything round it.
    opened = ndimage.maximum_filter(ndimage.percentile_filter(filled, 4, size), size)
    return np.asarray(ndimage.median_filter(np.minimum(opened, filled), 5))
