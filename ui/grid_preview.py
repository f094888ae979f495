"""The corners, and the plots that they would give, painted over the map."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from ..core.plots.layout import Layout, Plot
from ..core.plots.ruler import Point, between

_PLOT_COLOUR, _BORDER_COLOUR, _CORNER_COLOUR = QColor("#00c8ff"), QColor("#c8c8c8"), QColor("#ff7a00")
_FIRST_PLOT_FILL = QColor(0, 200, 255, 130)
_LABEL_FILL = QColor(255, 255, 255, 215)
_CORNER_RADIUS = 8  # pixels
_MOST_BOLD = 500  # plots; thick lines are slow to paint, and would hide small plots
_MOST_LABELS = 400  # with more plots in view, only the outer ones are numbered


class GridPreview(QgsMapCanvasItem):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.points: Sequence[Point] = []
        self.layout: Layout | None = None
        self.labelled: list[Plot] = []  # those whose numbers were last painted

    def display(self, points: Sequence[Point], layout: Layout | None) -> None:
        self.points, self.layout = points, layout
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.rect())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        to_screen = self._to_screen()
        font = painter.font()
        font.setPointSizeF(8)
        painter.setFont(font)
        if self.layout:
            self._paint_plots(painter, to_screen, self.layout.plots)
            self._paint_numbers(painter, to_screen, [plot for plot in self.layout.plots if plot.plot_id is not None])
        self._paint_corners(painter, to_screen)

    def _to_screen(self) -> QTransform:
        centre, scale = self._canvas.center(), 1 / self._canvas.mapUnitsPerPixel()
        on_screen = self.toCanvasCoordinates(centre)
        transform = QTransform.fromTranslate(on_screen.x(), on_screen.y())
        return transform.rotate(self._canvas.rotation()).scale(scale, -scale).translate(-centre.x(), -centre.y())

    def _paint_plots(self, painter: QPainter, to_screen: QTransform, plots: Sequence[Plot]) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_FIRST_PLOT_FILL)
        painter.drawPolygon(_polygon(plots[0].corners, to_screen))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        width = 2 if len(plots) <= _MOST_BOLD else 1
        plot_pen, border_pen = QPen(_PLOT_COLOUR, width), QPen(_BORDER_COLOUR, width)
        for plot in plots:
            painter.setPen(border_pen if plot.plot_id is None else plot_pen)
            painter.drawPolygon(_polygon(plot.corners, to_screen))

    def _paint_numbers(self, painter: QPainter, to_screen: QTransform, plots: Sequence[Plot]) -> None:
        """As many numbers as fit. Those of the corner plots come first, since they show how the numbering runs."""
        last_row, last_col = max(plot.row for plot in plots), max(plot.col for plot in plots)
        metrics, view = painter.fontMetrics(), self.boundingRect()
        width, height = metrics.horizontalAdvance(str(plots[-1].plot_id)) + 2, metrics.ascent() + 1
        centres = [(plot, to_screen.map(QPointF(*between(plot.corners[0], plot.corners[2], 0.5)))) for plot in plots]
        centres = [(plot, centre) for plot, centre in centres if view.contains(centre)]
        if len(centres) > _MOST_LABELS:
            centres = [
                (plot, centre) for plot, centre in centres if plot.row in (1, last_row) or plot.col in (1, last_col)
            ]
        centres.sort(key=lambda one: (one[0].row not in (1, last_row)) + (one[0].col not in (1, last_col)))
        painter.setPen(QColor("black"))
        taken: dict[tuple[int, int], QRectF] = {}  # by the label-sized cell of the screen that holds its centre
        self.labelled = []
        for plot, centre in centres:
            box = QRectF(centre.x() - width / 2, centre.y() - height / 2, width, height)
            x, y = math.floor(centre.x() / width), math.floor(centre.y() / height)
            nearby = (taken.get((x + right, y + down)) for right in (-1, 0, 1) for down in (-1, 0, 1))
            if not any(other is not None and other.intersects(box) for other in nearby):
                taken[x, y] = box
                painter.fillRect(box, _LABEL_FILL)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(plot.plot_id))
                self.labelled.append(plot)

    def _paint_corners(self, painter: QPainter, to_screen: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        points = _polygon(self.points, to_screen)
        painter.setPen(QPen(_CORNER_COLOUR, 1, Qt.PenStyle.DashLine))
        (painter.drawPolygon if len(self.points) == 4 else painter.drawPolyline)(points)
        painter.setPen(QPen(_CORNER_COLOUR, 2))
        for at in range(len(self.points)):
            painter.drawEllipse(points.at(at), _CORNER_RADIUS, _CORNER_RADIUS)


def _polygon(points: Sequence[Point], to_screen: QTransform) -> QPolygonF:
    return to_screen.map(QPolygonF([QPointF(*point) for point in points]))
