from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP, DEFAULT_SCORE_NAME
from ..columns import FLAG
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.scoring_season import scored_batches
from ..imagery.source import Imagery
from ..imagery.trials import split_trials
from ..models.card import Card
from ..models.model import UNLIKE, Model
from ..plots.outlines import plot_outlines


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
    trial: str = "",
    feedback: Feedback = LOG,
) -> Scored:
    """Score every plot, with a 90% interval, in the columns `name`, `name`_lo and `name`_hi."""
    name = name.strip() or DEFAULT_SCORE_NAME
    if name.lower() in (FLAG, "fid", "geom", "geometry") or not re.fullmatch(r"\w[\w .%()-]{0,59}", name):
        raise PlotScoreError(f"'{name}' cannot be the name of the score column. Use a short word, such as rust.")
    loaded = Model.load(model)
    card = loaded.card
    outlines = plot_outlines(plots, card.inputs.margin)
    batches = scored_batches(loaded, split_trials(plots, imagery, trial), outlines, largest_gap, feedback)
    table = pd.concat(batch.table for batch in batches).sort_index().set_axis(plots.index)
    report_scores(table, card, feedback)
    return Scored(named(table, name), int(table["score"].count()), card.trait.lowest, card.trait.highest)


def named(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A model's table with columns such as rust, rust_lo and rust_hi."""
    return table.rename(columns=lambda column: {"score": name, FLAG: FLAG}.get(column, f"{name}_{column}"))


def report_scores(table: pd.DataFrame, card: Card, feedback: Feedback) -> None:
    performance = card.validation.model
    feedback.info(f"Scored {table['score'].count()} of {len(table)} plots for {card.trait.name}.")
    say = feedback.info if performance.is_dependable else feedback.warn
    say(f"On held-out plots of its own trial, the model has {performance.headline}. {performance.verdict}")
    if table[FLAG].fillna("").str.contains(UNLIKE).mean() > 0.5:
        feedback.warn(
            "Most plots look unlike those that the model learnt from. Outlines that take in more or less soil (after "
            "trimming, say), or another crop, camera or season, need a model that is trained or adapted for them."
        )
    if flagged := table[FLAG].count():
        feedback.warn(f"Plots with a note in the flag column: {flagged}.")
