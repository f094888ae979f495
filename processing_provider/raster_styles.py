"""How rasters look on the map."""

from __future__ import annotations

from qgis.core import (
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from .colour_scale import ramp


def show_true_colour(layer: QgsRasterLayer) -> None:
    """For a raster whose bands start blue, green, red. All get one stretch, which keeps the colours natural."""
    provider = layer.dataProvider()
    renderer = QgsMultiBandColorRenderer(provider, 3, 2, 1)
    white = 1.3 * provider.cumulativeCut(3, 0.02, 0.98, sampleSize=250_000)[1]
    for enhance in (
        renderer.setRedContrastEnhancement,
        renderer.setGreenContrastEnhancement,
        renderer.setBlueContrastEnhancement,
    ):
        stretch = QgsContrastEnhancement(provider.dataType(1))
        stretch.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        stretch.setMinimumValue(0)
        stretch.setMaximumValue(white)
        enhance(stretch)
    layer.setRenderer(renderer)


def colour_raster(layer: QgsRasterLayer, band: int, lowest: float, highest: float) -> None:
    colours = QgsColorRampShader(lowest, highest, ramp())
    colours.classifyColorRamp(band=-1)
    shader = QgsRasterShader(lowest, highest)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader)
    renderer.setClassificationMin(lowest)
    renderer.setClassificationMax(highest)
    layer.setRenderer(renderer)
    layer.triggerRepaint()


def colour_lodging(layer: QgsRasterLayer) -> None:
    """For a raster of severity. Standing crop is left clear, so that the orthomosaic shows through."""
    looks = {
        "standing": "#00ffffff",
        "leaning up to 30°": "#fed976",
        "leaning 30° to 60°": "#fd8d3c",
        "flat: over 60°": "#bd0026",
    }
    classes = [QgsPalettedRasterRenderer.Class(value, QColor(looks[name]), name) for value, name in enumerate(looks)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    layer.triggerRepaint()
