from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from geopandas import GeoDataFrame

from ..columns import FLAG, join_flags
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.plot_finding import FEWEST_PLOTS, Found, find_plots, warn_of_flights_apart
from ..imagery.reader import open_flights
from ..imagery.source import Imagery
from ..plots.alignment import EMPTY_BELOW, Alignment
from ..plots.field_frame import Block, rotation
from ..plots.outlines import Outline, plot_outlines

# A turn that moves a plot's ends by less than this share of its width is not worth making.
_SMALLEST_TURN = 0.015


@dataclass(frozen=True)
class Aligned:
    table: GeoDataFrame  # indexed like the plots: the moved geometry, shift_m and flag
    median_shift: float


def align_plots(
    plots: GeoDataFrame,
    imagery: Imagery,
    date: datetime.date | None = None,
    trim: bool = False,
    feedback: Feedback = LOG,
) -> Aligned:
    """Move each plot on to its canopy, by less than half the distance to the next. `trim` also cuts off bare edges."""
    outlines = plot_outlines(plots)
    found = find_plots(outlines, open_flights(imagery, feedback.part(0, 0.1)), date, feedback.part(0.1, 0.95))
    if not found.blocks:
        raise PlotScoreError(f"Aligning needs at least {FEWEST_PLOTS} plots of about the same size and direction.")
    if not found.blocks[0][1].visible.any():
        raise PlotScoreError(
            f"No gaps between the plots can be seen on {found.flight.name}. Use a flight from after emergence and "
            "before the canopies merge, and check that the plots have about the right size and spacing."
        )
    shapes = list(plots.geometry)
    shifts = np.full(len(plots), np.nan)
    flags = [outline.flag if outline.shape is None else "unlike the others, so not moved" for outline in outlines]
    for block, alignment in found.blocks:
        doubts = _doubts(block, alignment, found, feedback)
        for member, position in enumerate(block.positions):
            shapes[position] = _moved(outlines[position], block, alignment, member, trim)
            shifts[position] = np.hypot(*alignment.shifts[member])
            flags[position] = join_flags(outlines[position].flag, *doubts, _plot_flag(alignment, member))
    median = float(np.nanmedian(shifts))
    feedback.info(f"Moved the plots by {median:.2f} m (median), and by {np.nanmax(shifts):.2f} m at most.")
    warn_of_flights_apart(found, feedback)
    return Aligned(
        GeoDataFrame({"shift_m": shifts.round(3), FLAG: flags}, plots.index, geometry=shapes, crs=plots.crs), median
    )


def _moved(outline: Outline, block: Block, alignment: Alignment, member: int, trim: bool) -> shapely.Geometry:
    centre = block.centres[member]
    shape = shapely.transform(outline.shape, lambda points: block.frame.to_field(points) - centre)
    if trim:
        # The same size for all, or a poor plot would be cut down to its best part.
        reach = np.where(alignment.visible, alignment.canopy_size / 2, block.size)
        shape = shapely.clip_by_rect(shape, *-reach, *reach) or shape
    is_slight = abs(alignment.turn) * block.size[1] / 2 < _SMALLEST_TURN * block.size[0]
    turn, place = rotation(0 if is_slight else -alignment.turn), centre + alignment.shifts[member]
    return shapely.transform(shape, lambda points: block.frame.to_map(points @ turn + place))


def _plot_flag(alignment: Alignment, member: int) -> str | None:
    if np.isnan(alignment.cover[member]):
        return "no imagery, so moved with its neighbours"
    if alignment.cover[member] < EMPTY_BELOW:
        return "little or no crop, so moved with its neighbours"
    return None if alignment.by_itself[member].any() else "no clear edges, so moved with its neighbours"


def _doubts(block: Block, alignment: Alignment, found: Found, feedback: Feedback) -> Sequence[str]:
    """What is uncertain about the block as a whole, as flags. The log says more."""
    doubts = []
    for way in np.array(["sideways", "lengthways"])[~alignment.visible]:
        feedback.warn(f"The plots were not moved {way}: no gaps can be seen that way on {found.flight.name}.")
        doubts.append(f"not aligned {way}")
    outer = [(lines == end) for lines in map(block.lines, (0, 1)) if lines.max() > 1 for end in (0, lines.max())]
    bare_edge = any(line.sum() > 2 and np.mean(alignment.cover[line] < EMPTY_BELOW) > 0.8 for line in outer)
    if alignment.is_halfway or bare_edge:
        cause = "An outer row or column lies on bare soil" if bare_edge else "The grid lay midway between two plots"
        feedback.warn(f"{cause}, so every plot may be on its neighbour. Check a corner of the trial on the map.")
        doubts.append("the grid may be off by a whole plot")
    return doubts
