"""Writing an algorithm's OUTPUT layer, and keeping it from replacing an input."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsProviderRegistry,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.errors import PlotScoreError
from .call import Call, file_of
from .job_runner import Cancelled
from .parameters import OUTPUT

# By the kinds of column in the worker's tables.
FIELD_TYPES = {
    "number": QMetaType.Type.Double,
    "integer": QMetaType.Type.Int,
    "date": QMetaType.Type.QDate,
    "text": QMetaType.Type.QString,
}


def geometry_from(hex_wkb: str) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(bytes.fromhex(hex_wkb))
    return geometry


def write_output(
    call: Call,
    fields: QgsFields,
    kind: Qgis.WkbType,
    crs: QgsCoordinateReferenceSystem,
    rows: Iterable[tuple[QgsGeometry, list[Any]]],
) -> str:
    """Write each geometry with its attributes, and return where they went."""
    sink, destination = call.algorithm.parameterAsSink(call.parameters, OUTPUT, call.context, fields, kind, crs)
    if sink is None:
        raise PlotScoreError(call.algorithm.invalidSinkError(call.parameters, OUTPUT))

    def add(geometry: QgsGeometry, attributes: list[Any]) -> bool:
        if call.feedback.isCanceled():
            raise Cancelled
        feature = QgsFeature(fields)
        feature.setGeometry(geometry)
        feature.setAttributes(attributes)
        return bool(sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert))

    if not (all(add(*row) for row in rows) and sink.flushBuffer()):
        raise PlotScoreError(f"The result could not be written to {destination}: {sink.lastError()}")
    return str(destination)


def output_destination(call: Call) -> str:
    """Where OUTPUT will go, found without creating it."""
    value = call.parameters.get(OUTPUT)
    sink = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
    return str(call.algorithm.parameterAsString({OUTPUT: sink}, OUTPUT, call.context)) if sink else ""


def refuse_overwriting(call: Call, path: Path | None, content: str, table: str | None = None) -> None:
    """Another table of the same GeoPackage may be written, but not the whole file or `table` itself."""
    destination, other_table = output_destination(call), None
    if destination.startswith("ogr:"):
        uri = QgsDataSourceUri(destination[len("ogr:") :])
        destination, other_table = uri.database(), uri.table()
    is_same_file = path and destination and Path(destination).resolve() == path.resolve()
    if path and is_same_file and (not other_table or other_table.lower() == (table or path.stem).lower()):
        raise PlotScoreError(f"{path.name} holds {content}. Choose another name for the output.")


def refuse_overwriting_layer(call: Call, name: str) -> None:
    if (layer := call.layer(name)) is not None:
        table = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("layerName")
        refuse_overwriting(call, file_of(layer), f"the {name.lower()}", table)
