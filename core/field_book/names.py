"""What the columns of field books and plot layers are usually called, and when two ids are the same."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import PlotScoreError, listing
from ..tables import is_missing

PLOT_ID = "plot_id"
# In the fields that are exported to the Field Book app, and so in what it exports in turn.
WALK, PRIORITY, COORDINATES = "walk", "priority", "geo_coordinates"
ROWS = ("row", "rownumber", "rowno", "reihe", "fila", "linha", "ligne")
COLS = ("col", "column", "colnumber", "columnnumber", "colno", "spalte", "columna", "coluna", "colonne")
RANGES = ("range", "rangenumber", "rangeno")
LINES = ("name", "line", "genotype", "geno", "variety", "cultivar", "accession", "accessionname", "germplasm")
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


def spelling(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def called(names: Iterable[str], spellings: Sequence[str]) -> list[str]:
    """Those of `names` that have one of the spellings, in the order of the spellings."""
    known = [name for name in names if spelling(name) in spellings]
    return sorted(known, key=lambda name: spellings.index(spelling(name)))


def id_columns(names: Sequence[str]) -> list[str]:
    """The columns that may hold plot ids. A bare 'id' often counts entries or features, so it comes last."""
    return called(names, _IDS) or called(names, ["id"])


def find_column(names: Sequence[str], wanted: str, place: str) -> str:
    found = [wanted] if wanted in names else called(names, [spelling(wanted)])
    if len(found) != 1:
        raise PlotScoreError(f"There is no column '{wanted}' in {place}, only {listing(names, 30)}.")
    return found[0]


def id_key(text: str) -> str:
    """The same for 007, 7 and 7.0, and for A1 and a1. Empty where there is no id."""
    text = unicodedata.normalize("NFKC", text)
    whole = re.fullmatch(r"0*([0-9]+)([.,]00?)?", text)
    return whole[1] if whole else "" if is_missing(text) else " ".join(text.casefold().split())
