"""Noticing that a layer has changed, or that layers have come or gone."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtBoundSignal, pyqtSignal

_CHANGES = (
    "dataChanged",
    "dataSourceChanged",
    "crsChanged",
    "updatedFields",
    "layerModified",
    "attributeValueChanged",
    "geometryChanged",
    "featureAdded",
    "featureDeleted",
    "afterCommitChanges",
    "afterRollBack",
    "editingStopped",
    "subsetStringChanged",
    "selectionChanged",
)


class LayerWatcher(QObject):
    """Signals once for each burst of changes, when it is over."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._layers: list[QgsMapLayer] = []
        self._soon = QTimer(self, singleShot=True, timeout=self.changed)
        QgsProject.instance().layersAdded.connect(self._notice)
        QgsProject.instance().layersRemoved.connect(self._notice)

    def watch(self, *layers: QgsMapLayer | None) -> None:
        self._soon.stop()
        for signal in self._signals():
            signal.disconnect(self._notice)
        self._layers = [layer for layer in layers if layer is not None]
        for signal in self._signals():
            signal.connect(self._notice)

    def _signals(self) -> list[pyqtBoundSignal]:
        alive = [layer for layer in self._layers if not sip.isdeleted(layer)]
        return [getattr(layer, change) for layer in alive for change in _CHANGES if hasattr(layer, change)]

    def _notice(self) -> None:
        self._soon.start()
