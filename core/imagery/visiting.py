"""Visiting every plot of a flight, on all cores, in an order that decodes each part of the file once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ..errors import PlotScoreError
from ..feedback import Feedback
from ..parallel import parallel_map
from ..plots.outlines import Outline, centres_of
from .block_cache import STRIP_WIDTH
from .grid import Grid, changes_datum
from .reader import Flight

Result = TypeVar("Result")

NO_IMAGERY = "no imagery"
# Plots with less imagery than this are flagged.
WELL_COVERED = 0.95


def map_plots(
    flight: Flight, outlines: Sequence[Outline], work: Callable[[int], Result], feedback: Feedback
) -> dict[int, Result]:
    """`work(position)` for each plot that lies on or near the flight, by position."""
    order = reading_order(flight, outlines)
    try:
        return dict(zip(order, parallel_map(work, order, feedback), strict=True))
    finally:
        flight.close()


def reading_order(flight: Flight, outlines: Sequence[Outline]) -> list[int]:
    """Positions of the plots that may touch the flight: top to bottom, and in strips if the file is tiled."""
    low, high = _pixel_bounds(flight.grid, outlines)
    touching = (high > 0).all(axis=1) & (low < (flight.grid.width, flight.grid.height)).all(axis=1)
    strip_width = max(STRIP_WIDTH, *(raster.block_width for raster in flight.rasters))
    order = np.lexsort((low[:, 1], np.nan_to_num(low[:, 0], posinf=0, neginf=0).clip(0) // strip_width))
    return [int(position) for position in order if touching[position]]


def check_overlap(flights: Sequence[Flight], outlines: Sequence[Outline], feedback: Feedback) -> None:
    """Refuse plots that miss the imagery altogether, which usually means a wrong CRS."""
    if all(outline.shape is None for outline in outlines):
        raise PlotScoreError(f"No plot can be measured: {outlines[0].flag}.")
    missed = [flight for flight in flights if not reading_order(flight, outlines)]
    if len(missed) == len(flights):
        plots = np.nanmean(centres_of([outline.shape for outline in outlines]), axis=0)
        imagery = flights[0].grid.corners.mean(axis=0)
        raise PlotScoreError(
            f"None of the plots lies on the imagery. The plots are near ({plots[0]:.7g}, {plots[1]:.7g}) and the "
            f"imagery near ({imagery[0]:.7g}, {imagery[1]:.7g}), each in its own CRS. "
            "Check that they are of the same field, and that each has its true CRS set."
        )
    for flight in missed:
        feedback.warn(f"None of the plots lies on {flight.name}.")
    if any((flight.grid.crs is None) != (outlines[0].crs is None) for flight in flights):
        feedback.warn("The plots or the imagery have no CRS, so both are taken to be in the same coordinates.")
    if any(changes_datum(outlines[0].crs, flight.grid.crs) for flight in flights):
        feedback.warn(
            "The plots and the imagery are on different datums, so the plots may be measured a metre or two from where "
            "QGIS draws them. To rule that out, export the plots in the imagery's CRS."
        )


def coverage_flag(valid: float) -> str | None:
    if valid >= WELL_COVERED:
        return None
    return f"imagery on only {max(int(valid * 100), 1)}% of the plot" if valid else NO_IMAGERY


def _pixel_bounds(grid: Grid, outlines: Sequence[Outline]) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.array([outline.shape.bounds if outline.shape else (np.nan,) * 4 for outline in outlines])
    with np.errstate(invalid="ignore"):
        corners = [grid.to_pixels(bounds[:, pair], outlines[0].crs) for pair in ([0, 1], [2, 1], [2, 3], [0, 3])]
    return np.min(corners, axis=0), np.max(corners, axis=0)
