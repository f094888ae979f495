"""What the algorithms that make plots share: how the plots are numbered, and writing them as a new layer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem

from ..core.plots.numbering import ORDERS, Numbering
from . import parameters as p
from .call import Call
from .output import write_table
from .styles import outline_and_label

NUMBERING, FIRST_NUMBER = "NUMBERING", "FIRST_NUMBER"


def numbering_parameters() -> list[p.Parameter]:
    return [
        p.explained(
            p.choice(NUMBERING, "Numbering", ORDERS, Numbering.order),
            "Straight starts every row, or column, from the same side. Serpentine goes up one and back down the next.",
        ),
        p.integer(FIRST_NUMBER, "Number of the first plot", Numbering.first),
    ]


def numbering_of(call: Call) -> dict[str, Any]:
    """A job's argument of the type `Numbering`."""
    first = call.integer(FIRST_NUMBER)
    return {"order": call.choice(NUMBERING), "first": Numbering.first if first is None else first}


def write_new_plots(call: Call, table: Mapping[str, Any], crs: QgsCoordinateReferenceSystem) -> str:
    """Write the worker's table, which has one geometry column and a plot_id, to OUTPUT. Returns where it went."""
    destination = write_table(call, table["columns"], crs)
    call.style(destination, outline_and_label)
    return destination
