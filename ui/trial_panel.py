"""Choosing the plots and the flights."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QToolButton,
    QWidget,
)

from ..processing_provider.parameters import BANDS, FLIGHTS, PLOTS, RASTERS
from ..processing_provider.preselection import best_aligned, is_flights_table, likely_plots
from .result_rasters import result_tags
from .widgets import layer_box, open_algorithm_dialog


class TrialPanel(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.plots = layer_box(Qgis.LayerFilter.PolygonLayer)
        self.selected_only = QCheckBox("Selected plots only")
        self.flights: QgsMapLayerComboBox = layer_box(Qgis.LayerFilter.NoGeometry | Qgis.LayerFilter.RasterLayer)
        self.flights.setToolTip("A flights table, or the raster of a single flight")
        self.bands = QLineEdit(placeholderText="Band order, if unnamed: blue,green,red,…")
        more = QToolButton(text="Add", popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(more)
        catalog = menu.addAction("Catalogue a folder of flights…")
        catalog.triggered.connect(lambda: open_algorithm_dialog("catalogflights", {}))
        menu.addAction("Open a flights table…").triggered.connect(self._open_table)
        more.setMenu(menu)

        row, form = QHBoxLayout(), QFormLayout(self)
        row.addWidget(self.flights, stretch=1)
        row.addWidget(more)
        form.setContentsMargins(4, 0, 4, 0)
        form.addRow("Plots", self.plots)
        form.addRow("", self.selected_only)
        form.addRow("Flights", row)
        form.addRow(self.bands)
        self.plots.layerChanged.connect(self._update)
        self.flights.layerChanged.connect(self._update)
        QgsProject.instance().layersAdded.connect(self._leave_out_results)
        QgsProject.instance().layersAdded.connect(self._prefer_flights_table)
        self._leave_out_results()
        if (plots := likely_plots()) is not None:
            self.plots.setLayer(plots)
        self._prefer_flights_table(QgsProject.instance().mapLayers().values())
        self._update()

    def parameters(self) -> dict[str, Any]:
        """What has been chosen, as an algorithm's parameters."""
        plots, flights = self.plots.currentLayer(), self.flights.currentLayer()
        chosen: dict[str, Any] = {}
        if plots is not None:
            chosen[PLOTS] = QgsProcessingFeatureSourceDefinition(plots.id(), self.selected_only.isChecked())
        if isinstance(flights, QgsRasterLayer):
            chosen.update({RASTERS: [flights.id()], BANDS: self.bands.text()})
        elif flights is not None:
            chosen[FLIGHTS] = flights.id()
        return chosen

    def choose_plots(self, layer: QgsVectorLayer) -> None:
        """All of them, whatever is selected."""
        self.selected_only.setChecked(False)
        self.plots.setLayer(layer)

    @property
    def is_complete(self) -> bool:
        return self.plots.currentLayer() is not None and self.flights.currentLayer() is not None

    def _update(self) -> None:
        self.bands.setVisible(isinstance(self.flights.currentLayer(), QgsRasterLayer))
        self.changed.emit()

    def _leave_out_results(self) -> None:
        """A map of height, lodging or an explanation is no flight."""
        self.flights.setExceptedLayerList(list(filter(result_tags, QgsProject.instance().mapLayers().values())))

    def _prefer_flights_table(self, layers: Iterable[QgsMapLayer]) -> None:
        """Choose a flights table among the layers; one whose flights are aligned, if there is one."""
        if (table := best_aligned(filter(is_flights_table, layers))) is not None:
            self.flights.setLayer(table)

    def _open_table(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open a flights table", "", "Tables (*.csv *.xlsx *.ods *.gpkg)")
        if path:
            self.flights.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(path, Path(path).stem)))
