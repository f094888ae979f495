"""Reading the season that a model is trained on: of one trial or several, and perhaps for a model to be adapted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..choices import FEATURE_SETS, WITH_HEIGHT
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..models.card import Inputs
from ..models.season import Pooled, Season
from ..plots.outlines import Outline, refuse_repeated
from ..plots.scored_plots import ScoredPlots
from .bands import HEIGHT
from .flight_matching import place_flights, when
from .height import with_height
from .model_fit import check_bands, match_flights
from .model_inputs import image_bytes, plan_inputs, training_flight
from .reader import Flight, open_flights
from .trials import Trial
from .visiting import check_overlap, reading_order


@dataclass(frozen=True)
class TrainingSeason:
    """Its plots are in the layer's order."""

    season: Season
    flags: list[str | None]
    inputs: Inputs
    flights: list[Flight]  # those of `inputs`

    def seen(self, scored: ScoredPlots, feedback: Feedback) -> ScoredPlots:
        """The scored plots that have imagery enough to learn from."""
        seen = self.season.present[scored.positions].mean(axis=1) >= 0.5
        if not seen.all():
            feedback.warn(f"Scored plots left out for being missing from most flights: {np.count_nonzero(~seen)}.")
        return scored.only(seen)


def read_training_season(
    trials: Sequence[Trial],
    outlines: Sequence[Outline],
    wanted: np.ndarray,
    feature_set: str,
    margin: float,
    largest_gap: int,
    feedback: Feedback,
    base: Inputs | None = None,
) -> TrainingSeason:
    """Uses the flights that show most of the plots at the positions `wanted`. A `base` sets bands and scale."""
    if feature_set not in FEATURE_SETS:
        raise PlotScoreError(f"'{feature_set}' is not a choice of bands. There are {listing(FEATURE_SETS)}.")
    uses_height = HEIGHT in base.bands if base else feature_set == WITH_HEIGHT
    # The trial with most of the plots sets the times of the season.
    trials = sorted(trials, key=lambda trial: -np.isin(trial.positions, wanted).sum())
    own = [[outlines[position] for position in trial.positions] for trial in trials]
    flown = []
    for trial, plots, step in zip(trials, own, feedback.part(0, 0.15).parts(len(trials)), strict=True):
        refuse_repeated(plots)
        flights = open_flights(trial.imagery, step.part(0, 0.3))
        check_overlap(flights, plots, feedback)
        flights = with_height(flights, step.part(0.3, 1)) if uses_height else flights
        flown.append(
            _useful(flights, [outlines[one] for one in np.intersect1d(trial.positions, wanted)] or plots, feedback)
        )
    flown[0] = _shared_by_all(flown, largest_gap, feedback)
    if base:
        for flight in flown[0]:
            check_bands(base, flight)
        inputs = replace(base, flights=list(map(training_flight, flown[0])), pooled=[])
    else:
        inputs = plan_inputs(flown, outlines, margin, feature_set, feedback)
    matchings = [match_flights(inputs, flights, largest_gap) for flights in flown]
    inputs = replace(inputs, pooled=[training_flight(flight) for one in matchings[1:] for flight in one.flights])

    size = image_bytes(outlines, inputs.pixel_metres, len(inputs.flights) * len(inputs.bands))
    limits.refuse_beyond(size, limits.TRAINING_IMAGE_BYTES, "bytes of plot images", "Select fewer plots or flights.")
    steps = feedback.part(0.15, 1).parts(len(trials))
    reads = [matching.read(plots, inputs, step) for matching, plots, step in zip(matchings, own, steps, strict=True)]
    order = np.concatenate([trial.positions for trial in trials]).argsort()
    season = Pooled([read.season for read in reads], order) if len(reads) > 1 else reads[0].season
    flags = [flag for read in reads for flag in read.flags]
    return TrainingSeason(season, [flags[number] for number in order], inputs, flown[0])


def _useful(flights: Sequence[Flight], plots: Sequence[Outline], feedback: Feedback) -> list[Flight]:
    useful = [one for one in flights if one.optical_bands and len(reading_order(one, plots)) * 2 >= len(plots)]
    if not useful:
        raise PlotScoreError("No flight has colour or multispectral imagery of even half of the plots to learn from.")
    if unused := [flight.date for flight in flights if flight not in useful]:
        feedback.warn(f"Left out, for having no pictures of most plots: {listing(unused)}.")
    return useful


def _shared_by_all(flown: Sequence[Sequence[Flight]], largest_gap: int, feedback: Feedback) -> list[Flight]:
    """The first trial's flights at those times of the season that every other trial covers."""
    first, *others = flown
    shared = np.ones(len(first), bool)
    for flights in others:
        shared &= place_flights(list(map(training_flight, first)), flights, largest_gap)[0] >= 0
    if not shared.any():
        raise PlotScoreError(
            f"The trials were never flown within {largest_gap} days of the same time of the season. If they were sown "
            "at different times, fill in the sown column of the flights table."
        )
    if dropped := [when(flight) for flight, is_shared in zip(first, shared, strict=True) if not is_shared]:
        feedback.warn(f"Left out, as not every trial was flown then: {listing(dropped)}.")
    return [flight for flight, is_shared in zip(first, shared, strict=True) if is_shared]
