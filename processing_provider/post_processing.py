"""Styling a result when QGIS loads it."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingLayerPostProcessorInterface

from .styles import MODEL_PROPERTY

Style = Callable[[QgsMapLayer], None]

# QGIS calls a post-processor only if Python still holds it.
_waiting: dict[str, _Styler] = {}


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style, model: str | None) -> None:
        super().__init__()
        self._style, self._model = style, model

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if self._model:
            layer.setCustomProperty(MODEL_PROPERTY, self._model)
        self._style(layer)


def style_when_loaded(context: QgsProcessingContext, destination: str, style: Style, model: str | None) -> None:
    if context.willLoadLayerOnCompletion(destination):
        _waiting[destination] = _Styler(style, model)
        context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_waiting[destination])
