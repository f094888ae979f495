"""Which of the plots' columns came from a model or from imagery, and so must never be mixed with observations."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..choices import DEFAULT_SCORE_NAME
from ..plots.attributes import texts
from ..plots.predictions import beside
from .names import PREDICTED_SUFFIX

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

# What scoring, the trial analysis and season traits make of a score.
_FROM_A_SCORE = re.compile(
    r"(.+?)_(?:lo|hi|label|chance|uncertainty|corrected|trend|residual|auc|avg|max|growth|senescence|\d{8}"
    r"|peak|(?:peak|rise|fall)_(?:day|date))(_\d+)?"
)
# Results whose names a field book may use too, and a column that always comes with each.
_MEASURED_WITH = {"height": "volume", "cover": "valid", "lodged": "lodged_pct", "lodg_score": "lodged_pct"}


def is_prediction(plots: GeoDataFrame, name: str) -> bool:
    """A model's score comes with the ends of its interval, or with a column that gives its source."""
    name, names = name.lower(), [str(one).lower() for one in plots.columns]
    if PREDICTED_SUFFIX in name or (beside(plots, name, "lo") and beside(plots, name, "hi")):
        return True
    source = beside(plots, name, "source") or ("source" if name == DEFAULT_SCORE_NAME and "source" in names else "")
    if source and {"predicted", "held-out"} & set(texts(plots, source)):
        return True
    if name in ("lodged", "lodg_score") and {name, "lodged_pct", "score_lo"} <= set(names):
        return names.index("score_lo") > names.index(name)  # lodging with a model writes its score last
    part = _FROM_A_SCORE.fullmatch(name)
    return bool(part and is_prediction(plots, part[1] + (part[2] or "")))


def is_measured(plots: GeoDataFrame, name: str) -> bool:
    return _MEASURED_WITH.get(name.lower()) in [one.lower() for one in plots.columns]
