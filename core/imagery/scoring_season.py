"""Reading plots for a trained model, trial by trial and a batch at a time, so that memory stays bounded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..columns import FLAG, join_flags
from ..feedback import Feedback
from ..models.model import Model
from ..models.season import Season
from ..plots.outlines import Outline
from .model_fit import Matching, fit_flights
from .model_inputs import image_bytes
from .reader import open_flights
from .trials import Trial
from .visiting import check_overlap, reading_order

# Of plots whose images are in memory at once.
_MOST_PLOTS, _MOST_BYTES = 256, 600e6


@dataclass(frozen=True)
class ScoredBatch:
    season: Season
    features: list[np.ndarray]
    raw: np.ndarray
    table: pd.DataFrame  # from `Model.score_table`, indexed by position in the layer


def scored_batches(
    model: Model, trials: Sequence[Trial], outlines: Sequence[Outline], largest_gap: int, feedback: Feedback
) -> Iterator[ScoredBatch]:
    for trial, step in zip(trials, feedback.parts(len(trials)), strict=True):
        matching = fit_flights(
            model, open_flights(trial.imagery, step.part(0, 0.03)), largest_gap, step.part(0.03, 0.1)
        )
        check_overlap(matching.flights, [outlines[position] for position in trial.positions], feedback)
        yield from batches_of(model, matching, outlines, trial.positions.tolist(), step.part(0.1, 1))


def batches_of(
    model: Model, matching: Matching, outlines: Sequence[Outline], positions: Sequence[int], feedback: Feedback
) -> Iterator[ScoredBatch]:
    on_imagery = reading_order(matching.flights[0], [outlines[position] for position in positions])
    order = [positions[number] for number in dict.fromkeys([*on_imagery, *range(len(positions))])]
    inputs = model.card.inputs
    size = image_bytes([outlines[one] for one in order], inputs.pixel_metres, len(matching.flights) * len(inputs.bands))
    count = int(np.clip(_MOST_BYTES * len(order) / (size + 1), 1, _MOST_PLOTS))
    batches = [order[start : start + count] for start in range(0, len(order), count)]
    for batch, step in zip(batches, feedback.parts(len(batches)), strict=True):
        read = matching.read([outlines[position] for position in batch], inputs, step.part(0, 0.4))
        features = model.ensemble.features(read.season, step.part(0.4, 1))
        raw = model.ensemble.predict(features)
        table = with_flags(model.score_table(raw, read.season, shift=matching.shift), read.flags)
        yield ScoredBatch(read.season, features, raw, table.set_axis(batch))


def with_flags(table: pd.DataFrame, flags: Sequence[str | None]) -> pd.DataFrame:
    return table.assign(**{FLAG: [join_flags(*both) for both in zip(flags, table[FLAG].fillna(""), strict=True)]})
