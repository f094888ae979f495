"""Reading the plots' own columns: labels, visual scores and groups."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..columns import DATE, EXCLUDED, REVIEW, find_id_field, name_key
from ..dates import AmbiguousDate, parse_dates
from ..errors import PlotScoreError, listing
from ..number_text import EITHER_WAY, as_text, marks_shown, parse_number
from ..tables import is_missing

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

NO_TRIAL = "no trial"  # stands for the name of plots that have none
# Numbers that field books use for "not scored".
_MISSING_CODES = (-9, -99, -999, -9999, 99, 999, 9999)


def field_names(plots: GeoDataFrame) -> list[str]:
    return [str(name) for name in plots.columns.drop(plots.geometry.name)]


def field_named(plots: GeoDataFrame, *wanted: str) -> str:
    """The first of these columns that the plots have, in whatever case, or an empty string."""
    return next((str(name) for one in wanted for name in plots.columns if str(name).lower() == one.lower()), "")


def texts(plots: GeoDataFrame, field: str) -> list[str]:
    """A column as text, with 7.0 as "7" and nothing as an empty string."""
    names = field_names(plots)
    name = field if field in names else field_named(plots, field)
    if name not in names:
        raise PlotScoreError(f"The plots have no column '{field}'. They have {listing(names) or 'none'}.")
    return ["" if pd.isna(value) else as_text(value).strip() for value in plots[name]]


def optional_texts(plots: GeoDataFrame, field: str) -> list[str]:
    """As `texts`, but all empty if there is no such column."""
    return texts(plots, field) if field_named(plots, field) else [""] * len(plots)


def names_in(plots: GeoDataFrame, field: str) -> list[str]:
    """A column of names, each in its commonest spelling. Empty where there is none, or if `field` is."""
    names = ["" if is_missing(text) else text for text in texts(plots, field)] if field else [""] * len(plots)
    commonest = {name_key(name): name for name, _ in reversed(Counter(sorted(names)).most_common())}
    return [commonest[name_key(name)] for name in names]


def iso_dates(plots: GeoDataFrame) -> list[str]:
    """Each row's date, for telling rows apart. What cannot be read for certain stays as it is written."""
    written = optional_texts(plots, DATE)
    try:
        return [str(day or text) for text, day in zip(written, parse_dates(written), strict=True)]
    except AmbiguousDate:
        return written


def plot_labels(plots: GeoDataFrame, field: str = "") -> list[str]:
    """What each plot is called: its id, if a column gives one, or else its feature number."""
    field = field or find_id_field(plots.columns)
    labels = texts(plots, field) if field else [""] * len(plots)
    return [label or str(key) for label, key in zip(labels, plots.index, strict=True)]


def excluded(plots: GeoDataFrame) -> np.ndarray:
    """Which plots were excluded in review."""
    return np.array([text.lower() == EXCLUDED for text in optional_texts(plots, REVIEW)])


def as_numbers(cells: Sequence[str]) -> list[float | None]:
    """A column's numbers. Raises ValueError for a word, or if its commas might mark thousands."""
    doubtful = next((cell for cell in cells if "," in cell and EITHER_WAY.fullmatch(cell)), None)
    if doubtful and "," not in marks_shown(cells):
        plain, decimal = doubtful.replace(",", ""), doubtful.replace(",", ".")
        raise ValueError(f"'{doubtful}' could be {plain} or {decimal}. Write the column's numbers in one of those ways")
    return [None if is_missing(cell) else parse_number(cell) for cell in cells]


def visual_scores(plots: GeoDataFrame, field: str) -> np.ndarray:
    """A column as numbers, NaN where a plot has no score."""
    try:
        scores = np.array(as_numbers(texts(plots, field)), float)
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
