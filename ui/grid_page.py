"""The dock's page for drawing plots: click the corners, watch the preview, and create the layer."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsPointXY,
    QgsProject,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from ..core import limits
from ..core.errors import PlotScoreError
from ..core.plots.layout import Layout, lay_out
from ..core.plots.ruler import Point
from ..processing_provider.algorithms.create_grid import CORNERS, SIDE, SUMMARY
from ..processing_provider.parameters import OUTPUT
from .corner_tool import CornerTool
from .design_panel import DesignPanel
from .grid_preview import GridPreview
from .map_ruler import map_ruler
from .runner import HOW_TO_KEEP, Finished, Runner, new_layer
from .trial_panel import TrialPanel
from .widgets import Message, main_button

_MOST_PREVIEWED = 20_000  # plots; more would make QGIS stall at every move of the mouse
_START = "Press Click corners, and click the trial's four outer corners on the map."
_NEXT_STEP = (
    "Click the trial's outer corner at plot 1.",
    "Click the outer corner at the far end of plot 1's row.",
    "Click the next corner round the trial. Or stop at two, and give the plot length.",
    "Click the last corner.",
    "Drag a corner to move it. Backspace or a right click undoes.",
)


class GridPage(QWidget):
    TITLE = "Draw"

    def __init__(self, iface: QgisInterface, trial: TrialPanel, runner: Runner) -> None:
        super().__init__()
        self._canvas, self._trial, self._runner = iface.mapCanvas(), trial, runner
        self.tool, self.preview, self.design = CornerTool(self._canvas), GridPreview(self._canvas), DesignPanel()
        self._pan = iface.actionPan()
        self.corners_button = QPushButton("Click corners", checkable=True)
        self.undo_button, self.clear_button = QPushButton("Undo"), QPushButton("Clear")
        self.hint, self.status = Message(), Message()
        self.hint.keep_room(2)
        self.create_button = main_button("Create")
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.corners_button, stretch=1)
        row.addWidget(self.undo_button)
        row.addWidget(self.clear_button)
        layout.addLayout(row)
        for widget in (self.hint, self.design, self.create_button, self.status):
            layout.addWidget(widget)
        layout.addStretch()

        self.corners_button.clicked.connect(self._use_tool)
        self.undo_button.clicked.connect(self.tool.undo)
        self.clear_button.clicked.connect(self.tool.clear)
        self.create_button.clicked.connect(self._create)
        QgsProject.instance().cleared.connect(self.tool.forget)
        self._soon = QTimer(self, singleShot=True, timeout=self._update)  # one update for a burst of mouse moves
        tool = self.tool
        for signal in (tool.changed, tool.activated, tool.deactivated, self.design.changed, runner.busyChanged):
            signal.connect(self._update_soon)
        self._update()

    def close_down(self) -> None:
        """Take off the map all that the page put there."""
        self._use_tool(False)
        self._soon.timeout.disconnect()
        self._canvas.scene().removeItem(self.preview)
        self.tool.deleteLater()

    def showEvent(self, event: QShowEvent) -> None:
        self.preview.show()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # not when QGIS is merely minimised
            self.preview.hide()
            self._use_tool(False)

    def _use_tool(self, wanted: bool) -> None:
        if wanted:
            self._canvas.setMapTool(self.tool)
        elif self._canvas.mapTool() is self.tool:
            self._pan.trigger()

    def _update_soon(self) -> None:
        self._soon.start()

    def _update(self) -> None:
        corners, is_active = self.tool.corners, self._canvas.mapTool() is self.tool
        points = [*corners, self.tool.pointer] if self.tool.pointer and len(corners) < 4 else list(corners)
        # The pointer stands in for the corner that would complete a layout.
        layout, problem = self._try(points if len(points) in (2, 4) else corners)
        self.preview.display(points, layout)
        summary, warning = (layout.summary, layout.warning) if layout else ("", "")
        self.status.say(problem or " ".join(filter(None, [summary, warning])), is_error=bool(problem or warning))
        self.hint.setText(_NEXT_STEP[len(corners)] if is_active or len(corners) == 4 else _START)
        self.corners_button.setChecked(is_active)
        self.undo_button.setEnabled(self.tool.can_undo)
        self.clear_button.setEnabled(bool(corners))
        self.design.boxes[SIDE].setEnabled(len(corners) <= 2)
        self.create_button.setEnabled(layout is not None and len(corners) in (2, 4) and not self._runner.is_busy)

    def _try(self, points: list[Point]) -> tuple[Layout | None, str]:
        """The layout, or what is wrong. Neither, while there are merely too few corners."""
        try:
            design, numbering = self.design.settings()
            if len(points) != 4 and not (len(points) == 2 and design.plot_length):
                return None, ""
            sown = design.along_row().count * design.across_rows().count
            limits.refuse_beyond(sown, _MOST_PREVIEWED, "plots to preview", "Use 'Create a plot grid' in the toolbox.")
            return lay_out(points, design, numbering, map_ruler(self.tool.crs, points[0])), ""
        except PlotScoreError as error:
            return None, str(error)

    def _create(self) -> None:
        # Kept on the page, since the task does not keep it alive.
        self._corners = QgsMemoryProviderUtils.createMemoryLayer(
            "corners", QgsFields(), Qgis.WkbType.MultiPoint, self.tool.crs
        )
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromMultiPointXY([QgsPointXY(*corner) for corner in self.tool.corners]))
        self._corners.dataProvider().addFeature(feature)
        parameters = {**self.design.parameters(), CORNERS: self._corners, OUTPUT: new_layer("Plots")}
        self._runner.start("creategrid", parameters, "Drawing the plots…", self._created)

    def _created(self, finished: Finished) -> str:
        (layer,) = finished.layers
        self._trial.choose_plots(layer)
        self._use_tool(False)
        self.tool.clear()
        return f"{finished.results[SUMMARY]} {HOW_TO_KEEP}"
