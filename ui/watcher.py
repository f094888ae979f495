"""Noticing that a layer has changed, or that layers have come or gone."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtBoundSignal, pyqtSignal

EDITS = (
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
)
SELECTION = ("selectionChanged",)


class LayerWatcher(QObject):
    """Signals once for each burst of changes, when it is over."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject, changes: tuple[str, ...] = EDITS + SELECTION) -> None:
        super().__init__(parent)
        self._changes = changes
        self._layers: list[QgsMapLayer] = []
        self._soon = QTimer(self, singleShot=True, timeout=self.changed)
        QgsProject.instance().layersAdded.connect(self.notice)
        QgsProject.instance().layersRemoved.connect(self.notice)

    def watch(self, *layers: QgsMapLayer | None) -> None:
        self._soon.stop()
        for signal in self._signals():
            signal.disconnect(self.notice)
        self._layers = [layer for layer in layers if layer is not None]
        for signal in self._signals():
            signal.connect(self.notice)

    def _signals(self) -> list[pyqtBoundSignal]:
        alive = [layer for layer in self._layers if not sip.isdeleted(layer)]
        return [getattr(layer, change) for layer in alive for change in self._changes if hasattr(layer, change)]

    def notice(self) -> None:
        self._soon.start()
