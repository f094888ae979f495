"""From plots and imagery to the lesson that a model learns: what the jobs that train have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from geopandas import GeoDataFrame

from ..choices import ARCHITECTURES, DEFAULT_LARGEST_GAP, DEFAULT_SEED, WITH_HEIGHT
from ..errors import PlotScoreError, listing
from ..feedback import LOG, Feedback
from ..models.card import Inputs
from ..models.predictor import Lesson
from ..plots.outlines import Outline, plot_outlines
from ..plots.scored_plots import scored_plots
from ..plots.target import describe_trait
from .source import Imagery
from .training_season import TrainingSeason, read_training_season
from .trials import Trial, split_trials


@dataclass(frozen=True)
class LessonRead:
    lesson: Lesson
    read: TrainingSeason
    held_out: str  # what the groups are, in words
    outlines: Sequence[Outline]
    trials: Sequence[Trial]


def check_architecture(architecture: str) -> None:
    if architecture not in ARCHITECTURES:
        raise PlotScoreError(f"'{architecture}' is not an architecture. There are {listing(ARCHITECTURES)}.")


def read_lesson(
    plots: GeoDataFrame,
    imagery: Imagery,
    target: str,
    *,
    group: str = "",
    unreplicated: bool = False,
    positive: str = "",
    features: str = WITH_HEIGHT,
    trial: str = "",
    seed: int = DEFAULT_SEED,
    margin: float = 0.0,
    lowest: float | None = None,
    highest: float | None = None,
    largest_gap: int = DEFAULT_LARGEST_GAP,
    backbone_folder: Path | None = None,
    settings: Mapping[str, float] | None = None,
    base: Inputs | None = None,
    feedback: Feedback = LOG,
) -> LessonRead:
    """The arguments are `train_model`'s. `base` has the inputs of a model that is to be adapted."""
    outlines = plot_outlines(plots, base.margin if base else margin)
    trials = split_trials(plots, imagery, trial)
    scored = scored_plots(plots, outlines, target, positive, group, unreplicated, feedback)
    trait = describe_trait(scored.target, scored.scores, scored.labels, lowest, highest)
    read = read_training_season(trials, outlines, scored.positions, features, margin, largest_gap, feedback, base)
    scored = read.seen(scored, feedback)
    lesson = Lesson(
        read.season, scored.positions, scored.scores, scored.groups, trait, seed, settings or {}, backbone_folder
    )
    return LessonRead(lesson, read, scored.held_out, outlines, trials)
