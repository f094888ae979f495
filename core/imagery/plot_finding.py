"""Finding where a layer's plots really are on a season's imagery. Aligning and checking both start here."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..feedback import Feedback
from ..plots.alignment import Alignment, align_block
from ..plots.field_frame import Block, blocks_of
from ..plots.frames import plot_frame
from ..plots.outlines import Outline
from .canopy import Survey, map_pixel, read_canopy
from .reader import Flight
from .registration import measure_offsets
from .visiting import check_overlap

# Fewer plots than this, of one size and direction, show no pattern to go by.
FEWEST_PLOTS = 4
_FLIGHTS_TRIED = 3
_FLIGHTS_APART = 0.15  # metres


@dataclass(frozen=True)
class Found:
    survey: Survey
    flight: Flight
    blocks: list[tuple[Block, Alignment]]  # the largest first; plots in none were not placed


def find_plots(
    outlines: Sequence[Outline], flights: Sequence[Flight], date: datetime.date | None, feedback: Feedback
) -> Found:
    """Uses the flight of `date`, or else the earliest on which the gaps between plots are clear."""
    check_overlap(flights, outlines, feedback)
    main, *others = blocks_of([plot_frame(outline) if outline.shape else None for outline in outlines])
    survey = Survey.of(flights, main.frame, main.centres, feedback.part(0, 0.3))
    tried: list[tuple[Flight, Alignment]] = []
    for flight in survey.by_clarity(date)[:_FLIGHTS_TRIED]:
        tried.append((flight, _align(main, flight, feedback.part(0.3, 0.9))))
        if tried[-1][1].visible.all():
            break
    flight, alignment = max(tried, key=lambda pair: pair[1].visible.sum())
    feedback.info(f"Looking for the plots on {flight.name}.")
    blocks = [(main, alignment)]
    blocks += [
        (one, _align(one, flight, feedback.part(0.9, 1))) for one in others if len(one.positions) >= FEWEST_PLOTS
    ]
    return Found(survey, flight, [(block, fit) for block, fit in blocks if len(block.positions) >= FEWEST_PLOTS])


def warn_of_flights_apart(found: Found, feedback: Feedback) -> None:
    apart = [
        f"{flight.date} by {np.hypot(*offset.move):.2f} m"
        for flight, offset in measure_offsets(found.survey, found.flight).items()
        if offset.move is not None and np.hypot(*offset.move) > max(_FLIGHTS_APART, 2 * found.survey.pixel)
    ]
    if apart:
        feedback.warn(f"Other flights sit apart from this one: {listing(apart)}. Run 'Align flights' next.")


def _align(block: Block, flight: Flight, feedback: Feedback) -> Alignment:
    low, high = block.centres.min(axis=0) - 1.5 * block.pitch, block.centres.max(axis=0) + 1.5 * block.pitch
    return align_block(block, read_canopy(flight, block.frame, low, high, map_pixel(flight, block.size[0]), feedback))
