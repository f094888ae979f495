"""Whether imagery fits a trained model, and which flight stands for which of the model's."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..models.card import Inputs, TrainingFlight
from ..models.model import Model
from .bands import describe
from .reader import Flight

_YEAR = 365.25
_COARSEST = 1.5  # times the model's pixel size
# Light, soil and crop change from one season to the next, but they do not move all bands the same way this far.
_OTHER_SCALE_OVER_A_SEASON = 1.6
_OTHER_SCALE_ON_ONE_FLIGHT = 3.0
_SCALE_REMEDY = "Correct the scale in SCALE or the flights table, or train a model on this imagery."


def fit_flights(model: Model, flights: Sequence[Flight], largest_gap: int, feedback: Feedback) -> list[Flight | None]:
    """For each of the model's flights, the one that stands for it. Refuses imagery that the model would misread."""
    inputs = model.card.inputs
    matched = _match_dates(
        inputs.flights, [flight for flight in flights if flight.optical_bands] or flights, largest_gap
    )
    pairs = [(trained, flight) for trained, flight in zip(inputs.flights, matched, strict=True) if flight]
    for flight in [flight for _, flight in pairs] or flights[:1]:
        if missing := [band for band in inputs.bands if band not in flight.bands]:
            raise PlotScoreError(
                f"The model needs {describe(missing)}, and {flight.name} has {describe(flight.bands)}. "
                "Use flights from the same kind of camera, or train a model on these."
            )
    lacking = [trained for trained, flight in zip(inputs.flights, matched, strict=True) if not flight]
    wanted = listing(_when(trained) for trained in sorted(lacking, key=lambda trained: -trained.reliance))
    if not model.can_score(np.array([flight is not None for flight in matched])):
        raise PlotScoreError(
            f"The model relies on flights within {largest_gap} days of {wanted}, and the imagery has only "
            f"{listing(_when(flight) for flight in flights)}. Add the missing flights, or train a model on these."
        )
    _check_scale(pairs)
    _check_resolution(inputs, pairs)
    if lacking:
        feedback.warn(f"No flight stands for {wanted}. The model can do without, and its intervals are wider.")
    if stand_ins := [f"{_when(new)} for {_when(old)}" for old, new in pairs if old.date != new.date]:
        feedback.info(f"The model takes {listing(stand_ins, most=20)}.")
    if not all(_is_same_flight(trained, flight) for trained, flight in pairs):
        feedback.warn(
            "These are not the flights that the model was validated on. Other light or soil can shift all scores up or "
            "down by more than their intervals allow, so compare some plots with your own eye."
        )
    return matched


def _match_dates(trained: Sequence[TrainingFlight], flights: Sequence[Flight], largest_gap: int) -> list[Flight | None]:
    """Pair the closest flights first, never out of their order in the season."""
    if len(trained) == len(flights) == 1 and not (trained[0].date and flights[0].date):
        return [flights[0]]
    if (
        flights[0].date
        and flights[-1].date
        and (flights[-1].date - flights[0].date).days > _YEAR - 2 * largest_gap - 30
    ):
        flights = [flight for flight in flights if any(flight.date == one.date for one in trained)]
    gaps = {
        (slot, place): _days_apart(trained[slot], flights[place])
        for slot, place in itertools.product(range(len(trained)), range(len(flights)))
    }
    chosen: dict[int, int] = {}
    for slot, place in sorted(gaps, key=gaps.__getitem__):
        in_order = all((slot - other_slot) * (place - other) > 0 for other_slot, other in chosen.items())
        if gaps[slot, place] <= largest_gap and in_order:
            chosen[slot] = place
    return [flights[chosen[slot]] if slot in chosen else None for slot in range(len(trained))]


def _days_apart(trained: TrainingFlight, flight: Flight) -> float:
    """In days after sowing where both sowing dates are known, or else in the calendar, whatever the year."""
    if not (trained.date and flight.date):
        return np.inf
    days = (flight.date - trained.date).days
    if trained.sown and flight.sown:
        return abs(days - (flight.sown - trained.sown).days)
    return round(abs((days + _YEAR / 2) % _YEAR - _YEAR / 2))


def _is_same_flight(trained: TrainingFlight, flight: Flight) -> bool:
    alike = (
        math.isclose(level, flight.levels.get(band, level), rel_tol=0.02) for band, level in trained.levels.items()
    )
    return trained.date == flight.date and all(alike)


def _when(flight: TrainingFlight | Flight) -> str:
    if flight.date and flight.sown:
        return f"{flight.date} (day {(flight.date - flight.sown).days})"
    return str(flight.date or "an undated flight")


def _check_scale(pairs: Sequence[tuple[TrainingFlight, Flight]]) -> None:
    ratios = []
    for trained, flight in pairs:
        if flight.levels and trained.is_reflectance != flight.is_reflectance:
            kinds = {True: "reflectance from 0 to 1", False: "uncalibrated values"}
            raise PlotScoreError(
                f"The imagery is on another scale than the model: it was trained on {kinds[trained.is_reflectance]}, "
                f"and {flight.name} holds {kinds[flight.is_reflectance]}, around {max(flight.levels.values()):.3g}. "
                + _SCALE_REMEDY
            )
        shared = [band for band, level in trained.levels.items() if min(level, flight.levels.get(band, 0)) > 0]
        if shared:
            by_band = [flight.levels[band] / trained.levels[band] for band in shared]
            # The least that every band has moved in one direction.
            ratios.append(max(min(by_band), 1) * min(max(by_band), 1))
            _refuse_ratio(flight.name, ratios[-1], _OTHER_SCALE_ON_ONE_FLIGHT)
    if ratios:
        _refuse_ratio("the imagery", float(np.median(ratios)), _OTHER_SCALE_OVER_A_SEASON)


def _refuse_ratio(what: str, ratio: float, limit: float) -> None:
    if not 1 / limit < ratio < limit:
        change = f"{ratio:.3g} times brighter" if ratio > 1 else f"{1 / ratio:.3g} times darker"
        raise PlotScoreError(
            f"Every band of {what} is at least {change} than what the model was trained on, "
            f"so it seems to be on another scale. {_SCALE_REMEDY}"
        )


def _check_resolution(inputs: Inputs, pairs: Sequence[tuple[TrainingFlight, Flight]]) -> None:
    for trained, flight in pairs:
        needed = max(inputs.pixel_metres, trained.pixel_metres)
        if flight.grid.pixel_metres > _COARSEST * needed:
            raise PlotScoreError(
                f"The model learnt from pixels of {needed * 100:.2g} cm, and {flight.name} is too coarse for it, at "
                f"{flight.grid.pixel_metres * 100:.3g} cm. Use sharper imagery, or train a model on this."
            )
