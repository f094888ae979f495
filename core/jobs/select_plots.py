from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..choices import DEFAULT_LARGEST_GAP, WITH_HEIGHT
from ..columns import FLAG
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..imagery.scoring_season import scored_batches
from ..imagery.source import Imagery
from ..imagery.training_season import read_training_season
from ..imagery.trials import Trial, split_trials
from ..models.model import Model
from ..models.selection import choose, is_bare
from ..models.validation import number_groups
from ..plots.attributes import excluded, texts
from ..plots.outlines import Outline, plot_outlines, refuse_repeated
from ..plots.walk import walking_order
from ..tables import is_missing

_ENOUGH_TO_TRAIN = 20  # plots
_FOUND_EMPTY = "little or no crop"  # by 'Check plots'


@dataclass(frozen=True)
class Selected:
    table: pd.DataFrame  # walk and priority of the chosen plots, under their own index, in walking order


@dataclass(frozen=True)
class _Seen:
    """For each plot, in the layer's order."""

    profile: np.ndarray
    present: np.ndarray
    channels: list[str]
    scores: np.ndarray | None = None  # by the model


def select_plots(
    plots: GeoDataFrame,
    imagery: Imagery,
    count: int,
    model: Path | None = None,
    group: str = "",
    scored: str = "",
    trial: str = "",
    margin: float = 0.0,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    feedback: Feedback = LOG,
) -> Selected:
    """Choose the `count` plots whose visual scores would teach a model most, beyond those in the column `scored`."""
    if count < 1:
        raise PlotScoreError("The number of plots to choose (COUNT) must be at least 1.")
    known = np.array([not is_missing(text) for text in texts(plots, scored)] if scored else [False] * len(plots))
    groups = _groups(plots, group)
    loaded = Model.load(model) if model else None
    outlines = plot_outlines(plots, loaded.card.inputs.margin if loaded else margin)
    refuse_repeated(outlines)
    trials, reading = split_trials(plots, imagery, trial), feedback.part(0, 0.9)
    if loaded:
        seen = _seen_by_model(loaded, trials, outlines, largest_gap, reading)
    else:
        read = read_training_season(trials, outlines, np.arange(len(plots)), WITH_HEIGHT, margin, largest_gap, reading)
        seen = _Seen(read.season.profile, read.season.present, list(read.inputs.channels))

    usable = _usable(plots, seen, trials, feedback)
    known, scores = known[usable], None if seen.scores is None else seen.scores[usable]
    if not (left := int(np.count_nonzero(~known))):
        raise PlotScoreError(
            "No plot is left to choose: each is scored already, excluded, empty or without imagery. Choose a column "
            "of scores (SCORED) only if some of its cells are empty."
        )
    if left < count:
        feedback.warn(f"Only {left} plots can be chosen, and not {count}.")
    chosen = usable[
        choose(seen.profile[usable], min(count, left), known, groups[usable], scores, feedback.part(0.9, 1))
    ]
    feedback.info(
        f"Chose {len(chosen)} of {left} plots" + (f", beside {known.sum()} scored already." if scored else ".")
    )
    if not model and len(chosen) + known.sum() < _ENOUGH_TO_TRAIN:
        feedback.warn(f"A model needs at least {_ENOUGH_TO_TRAIN} scored plots, and does much better with a hundred.")

    walk = [
        one.positions[stop]
        for one in trials
        for stop in walking_order(
            [outlines[at] for at in one.positions], np.flatnonzero(np.isin(one.positions, chosen))
        )
    ]
    priority = pd.Series(np.arange(1, len(chosen) + 1), chosen).loc[walk].to_numpy()
    return Selected(pd.DataFrame({"walk": np.arange(1, len(walk) + 1), "priority": priority}, plots.index[walk]))


def _groups(plots: GeoDataFrame, field: str) -> np.ndarray:
    """A plot that names no group is one by itself."""
    names = texts(plots, field) if field else [""] * len(plots)
    return np.where(np.array(names) == "", len(plots) + np.arange(len(plots)), number_groups(names))


def _seen_by_model(
    model: Model, trials: Sequence[Trial], outlines: Sequence[Outline], largest_gap: int, feedback: Feedback
) -> _Seen:
    batches = [
        (batch.table.index, batch.season.profile, batch.season.present, batch.raw)
        for batch in scored_batches(model, trials, outlines, largest_gap, feedback)
    ]
    positions, profile, present, raw = map(np.concatenate, zip(*batches, strict=True))
    order, trait = positions.argsort(), model.card.trait
    scores = raw[order].clip(trait.lowest, trait.highest)
    return _Seen(profile[order], present[order], list(model.card.inputs.channels), scores)


def _usable(plots: GeoDataFrame, seen: _Seen, trials: Sequence[Trial], feedback: Feedback) -> np.ndarray:
    """The positions of the plots that a model could learn from."""
    flags = texts(plots, FLAG) if FLAG in map(str.lower, plots.columns) else [""] * len(plots)
    empty, unseen = np.array([_FOUND_EMPTY in flag for flag in flags]), np.zeros(len(plots), bool)
    for trial in trials:
        present = seen.present[trial.positions]
        unseen[trial.positions] = 2 * present.sum(axis=1) < max(present.any(axis=0).sum(), 1)
        empty[trial.positions] |= is_bare(seen.profile[trial.positions], seen.channels)
    reasons = {"excluded in review": excluded(plots), "missing from most flights": unseen, "empty": empty}
    for reason, which in reasons.items():
        if which.any():
            feedback.info(f"Plots passed over for being {reason}: {which.sum()}.")
    return np.flatnonzero(~np.any(list(reasons.values()), axis=0))
