"""Placing a model's flights among those of another season."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..models.card import TrainingFlight
from .reader import Flight

_YEAR = 365.25
# Flights this many times the largest gap apart, or closer, can stand together for one between them.
_WIDEST_BRACKET = 3


def place_flights(
    trained: Sequence[TrainingFlight], flights: Sequence[Flight], largest_gap: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each trained flight's place among `flights`, as `Season.at` takes it; and the days to the nearest of them."""
    places, gaps = np.full(len(trained), -1.0), np.zeros(len(trained))
    if len(trained) == len(flights) == 1 and not (trained[0].date and flights[0].date):
        return places + 1, gaps
    later = np.array([[_days_later(flight, one) for flight in flights] for one in trained])
    if (
        flights[0].date
        and flights[-1].date
        and (flights[-1].date - flights[0].date).days > _YEAR - 2 * largest_gap - 30
    ):
        # Of several seasons, only the model's own can be told apart.
        later = np.where([[flight.date == one.date for flight in flights] for one in trained], 0, np.inf)
    apart = np.abs(later)
    # The closest pairs come first, and never out of their order in the season.
    chosen: dict[int, int] = {}
    for slot, place in sorted(itertools.product(*map(range, apart.shape)), key=apart.__getitem__):
        in_order = all((slot - other_slot) * (place - other) > 0 for other_slot, other in chosen.items())
        if apart[slot, place] <= largest_gap and in_order:
            chosen[slot] = places[slot] = place
    for slot, before in zip(*np.nonzero((later[:, :-1] < 0) & (later[:, 1:] > 0)), strict=True):
        span = later[slot, before + 1] - later[slot, before]
        if span <= _WIDEST_BRACKET * largest_gap and apart[slot].min() > 0:
            places[slot] = before + apart[slot, before] / span
    return places, np.where(places >= 0, apart.min(axis=1), 0)


def when(flight: TrainingFlight | Flight) -> str:
    if flight.date and flight.sown:
        return f"{flight.date} (day {(flight.date - flight.sown).days})"
    return str(flight.date or "an undated flight")


def _days_later(flight: Flight, trained: TrainingFlight) -> float:
    """In days after sowing where both sowing dates are known, or else in the calendar, whatever the year."""
    if not (trained.date and flight.date):
        return np.inf
    days = (flight.date - trained.date).days
    if trained.sown and flight.sown:
        return days - (flight.sown - trained.sown).days
    return round((days + _YEAR / 2) % _YEAR - _YEAR / 2)
