"""The order in which plots are reviewed, and the place reached in it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from qgis.core import Qgis, QgsFeature, QgsFeatureRequest, QgsVectorLayer

from ...core.columns import ACCEPTED, EXCLUDED, FLAG, REVIEW, find_id_field
from ...processing_provider.call import plain_value


def cell(plot: QgsFeature, column: str) -> Any:
    """A plot's value, or None if it has none or there is no such column."""
    number = plot.fields().lookupField(column)
    value = plain_value(plot[number]) if number >= 0 else None
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value


def decision(plot: QgsFeature) -> str | None:
    value = str(cell(plot, REVIEW)).strip().lower()
    return value if value in (ACCEPTED, EXCLUDED) else None


def written(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def plot_name(plot: QgsFeature) -> str:
    """Never the feature's number in a plot id's clothes."""
    label = cell(plot, find_id_field(plot.fields().names()))
    return f"plot without an id (feature {plot.id()})" if label is None else f"plot {written(label)}"


def without_outlines(layer: QgsVectorLayer) -> Iterator[QgsFeature]:
    yield from layer.getFeatures(QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry))


class Queue:
    """Deciding a plot does not move it, so that Previous leads back to it."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.position = 0

    @property
    def current(self) -> int | None:
        return self.ids[self.position] if self.ids else None

    def sort(self, plots: list[QgsFeature], column: str, lowest_first: bool) -> None:
        """Undecided plots first; then by the column, with empty cells last; then flagged plots; then as they came."""

        def rank(plot: QgsFeature) -> tuple[bool, float, bool]:
            value = cell(plot, column)
            urgency = math.inf if value is None else value if lowest_first else -value
            return decision(plot) is not None, urgency, cell(plot, FLAG) is None

        self.ids, self.position = [plot.id() for plot in sorted(plots, key=rank)], 0

    def go_to(self, plot_id: int | None) -> None:
        if plot_id in self.ids:
            self.position = self.ids.index(plot_id)

    def step(self, places: int) -> bool:
        """False at either end."""
        possible = 0 <= self.position + places < len(self.ids)
        self.position += places * possible
        return possible

    def from_here(self) -> list[int]:
        """The current plot, those after it, and then those before it, nearest first."""
        return self.ids[self.position :] + self.ids[: self.position][::-1]
