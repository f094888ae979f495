"""The plots that have been scored by eye, and the groups in which they are held out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import PlotScoreError
from ..feedback import Feedback
from ..models.validation import FOLDS, field_blocks, number_groups
from .attributes import excluded, texts
from .outlines import Outline, centres_in_metres
from .target import read_target

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_FEWEST_PLOTS = 20
_FEWEST_GROUPS = 3
_FEWEST_OF_A_LABEL = 5
# Labels lie in blocks when a plot's nearest neighbour differs from it this much less often than by chance.
_IN_BLOCKS = 0.35


@dataclass(frozen=True)
class ScoredPlots:
    """Refuses to exist unless there is enough to learn from."""

    target: str
    labels: list[str]  # of no and yes, or none for a number
    positions: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    held_out: str  # what the groups are, in words

    def __post_init__(self) -> None:
        count, groups = len(self.scores), len(np.unique(self.groups))
        if count < _FEWEST_PLOTS:
            raise PlotScoreError(
                f"Only {count} plots have both imagery and a score in '{self.target}'. A model needs at least "
                f"{_FEWEST_PLOTS}, and does much better with a hundred."
            )
        if np.ptp(self.scores) == 0:
            raise PlotScoreError(f"Every plot has the same '{self.target}', so there is nothing to learn.")
        for value, label in enumerate(self.labels):
            if (having := np.count_nonzero(self.scores == value)) < _FEWEST_OF_A_LABEL:
                raise PlotScoreError(
                    f"Only {having} plots have '{label}' in '{self.target}'. A model needs at least "
                    f"{_FEWEST_OF_A_LABEL} of each label."
                )
        if groups < _FEWEST_GROUPS:
            raise PlotScoreError(
                f"The scored plots fall into only {groups} groups. Validation needs at least "
                f"{_FEWEST_GROUPS}, and better {FOLDS} or more. Choose the genotype column as GROUP."
            )

    def only(self, kept: np.ndarray) -> ScoredPlots:
        return replace(self, positions=self.positions[kept], scores=self.scores[kept], groups=self.groups[kept])


def scored_plots(
    plots: GeoDataFrame,
    outlines: Sequence[Outline],
    target: str,
    positive: str,
    group: str,
    unreplicated: bool,
    feedback: Feedback,
) -> ScoredPlots:
    left_out = excluded(plots)
    if left_out.any():
        feedback.info(f"Plots left out of training because they were excluded in review: {left_out.sum()}.")
    scores = np.full(len(plots), np.nan)
    scores[~left_out], labels = read_target(plots[~left_out], target, positive)
    positions = np.flatnonzero(np.isfinite(scores) & [outline.shape is not None for outline in outlines])
    own = [outlines[position] for position in positions.tolist()]
    if group:
        groups, held_out = _named_groups(plots, positions, group, unreplicated, feedback), f"whole groups of {group}"
    elif unreplicated:
        groups, held_out = field_blocks(centres_in_metres(own)), "blocks of the field"
    else:
        raise PlotScoreError(
            "Choose the column that names each plot's genotype (GROUP), so that the model is tested on lines that it "
            "has not seen. If no line is sown twice, tick 'The trial is unreplicated' (UNREPLICATED) instead."
        )
    scored = ScoredPlots(target[:200], labels, positions, scores[positions], groups, held_out[:200])
    if labels:
        feedback.info(f"The score is the probability of '{labels[1]}', as against '{labels[0]}'.")
        if lie_in_blocks(own, scored.scores):
            feedback.warn(
                f"Plots with the same '{target}' lie together in the field. A model can tell such blocks apart by "
                "their soil or light alone, so its accuracy may not be due to the crop. As a check, train on "
                "flights from before the treatment began: that model should do no better than guessing."
            )
    return scored


def _named_groups(
    plots: GeoDataFrame, positions: np.ndarray, field: str, unreplicated: bool, feedback: Feedback
) -> np.ndarray:
    names = np.array(texts(plots, field), object)[positions].tolist()
    if nameless := names.count(""):
        feedback.warn(f"Scored plots with no '{field}', which are held out together: {nameless}.")
    if len(set(texts(plots, field))) == len(plots) >= _FEWEST_PLOTS and not unreplicated:
        feedback.warn(f"Every plot has its own '{field}'. If lines are replicated, choose their column.")
    return number_groups(names)


def lie_in_blocks(outlines: Sequence[Outline], labels: np.ndarray) -> bool:
    from scipy.spatial import KDTree  # slow to load, and only labels need it

    centres = centres_in_metres(outlines)
    neighbours = KDTree(centres).query(centres, k=2)[1][:, 1]
    return bool(np.mean(labels[neighbours] != labels) < _IN_BLOCKS * 2 * labels.var())
