"""Between flights and models: what a new model will take, and reading the plots as a model takes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..choices import RGB
from ..columns import join_flags
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..models.card import Inputs, TrainingFlight
from ..models.season import Season, model_indices
from ..plots.frames import plot_frame
from ..plots.outlines import Outline
from .bands import HEIGHT, MEASURED, OPTICAL, SURFACES, describe
from .height import has_ground
from .reader import Flight
from .rectify import PlotImage
from .suitability import check_celsius
from .visiting import WELL_COVERED, map_plots

# Sharper imagery is shrunk until a plot is this many pixels wide, as in TriNet's paper.
_WIDEST_IMAGE = 64
_ROOM_FOR_IMAGES = 2e9  # bytes, of a laptop's memory
# A plot with less imagery than this on a flight counts as missing from it.
_LEAST_COVERED = 0.7
_TYPICAL_REFLECTANCE = 0.25
_RGB = ("blue", "green", "red")


@dataclass(frozen=True)
class SeasonRead:
    season: Season
    flags: list[str | None]


def plan_inputs(
    trials: Sequence[Sequence[Flight]], outlines: Sequence[Outline], margin: float, feature_set: str, feedback: Feedback
) -> Inputs:
    """A model of these trials uses the bands that all their flights have. Its flights are the first trial's."""
    flights = [flight for trial in trials for flight in trial]
    wanted = _RGB if feature_set == RGB else [band for band in MEASURED if band not in SURFACES]
    bands = [band for band in wanted if all(band in flight.bands for flight in flights)]
    if len(set(bands) & set(OPTICAL)) < 3:
        cameras = listing(dict.fromkeys(f"({describe(flight.optical_bands)})" for flight in flights))
        needs = describe(_RGB) if feature_set == RGB else "three bands or more"
        raise PlotScoreError(f"A model needs {needs} that all flights share. These have {cameras}.")
    if unshared := {band for flight in flights for band in flight.bands if band in wanted} - set(bands):
        feedback.warn(f"Not every flight has {describe(sorted(unshared))}, so the model uses {describe(bands)}.")
    is_reflectance = all(flight.is_reflectance for flight in flights)
    # Images are held as 16-bit floats, which need values of about the size of reflectance.
    brightest = float(np.median([max(flight.levels.values(), default=0) for flight in flights]))
    width = np.median([plot_frame(outline).width for outline in outlines if outline.shape])
    pixel = float(max(np.median([flight.grid.pixel_metres for flight in flights]), width / _WIDEST_IMAGE))
    indices = model_indices(bands, is_reflectance)
    bands += [HEIGHT] if any(map(has_ground, trials[0])) else []
    if (excess := image_bytes(outlines, pixel, len(trials[0]) * len(bands)) / _ROOM_FOR_IMAGES) > 1:
        pixel *= math.sqrt(excess)
        feedback.info(f"So that this many plots fit in memory, the model uses pixels of {100 * pixel:.2g} cm.")
    return Inputs(
        bands=bands,
        indices=indices,
        pixel_metres=pixel,
        margin=margin,
        unit=1.0 if is_reflectance or brightest <= 0 else brightest / _TYPICAL_REFLECTANCE,
        flights=list(map(training_flight, trials[0])),
    )


def image_bytes(outlines: Sequence[Outline], pixel_metres: float, layers: int) -> float:
    area = sum(outline.shape.area * outline.metres_per_unit.prod() for outline in outlines if outline.shape)
    return float(2 * layers * area / pixel_metres**2)


def training_flight(flight: Flight) -> TrainingFlight:
    has_height = has_ground(flight)
    return TrainingFlight(
        flight.date, flight.sown, flight.grid.pixel_metres, flight.is_reflectance, flight.levels, has_height
    )


def image_layout(outline: Outline, inputs: Inputs) -> PlotImage | None:
    return PlotImage.at_resolution(plot_frame(outline), inputs.pixel_metres) if outline.shape else None


def read_season(
    flights: Sequence[Flight], outlines: Sequence[Outline], inputs: Inputs, feedback: Feedback
) -> SeasonRead:
    """The plots' images on each flight. Height is NaN on a flight without it."""
    layouts = [image_layout(outline, inputs) for outline in outlines]
    sizes = [(layout.width, layout.length) if layout else (1, 1) for layout in layouts]
    images = [np.full((len(flights), len(inputs.bands), *size), np.nan, np.float16) for size in sizes]
    covered = np.zeros((len(outlines), len(flights)))
    seen = [band for band in inputs.bands if band != HEIGHT]
    units = np.where(np.isin(seen, OPTICAL), inputs.unit, 1).astype(np.float32)[:, None, None]

    def read_flight(slot: int, flight: Flight, step: Feedback) -> None:
        if "thermal" in inputs.bands:
            check_celsius(flight)

        def read_plot(position: int) -> None:
            layout, image = layouts[position], images[position][slot]
            assert layout is not None  # nosec B101
            pixels, covered[position, slot] = layout.read(flight, seen)
            if covered[position, slot] < _LEAST_COVERED:
                return
            image[: len(seen)] = (pixels / units).clip(-1e4, 1e4)
            if HEIGHT in inputs.bands and HEIGHT in flight.bands:
                heights, share = layout.read(flight, [HEIGHT])
                image[-1] = heights[0].clip(-1e4, 1e4) if share >= _LEAST_COVERED else np.nan

        map_plots(flight, outlines, read_plot, step)

    for slot, (flight, step) in enumerate(zip(flights, feedback.parts(len(flights)), strict=True)):
        read_flight(slot, flight, step)
    names = np.array([str(flight.date or "the flight") for flight in flights])
    flags = [
        join_flags(outline.flag, *_coverage_flags(names, shares) if outline.shape else ())
        for outline, shares in zip(outlines, covered, strict=True)
    ]
    return SeasonRead(Season(images, inputs.bands, inputs.indices), flags)


def _coverage_flags(flights: np.ndarray, covered: np.ndarray) -> list[str]:
    missing = covered < _LEAST_COVERED
    cases = {"imagery missing for": missing, "imagery incomplete for": ~missing & (covered < WELL_COVERED)}
    return [f"{text} {listing(flights[which], most=3)}" for text, which in cases.items() if which.any()]
