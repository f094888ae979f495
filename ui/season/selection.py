"""Noticing which plot the user has just selected, in a result or in the plots that lie under it."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsMapLayer, QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..watcher import SELECTION, LayerWatcher


class SelectionFollower(QObject):
    selected = pyqtSignal(QgsVectorLayer, QgsFeature)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._layers: list[QgsVectorLayer] = []
        self._earlier: dict[str, set[int]] = {}  # by layer id
        self._watcher = LayerWatcher(self, SELECTION)
        self._watcher.changed.connect(self._look)

    def follow(self, *layers: QgsMapLayer | None) -> None:
        """Should the selection have changed in several of them, the last has its way."""
        self._layers = [one for one in dict.fromkeys(layers) if isinstance(one, QgsVectorLayer) and one.isSpatial()]
        self._watcher.watch(*self._layers)
        self._look()

    def _look(self) -> None:
        for layer in (layer for layer in self._layers if not sip.isdeleted(layer)):
            now = set(layer.selectedFeatureIds())
            before, self._earlier[layer.id()] = self._earlier.get(layer.id(), set()), now
            if now != before and (new := now if len(now) == 1 else now - before):
                self.selected.emit(layer, layer.getFeature(min(new)))
