"""Lengths and right angles on the ground between points of a map, given a way to measure on the ellipsoid."""

from __future__ import annotations

import math
from collections.abc import Callable

Point = tuple[float, float]
Ruler = Callable[[Point, Point], float]  # metres between two points of the map

# Survey projections such as UTM are within this of true scale, and their users think in map units.
TRUE_SCALE_WITHIN = 0.005


def flat_ruler(metres_per_unit: float = 1.0) -> Ruler:
    return lambda start, end: math.dist(start, end) * metres_per_unit


def ruler_near(place: Point, on_ellipsoid: Ruler, metres_per_unit: float) -> Ruler:
    """For a projected map: its own scale where that is true in every direction, or else the ellipsoid's."""
    flat = flat_ruler(metres_per_unit)
    steps = [(place[0] + east, place[1] + north) for east, north in ((1, 0), (0, 1), (1, 1), (1, -1))]
    is_true = all(abs(on_ellipsoid(place, step) / flat(place, step) - 1) < TRUE_SCALE_WITHIN for step in steps)
    return flat if is_true else on_ellipsoid


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def step_left(start: Point, end: Point, metres: float, ruler: Ruler) -> Point:
    """The move on the map that goes `metres` to the left of a line, square to it on the ground."""
    (x, y), length = start, ruler(start, end)
    # A quarter turn on the map is not one on the ground, in degrees for instance. The cosine rule says how far off.
    turned = (x - (end[1] - y), y + (end[0] - x))
    lean = (length**2 + ruler(start, turned) ** 2 - ruler(end, turned) ** 2) / (2 * length**2)
    square = (turned[0] - lean * (end[0] - x), turned[1] - lean * (end[1] - y))
    reached = between(start, square, metres / ruler(start, square))
    return reached[0] - x, reached[1] - y
