"""Distances on the ground, whatever the CRS."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer

from .ruler import TRUE_SCALE_WITHIN


def metres_per_unit(crs: str | None, points: np.ndarray) -> np.ndarray:
    """Metres on the ground for one map unit along x and along y, at each point. No CRS means metres."""
    if crs is None:
        return np.ones_like(points, dtype=float)
    system, to_degrees = _geodesy(crs)
    nominal = system.axis_info[0].unit_conversion_factor
    ellipsoid = system.get_geod()
    if to_degrees is None or ellipsoid is None:
        return np.full(points.shape, nominal)
    step = 1e-5 if system.is_geographic else 1.0
    start = to_degrees.transform(*points.T)
    lengths = [ellipsoid.inv(*start, *to_degrees.transform(*(points + move).T))[2] for move in np.eye(2) * step]
    measured = np.column_stack(lengths) / step
    return np.where(np.abs(measured / nominal - 1) < TRUE_SCALE_WITHIN, nominal, measured)


@lru_cache
def _geodesy(crs: str) -> tuple[CRS, Transformer | None]:
    system = CRS(crs)
    geodetic = system.geodetic_crs
    return system, Transformer.from_crs(system, geodetic, always_xy=True) if geodetic else None
