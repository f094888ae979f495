"""A layer's plots and their values over the season, read once so that stepping and choosing are instant."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, Qt

from ...core.choices import DEFAULT_TRIAL_FIELD
from ...core.columns import DATE, EXCLUDED, FLAG, REVIEW, find_id_field
from ...core.trial.season_columns import genotype_column
from ...processing_provider.layers import flight_dates, plain_value, written


@dataclass(eq=False)
class Plot:
    name: str
    trial: str
    line: str
    outline: QgsGeometry
    is_excluded: bool = False
    rows: dict[str, list[Any]] = field(default_factory=dict)  # attributes, by ISO date

    @property
    def key(self) -> tuple[str, str]:
        return self.trial, self.name

    @property
    def label(self) -> str:
        return " · ".join(filter(None, [self.name, self.line, self.trial]))


@dataclass(frozen=True)
class Spread:
    low: float  # a tenth of the plots are below this, and a tenth above `high`
    median: float
    high: float


class Series:
    """Of any layer of plots. One that holds each plot once has no dates."""

    def __init__(self, layer: QgsVectorLayer | None) -> None:
        self.plots: list[Plot] = []
        self.by_feature: dict[int, Plot] = {}
        self.lines: dict[str, list[Plot]] = {}  # by the first spelling of each name
        self.dates: list[str] = []
        self.traits: list[str] = []
        self._spreads: dict[tuple[str, str], dict[str, Spread]] = {}
        self._limits: dict[tuple[str, str], list[float]] = {}
        if layer is not None and layer.isValid():
            self._fields, self.dates = layer.fields(), flight_dates(layer)
            self._read(layer)
            keys = layer.primaryKeyAttributes()
            numeric = [one.name() for at, one in enumerate(self._fields) if one.isNumeric() and at not in keys]
            self.traits = [name for name in numeric if self.dates and name.lower() != "fid" and self._varies(name)]

    def curve(self, plot: Plot, trait: str) -> dict[str, float | None]:
        column = self._fields.indexOf(trait)
        return {date: _number(plot.rows[date][column]) for date in self.dates if date in plot.rows}

    def flag(self, plot: Plot, date: str) -> str:
        return _text(plot.rows[date], self._fields.lookupField(FLAG)) if date in plot.rows else ""

    def limits(self, trait: str, date: str = "") -> list[float]:
        """The lowest and highest value on one date, or on any. Empty if there is none."""
        if (trait, date) not in self._limits:
            values = self._values(self.plots, trait, [date] if date else self.dates)
            self._limits[trait, date] = [min(values), max(values)] if values else []
        return self._limits[trait, date]

    def same_line(self, plot: Plot) -> list[Plot]:
        return [other for other in self.lines.get(plot.line, []) if other is not plot]

    def replicates(self, plot: Plot) -> list[Plot]:
        return [other for other in self.same_line(plot) if other.trial == plot.trial and not other.is_excluded]

    def spread(self, trial: str, trait: str) -> dict[str, Spread]:
        """By date, over the trial's plots that were not excluded."""
        if (trial, trait) not in self._spreads:
            plots = [plot for plot in self.plots if plot.trial == trial and not plot.is_excluded]
            values = {date: self._values(plots, trait, [date]) for date in self.dates}
            self._spreads[trial, trait] = {date: _spread(some) for date, some in values.items() if some}
        return self._spreads[trial, trait]

    def plot_at(self, point: QgsPointXY, preferred_date: str) -> Plot | None:
        found = [plot for plot in self.plots if plot.outline.boundingBox().contains(point)]
        found = [plot for plot in found if plot.outline.contains(point)]
        return max(found, key=lambda plot: preferred_date in plot.rows, default=None)

    def _read(self, layer: QgsVectorLayer) -> None:
        names = self._fields.names()
        wanted = find_id_field(names), DEFAULT_TRIAL_FIELD, genotype_column(names), REVIEW, DATE
        id_at, trial_at, line_at, review_at, date_at = map(self._fields.lookupField, wanted)
        known: dict[object, Plot] = {}
        spellings: dict[str, str] = {}
        for feature in layer.getFeatures():
            row, outline = feature.attributes(), feature.geometry()
            name, trial = _text(row, id_at), _text(row, trial_at)
            date = row[date_at].toString(Qt.DateFormat.ISODate) if self.dates and type(row[date_at]) is QDate else ""
            key = (trial, name, bytes(outline.asWkb()))
            plot = known.get(key)
            if plot is None or date in plot.rows:
                line = _text(row, line_at)
                line = spellings.setdefault("".join(line.casefold().split()), line)
                plot = known[key] = Plot(name or f"feature {feature.id()}", trial, line, outline)
                self.plots.append(plot)
            plot.rows[date], self.by_feature[feature.id()] = row, plot
            plot.is_excluded |= _text(row, review_at).lower() == EXCLUDED
        self.plots.sort(key=lambda plot: (plot.trial, _in_natural_order(plot.name)))
        self.lines = {line: [] for line in sorted(spellings.values(), key=_in_natural_order) if line}
        for plot in self.plots:
            if plot.line:
                self.lines[plot.line].append(plot)

    def _varies(self, trait: str) -> bool:
        column = self._fields.indexOf(trait)
        return any(len({_number(row[column]) for row in plot.rows.values()}) > 1 for plot in self.plots)

    def _values(self, plots: Sequence[Plot], trait: str, dates: Sequence[str]) -> list[float]:
        column = self._fields.indexOf(trait)
        cells = (_number(plot.rows[date][column]) for plot in plots for date in dates if date in plot.rows)
        return [cell for cell in cells if cell is not None]


def _spread(values: Sequence[float]) -> Spread:
    tenths = statistics.quantiles(values, n=10, method="inclusive") if len(values) > 1 else [values[0]] * 9
    return Spread(tenths[0], tenths[4], tenths[8])


def _number(cell: Any) -> float | None:
    return cell if isinstance(cell, (int, float)) and math.isfinite(cell) else None


def _text(row: Sequence[Any], column: int) -> str:
    cell = None if column < 0 else plain_value(row[column])
    return "" if cell is None else written(cell).strip()


def _in_natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
