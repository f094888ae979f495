"""From the points that the user gave to the trial's four corners."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import PlotScoreError
from .design import STARTS, Design
from .ruler import Point, Ruler, between, step_left

_SAME_PLACE = 0.02  # metres
# For plot 1 at each corner: that corner, the far end of its row, and on round the trial.
_FROM_START = ((0, 1, 2, 3), (1, 0, 3, 2), (2, 3, 0, 1), (3, 2, 1, 0))


def trial_corners(points: Sequence[Point], design: Design, ruler: Ruler) -> list[Point]:
    """Four corners in order round the trial: the first at plot 1, the second at the far end of its row."""
    if len(points) == 5 and points[0] == points[-1]:  # the vertices of a polygon
        points = points[:-1]
    if len(points) not in (2, 4):
        raise PlotScoreError(
            f"Give the trial's four corners, or the two ends of its first row; not {len(points)} "
            f"point{'s' * (len(points) != 1)}. If the layer has other points too, select the corners."
        )
    for number, point in enumerate(points):
        apart = ruler(points[number - 1], point)
        if not math.isfinite(apart):
            raise PlotScoreError("The corners' coordinates are impossible in their CRS. Set the layer's true CRS.")
        if apart < _SAME_PLACE:
            raise PlotScoreError(
                f"Corners {number or len(points)} and {number + 1} are in the same place. "
                "Move one of them or, if they only seem to be, set the layer's true CRS."
            )
    corners = _complete(points[0], points[1], design, ruler) if len(points) == 2 else points
    _refuse_twisted(corners)
    return [corners[at] for at in _FROM_START[STARTS.index(design.start)]]


def _complete(first: Point, second: Point, design: Design, ruler: Ruler) -> list[Point]:
    """The rectangle that has its first row along two points."""
    if not design.plot_length:
        raise PlotScoreError("With only two corners, the plot length is needed. Give it, or add the other two corners.")
    if design.plot_width and design.gap is not None:  # the second point gives only the direction
        second = between(first, second, design.along_row().needed * design.metres_per_unit / ruler(first, second))
    depth = design.across_rows().needed * design.metres_per_unit
    x, y = step_left(first, second, depth if design.side == "Left" else -depth, ruler)
    return [first, second, (second[0] + x, second[1] + y), (first[0] + x, first[1] + y)]


def _refuse_twisted(corners: Sequence[Point]) -> None:
    turns = [_turn(corners[at - 1], corners[at], corners[(at + 1) % 4]) for at in range(4)]
    left, right = sum(turn > 0 for turn in turns), sum(turn < 0 for turn in turns)
    if left == right == 2:
        raise PlotScoreError(
            "The outline crosses itself, because the corners are not in order round the trial. Start at plot 1, "
            "go to the far end of its row, and carry on round in the same direction."
        )
    if 4 not in (left, right):
        odd = min(range(4), key=lambda at: turns[at] if left > right else -turns[at])
        raise PlotScoreError(
            f"Corner {odd + 1} lies in line with the others, or inside them. Move it to the trial's outer corner."
        )


def _turn(before: Point, at: Point, after: Point) -> float:
    """Positive for a turn to the left."""
    return (at[0] - before[0]) * (after[1] - at[1]) - (at[1] - before[1]) * (after[0] - at[0])
