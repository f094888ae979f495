"""Colouring plots by any numeric column."""

from __future__ import annotations

from qgis.core import Qgis, QgsFieldProxyModel, QgsVectorLayer
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QGroupBox, QHBoxLayout

from ..processing_provider.layers import flight_dates
from ..processing_provider.styles import COLUMN_PROPERTY, DATE_PROPERTY, colour_plots, legend
from .histogram import Histogram
from .watcher import EDITS, LayerWatcher
from .widgets import layer_box, narrow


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
        self._watcher = LayerWatcher(self, (*EDITS, "styleChanged"))
        self._watcher.changed.connect(self._catch_up)
        self._show_layer()

    def show_result(self, layer: QgsVectorLayer) -> None:
        self.layer.setLayer(layer)
        self._show_layer()

    def _show_layer(self) -> None:
        layer = self.layer.currentLayer()
        self._watcher.watch(layer)
        self.column.setLayer(layer)
        self.date.clear()
        if layer is not None:
            self.column.setField(layer.customProperty(COLUMN_PROPERTY, ""))
            self.date.addItems(flight_dates(layer))
            self.date.setCurrentText(layer.customProperty(DATE_PROPERTY, ""))
        self.date.setVisible(self.date.count() > 0)
        self._show_legend()

    def _catch_up(self) -> None:
        if self.isVisible():  # or it would read the layer at every step on the Season page
            self._show_layer()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_layer()

    def _recolour(self) -> None:
        if column := self.column.currentField():
            colour_plots(self.layer.currentLayer(), column, self.date.currentText())
        self._show_legend()

    def _show_legend(self) -> None:
        layer, column = self.layer.currentLayer(), self.column.currentField()
        self.histogram.show_legend(legend(layer, column, self.date.currentText()) if column else None)
