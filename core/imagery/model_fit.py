"""Whether imagery fits a model, and which flights stand for which of the model's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..columns import join_flags
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..models.card import Inputs, TrainingFlight
from ..models.model import Model
from ..plots.outlines import Outline
from .bands import HEIGHT, describe
from .flight_matching import place_flights, when
from .height import has_ground, with_height
from .model_inputs import SeasonRead, read_season
from .reader import Flight

_COARSEST = 1.5  # times the model's pixel size
_UNLIKE_BEYOND = 1.2  # times a band's level on the model's flight
# Light, soil and crop change from one season to the next, but they do not move all bands the same way this far.
_OTHER_SCALE_OVER_A_SEASON = 1.6
_OTHER_SCALE_ON_ONE_FLIGHT = 3.0
_SCALE_REMEDY = "Correct the scale in SCALE or the flights table, or train a model on this imagery."


@dataclass(frozen=True)
class Matching:
    """The flights to read, and the place of each of the model's among them."""

    flights: list[Flight]
    places: np.ndarray
    gaps: np.ndarray  # days from each of the model's flights to the nearest
    flag: str | None = None  # for every plot
    shift: float = 0.0  # the SD of the error that other flights add

    def read(self, outlines: Sequence[Outline], inputs: Inputs, feedback: Feedback) -> SeasonRead:
        read = read_season(self.flights, outlines, inputs, feedback)
        return SeasonRead(read.season.at(self.places.tolist()), [join_flags(one, self.flag) for one in read.flags])

    def pairs(self, inputs: Inputs) -> list[tuple[TrainingFlight, Flight]]:
        """Each of the model's flights that is stood for, with the nearest flight."""
        placed = zip(inputs.flights, self.places, strict=True)
        return [(trained, self.flights[round(place)]) for trained, place in placed if place >= 0]


def match_flights(inputs: Inputs, flights: Sequence[Flight], largest_gap: int) -> Matching:
    """Refuses imagery that a model with these inputs would misread."""
    flights = [flight for flight in flights if flight.optical_bands] or flights
    places, gaps = place_flights(inputs.flights, flights, largest_gap)
    used = np.unique([np.floor(places[places >= 0]), np.ceil(places[places >= 0])]).astype(int)
    among_used = np.where(places >= 0, used.searchsorted(np.floor(places)) + places % 1, -1)
    matching = Matching([flights[number] for number in used], among_used, gaps)
    for flight in matching.flights or flights[:1]:
        check_bands(inputs, flight)
    _check_scale(matching.pairs(inputs))
    _check_resolution(inputs, matching.pairs(inputs))
    return matching


def check_bands(inputs: Inputs, flight: Flight) -> None:
    if missing := [band for band in inputs.bands if band not in (*flight.bands, HEIGHT)]:
        own = describe(band for band in flight.bands if band != HEIGHT)
        raise PlotScoreError(
            f"The model needs {describe(missing)}, and {flight.name} has {own}. "
            "Use flights from the same kind of camera, or train a model on these."
        )


def fit_flights(model: Model, flights: Sequence[Flight], largest_gap: int, feedback: Feedback) -> Matching:
    """The flights to score with. Refuses them if they lack what the model relies on."""
    inputs = model.card.inputs
    matching = match_flights(inputs, with_height(flights, feedback) if HEIGHT in inputs.bands else flights, largest_gap)
    present, pairs = matching.places >= 0, matching.pairs(inputs)
    lacking = [one for one, is_there in zip(inputs.flights, present, strict=True) if one.reliance and not is_there]
    wanted = listing(when(trained) for trained in sorted(lacking, key=lambda trained: -trained.reliance))
    if not model.can_score(present, present):
        raise PlotScoreError(
            f"The model relies on flights within {largest_gap} days of {wanted}, and the imagery has only "
            f"{listing(map(when, flights))}. Add the missing flights, or train a model on these."
        )
    has_height = present.copy()
    has_height[present] = [has_ground(flight) for _, flight in pairs]
    if not model.can_score(present, has_height):
        flat = listing(when(flight) for trained, flight in pairs if trained.has_height and not has_ground(flight))
        raise PlotScoreError(
            f"The model relies on canopy height, and there is no DSM for {flat}. "
            "Add the DSMs, or train a model without height."
        )
    if lacking:
        feedback.warn(f"No flight stands for {wanted}. The model can do without, and its intervals are wider.")
        matching = replace(matching, flag=f"imagery missing for {listing((one.date for one in lacking), most=3)}")
    if stand_ins := [_stand_in(matching, slot, one) for slot, one in enumerate(inputs.flights) if matching.gaps[slot]]:
        feedback.info(f"The model takes {listing(stand_ins, most=20)}.")
    return matching if is_known(inputs, matching.flights) else _of_another_season(model, matching, feedback)


def is_known(inputs: Inputs, flights: Sequence[Flight]) -> bool:
    """Whether these are flights that the model was trained on."""
    return all(any(_is_same_flight(one, flight) for one in (*inputs.flights, *inputs.pooled)) for flight in flights)


def _of_another_season(model: Model, matching: Matching, feedback: Feedback) -> Matching:
    inputs, sensitivity = model.card.inputs, model.card.sensitivity
    feedback.warn(
        "These are not the flights that the model was validated on. Other light, soil or crop can shift all scores up "
        "or down, so the intervals are wider, but they have not been checked here. To be sure, score 30 plots by eye, "
        "and give this model to 'Train a model' as the one to adapt."
    )
    days = np.average(matching.gaps, weights=[flight.reliance + 1e-12 for flight in inputs.flights])
    unlike = [
        flight.date or "the flight"
        for trained, flight in matching.pairs(inputs)
        if trained.reliance and not all(1 / _UNLIKE_BEYOND < one < _UNLIKE_BEYOND for one in _ratios(trained, flight))
    ]
    flag = f"imagery of {listing(dict.fromkeys(unlike), most=3)} unlike the training flights" if unlike else None
    shift = math.hypot(sensitivity.other_light, sensitivity.per_day * days)
    return replace(matching, flag=join_flags(matching.flag, flag or "not the training flights"), shift=shift)


def _stand_in(matching: Matching, slot: int, trained: TrainingFlight) -> str:
    place = matching.places[slot]
    around = dict.fromkeys(when(matching.flights[number]) for number in (math.floor(place), math.ceil(place)))
    return f"{' with '.join(around)} for {when(trained)}"


def _ratios(trained: TrainingFlight, flight: Flight) -> list[float]:
    shared = [band for band, level in trained.levels.items() if min(level, flight.levels.get(band, 0)) > 0]
    return [flight.levels[band] / trained.levels[band] for band in shared]


def _is_same_flight(trained: TrainingFlight, flight: Flight) -> bool:
    return trained.date == flight.date and all(abs(ratio - 1) < 0.02 for ratio in _ratios(trained, flight))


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
        if by_band := _ratios(trained, flight):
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
