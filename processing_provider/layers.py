"""Reading any layer: its file, its values, and whether it holds each plot once or once for every flight."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt

from ..core.columns import DATE


def file_of(layer: QgsMapLayer) -> Path | None:
    path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    return Path(path).absolute() if path and Path(path).is_file() else None


def plain_value(value: Any) -> Any:
    """An attribute as JSON and CSV can hold it."""
    if type(value) in (int, float, str):  # nearly all, and much faster than asking QGIS
        return value
    if QgsVariantUtils.isNull(value):
        return None
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return value if isinstance(value, (int, float, str)) else str(value)


def written(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def has_outlines(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon


def without_outlines(layer: QgsVectorLayer) -> Iterator[QgsFeature]:
    yield from layer.getFeatures(QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry))


def flight_dates(layer: QgsVectorLayer) -> list[str]:
    """The dates of a result with a row per plot and flight; none for any other layer."""
    column = layer.fields().indexOf(DATE)
    if column < 0 or layer.fields()[column].type() != QMetaType.Type.QDate:
        return []
    dates = sorted(filter(None, map(plain_value, layer.uniqueValues(column))))
    # A field book's own date column varies from plot to plot; a result's has every plot on every date.
    first = list(layer.getFeatures(QgsFeatureRequest().setNoAttributes().setLimit(2 * len(dates) + 1)))
    if first and first[0].hasGeometry() and not _repeats_an_outline(first):  # the rows may be in order of date
        first = list(layer.getFeatures(QgsFeatureRequest(first[0].geometry().boundingBox()).setNoAttributes()))
    return dates if _repeats_an_outline(first) else []


def _repeats_an_outline(features: Sequence[QgsFeature]) -> bool:
    return len({bytes(feature.geometry().asWkb()) for feature in features}) < len(features)
