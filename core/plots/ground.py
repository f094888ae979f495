"""Distances on the ground, whatever the CRS."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from pyproj import CRS, Transformer

from .ruler import TRUE_SCALE_WITHIN, Point, Ruler, flat_ruler, ruler_near


def metres_per_unit(crs: str | None, points: np.ndarray) -> np.ndarray:
    """Metres on the ground for one map unit along x and along y, at each point. No CRS means metres."""
    if crs is None:
        return np.ones_like(points, dtype=float)
    system, distances = _geodesy(crs)
    nominal = system.axis_info[0].unit_conversion_factor
    if distances is None:
        return np.full(points.shape, nominal)
    step = 1e-5 if system.is_geographic else 1.0
    measured = np.column_stack([distances(points.T, (points + move).T) for move in np.eye(2) * step]) / step
    return np.where(np.abs(measured / nominal - 1) < TRUE_SCALE_WITHIN, nominal, measured)


def ruler_at(crs: str, place: Point) -> Ruler:
    system, distances = _geodesy(crs)
    nominal = system.axis_info[0].unit_conversion_factor
    if distances is None:
        return flat_ruler(nominal)
    return distances if system.is_geographic else ruler_near(place, distances, nominal)


@lru_cache
def _geodesy(crs: str) -> tuple[CRS, Callable[[Any, Any], Any] | None]:
    """The CRS, and metres on its ellipsoid between two points (x, y), or arrays of them. A local grid has none."""
    system = CRS(crs)
    geodetic, ellipsoid = system.geodetic_crs, system.get_geod()
    if geodetic is None or ellipsoid is None:
        return system, None
    # On the CRS's own datum, since a change of datum may need a file from the internet. Its angles may be in grads.
    to_angles = Transformer.from_crs(system, geodetic, always_xy=True).transform
    radians_per_unit = geodetic.axis_info[0].unit_conversion_factor

    def distances(start: Any, end: Any) -> Any:
        lon1, lat1, lon2, lat2 = (angle * radians_per_unit for point in (start, end) for angle in to_angles(*point))
        return ellipsoid.inv(lon1, lat1, lon2, lat2, radians=True)[2]

    return system, distances
