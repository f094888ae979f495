"""Keeping the plot under review in the middle of the map, and marking it there."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsRubberBand

from ..widgets import outline_band
from .strip_view import OUTLINE_COLOUR

# The user's own zoom is kept while the map is between so many plots across.
_FEWEST_ACROSS, _USUAL_ACROSS, _MOST_ACROSS = 1, 5, 25


class MapFollower:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self.mark: QgsRubberBand | None = None

    def highlight(self, layer: QgsVectorLayer, plot: QgsFeature) -> None:
        if self.mark is None:
            self.mark = outline_band(self._canvas, OUTLINE_COLOUR, 3)
        self.mark.setToGeometry(plot.geometry(), layer)

    def centre(self) -> None:
        """Bring the highlighted plot to the middle."""
        if self.mark is None or not self.mark.numberOfVertices():
            return
        plot, view = self.mark.asGeometry().boundingBox(), self._canvas.extent()
        size = max(plot.width(), plot.height())
        if size and not _FEWEST_ACROSS <= min(view.width(), view.height()) / size <= _MOST_ACROSS:
            self._canvas.setExtent(plot.buffered(size * (_USUAL_ACROSS - 1) / 2))
        else:
            self._canvas.setCenter(plot.center())
        self._canvas.refresh()

    def clear(self) -> None:
        if self.mark is not None:
            self._canvas.scene().removeItem(self.mark)
            self.mark = None
