"""Where plots lie in their trial: rows and columns by number or by position, and the compass corners."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import shapely

from ..columns import COLS, ROWS, called, find_column
from ..errors import PlotScoreError
from ..plots.attributes import field_names, texts
from ..plots.field_frame import rotation
from ..plots.frames import common_direction, plot_frame
from ..plots.outlines import Outline, centres_of
from .choices import setting
from .names import KeyColumns, id_key

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

Cell = tuple[int, int]  # row and column

_LARGEST_TILT = 30  # degrees from north, beyond which either of two sides could be called the top
_FRAMES_FOR_DIRECTION = 200
_WINDS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


@dataclass(frozen=True)
class Grid:
    """The row and column of each plot or line, and the two columns that give them."""

    columns: tuple[str, str]
    cells: list[Cell | None]


def plot_grid(plots: GeoDataFrame, keys: KeyColumns) -> Grid | None:
    names = field_names(plots)
    rows = [find_column(names, keys.row)] if keys.row else called(names, ROWS)
    cols = [find_column(names, keys.col)] if keys.col else called(names, COLS)
    if rows and cols and rows[0] != cols[0]:
        found = read_grid((rows[0], cols[0]), texts(plots, rows[0]), texts(plots, cols[0]))
        if found:
            return found
    if keys.row or keys.col:
        raise PlotScoreError(f"{setting('ROW')} and {setting('COL')} must be two different columns of whole numbers.")
    return None


def read_grid(columns: tuple[str, str], rows: Iterable[str], cols: Iterable[str]) -> Grid | None:
    pairs = zip(map(id_key, rows), map(id_key, cols), strict=True)
    cells = [(int(row), int(col)) if row.isdecimal() and col.isdecimal() else None for row, col in pairs]
    return Grid(columns, cells) if any(cells) else None


def extent(cells: Iterable[Cell | None]) -> tuple[range, range]:
    """The row numbers and the column numbers, from lowest to highest."""
    rows, cols = zip(*filter(None, cells), strict=True)
    return range(min(rows), max(rows) + 1), range(min(cols), max(cols) + 1)


def shape_of(cells: Iterable[Cell | None]) -> tuple[int, int]:
    rows, cols = extent(cells)
    return len(rows), len(cols)


def cells_from_north_west(outlines: Sequence[Outline]) -> list[Cell | None]:
    """Rows from the north and columns from the west, for plots that stand in straight lines both ways."""
    remedy = f"Give the plots row and column numbers, and name them under {setting('ROW')} and {setting('COL')}."
    drawn = [outline for outline in outlines if outline.shape]
    direction = common_direction([plot_frame(one) for one in drawn[:: len(drawn) // _FRAMES_FOR_DIRECTION + 1]])
    tilt = (math.degrees(direction) + 45) % 90 - 45
    if abs(tilt) > _LARGEST_TILT:
        raise PlotScoreError(f"The trial is turned {abs(tilt):.0f}° from north, so its top side is unclear. {remedy}")
    upright = shapely.transform(_in_metres(drawn), lambda points: points @ rotation(math.radians(tilt)))
    west, south, east, north = shapely.bounds(upright).T
    rows, cols = _line_numbers(-north, -south), _line_numbers(west, east)
    if rows is None or cols is None:
        raise PlotScoreError(f"The plots do not stand in straight rows and columns. {remedy}")
    cells = zip(rows, cols, strict=True)
    return [next(cells) if outline.shape else None for outline in outlines]


def compass_corners(outlines: Sequence[Outline], labels: Sequence[str]) -> dict[str, str]:
    """The label nearest to each corner of the trial, by the corner's name. Empty labels are passed over."""
    drawn = [(outline, label) for outline, label in zip(outlines, labels, strict=True) if outline.shape and label]
    if not drawn:
        return {}
    shapes = _in_metres([outline for outline, _ in drawn])
    rectangle = shapely.orient_polygons(shapely.oriented_envelope(shapely.geometrycollections(shapes)))
    corners, centres = shapely.get_coordinates(rectangle)[:4], centres_of(list(shapes))
    named = {}
    for corner, (east, north) in zip(corners, corners - np.roll(corners, 1, axis=0), strict=True):
        # Going anticlockwise, a corner points half a right angle to the right of the side that leads to it.
        wind = (round(math.degrees(math.atan2(north, east)) / 45) - 1) % 8
        named[wind] = drawn[np.hypot(*(centres - corner).T).argmin()][1]
    return {_WINDS[wind]: named[wind] for wind in sorted(named)}


def _in_metres(outlines: Sequence[Outline]) -> np.ndarray:
    scale = outlines[0].metres_per_unit
    return np.asarray(shapely.transform([outline.shape for outline in outlines], lambda points: points * scale))


def _line_numbers(starts: np.ndarray, ends: np.ndarray) -> list[int] | None:
    """Number the lines in which plots stand along one axis, or None if a line is smeared over half a plot."""
    middles, half = (starts + ends) / 2, np.median(ends - starts) / 2
    ordered = np.sort(middles)
    firsts = ordered[np.diff(ordered, prepend=-np.inf) > half]
    numbers = np.searchsorted(firsts, middles, side="right")
    return None if (middles - firsts[numbers - 1] > half).any() else list(map(int, numbers))
