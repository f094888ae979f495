"""Plans: some of a season's flights, with some of its bands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..imagery.bands import HEIGHT, OPTICAL, describe

Bands = tuple[str, ...]
Flights = tuple[int, ...]

# From the simplest.
_CAMERAS = {
    "RGB": {"blue", "green", "red"},
    "four bands without blue": {"green", "red", "rededge", "nir"},
    "five bands": {"blue", "green", "red", "rededge", "nir"},
}
_EXTRAS = {HEIGHT: "DSM", "thermal": "thermal"}


@dataclass(frozen=True)
class Plan:
    flights: Flights
    bands: Bands


def cameras(bands: Sequence[str]) -> list[Bands]:
    """The common cameras that these bands can stand for, from the simplest, and ending with all the bands."""
    kinds = [*(kind for kind in _CAMERAS.values() if kind <= set(bands)), set(bands) - set(_EXTRAS)]
    wanted = [kind | heat | height for heat in (set(), {"thermal"}) for kind in kinds for height in (set(), {HEIGHT})]
    return list(dict.fromkeys(tuple(band for band in bands if band in kind) for kind in wanted))


def camera_name(bands: Bands) -> str:
    own = [band for band in bands if band not in _EXTRAS]
    if len(set(own) & set(OPTICAL)) < 3:
        return describe(bands)
    name = next((name for name, kind in _CAMERAS.items() if kind == set(own)), describe(own))
    extras = [extra for band, extra in _EXTRAS.items() if band in bands]
    return f"{name} with {' and '.join(extras)}" if extras else name


def schedules(last: int, count: int) -> list[Flights]:
    """The schedules of `count` flights that end on `last`, taking every flight, every second, and so on."""
    intervals = range(1, last // (count - 1) + 1) if count > 1 else [1]
    return [tuple(range(last - (count - 1) * interval, last + 1, interval)) for interval in intervals]


def paper_schedules(flown: int) -> list[Flights]:
    """As in Li et al. (2018): a third, a half or two thirds of the flights, together or spaced, early to late."""
    found = []
    for count in sorted({max(round(flown * share), 1) for share in (1 / 3, 1 / 2, 2 / 3)}):
        for last in sorted({count - 1, (count - 1 + flown) // 2, flown - 1}):
            found += schedules(last, count)
    return found
