"""The Season page's things on the map: outlines round a plot and its line, and the tool that picks a plot."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsGeometry, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsMapToolEmitPoint, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QToolButton

from ..widgets import outline_band
from .chart import PLOT_COLOUR, REPLICATE_COLOUR
from .series import Plot


class Marks:
    """Drawn over the map, so that the layer's selection and style stay as they are."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self.bands: list[QgsRubberBand] = []

    def show(self, layer: QgsVectorLayer, plot: Plot, others: Sequence[Plot]) -> None:
        self.clear()
        for plots, colour, width in ((others, REPLICATE_COLOUR, 2), ([plot], PLOT_COLOUR, 3)):
            if outlines := [one.outline for one in plots if not one.outline.isEmpty()]:
                band = outline_band(self._canvas, colour, width)
                band.setToGeometry(QgsGeometry.collectGeometry(outlines), layer.crs())
                self.bands.append(band)

    def clear(self) -> None:
        while self.bands:
            self._canvas.scene().removeItem(self.bands.pop())


class Picker(QToolButton):
    """While it is down, a click on the map goes to `tool`. Afterwards the user gets their own tool back."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(text="Pick on map", checkable=True)
        self.setToolTip("Click plots on the map, without changing the selection")
        self._canvas, self.tool = canvas, QgsMapToolEmitPoint(canvas)
        self._earlier: QgsMapTool | None = None
        self.tool.deactivated.connect(self._pop_up)
        self.clicked.connect(self._switch)

    def put_down(self) -> None:
        if self._canvas.mapTool() is self.tool:
            self._canvas.unsetMapTool(self.tool)
            if self._earlier is not None and not sip.isdeleted(self._earlier):
                self._canvas.setMapTool(self._earlier)

    def _switch(self, is_down: bool) -> None:
        if is_down:
            self._earlier = self._canvas.mapTool()
            self._canvas.setMapTool(self.tool)
        else:
            self.put_down()

    def _pop_up(self) -> None:
        self.setChecked(False)
