"""Rows of plots and dates on their way to the worker, and then as one feature for each plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.core import QgsFeature, QgsFields, QgsVectorLayer

from ..core.columns import EXCLUDED, REVIEW
from ..core.errors import listing
from ..core.number_text import parse_number
from .call import Call
from .layers import plain_value, without_outlines
from .plot_source import PlotSource


class LongSource(PlotSource):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._rows = [feature.attributes() for feature in self._features.values()]

    def for_worker(self, *columns: str) -> dict[str, Any]:
        sent = super().for_worker(*(name for name in columns if self.fields.lookupField(name) < 0))  # refuses those
        numbers = {self.fields.lookupField(name) for name in columns if name}
        return {**sent, "columns": {self.fields[number].name(): self._column(number) for number in numbers}}

    def missed(self, layer: QgsVectorLayer | None, traits: Sequence[str], *when: str) -> dict[str, list[int]]:
        """By trait, the selected rows whose date and trial have values somewhere in the whole layer."""
        places = [self.fields.lookupField(name) for name in when if name]
        numbers = {name: self.fields.lookupField(name) for name in traits}
        if layer is None or layer.featureCount() == len(self._rows) or -1 in (*places, *numbers.values()):
            return {}

        def occasion(row: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(plain_value(row[place]) for place in places)

        flown: dict[str, set[tuple[Any, ...]]] = {name: set() for name in traits}
        for feature in without_outlines(layer):
            row = feature.attributes()
            for name in (name for name, number in numbers.items() if _is_number(row[number])):
                flown[name].add(occasion(row))
        occasions = dict(zip(self._features, map(occasion, self._rows)))
        return {name: [key for key, one in occasions.items() if one in flown[name]] for name in traits}

    def collapse(self, call: Call, result: Mapping[str, Any], always: Sequence[str], never: Sequence[str]) -> None:
        """Keep one feature for each plot, with the columns in which no plot has two different values."""
        members: list[list[int]] = [[] for _ in result["table"]["keys"]]
        for row, plot in enumerate(result["plot_of_row"]):
            if plot >= 0:
                members[plot].append(row)
        forced = set(map(self.fields.lookupField, (*always, REVIEW)))
        dropped = {*map(self.fields.lookupField, never), self.flag_field}  # the worker has gathered the flags
        fields, varying = QgsFields(), []
        sources: dict[int, list[int]] = {}  # by column, the row from which each plot takes it
        for number, field in enumerate(self.fields):
            if number in dropped:
                continue
            if (rows := self._steady_rows(number, members, number in forced)) is None:
                varying.append(field.name())
            else:
                sources[number] = rows
                fields.append(field)
        if varying:
            call.feedback.pushInfo(f"Left out, as they vary from date to date: {listing(varying, 20)}.")
        features, plots = list(self._features.values()), {}
        for plot, key in enumerate(result["table"]["keys"]):
            plots[key] = QgsFeature(fields, key)
            outlined = next((row for row in members[plot] if features[row].hasGeometry()), members[plot][0])
            plots[key].setGeometry(features[outlined].geometry())
            plots[key].setAttributes([self._rows[rows[plot]][number] for number, rows in sources.items()])
        self.fields, self._features = fields, plots

    def _steady_rows(self, number: int, members: Sequence[Sequence[int]], forced: bool) -> list[int] | None:
        """For each plot, a row where this column is filled in; or None if it varies within a plot."""
        cells, found = self._column(number), []
        is_review = number == self.fields.lookupField(REVIEW)
        for rows in members:
            filled = [row for row in rows if cells[row] not in (None, "")] or rows
            if not forced and any(cells[row] != cells[filled[0]] for row in filled[1:] if filled is not rows):
                return None
            excluding = [row for row in filled if is_review and str(cells[row]).strip().lower() == EXCLUDED]
            found.append((excluding or filled)[0])
        return found

    def _column(self, number: int) -> list[Any]:
        return [plain_value(row[number]) for row in self._rows]


def _is_number(cell: Any) -> bool:
    try:
        parse_number(str(cell))
    except ValueError:
        return False
    return True
