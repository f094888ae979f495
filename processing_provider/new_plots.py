"""What the algorithms that make plots share: how the plots are numbered, and writing them as a new layer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPalLayerSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..core.errors import PlotScoreError
from ..core.plots.numbering import ORDERS, Numbering
from . import parameters as p
from .call import Call
from .job_runner import Cancelled
from .plot_source import _TYPES
from .styles import outline_plots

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
    (shapes,) = (column["values"] for column in table["columns"] if column["kind"] == "geometry")
    columns = [column for column in table["columns"] if column["kind"] != "geometry"]
    fields = QgsFields()
    for column in columns:
        fields.append(QgsField(column["name"], _TYPES[column["kind"]]))
    sink, destination = call.algorithm.parameterAsSink(
        call.parameters, p.OUTPUT, call.context, fields, Qgis.WkbType.Polygon, crs
    )
    if sink is None:
        raise PlotScoreError(call.algorithm.invalidSinkError(call.parameters, p.OUTPUT))
    features = []
    for row, shape in enumerate(shapes):
        if call.feedback.isCanceled():
            raise Cancelled
        feature, geometry = QgsFeature(fields), QgsGeometry()
        geometry.fromWkb(bytes.fromhex(shape))
        feature.setGeometry(geometry)
        feature.setAttributes([column["values"][row] for column in columns])
        features.append(feature)
    if not (sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert) and sink.flushBuffer()):
        raise PlotScoreError(f"The plots could not be written to {destination}: {sink.lastError()}")
    call.style(destination, outline_and_label)
    return str(destination)


def outline_and_label(layer: QgsVectorLayer) -> None:
    text = QgsTextFormat()
    text.setSize(8)
    text.setColor(QColor("black"))
    text.buffer().setEnabled(True)
    text.buffer().setSize(0.7)
    labels = QgsPalLayerSettings()
    labels.fieldName = "plot_id"
    labels.placement = Qgis.LabelPlacement.OverPoint
    labels.centroidWhole = True
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    outline_plots(layer)
