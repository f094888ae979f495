"""How plots look on the map."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsPalLayerSettings,
    QgsProject,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..core.columns import DATE, find_id_field
from .colour_scale import ColourClass, colour_classes, diverging_classes
from .layers import flight_dates, has_outlines, plain_value

NO_VALUE = "no value"
NO_VALUE_COLOUR = "#d9d9d9"
# Kept with the layer: the column and date that colour it, the model that scored it, and its traits' scales.
COLUMN_PROPERTY, DATE_PROPERTY, MODEL_PROPERTY = "plotscore/column", "plotscore/date", "plotscore/model"
EACH_DATE_PROPERTY = "plotscore/scale_each_date"
_SCALE_PROPERTY = "plotscore/scale/"
_DIFFERENCES = r"error|.+_(trend|residual)"  # columns whose sign matters


@dataclass(frozen=True)
class Legend:
    classes: list[ColourClass]
    counts: list[int]
    without_value: int


def colour_scores(layer: QgsVectorLayer, columns: Sequence[str], lowest: float, highest: float) -> None:
    """Colour by the first column, and remember that all of them are on the trait's scale."""
    for column in columns:
        layer.setCustomProperty(_SCALE_PROPERTY + column, f"{lowest!r} {highest!r}")
    colour_plots(layer, columns[0])


def colour_plots(
    layer: QgsVectorLayer, column: str, date: str | None = None, classes: Sequence[ColourClass] | None = None
) -> None:
    """A layer with a row per plot and flight shows one date: by default, the middle one of those with values."""
    if not has_outlines(layer):
        return
    date = date or _default_date(layer, column)
    name = QgsExpression.quotedColumnRef(column)
    root = QgsRuleBasedRenderer.Rule(None)
    heading = root
    if date:  # under the date's rule, rows of other dates are tested only once, and the map is drawn much faster
        heading = QgsRuleBasedRenderer.Rule(None, filterExp=_on_date(date), label=f"{column} on {date}")
        root.appendChild(heading)

    def add_rule(symbol: QgsFillSymbol, label: str, *tests: str) -> None:
        heading.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=" AND ".join(tests), label=label))

    for one in legend(layer, column, date).classes if classes is None else classes:
        edges = [
            f"{name} {test} {edge!r}" for test, edge in ((">=", one.lower), ("<", one.upper)) if math.isfinite(edge)
        ]
        label = one.label if date else f"{column} {one.label}"
        add_rule(_filled(one.colour.name()), label, *edges or [f"{name} IS NOT NULL"])
    add_rule(_hatched(), NO_VALUE, f"{name} IS NULL")
    layer.setCustomProperty(COLUMN_PROPERTY, column)
    layer.setCustomProperty(DATE_PROPERTY, date or "")
    if (node := QgsProject.instance().layerTreeRoot().findLayer(layer)) is not None:
        node.setCustomProperty("expandedLegendNodes", [heading.ruleKey()])
    layer.setRenderer(QgsRuleBasedRenderer(root))
    if node is not None and node.isExpanded():  # QGIS shows the entry closed if it had only one symbol before
        node.setExpanded(False)
        node.setExpanded(True)
    layer.triggerRepaint()


def legend(layer: QgsVectorLayer, column: str, date: str | None) -> Legend:
    values = _values(layer, column, date)
    numbers = _finite(values)
    in_scale = _finite(_values(layer, column, None)) if date and has_one_scale(layer) else numbers
    classes = classes_for(layer, column, in_scale)
    counts = [sum(one.lower <= value < one.upper for value in numbers) for one in classes]
    return Legend(classes, counts, len(values) - len(numbers))


def classes_for(layer: QgsVectorLayer, column: str, numbers: Sequence[float]) -> list[ColourClass]:
    """Over the trait's own scale if the layer remembers one, and otherwise over the numbers."""
    scale = [float(end) for end in layer.customProperty(_SCALE_PROPERTY + column, "").split()]
    if not (ends := scale or numbers):
        return []
    if re.fullmatch(_DIFFERENCES, column):
        return diverging_classes(max(map(abs, ends)))
    return colour_classes(min(ends), max(ends))


def has_one_scale(layer: QgsVectorLayer) -> bool:
    """Whether a colour means the same on every date."""
    return not layer.customProperty(EACH_DATE_PROPERTY, "")


def outline_plots(layer: QgsVectorLayer) -> None:
    outline = QgsFillSymbol.createSimple({"style": "no", "outline_color": "#ffd400", "outline_width": "0.25"})
    layer.setRenderer(QgsSingleSymbolRenderer(outline))
    layer.triggerRepaint()


def outline_and_label(layer: QgsVectorLayer) -> None:
    _label(layer, find_id_field(layer.fields().names()), Qgis.LabelOverlapHandling.PreventOverlap)
    outline_plots(layer)


def number_the_walk(layer: QgsVectorLayer, column: str) -> None:
    """Filled, to stand out among the other plots, and each with its number even where the numbers crowd."""
    _label(layer, column, Qgis.LabelOverlapHandling.AllowOverlapIfRequired)
    layer.setRenderer(QgsSingleSymbolRenderer(_filled("255,212,0,170", outline_width=0.25)))
    layer.triggerRepaint()


def _label(layer: QgsVectorLayer, column: str, overlap: Qgis.LabelOverlapHandling) -> None:
    text = QgsTextFormat()
    text.setSize(8)
    text.setColor(QColor("black"))
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.7)
    labels = QgsPalLayerSettings()
    labels.fieldName = column
    labels.placementSettings().setOverlapHandling(overlap)
    labels.placement = Qgis.LabelPlacement.OverPoint
    labels.centroidWhole = True
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def _default_date(layer: QgsVectorLayer, column: str) -> str | None:
    dates = flight_dates(layer)
    middle_first = dates[len(dates) // 2 :] + dates[: len(dates) // 2][::-1]
    with_values = (date for date in middle_first if any(value is not None for value in _values(layer, column, date)))
    return next(with_values, dates[0] if dates else None)


def _values(layer: QgsVectorLayer, column: str, date: str | None) -> list[float | None]:
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    request.setSubsetOfAttributes([column, DATE], layer.fields())
    if date:
        request.setFilterExpression(_on_date(date))
    return [plain_value(feature[column]) for feature in layer.getFeatures(request)]


def _finite(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None and math.isfinite(value)]


def _on_date(date: str) -> str:
    return f"to_date({QgsExpression.quotedColumnRef(DATE)}) = to_date({QgsExpression.quotedString(date)})"


def _filled(colour: str, outline_width: float = 0.15) -> QgsFillSymbol:
    return QgsFillSymbol.createSimple(
        {"color": colour, "outline_color": "#202020", "outline_width": str(outline_width)}
    )


def _hatched() -> QgsFillSymbol:
    symbol = QgsFillSymbol.createSimple({"color": NO_VALUE_COLOUR, "outline_style": "no"})
    hatch = QgsFillSymbol.createSimple({"color": "#606060", "style": "diagonal_x", "outline_color": "#606060"})
    symbol.appendSymbolLayer(hatch.takeSymbolLayer(0))
    return symbol
