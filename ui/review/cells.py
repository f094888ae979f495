"""What a plot's cells say of it."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import QgsFeature

from ...core.columns import ACCEPTED, EXCLUDED, REVIEW, find_id_field
from ...processing_provider.layers import plain_value, written


def cell(plot: QgsFeature, column: str) -> Any:
    """A plot's value, or None if it has none or there is no such column."""
    number = plot.fields().lookupField(column)
    value = plain_value(plot[number]) if number >= 0 else None
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value


def decision(plot: QgsFeature) -> str | None:
    value = str(cell(plot, REVIEW)).strip().lower()
    return value if value in (ACCEPTED, EXCLUDED) else None


def plot_name(plot: QgsFeature) -> str:
    """Never the feature's number in a plot id's clothes."""
    label = cell(plot, find_id_field(plot.fields().names()))
    return f"plot without an id (feature {plot.id()})" if label is None else f"plot {written(label)}"
