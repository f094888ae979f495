"""Where a model sees its trait, from the map that 'Explain a model' makes, as a tint over a plot's pictures."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qgis.core import (
    QgsColorRampShader,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRectangle,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform

from ...core.imagery.strip import Placement, changed_at
from ...processing_provider.layers import file_of
from ..result_rasters import result_tags

# Cyan, which no crop, soil or rust has.
CLEAR, STRONGEST = QColor(0, 210, 255, 0), QColor(0, 210, 255, 165)
_SIDE = 200  # pixels


@dataclass(frozen=True)
class Overlay:
    layer_id: str
    trait: str
    lowest: float
    highest: float

    def tint(self, place: Placement, crs: QgsCoordinateReferenceSystem) -> QImage:
        """An image of the same ground as the pictures at `place`, which is in `crs`."""
        image = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        layer = QgsProject.instance().mapLayer(self.layer_id)
        if layer is None or not layer.isValid():
            return image
        to_raster = QgsCoordinateTransform(crs, layer.crs(), QgsProject.instance())
        try:
            corners = [to_raster.transform(corner) for corner in _corners(place)]
        except QgsCsException:
            return image
        xs, ys = [corner.x() for corner in corners], [corner.y() for corner in corners]
        window = QgsRectangle(min(xs), min(ys), max(xs), max(ys))
        in_window = [
            QPointF((x - min(xs)) / window.width() * _SIDE, (max(ys) - y) / window.height() * _SIDE)
            for x, y in zip(xs, ys)
        ]
        in_image = [QPointF(0, 0), QPointF(_SIDE, 0), QPointF(_SIDE, _SIDE), QPointF(0, _SIDE)]
        turn = QTransform()
        QTransform.quadToQuad(QPolygonF(in_window), QPolygonF(in_image), turn)
        painter = QPainter(image)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(turn)
        painter.drawImage(0, 0, self._coloured(layer, window))
        painter.end()
        return image

    def _coloured(self, layer: QgsRasterLayer, window: QgsRectangle) -> QImage:
        """On the trait's scale, however the layer is styled on the map."""
        colours, shader = QgsColorRampShader(self.lowest, self.highest), QgsRasterShader()
        ends = (self.lowest, CLEAR), (self.highest, STRONGEST)
        colours.setColorRampItemList([QgsColorRampShader.ColorRampItem(*end) for end in ends])
        shader.setRasterShaderFunction(colours)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        block = renderer.block(1, window, _SIDE, _SIDE)
        return block.image().copy()


def newest_overlay() -> Overlay | None:
    """Of the explanation whose file was written last; and of the topmost layer, if that file is open twice."""
    found = []
    for layer in QgsProject.instance().layerTreeRoot().layerOrder():
        tags = result_tags(layer)
        if tags.get("PLOTSCORE_RESULT") != "explanation" or (file := file_of(layer)) is None:
            continue
        try:
            lowest, highest = float(tags["LOWEST"]), float(tags["HIGHEST"])
        except (KeyError, ValueError):
            continue
        if 0 < highest - lowest < math.inf:
            trait = layer.dataProvider().bandDescription(1) or layer.name()
            found.append((changed_at(file), Overlay(layer.id(), trait, lowest, highest)))
    return max(found, key=lambda one: one[0])[1] if found else None


def _corners(place: Placement) -> list[QgsPointXY]:
    """Clockwise from the top left."""
    steps = (0, 0), (place.length, 0), (place.length, place.width), (0, place.width)
    x, y = place.top_left
    return [QgsPointXY(x + east, y + north) for east, north in (place.shift(*step) for step in steps)]
