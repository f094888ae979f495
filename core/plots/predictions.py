"""Reading a column of predictions beside the column of observations that it is checked against."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..errors import PlotScoreError, listing
from .attributes import field_named, texts, visual_scores
from .target import label_key, label_keys, read_target

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


def read_pair(
    plots: GeoDataFrame, observed: str, predicted: str, positive: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Both as numbers, NaN where empty, and any labels of no and yes. Labels become 0 and 1, or the chance of yes."""
    said = label_keys(plots, predicted)
    known, given = set(label_keys(plots, observed)) - {None}, set(said) - {None}
    meant = _label_of_probability(plots, predicted, said, known)
    scores, labels = read_target(plots, observed, positive.strip() or meant)
    if not labels:
        return scores, visual_scores(plots, predicted), []
    yes = label_key(labels[1])
    if given <= known:
        return scores, np.array([np.nan if one is None else float(one == yes) for one in said]), labels
    if all(isinstance(one, float) and 0 <= one <= 1 for one in given):
        chance = np.array(said, float)
        if not meant or label_key(meant) == yes:
            return scores, chance, labels
        if len(known) == 2:
            return scores, 1 - chance, labels
    elif not positive.strip() and all(isinstance(one, float) for one in known | given):
        return visual_scores(plots, observed), visual_scores(plots, predicted), []  # a rating with only two values here
    raise PlotScoreError(
        f"'{observed}' holds the labels '{labels[1]}' and '{labels[0]}', so '{predicted}' must hold those too, or the "
        f"probability of '{labels[1]}' from 0 to 1. It has {listing(sorted(set(texts(plots, predicted)) - {''}), 4)}."
    )


def beside(plots: GeoDataFrame, predicted: str, suffix: str) -> str:
    """The name of a column such as score_lo, if there is one."""
    # When score has been renamed score_1 to make way for a new one, score_lo has become score_lo_1.
    stem, _, copy = predicted.rpartition("_")
    wanted = [f"{predicted}_{suffix}", *([f"{stem}_{suffix}_{copy}"] if copy.isdigit() else [])]
    return field_named(plots, *wanted)


def _label_of_probability(
    plots: GeoDataFrame, predicted: str, said: list[float | str | None], known: set[float | str | None]
) -> str:
    """The observed label of which a model's score is the probability, going by the labels that it wrote beside it."""
    if not (column := beside(plots, predicted, "label")):
        return ""
    for chance, label in zip(said, label_keys(plots, column), strict=True):
        if isinstance(chance, float) and label in known and (chance >= 0.5 or len(known) == 2):
            return str(label if chance >= 0.5 else next(other for other in known if other != label))
    return ""
