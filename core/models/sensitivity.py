"""How far a model's scores move when its imagery changes. Intervals widen by this much on other flights."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..feedback import LOG
from ..imagery.bands import HEIGHT
from .card import Inputs, Sensitivity
from .ensemble import Ensemble
from .predictor import Lesson
from .season import Season

_PLOTS = 32
# Reflectance calibrated on a panel differs from flight to flight by about this much: in all, and band by band.
_LIGHT, _COLOUR = 0.1, 0.03
# One flight cannot show how fast its crop changes. This many SDs of the scores a day suits a ripening one.
_PER_DAY_OF_ONE_FLIGHT = 0.25


def reliance(ensemble: Ensemble, features: Sequence[np.ndarray], flights: int) -> list[float]:
    """The shift when each flight in turn is hidden."""
    complete = ensemble.predict(features)
    return [_shift(ensemble.predict(ensemble.without_flight(features, one)), complete) for one in range(flights)]


def sensitivity(ensemble: Ensemble, lesson: Lesson, inputs: Inputs) -> Sensitivity:
    season, random = lesson.season, np.random.default_rng(lesson.seed)
    images = [season.images[position] for position in random.permutation(lesson.positions)[:_PLOTS]]
    sample = Season(images, season.bands, season.indices)
    flights, bands = images[0].shape[:2]

    def predict(some: Season) -> np.ndarray:
        return ensemble.predict(ensemble.features(some, LOG))

    def times(factors: np.ndarray) -> Season:
        changed = [image * factor[..., None, None] for image, factor in zip(images, factors, strict=True)]
        return Season(changed, season.bands, season.indices)

    usual, shape = predict(sample), (len(images), flights, bands)
    gains = np.exp(_LIGHT * random.normal(size=(*shape[:2], 1)) + _COLOUR * random.normal(size=shape))
    other_light = _shift(predict(times(np.where(season.is_optical, gains, 1))), usual)
    without_height, per_day = 0.0, _PER_DAY_OF_ONE_FLIGHT * float(usual.std())
    if HEIGHT in season.bands:
        hidden = np.broadcast_to(np.where(np.array(season.bands) == HEIGHT, np.nan, 1), shape)
        without_height = _shift(predict(times(hidden)), usual)
    if flights > 1:
        days = np.array([flight.date.toordinal() for flight in inputs.flights if flight.date])
        earlier, later = (predict(sample.at(np.interp(days + move, days, range(flights)).tolist())) for move in (-1, 1))
        per_day = math.hypot(_shift(earlier, usual), _shift(later, usual)) / math.sqrt(2)
    return Sensitivity(other_light, per_day, without_height)


def _shift(changed: np.ndarray, usual: np.ndarray) -> float:
    return math.sqrt(np.mean((changed - usual) ** 2))
