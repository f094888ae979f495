"""Finding the storm in a season's flights, and how far the crop rose again. No plot is looked at."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Sequence

import numpy as np

from ..errors import PlotScoreError
from ..feedback import Feedback
from .canopy_change import Canopy, compare
from .coarse import CoarseMap
from .lodging import Evidence, Fall, judge
from .reader import Flight

_ALSO_WORTH_TELLING = 0.25  # of the largest fall
_HARVESTED_BELOW = 0.6  # of the standing crop's height


def find_storm(flights: Sequence[Flight], date: datetime.date | None, feedback: Feedback) -> Fall | None:
    """The greatest fall between one flight and the next, round `date` if given. It may be no storm.

    None when no flight shows standing crop to compare a later one with.
    """
    if date:
        flights = _around(date, flights)
    best: Fall | None = None
    storms: dict[str, float] = {}
    for number, (first, second) in enumerate(itertools.pairwise(map(Canopy.of, flights)), 1):
        if change := compare(first, second):
            fall = judge(change, storm_is_known=date is not None)
            feedback.info(f"{between(fall).capitalize()}, {fall.evidence.value}.")
            best = max(best or fall, fall, key=_rank)
            if fall.is_storm:
                storms[between(fall)] = fall.size
            del change, fall  # their maps are large, and the next flight is read first
        feedback.progress(number / (len(flights) - 1))
    for when, size in storms.items():
        if best and when != between(best) and size > _ALSO_WORTH_TELLING * best.size:
            feedback.warn(f"Crop may also have fallen {when}. To score that instead, give its date.")
    return best


def between(fall: Fall) -> str:
    return f"between {fall.change.first.date} and {fall.change.second.date}"


def kept_later(fall: Fall, flights: Sequence[Flight]) -> tuple[Flight, np.ndarray] | None:
    """The last flight after the storm that still shows the crop, and the share of its height that the crop has then."""
    change = fall.change
    later = flights[flights.index(change.second) + 1 :]
    standing = change.is_inner & ~fall.lost
    first = Canopy.of(change.first, with_colour=False) if later else None
    for flight in reversed(later):
        since = first and compare(first, Canopy.of(flight, with_colour=False))
        if since and not since.blurred:
            kept = CoarseMap(since.grid, since.kept).on(change.grid)
            if (kept[standing] > _HARVESTED_BELOW).sum() >= standing.sum() / 2:
                return flight, kept
    return None


def _around(date: datetime.date, flights: Sequence[Flight]) -> list[Flight]:
    """The flights either side of the date, and that of the day itself, which may have been before or after."""
    dated = {flight.date: flight for flight in flights if flight.date}
    if dated and max(dated) < date:
        raise PlotScoreError(
            f"No flight with a DSM was made after the storm of {date}; the last is of {max(dated)}. Check the date."
        )
    days = [*[day for day in dated if day < date][-1:], date, *[day for day in dated if day > date][:1]]
    return [dated[day] for day in days if day in dated]


def _rank(fall: Fall) -> tuple[bool, bool, float]:
    return fall.is_storm, fall.evidence is not Evidence.HARVEST, fall.size
