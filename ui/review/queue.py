"""The order in which plots are reviewed, and the place reached in it."""

from __future__ import annotations

import math

from qgis.core import QgsFeature, QgsProject, QgsVectorLayer

from ...core.columns import FLAG
from ...processing_provider.layers import flight_dates, has_outlines
from .cells import cell, decision

_DOUBTS = ("score_uncertainty", "score_error")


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


def doubts_elsewhere(reviewed: QgsVectorLayer) -> dict[str, QgsVectorLayer]:
    """Each column of a model's doubts that `reviewed` lacks, with the topmost plots that have it."""
    layers = list(filter(has_outlines, QgsProject.instance().layerTreeRoot().layerOrder()[::-1]))
    return {
        column: layer
        for column in _DOUBTS
        for layer in layers
        if column not in reviewed.fields().names() and column in layer.fields().names() and not flight_dates(layer)
    }
