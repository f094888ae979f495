"""Reading the plots' own columns: labels, visual scores and groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..columns import EXCLUDED, REVIEW, find_id_field
from ..errors import PlotScoreError, listing
from ..number_text import parse_number
from ..tables import is_missing

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# Numbers that field books use for "not scored".
_MISSING_CODES = (-9, -99, -999, -9999, 99, 999, 9999)


def texts(plots: GeoDataFrame, field: str) -> list[str]:
    """A column as text, with 7.0 as "7" and nothing as an empty string."""
    names = [name for name in plots.columns if name != plots.geometry.name]
    matches = [name for name in names if name == field] or [name for name in names if name.lower() == field.lower()]
    if not matches:
        raise PlotScoreError(f"The plots have no column '{field}'. They have {listing(names) or 'none'}.")
    return [
        "" if pd.isna(value) else f"{value:.15g}" if isinstance(value, float) else str(value).strip()
        for value in plots[matches[0]]
    ]


def plot_labels(plots: GeoDataFrame, field: str = "") -> list[str]:
    """What each plot is called: its id, if a column gives one, or else its feature number."""
    field = field or find_id_field(plots.columns)
    labels = texts(plots, field) if field else [""] * len(plots)
    return [label or str(key) for label, key in zip(labels, plots.index, strict=True)]


def excluded(plots: GeoDataFrame) -> np.ndarray:
    """Which plots were excluded in review."""
    has_decisions = any(name.lower() == REVIEW for name in plots.columns)
    return np.array(
        [text.lower() == EXCLUDED for text in texts(plots, REVIEW)] if has_decisions else [False] * len(plots)
    )


def visual_scores(plots: GeoDataFrame, field: str) -> np.ndarray:
    """A column as numbers, NaN where a plot has no score."""
    try:
        scores = np.array([np.nan if is_missing(text) else parse_number(text) for text in texts(plots, field)])
    except ValueError as error:
        raise PlotScoreError(f"The scores in '{field}' must be numbers or empty, and {error}.") from error
    coded = np.isin(scores, _MISSING_CODES)
    rest = scores[np.isfinite(scores) & ~coded]
    if coded.any() and rest.size:
        reach = np.ptp(rest)
        for code in scores[coded]:
            if not rest.min() - reach <= code <= rest.max() + 3 * reach or code < 0 <= rest.min():
                raise PlotScoreError(
                    f"'{field}' has {code:g} among scores from {rest.min():g} to {rest.max():g}, which looks like a "
                    "code for 'not scored'. Empty those cells."
                )
    return scores
