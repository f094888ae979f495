"""How the plots to score by eye look on the map."""

from __future__ import annotations

from qgis.core import Qgis, QgsFillSymbol, QgsSingleSymbolRenderer, QgsVectorLayer, QgsVectorLayerSimpleLabeling

from .styles import outline_and_label


def number_the_walk(layer: QgsVectorLayer, column: str) -> None:
    """Filled, to stand out among the other plots, and each with its number even where the numbers crowd."""
    outline_and_label(layer)
    labels = layer.labeling().settings()
    labels.fieldName = column
    labels.placementSettings().setOverlapHandling(Qgis.LabelOverlapHandling.AllowOverlapIfRequired)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    fill = QgsFillSymbol.createSimple({"color": "255,212,0,170", "outline_color": "#202020", "outline_width": "0.25"})
    layer.setRenderer(QgsSingleSymbolRenderer(fill))
