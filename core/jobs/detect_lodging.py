from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LODGED_FROM
from ..columns import FLAG, join_flags
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..imagery.canopy_change import Canopy
from ..imagery.height import has_ground, heights_of, with_height
from ..imagery.plot_lodging import FromFall, FromOneFlight, Reading
from ..imagery.reader import Flight, open_flights
from ..imagery.result_raster import check_destination, result_raster
from ..imagery.source import Imagery
from ..imagery.storm import between, find_storm, kept_later
from ..imagery.visiting import check_overlap
from ..plots.outlines import Outline, plot_outlines

_NUMBERS = ("lodged_pct", "lodg_score", "height_lost", "recovery")
_NO_CROP = 255


@dataclass(frozen=True)
class Lodging:
    table: pd.DataFrame  # a row per plot, indexed like the plots
    # ISO dates of the flights either side of the storm, if one was found.
    before: str | None = None
    after: str | None = None


def detect_lodging(
    plots: GeoDataFrame,
    imagery: Imagery,
    raster: Path | None = None,
    event_date: datetime.date | None = None,
    lodged_from: float = DEFAULT_LODGED_FROM,
    margin: float = 0.0,
    feedback: Feedback = LOG,
) -> Lodging:
    """Each plot's lodging; and `raster`, which is 0 where the crop stands and 1 to 3 by how far it leans.

    A plot is lodged when `lodged_from` per cent of its crop is down.
    """
    if not 0 < lodged_from <= 100:
        raise PlotScoreError("The area from which a plot counts as lodged must be above 0 and at most 100 per cent.")
    outlines = plot_outlines(plots, margin)
    flights = open_flights(imagery, feedback.part(0, 0.1))
    if raster:
        check_destination(raster, flights)
    check_overlap(flights, outlines, feedback)
    if not any("dsm" in flight.bands for flight in flights):
        raise PlotScoreError(
            "The imagery has no DSM, so lodging cannot be measured from height, and a model is needed. "
            "Score some plots by eye and train one, or add each flight's DSM."
        )
    found = lodging_from_height(flights, outlines, raster, event_date, lodged_from, feedback.part(0.1, 1))
    return Lodging(found.table.set_axis(plots.index), found.before, found.after)


def lodging_from_height(
    flights: Sequence[Flight],
    outlines: Sequence[Outline],
    raster: Path | None,
    event_date: datetime.date | None,
    lodged_from: float,
    feedback: Feedback,
) -> Lodging:
    """The verdict without a model, with rows in the order of `outlines`."""
    usable = _with_ground(flights, feedback.part(0, 0.3))
    fall = find_storm(usable, event_date, feedback.part(0.3, 0.8))
    dates: list[str] = []
    reader: FromFall | FromOneFlight
    if fall is None:
        after = (one for one in usable if event_date and one.date and one.date >= event_date)
        used = [next(after, usable[-1])]
        feedback.warn(
            f"No earlier DSM shows the crop standing, so lodging is judged from {used[0].name} alone. "
            "That misses slight leaning, and plots that are evenly down."
        )
        reader = FromOneFlight(Canopy.of(used[0], with_colour=False))
    else:
        used, later = [fall.change.first, fall.change.second], kept_later(fall, usable) if fall.is_storm else None
        if fall.is_storm:
            dates = [str(flight.date) for flight in used]
            feedback.info(f"The storm came {between(fall)}." + (f" Recovery is by {later[0].date}." if later else ""))
        else:
            feedback.warn(
                f"No storm was found, so no plot is marked lodged: {between(fall)}, {fall.evidence.value}. "
                + ("Check the date." if event_date else "If you know of one, give its date.")
            )
        reader = FromFall(fall, later[1] if later else None)

    readings = [reader.read(outline) if outline.shape else Reading() for outline in outlines]
    table = pd.DataFrame([reading.numbers for reading in readings], columns=_NUMBERS, dtype="float64")
    table.insert(0, "lodged", (table["lodged_pct"] >= lodged_from).astype("Int64").mask(table["lodged_pct"].isna()))
    ground_flags = [heights_of(flight).ground.flag for flight in used]
    flags = [join_flags(one.flag, read.flag, *ground_flags) for one, read in zip(outlines, readings, strict=True)]
    table[FLAG] = pd.array(flags, "string")
    if raster:
        with result_raster(raster, "lodging", reader.grid, ["severity"], feedback, "uint8", _NO_CROP) as dataset:
            dataset.write(np.nan_to_num(reader.severity, nan=_NO_CROP).astype(np.uint8), 1)
    return Lodging(table, *dates)


def _with_ground(flights: Sequence[Flight], feedback: Feedback) -> list[Flight]:
    flights = with_height(flights, feedback)
    if not any(map(has_ground, flights)):
        raise PlotScoreError(
            "No ground is visible in any DSM, so lodging cannot be measured from height, and a model is needed."
        )
    if left_out := [flight for flight in flights if flight.optical_bands and not has_ground(flight)]:
        feedback.warn(f"Left out, for want of heights: {listing(flight.name for flight in left_out)}.")
    return [flight for flight in flights if has_ground(flight)]
