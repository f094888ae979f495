"""Every plot's lodging, and the map of it, from canopy height."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..columns import FLAG, join_flags
from ..errors import listing
from ..feedback import Feedback
from ..plots.outlines import Outline
from .canopy_change import Canopy
from .height import has_ground, heights_of
from .plot_lodging import FromFall, FromOneFlight, Reading
from .reader import Flight
from .result_raster import result_raster
from .storm import between, find_storm, kept_later

_NUMBERS = ("lodged_pct", "lodg_score", "height_lost", "recovery")
_NO_CROP = 255


@dataclass(frozen=True)
class Lodging:
    table: pd.DataFrame  # a row per plot, indexed like the plots
    # ISO dates of the flights either side of the storm, if one was found.
    before: str | None = None
    after: str | None = None
    # The ends of the raster's scale, where that holds a model's local score.
    map_scale: list[float] | None = None


def without_height(plot_count: int) -> Lodging:
    table = pd.DataFrame(np.nan, range(plot_count), ["lodged", *_NUMBERS])
    return Lodging(table.assign(**{FLAG: "no DSM for lodged_pct and height_lost"}))


def lodging_from_height(
    flights: Sequence[Flight],
    outlines: Sequence[Outline],
    raster: Path | None,
    event_date: datetime.date | None,
    lodged_from: float,
    feedback: Feedback,
) -> Lodging:
    """From flights that have been through `with_height`, with rows in the order of `outlines`."""
    usable = [flight for flight in flights if has_ground(flight)]
    if left_out := [flight.name for flight in flights if flight.optical_bands and not has_ground(flight)]:
        feedback.warn(f"Left out, for want of heights: {listing(left_out)}.")
    fall = find_storm(usable, event_date, feedback.part(0, 0.8))
    before = after = None
    reader: FromFall | FromOneFlight
    if fall is None:
        since = (one for one in usable if event_date and one.date and one.date >= event_date)
        used = [next(since, usable[-1])]
        feedback.warn(
            f"No earlier DSM shows the crop standing, so lodging is judged from {used[0].name} alone. "
            "That misses slight leaning, and plots that are evenly down."
        )
        reader = FromOneFlight(Canopy.of(used[0], with_colour=False))
    else:
        used, later = [fall.change.first, fall.change.second], kept_later(fall, usable) if fall.is_storm else None
        if fall.is_storm:
            before, after = (str(flight.date) for flight in used)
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
    return Lodging(table, before, after)
