"""Colouring plots by any numeric column."""

from __future__ import annotations

from qgis.core import Qgis, QgsFieldProxyModel, QgsVectorLayer
from qgis.gui import QgsFieldComboBox
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QGroupBox, QHBoxLayout

from ..processing_provider.layers import flight_dates
from ..processing_provider.styles import COLUMN_PROPERTY, DATE_PROPERTY, colour_plots, legend
from .histogram import Histogram
from .widgets import layer_box, narrow

_CHANGES = ("updatedFields", "layerModified", "afterRollBack", "subsetStringChanged", "styleChanged")


class ColourPanel(QGroupBox):
    """Choosing a layer only shows how it is coloured. Its style changes when the user chooses a column or a date."""

    def __init__(self) -> None:
        super().__init__("Map")
        self.layer = layer_box(Qgis.LayerFilter.PolygonLayer)
        self.column = narrow(QgsFieldComboBox())
        self.column.setFilters(QgsFieldProxyModel.Filter.Numeric)
        self.column.setAllowEmptyFieldName(True)
        self.date = QComboBox()
        self.histogram = Histogram()
        row, form = QHBoxLayout(), QFormLayout(self)
        row.addWidget(self.column, stretch=1)
        row.addWidget(self.date)
        form.addRow("Layer", self.layer)
        form.addRow("Colour by", row)
        form.addRow(self.histogram)
        self.layer.layerChanged.connect(self._show_layer)
        self.column.activated.connect(self._recolour)
        self.date.activated.connect(self._recolour)
        # Follows edits, filters and changes of source, once each burst of them is over.
        self._refresh = QTimer(self, singleShot=True, interval=100, timeout=self._show_layer)
        self._watched: QgsVectorLayer | None = None
        self._show_layer()

    def show_result(self, layer: QgsVectorLayer) -> None:
        self.layer.setLayer(layer)
        self._show_layer()

    def _show_layer(self) -> None:
        layer = self.layer.currentLayer()
        self._watch(layer)
        self.column.setLayer(layer)
        self.date.clear()
        if layer is not None:
            self.column.setField(layer.customProperty(COLUMN_PROPERTY, ""))
            self.date.addItems(flight_dates(layer))
            self.date.setCurrentText(layer.customProperty(DATE_PROPERTY, ""))
        self.date.setVisible(self.date.count() > 0)
        self._show_legend()

    def _watch(self, layer: QgsVectorLayer | None) -> None:
        if self._watched is not None and not sip.isdeleted(self._watched):
            for change in _CHANGES:
                getattr(self._watched, change).disconnect(self._refresh_soon)
        self._watched = layer
        if layer is not None:
            for change in _CHANGES:
                getattr(layer, change).connect(self._refresh_soon)

    def _refresh_soon(self) -> None:
        if self.isVisible():  # or it would read the layer at every step on the Season page
            self._refresh.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_layer()

    def _recolour(self) -> None:
        if column := self.column.currentField():
            colour_plots(self.layer.currentLayer(), column, self.date.currentText())
        self._show_legend()

    def _show_legend(self) -> None:
        layer, column = self.layer.currentLayer(), self.column.currentField()
        self.histogram.show_legend(legend(layer, column, self.date.currentText()) if column else None)
