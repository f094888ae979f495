"""Finding a model's doubts when they are in another layer than the one under review."""

from __future__ import annotations

from qgis.core import Qgis, QgsProject, QgsVectorLayer

from ...processing_provider.styles import flight_dates

_DOUBTS = ("score_uncertainty", "score_error")


def doubts_elsewhere(reviewed: QgsVectorLayer) -> dict[str, QgsVectorLayer]:
    """Each such column that `reviewed` lacks, with the topmost plots that have it. New results are put on top."""
    layers = [
        layer
        for layer in QgsProject.instance().layerTreeRoot().layerOrder()[::-1]
        if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon
    ]
    return {
        column: layer
        for column in _DOUBTS
        for layer in layers
        if column not in reviewed.fields().names() and column in layer.fields().names() and not flight_dates(layer)
    }
