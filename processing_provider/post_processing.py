"""Styling a result when QGIS loads it."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingLayerPostProcessorInterface

Style = Callable[[QgsMapLayer], None]

# QGIS calls a post-processor only if Python still holds it.
_waiting: dict[str, _Styler] = {}


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._style(layer)


def style_when_loaded(context: QgsProcessingContext, destination: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(destination):
        _waiting[destination] = _Styler(style)
        context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_waiting[destination])
