"""Whether a flight can give an index, and what to tell the user when it cannot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from .bands import describe, measured
from .indices import Index, choose_indices, index_named
from .reader import Flight
from .scales import PLAUSIBLE_CELSIUS

_STAND_INS = ("NDVI", "GNDVI", "NGRDI", "NDRE", "value")
_CLOSEST = {"EVI": "EVI2", "VARI": "NGRDI", "GLI": "NGRDI"}


def indices_for(flights: Sequence[Flight], names: Sequence[str], formulas: str, feedback: Feedback) -> list[Index]:
    """The chosen indices, once it is clear that they will be right on these flights.

    A flight that lacks a band gives no value. An index that no flight can give is refused.
    """
    indices = choose_indices(names, formulas, measured(band for flight in flights for band in flight.bands))
    for index in indices:
        able = [flight for flight in flights if index.fits(flight.bands)]
        unable = [flight for flight in flights if flight not in able]
        if not able:
            raise PlotScoreError(_lacks_band(index, max(unable, key=lambda flight: len(flight.bands))))
        if unable:
            feedback.warn(f"{_lacks_band(index, unable[0])} It is left empty on {len(unable)} of the flights.")
        _check_scale(index, able, feedback)
        if "thermal" in index.formula.bands:
            for flight in able:
                check_celsius(flight)
        if index.expression != index.name:
            feedback.info(f"{index.name} = {index.expression}")
    return indices


def check_celsius(flight: Flight) -> None:
    for raster in flight.rasters:
        values = raster.sample.get("thermal", np.empty(0))
        if values.size and (raster.is_picture or not PLAUSIBLE_CELSIUS[0] < np.median(values) < PLAUSIBLE_CELSIUS[1]):
            raise PlotScoreError(
                f"The thermal band of {raster.file.path.name} is not in a known unit: its values are about "
                f"{np.median(values):.4g}. Give the scale and offset that turn it into °C in the flights table."
            )


def _lacks_band(index: Index, flight: Flight) -> str:
    if flight.bands == ("value",):
        return f"{index.name} cannot be computed from a ready-made map. To measure the map as it is, choose 'value'."
    missing = [band for band in index.formula.bands if band not in flight.bands]
    message = f"{index.name} needs {describe(missing)}, and {flight.name} has {describe(flight.bands)}."
    others = [index_named(name) for name in (_CLOSEST.get(index.name), *_STAND_INS) if name]
    usable = next((other for other in others if other.fits(flight.bands)), None)
    return f"{message} '{usable.name}' works without." if usable else message


def _check_scale(index: Index, flights: Sequence[Flight], feedback: Feedback) -> None:
    uncalibrated = [flight for flight in flights if flight.levels and not flight.is_reflectance]
    if index.scale_power == 0 or not uncalibrated:
        return
    first = uncalibrated[0]
    values = f"{first.name} has values around {max(first.levels.values()):.3g}, not reflectance from 0 to 1"
    remedy = "Give its scale (1/32768 for Metashape) in SCALE or the flights table, or use a ratio such as NDVI."
    if index.scale_power is None and not index.is_own:
        raise PlotScoreError(f"{index.name} is only right on reflectance, and {values}. {remedy}")
    if len(uncalibrated) < len(flights):
        raise PlotScoreError(f"{index.name} would mix scales: {values}, unlike the other flights. {remedy}")
    names = listing(flight.date or flight.name for flight in uncalibrated)
    feedback.warn(f"{index.name} is in the camera's own units ({names}), so it changes with light and exposure.")
