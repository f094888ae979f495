from __future__ import annotations

import datetime
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from geopandas import GeoDataFrame

from ..choices import FIRST_CORNERS
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..imagery.canopy import Survey, map_pixel, read_canopy
from ..imagery.plot_finding import FEWEST_PLOTS
from ..imagery.reader import Flight, open_flights
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap
from ..imagery.warping import UNIT_SQUARE
from ..plots.canopy_map import CanopyMap
from ..plots.detection import CannotTell, Hint, green_strips, plot_strips, spacing, trial_angle, without_scraps
from ..plots.field_frame import FieldFrame, rotation
from ..plots.frames import direction_of, plot_frame
from ..plots.numbering import Numbering
from ..plots.outlines import Outline, plot_outlines

_FLIGHTS_TRIED = 4
_BEYOND = 3.0  # metres round the outline that are looked at too, so that plots which it cuts are seen whole
_SAMPLED_POINTS = 200_000
_COMPASS = dict(zip(FIRST_CORNERS[1:], [(-1, 1), (1, 1), (1, -1), (-1, -1)], strict=True))
_USUAL_NUMBERING = Numbering()


@dataclass(frozen=True)
class Detected:
    table: GeoDataFrame  # plot_id, row and col
    rows: int
    cols: int


@dataclass(frozen=True)
class _Layout:
    frame: FieldFrame
    # The middle of each column along x, and of each row along y.
    cols: np.ndarray
    rows: np.ndarray
    size: np.ndarray


def detect_plots(
    area: GeoDataFrame,
    imagery: Imagery,
    rows: int = 0,
    cols: int = 0,
    plot_length: float = 0.0,
    plot_width: float = 0.0,
    crop_rows: int = 0,
    first_corner: str = FIRST_CORNERS[0],
    numbering: Numbering = _USUAL_NUMBERING,
    date: datetime.date | None = None,
    feedback: Feedback = LOG,
) -> Detected:
    """Find the grid of plots inside a rough outline. Counts, sizes and `crop_rows` are hints; zero is unknown."""
    if len(area) != 1:
        raise PlotScoreError(f"The outline must be one polygon, and there are {len(area)}. Select the one to use.")
    if first_corner not in FIRST_CORNERS:
        raise PlotScoreError(f"'{first_corner}' is not a corner. The choices are {listing(FIRST_CORNERS)}.")
    (outline,) = plot_outlines(area)
    flights = open_flights(imagery, feedback.part(0, 0.1))
    check_overlap(flights, [outline], feedback)
    box = plot_frame(outline)
    frame = FieldFrame(outline.crs, box.corners.mean(axis=0), outline.metres_per_unit, direction_of(box))
    survey = Survey.of(flights, frame, _points_in(outline, frame, 200), feedback.part(0.1, 0.4))
    hints = Hint(cols, plot_width, crop_rows), Hint(rows, plot_length)
    layout = _first_readable(survey.by_clarity(date)[:_FLIGHTS_TRIED], outline, frame, hints, feedback.part(0.4, 1))

    layout = _starting_at(layout, first_corner, shapely.get_coordinates(outline.shape)[0])
    ids = numbering.plot_ids(len(layout.rows), len(layout.cols))
    places = np.array(list(ids))
    centres = np.column_stack([layout.cols[places[:, 1] - 1], layout.rows[places[:, 0] - 1]])
    shapes = shapely.polygons(layout.frame.to_map(centres[:, None] + (UNIT_SQUARE - 0.5) * layout.size))
    table = GeoDataFrame(
        {"plot_id": list(ids.values()), "row": places[:, 0], "col": places[:, 1]}, geometry=shapes, crs=area.crs
    )
    table = table[shapely.contains(outline.shape, shapely.centroid(shapes))]
    feedback.info(
        f"Found {len(layout.rows)} rows of {len(layout.cols)} plots, each {layout.size[0]:.2f} by {layout.size[1]:.2f} m. "
        "Check the count and the place of plot 1 against your field plan."
    )
    if len(table) < len(ids):
        feedback.warn(
            f"Places in the grid that lie outside the outline, whose numbers are skipped: {len(ids) - len(table)}."
        )
    for what, middles in (("rows", layout.rows), ("columns", layout.cols)):
        steps = np.abs(np.diff(middles))
        if steps.size and steps.max() > 1.7 * np.median(steps):
            feedback.warn(f"There is room for more {what} in a gap of {steps.max():.1f} m. Bare ones are not counted.")
    return Detected(table, len(layout.rows), len(layout.cols))


