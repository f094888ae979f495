"""The column that a model learns, as numbers or as yes and no."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ..errors import PlotScoreError, listing
from ..models.card import Trait
from ..number_text import parse_number
from ..tables import is_missing
from .attributes import texts, visual_scores

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_YES = {"yes", "y", "true", "wd", "drought", "dry", "stress", "stressed", "lodged", "diseased", "infected", "present"}
_NO = {"no", "n", "false", "ww", "control", "watered", "irrigated", "standing", "health", "healthy", "absent"}
# A trait has two stages when this many plots, and this share of them, lie at the foot of the scale.
_FEWEST_UNAFFECTED, _LEAST_UNAFFECTED = 10, 0.15


def read_target(plots: GeoDataFrame, field: str, positive: str = "") -> tuple[np.ndarray, list[str]]:
    """Each plot's score, NaN where it has none. A column of two values gives 0 and 1, and their labels."""
    cells, keys = texts(plots, field), label_keys(plots, field)
    counts = Counter(key for key in keys if key is not None)
    spelling = dict(zip(keys[::-1], cells[::-1], strict=True))  # the first of each
    names = listing(repr(spelling[key]) for key, _ in counts.most_common())
    numbers = [key for key in counts if isinstance(key, float)]
    if positive.strip():
        if (yes := label_key(positive)) not in counts:
            raise PlotScoreError(f"No plot has '{positive}' in '{field}', which holds {names or 'nothing'}.")
    elif len(numbers) == len(counts) == 2:
        visual_scores(plots, field)  # one of the two may be a code for "not scored"
        yes = max(numbers)
    elif len(counts) == 2 and not numbers:
        yes = min(counts, key=lambda key: (key not in _YES, key in _NO, counts[key], key))
    elif numbers or not counts:
        return visual_scores(plots, field), []
    else:
        raise PlotScoreError(
            f"'{field}' holds {names}. A model learns numbers or two labels. To learn one label against all the "
            "others, give it as the positive label (POSITIVE)."
        )
    others = [spelling[key] for key in counts if key != yes]
    labels = [others[0] if len(others) == 1 else f"not {spelling[yes]}", spelling[yes]]
    return np.array([np.nan if key is None else float(key == yes) for key in keys]), [one[:100] for one in labels]


def describe_trait(
    name: str, scores: np.ndarray, labels: list[str], lowest: float | None = None, highest: float | None = None
) -> Trait:
    if labels:
        return Trait(name, 0.0, 1.0, labels)
    low, high = float(scores.min()), float(scores.max())
    at_foot = np.count_nonzero(scores == low)
    has_two_stages = (
        low in (0, 1)
        and at_foot >= max(_FEWEST_UNAFFECTED, _LEAST_UNAFFECTED * len(scores))
        and len(scores) - at_foot >= _FEWEST_UNAFFECTED
    )
    scale = low if lowest is None else lowest, high if highest is None else highest
    if scale[0] > low or scale[1] < high:
        raise PlotScoreError(
            f"'{name}' has scores from {low:g} to {high:g}, outside its scale of {scale[0]:g} to {scale[1]:g}."
        )
    return Trait(name, *scale, unaffected=low if has_two_stages else None)


def label_keys(plots: GeoDataFrame, field: str) -> list[float | str | None]:
    return [None if is_missing(cell) else label_key(cell) for cell in texts(plots, field)]


def label_key(cell: str) -> float | str:
    try:
        return parse_number(cell)
    except ValueError:
        return " ".join(cell.casefold().split())
