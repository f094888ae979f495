"""The columns that identify a plot in field books and plot layers, and when two ids are the same."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from ..columns import called
from ..tables import is_missing

PLOT_ID = "plot_id"
# In the fields that are exported to the Field Book app, and so in what it exports in turn.
WALK, PRIORITY, COORDINATES = "walk", "priority", "geo_coordinates"
_IDS = (
    *("plotid", "plot", "plotnumber", "plotno", "plotnr", "plotnum", "plotname", "plotcode", "uniqueid", "barcode"),
    *("observationunitname", "observationunitdbid", "parzelle", "parcela", "parcelle"),
)


@dataclass(frozen=True)
class KeyColumns:
    """The columns that the user says identify a plot. An empty name is left to be recognised."""

    id: str = ""
    row: str = ""
    col: str = ""


def id_columns(names: Sequence[str]) -> list[str]:
    """The columns that may hold plot ids. A bare 'id' often counts entries or features, so it comes last."""
    return called(names, _IDS) or called(names, ["id"])


def id_key(text: str) -> str:
    """The same for 007, 7 and 7.0, and for A1 and a1. Empty where there is no id."""
    text = unicodedata.normalize("NFKC", text)
    whole = re.fullmatch(r"0*([0-9]+)([.,]00?)?", text)
    return whole[1] if whole else "" if is_missing(text) else " ".join(text.casefold().split())