def _first_readable(
    flights: list[Flight], outline: Outline, frame: FieldFrame, hints: tuple[Hint, Hint], feedback: Feedback
) -> _Layout:
    problems = []
    for flight, step in zip(flights, feedback.parts(len(flights)), strict=True):
        corners = frame.to_field(shapely.get_coordinates(outline.shape))
        low, high = corners.min(axis=0) - _BEYOND, corners.max(axis=0) + _BEYOND
        try:
            layout = _layout(read_canopy(flight, frame, low, high, map_pixel(flight, 1), step), outline, frame, hints)
        except CannotTell as problem:
            problems.append(f"on {flight.name}, {problem}")
        else:
            feedback.info(f"Found the plots on {flight.name}.")
            return layout
    raise PlotScoreError(
        f"The plots cannot be made out: {problems[0]}. It helps to draw the outline closely round the trial, and to use "
        "a flight with clear gaps. Otherwise use 'Create a plot grid'."
    )


def _layout(canopy: CanopyMap, outline: Outline, frame: FieldFrame, hints: tuple[Hint, Hint]) -> _Layout:
    points = _points_in(outline, frame, _SAMPLED_POINTS)
    values = canopy.at(points)
    if np.isfinite(values).mean() < 0.5:
        raise CannotTell("most of the outline has no imagery")
    turn = trial_angle(points[np.isfinite(values)], values[np.isfinite(values)])
    strips = [_strips(canopy, points, turn + quarter) for quarter in (0, np.pi / 2)]
    first_edge = np.diff(frame.to_field(shapely.get_coordinates(outline.shape)[:2]), axis=0)[0] @ rotation(turn)
    if _rows_run_along_second(strips, hints, first_edge):
        turn, strips = turn + np.pi / 2, [strips[1], -strips[0][::-1, ::-1]]
    cols, rows = (plot_strips(*one) for one in zip(strips, hints, ("columns", "rows"), strict=True))
    size = [hint.size or np.median(one[:, 1] - one[:, 0]) for one, hint in zip((cols, rows), hints, strict=True)]
    centres = np.stack(np.meshgrid(cols.mean(axis=1), rows.mean(axis=1)), axis=-1) @ rotation(-turn)
    if (
        centres[..., 0].size < FEWEST_PLOTS
        or np.mean(canopy.averaged(min(size), min(size)).at(centres) > np.nanpercentile(values, 20)) < 0.7
    ):
        raise CannotTell("too few of the plots that it suggests are green")
    return _Layout(replace(frame, angle=frame.angle + turn), cols.mean(axis=1), rows.mean(axis=1), np.array(size))


def _rows_run_along_second(strips: list[np.ndarray], hints: tuple[Hint, Hint], first_edge: np.ndarray) -> bool:
    """A row runs across its plots. For square plots the counts decide, or else the outline's first edge."""
    first, second = map(spacing, strips)
    if not math.isclose(first, second, rel_tol=0.1):
        return second < first
    if len(strips[0]) != len(strips[1]) and (hints[0].count or hints[1].count):
        return len(strips[1]) == hints[0].count or len(strips[0]) == hints[1].count
    return bool(abs(first_edge[1]) > abs(first_edge[0]))


def _strips(canopy: CanopyMap, inside: np.ndarray, angle: float) -> np.ndarray:
    """The strips of crop, in the direction of `angle`, whose middles lie within the outline."""
    turned = inside @ rotation(angle)
    low, high = turned.min(axis=0), turned.max(axis=0)
    along = np.arange(low[0] - _BEYOND, high[0] + _BEYOND, canopy.pixel)
    lines = np.stack(np.meshgrid(along, np.quantile(turned[:, 1], np.linspace(0.02, 0.98, 400))), axis=-1)
    profile = np.ma.masked_invalid(canopy.at(lines @ rotation(-angle))).mean(axis=0)
    strips = green_strips(along[~np.ma.getmaskarray(profile)], profile.compressed(), canopy.pixel)
    return without_scraps(strips[(strips.mean(axis=1) > low[0]) & (strips.mean(axis=1) < high[0])])


def _points_in(outline: Outline, frame: FieldFrame, count: int) -> np.ndarray:
    """Points scattered over the outline, in the frame."""
    shape = shapely.transform(outline.shape, frame.to_field)
    points = np.random.default_rng(0).uniform(shape.bounds[:2], shape.bounds[2:], (count, 2))
    return points[shapely.contains_xy(shape, *points.T)]


def _starting_at(layout: _Layout, corner: str, first_point: np.ndarray) -> _Layout:
    """The layout with its rows and columns counted from the chosen corner."""

    def closeness(option: _Layout) -> float:
        place = np.array([option.cols[0], option.rows[0]])
        if corner not in _COMPASS:
            return -float(np.hypot(*(place - option.frame.to_field(first_point))))
        outwards = np.sign(place - (option.cols.mean(), option.rows.mean())) @ rotation(-option.frame.angle)
        return float(outwards @ _COMPASS[corner])

    ways = itertools.product((1, -1), repeat=2)
    return max((replace(layout, cols=layout.cols[::x], rows=layout.rows[::y]) for x, y in ways), key=closeness)
