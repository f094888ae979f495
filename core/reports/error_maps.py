"""Where in the field the errors lie."""

from __future__ import annotations

import numpy as np
from geopandas import GeoSeries

from .colours import diverging
from .field_map import field_map, grid_map
from .page import Html, note, section, tag

_MOST_MAPS = 12
_MOST_PLOTS = 20_000  # beyond which they are too small to see, and the page too large to send
_TITLE = "Predicted minus observed"


def error_maps(places: GeoSeries | np.ndarray, errors: np.ndarray, trials: np.ndarray) -> Html:
    """A map of each trial, on one scale. `places` are the plots' outlines, or their rows and columns."""
    scale, names, maps, room = diverging(errors), np.unique(trials[np.isfinite(errors)]), [], _MOST_PLOTS
    for name in names[:_MOST_MAPS]:
        own = trials == name
        if own.sum() <= room:
            room -= own.sum()
            if isinstance(places, np.ndarray):
                chart = grid_map(places[own, 0], places[own, 1], errors[own], _TITLE, scale)
            else:
                chart = field_map(places[own], errors[own], _TITLE, scale)
            maps.append(tag("figure", tag("h3", name) if len(names) > 1 else None, chart))
    return section(
        "Errors in the field",
        *maps,
        note(
            "Red plots were scored too high, and blue ones too low. Patches or stripes of one colour point to soil, "
            "light or a change of scorer. ",
            "The lowest row and column are at the top left." if isinstance(places, np.ndarray) else "North is up.",
        )
        if maps
        else None,
        note("Not all the plots fit on this page. See the layer in QGIS.") if len(maps) < len(names) else None,
    )
