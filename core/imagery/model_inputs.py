"""Between flights and models: what a new model will take, and reading the plots as a model takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..columns import join_flags
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..models.card import Inputs, TrainingFlight
from ..models.season import Season, model_indices
from ..plots.frames import plot_frame
from ..plots.outlines import Outline
from .bands import OPTICAL, SURFACES, describe
from .reader import Flight
from .rectify import PlotImage
from .suitability import check_celsius
from .visiting import WELL_COVERED, map_plots

# Sharper imagery is shrunk until a plot is this many pixels wide, as in TriNet's paper.
_WIDEST_IMAGE = 64
# A plot with less imagery than this on a flight counts as missing from it.
_LEAST_COVERED = 0.7
_TYPICAL_REFLECTANCE = 0.25


@dataclass(frozen=True)
class SeasonRead:
    season: Season
    flags: list[str | None]


def plan_inputs(flights: Sequence[Flight], outlines: Sequence[Outline], margin: float, feedback: Feedback) -> Inputs:
    """A model of these flights uses the bands that they all have."""
    every = [band for band in flights[0].bands if all(band in flight.bands for flight in flights)]
    bands = [band for band in every if band not in SURFACES]
    if len(set(bands) & set(OPTICAL)) < 3:
        cameras = listing(dict.fromkeys(f"({describe(flight.optical_bands)})" for flight in flights))
        raise PlotScoreError(f"A model needs three bands or more that all flights share. These have {cameras}.")
    if unshared := {band for flight in flights for band in flight.bands} - {*bands, *SURFACES}:
        feedback.warn(f"Not every flight has {describe(sorted(unshared))}, so the model uses {describe(bands)}.")
    width = np.median([plot_frame(outline).width for outline in outlines if outline.shape])
    return Inputs(
        bands=bands,
        indices=model_indices(bands, all(flight.is_reflectance for flight in flights)),
        pixel_metres=float(max(np.median([flight.grid.pixel_metres for flight in flights]), width / _WIDEST_IMAGE)),
        margin=margin,
        flights=[_training_flight(flight) for flight in flights],
    )


def _training_flight(flight: Flight) -> TrainingFlight:
    # Images are held as 16-bit floats, which need values of about the size of reflectance.
    brightest = max(flight.levels.values(), default=0)
    unit = 1.0 if flight.is_reflectance or brightest <= 0 else brightest / _TYPICAL_REFLECTANCE
    return TrainingFlight(
        flight.date, flight.sown, flight.grid.pixel_metres, flight.is_reflectance, flight.levels, unit
    )


def read_season(
    flights: Sequence[Flight | None], outlines: Sequence[Outline], inputs: Inputs, feedback: Feedback
) -> SeasonRead:
    """The plots' images on each of the model's flights. A flight that is None is missing throughout."""
    layouts = [PlotImage.at_resolution(plot_frame(one), inputs.pixel_metres) if one.shape else None for one in outlines]
    sizes = [(layout.width, layout.length) if layout else (1, 1) for layout in layouts]
    images = [np.full((len(flights), len(inputs.bands), *size), np.nan, np.float16) for size in sizes]
    covered = np.zeros((len(outlines), len(flights)))

    def read_flight(slot: int, flight: Flight, step: Feedback) -> None:
        units = np.array([inputs.flights[slot].unit if band in OPTICAL else 1 for band in inputs.bands], np.float32)
        if "thermal" in inputs.bands:
            check_celsius(flight)

        def read_plot(position: int) -> None:
            layout = layouts[position]
            assert layout is not None
            image, covered[position, slot] = layout.read(flight, inputs.bands)
            if covered[position, slot] >= _LEAST_COVERED:
                images[position][slot] = (image / units[:, None, None]).clip(-1e4, 1e4)

        map_plots(flight, outlines, read_plot, step)

    for slot, (flight, step) in enumerate(zip(flights, feedback.parts(len(flights)), strict=True)):
        if flight:
            read_flight(slot, flight, step)
    names = np.array([str(flight.date or "the flight") for flight in inputs.flights])
    flags = [
        join_flags(outline.flag, *_coverage_flags(names, shares) if outline.shape else ())
        for outline, shares in zip(outlines, covered, strict=True)
    ]
    return SeasonRead(Season(images, inputs.bands, inputs.indices), flags)


def _coverage_flags(flights: np.ndarray, covered: np.ndarray) -> list[str]:
    missing = covered < _LEAST_COVERED
    cases = {"imagery missing for": missing, "imagery incomplete for": ~missing & (covered < WELL_COVERED)}
    return [f"{text} {listing(flights[which], most=3)}" for text, which in cases.items() if which.any()]
