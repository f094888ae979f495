"""Finding where a layer's plots really are on a season's imagery. Aligning and checking both start here."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..plots.alignment import Alignment, align_block
from ..plots.field_frame import Block, blocks_of
from ..plots.frames import plot_frame
from ..plots.outlines import Outline, refuse_repeated
from .canopy import Survey, map_pixel, read_canopy
from .reader import Flight, flight_on
from .registration import Offset, measure_offsets
from .visiting import check_overlap, reading_order

# Fewer plots than this, of one size and direction, show no pattern to go by.
FEWEST_PLOTS = 4
_FLIGHTS_TRIED = 3
_FLIGHTS_APART = 0.15  # metres
_CLOSE_FIT = 0.2  # of the step from plot to plot
_CLEAR_MAJORITY = 2.0


@dataclass(frozen=True)
class Found:
    survey: Survey
    flight: Flight
    blocks: list[tuple[Block, Alignment]]  # the largest first; plots in none were not placed
    offsets: dict[Flight, Offset]  # from `flight`
    on_imagery: set[int]


def find_plots(
    outlines: Sequence[Outline], flights: Sequence[Flight], date: datetime.date | None, feedback: Feedback
) -> Found:
    """Uses the flight of `date`, or else the earliest on which the gaps between plots are clear."""
    refuse_repeated(outlines)
    check_overlap(flights, outlines, feedback)
    on_imagery = {position for flight in flights for position in reading_order(flight, outlines)}
    main, *others = blocks_of([plot_frame(one) if at in on_imagery else None for at, one in enumerate(outlines)])
    survey = Survey.of(flights, main.frame, main.centres, feedback.part(0, 0.3))
    candidates = [flight_on(date, list(survey.patches))] if date else survey.clear_flights()
    flight, alignment = _first_with_gaps(main, candidates, feedback.part(0.3, 0.8))
    offsets = measure_offsets(survey, flight)
    if not date and flight not in (meant := _flights_meant(main, alignment, offsets, feedback)):
        flight, alignment = _first_with_gaps(main, survey.clear_flights(meant), feedback.part(0.8, 0.9))
        offsets = measure_offsets(survey, flight)
    feedback.info(f"Looking for the plots on {flight.name}.")
    blocks = [
        (block, alignment if block is main else _align(block, flight, feedback.part(0.9, 1)))
        for block in (main, *others)
        if len(block.positions) >= FEWEST_PLOTS
    ]
    return Found(survey, flight, blocks, offsets, on_imagery)


def warn_of_flights_apart(found: Found, feedback: Feedback) -> None:
    apart = [
        f"{flight.date} by {np.hypot(*offset.move):.2f} m"
        for flight, offset in found.offsets.items()
        if offset.move is not None and np.hypot(*offset.move) > max(_FLIGHTS_APART, 2 * found.survey.pixel)
    ]
    if apart:
        feedback.warn(f"Other flights sit apart from this one: {listing(apart)}. Run 'Align flights' next.")


def _first_with_gaps(block: Block, flights: Sequence[Flight], feedback: Feedback) -> tuple[Flight, Alignment]:
    tried = []
    for flight in flights[:_FLIGHTS_TRIED]:
        tried.append((flight, _align(block, flight, feedback)))
        if tried[-1][1].visible.all():
            break
    return max(tried, key=lambda pair: pair[1].visible.sum())


def _flights_meant(
    block: Block, alignment: Alignment, offsets: dict[Flight, Offset], feedback: Feedback
) -> list[Flight]:
    """Flights that sit far apart put a polygon on different plots. These are the ones whose plot the user means.

    Each flight votes for its plot, with a weight for how well the polygons already fit on that flight.
    """
    camps: dict[tuple[float, ...], dict[Flight, float]] = {}
    for flight, offset in offsets.items():
        if offset.move is not None:
            away = (np.median(alignment.shifts, axis=0) - offset.move) / block.pitch
            fit = np.exp(-0.5 * np.square((away - away.round()) / _CLOSE_FIT).sum())
            camps.setdefault(tuple(away.round()), {})[flight] = float(fit)
    best, *rivals = sorted(camps.values(), key=lambda camp: -sum(camp.values()))
    if rivals:
        problem = (
            f"The flights sit so far apart that a polygon lies on one plot on {listing(one.date for one in best)}, "
            f"and on its neighbour on {listing(one.date for camp in rivals for one in camp)}."
        )
        if sum(best.values()) < _CLEAR_MAJORITY * sum(rivals[0].values()):
            raise PlotScoreError(f"{problem} Give the date of the flight on which the plots are right (DATE).")
        feedback.warn(f"{problem} The first is taken to be right; if it is not, give the right flight's date (DATE).")
    return list(best)


def _align(block: Block, flight: Flight, feedback: Feedback) -> Alignment:
    low, high = block.centres.min(axis=0) - 1.5 * block.pitch, block.centres.max(axis=0) + 1.5 * block.pitch
    return align_block(block, read_canopy(flight, block.frame, low, high, map_pixel(flight, block.size[0]), feedback))
