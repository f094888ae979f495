from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP, DEFAULT_SCORE_NAME
from ..columns import FLAG
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.model_fit import fit_flights
from ..imagery.model_inputs import read_season
from ..imagery.reader import open_flights
from ..imagery.source import Imagery
from ..imagery.visiting import check_overlap, reading_order
from ..models.card import Card
from ..models.model import UNLIKE, Model
from ..plots.outlines import plot_outlines

_BATCH = 256  # plots whose images are in memory at once


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame  # indexed like the plots
    scored_count: int
    lowest: float  # the trait's scale
    highest: float


def score_plots(
    plots: GeoDataFrame,
    imagery: Imagery,
    model: Path,
    name: str = DEFAULT_SCORE_NAME,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    feedback: Feedback = LOG,
) -> Scored:
    """Score every plot, with a 90% interval, in the columns `name`, `name`_lo and `name`_hi."""
    name = name.strip() or DEFAULT_SCORE_NAME
    if name.lower() in (FLAG, "fid", "geom", "geometry") or not re.fullmatch(r"\w[\w .%()-]{0,59}", name):
        raise PlotScoreError(f"'{name}' cannot be the name of the score column. Use a short word, such as rust.")
    loaded = Model.load(model)
    card = loaded.card
    outlines = plot_outlines(plots, card.inputs.margin)
    flights = fit_flights(loaded, open_flights(imagery, feedback.part(0, 0.05)), largest_gap, feedback)
    available = [flight for flight in flights if flight]
    check_overlap(available, outlines, feedback)

    order = list(dict.fromkeys([*reading_order(available[0], outlines), *range(len(outlines))]))
    batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
    tables = []
    for batch, step in zip(batches, feedback.part(0.05, 1).parts(len(batches)), strict=True):
        read = read_season(flights, [outlines[position] for position in batch], card.inputs, step.part(0, 0.4))
        predicted = loaded.predict(read.season, step.part(0.4, 1))
        tables.append(loaded.score_table(predicted, read.season, read.flags))
    table = pd.concat(tables).iloc[np.argsort(order)].set_axis(plots.index)
    report_scores(table, card, feedback)
    named = table.rename(columns={"score": name, "score_lo": f"{name}_lo", "score_hi": f"{name}_hi"})
    return Scored(named, int(table["score"].count()), card.lowest, card.highest)


def report_scores(table: pd.DataFrame, card: Card, feedback: Feedback) -> None:
    accuracy = card.validation.accuracy
    feedback.info(f"Scored {table['score'].count()} of {len(table)} plots for {card.target}.")
    say = feedback.info if card.is_dependable else feedback.warn
    say(f"On held-out plots, the model has R² {accuracy.r2:.2f} and RMSE {accuracy.rmse:.3g}. {card.verdict}")
    if table[FLAG].fillna("").str.contains(UNLIKE).mean() > 0.5:
        feedback.warn(
            "Most plots look unlike those that the model learnt from. Outlines that take in more or less soil (after "
            "trimming, say), or another crop, camera or season, need a model of their own."
        )
    if flagged := table[FLAG].count():
        feedback.warn(f"Plots with a note in the flag column: {flagged}.")
