"""Each plot's four corners, in the order in which they become the corners of its image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np
import shapely

from .outlines import Outline

# A plot's left-to-right direction is taken from the half turn (for square plots, the quarter turn) that starts
# here, anticlockwise from east. Few fields are laid out at this angle, where a small tilt would turn a plot round.
_FIRST_DIRECTION = math.radians(-57.3)
_SQUARE_BELOW = 1.13  # length over width
_SAME_AREA_WITHIN = 0.02


@dataclass(frozen=True)
class Frame:
    """The corners of a plot's image (top left, top right, bottom right, bottom left) and its size in metres."""

    outline: Outline
    corners: np.ndarray
    length: float
    width: float

    @property
    def symmetry(self) -> int:
        """In how many positions of a full turn the plot looks the same."""
        return 4 if self.length < self.width * _SQUARE_BELOW else 2

    @property
    def is_filled(self) -> bool:
        """Whether the plot is the whole quadrilateral, and not a circle or an L inside it."""
        assert self.outline.shape is not None  # nosec B101
        return bool(self.outline.shape.area >= shapely.Polygon(self.corners).area * (1 - _SAME_AREA_WITHIN))


def plot_frame(outline: Outline, direction: float | None = None) -> Frame:
    """Frame a plot with its long side lying along `direction`, or else as its own shape suggests."""
    assert outline.shape is not None  # nosec B101
    origin = shapely.get_coordinates(outline.shape)[0]
    corners = _corners(shapely.transform(outline.shape, lambda points: (points - origin) * outline.metres_per_unit))
    turns = [_sized(outline, np.roll(corners, turn, axis=0), origin) for turn in range(4)]
    lying = [frame for frame in turns if frame.length * _SQUARE_BELOW > frame.width]
    wanted = common_direction(lying[:1]) if direction is None else direction
    return max(lying, key=lambda frame: math.cos(direction_of(frame) - wanted))


def common_direction(frames: Sequence[Frame]) -> float:
    """The direction along which most of these plots lie."""
    symmetry = median_low(frame.symmetry for frame in frames)
    mean = np.angle(sum(np.exp(1j * symmetry * direction_of(frame)) for frame in frames)) / symmetry
    return float(_FIRST_DIRECTION + (mean - _FIRST_DIRECTION) % (math.tau / symmetry))


def _corners(shape: shapely.Geometry) -> np.ndarray:
    """Four corners, clockwise: the shape's own if it is a quadrilateral, or else its tightest rectangle's."""
    hull = shape.convex_hull
    points = shapely.get_coordinates(hull)[:-1]
    while len(points) > 4:  # drop the vertex that adds least area
        before, after = np.roll(points, 1, axis=0) - points, np.roll(points, -1, axis=0) - points
        points = np.delete(points, np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]).argmin(), axis=0)
    quadrilateral = shapely.Polygon(points)
    if len(points) < 4 or quadrilateral.area < hull.area * (1 - _SAME_AREA_WITHIN):
        quadrilateral = shapely.oriented_envelope(hull)
    return np.asarray(shapely.get_coordinates(shapely.orient_polygons(quadrilateral, exterior_cw=True))[:4])


def _sized(outline: Outline, corners: np.ndarray, origin: np.ndarray) -> Frame:
    top, right, bottom, left = np.hypot(*(np.roll(corners, -1, axis=0) - corners).T)
    return Frame(outline, corners / outline.metres_per_unit + origin, (top + bottom) / 2, (left + right) / 2)


def direction_of(frame: Frame) -> float:
    top_left, top_right, bottom_right, bottom_left = frame.corners
    east, north = (top_right - top_left + bottom_right - bottom_left) * frame.outline.metres_per_unit
    return math.atan2(north, east)
