"""The columns of the worker's tables, as QGIS's fields, values and geometries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.core import QgsField, QgsGeometry
from qgis.PyQt.QtCore import QDate, QMetaType, Qt

Column = Mapping[str, Any]  # its name, kind and values

FIELD_TYPES = {
    "number": QMetaType.Type.Double,
    "integer": QMetaType.Type.Int,
    "date": QMetaType.Type.QDate,
    "text": QMetaType.Type.QString,
}


def split_geometry(columns: Sequence[Column]) -> tuple[list[str] | None, list[Column]]:
    """The shapes, if there are any, and the other columns."""
    shapes = next((column["values"] for column in columns if column["kind"] == "geometry"), None)
    return shapes, [column for column in columns if column["kind"] != "geometry"]


def field_for(column: Column) -> QgsField:
    return QgsField(column["name"], FIELD_TYPES[column["kind"]])


def value_in(column: Column, row: int) -> Any:
    value = column["values"][row]
    return QDate.fromString(value, Qt.DateFormat.ISODate) if value and column["kind"] == "date" else value


def geometry_from(hex_wkb: str) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(bytes.fromhex(hex_wkb))
    return geometry
