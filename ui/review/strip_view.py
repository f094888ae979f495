"""A plot's pictures, as large as the space allows, each with its date and the plot's outline."""

from __future__ import annotations

import base64
import math

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ...core.imagery.strip import Strip
from ..widgets import date_label
from .overlay import CLEAR, STRONGEST, Overlay

OUTLINE_COLOUR = "#ff00ff"  # unlike any crop or soil, and unlike QGIS's selection
_LABEL_GROUND = QColor(0, 0, 0, 150)
_KEY_GROUND = QColor(40, 40, 40)
_GAP = 3  # pixels
_LEAST_HEIGHT = 190  # pixels


class StripView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(_LEAST_HEIGHT)
        self.setAccessibleName("The plot on each flight")
        self.setToolTip("Double-click a picture to see that flight alone, and again to see them all")
        self._alone: str | None = None  # the date of the flight that is shown alone
        self.overlay: Overlay | None = None
        self.show_note("")

    def show_note(self, note: str) -> None:
        self.note = note
        self.strip: Strip | None = None
        self._images: dict[str, QImage] = {}
        self._tint: QImage | None = None
        self.update()

    def show_strip(
        self, strip: Strip, outline: QgsGeometry, crs: QgsCoordinateReferenceSystem, overlay: Overlay | None
    ) -> None:
        self.note, self.strip, self.overlay = "", strip, overlay
        self._tint = overlay and overlay.tint(strip.placement, crs)
        self._images = {one.date: QImage.fromData(base64.b64decode(one.jpeg)) for one in strip.pictures}
        flat = QgsGeometry(outline.constGet().segmentize())
        self._rings = [
            [strip.placement.locate(point.x(), point.y()) for point in ring]
            for polygon in (flat.asMultiPolygon() if flat.isMultipart() else [flat.asPolygon()])
            for ring in polygon
        ]
        self.update()

    def boxes(self) -> dict[str, QRectF]:
        """Where each flight's picture goes, by date: in reading order, in the grid that makes them largest."""
        if self.strip is None:
            return {}
        dates = [self._alone] if self._alone in self._images else list(self._images)
        aspect = self.strip.placement.length / self.strip.placement.width

        def width_in(columns: int) -> float:
            rows = math.ceil(len(dates) / columns)
            return float(min((self.width() - _GAP) / columns - _GAP, ((self.height() - _GAP) / rows - _GAP) * aspect))

        columns = max(range(1, len(dates) + 1), key=width_in)
        width = width_in(columns)
        height, left = width / aspect, (self.width() + _GAP - columns * (width + _GAP)) / 2
        return {
            date: QRectF(left + at % columns * (width + _GAP), _GAP + at // columns * (height + _GAP), width, height)
            for at, date in enumerate(dates)
        }

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        under = [date for date, box in self.boxes().items() if box.contains(QPointF(event.pos()))]
        self._alone = under[0] if under and self._alone not in self._images else None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.note)
        small = self.font()
        small.setPointSizeF(0.85 * self.fontInfo().pointSizeF())
        painter.setFont(small)
        boxes = self.boxes()
        for date, box in boxes.items():
            self._draw_picture(painter, date, box)
        if boxes:
            self._draw_north(painter, next(iter(boxes.values())))
        if boxes and self.overlay:
            self._draw_key(painter, self.overlay)
        if self.hasFocus():
            painter.setPen(QPen(self.palette().highlight().color(), 2))
            painter.drawRect(self.rect().adjusted(1, 1, -1, -1))
        painter.end()

    def _draw_picture(self, painter: QPainter, date: str, box: QRectF) -> None:
        painter.setPen(Qt.GlobalColor.white)
        if self._images[date].isNull():
            painter.fillRect(box, Qt.GlobalColor.darkGray)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "no imagery")
        else:
            painter.drawImage(box, self._images[date])
            if self._tint is not None:
                painter.drawImage(box, self._tint)
        if day := date_label(date, " d MMM "):
            label = painter.boundingRect(box, Qt.AlignmentFlag.AlignTop, day)
            painter.fillRect(label, _LABEL_GROUND)
            painter.drawText(label, Qt.AlignmentFlag.AlignTop, day)
        painter.setPen(QPen(QColor(OUTLINE_COLOUR), 1.5))
        for ring in self._rings:
            points = [box.topLeft() + QPointF(across * box.width(), down * box.height()) for across, down in ring]
            painter.drawPolyline(QPolygonF(points))

    def _draw_key(self, painter: QPainter, overlay: Overlay) -> None:
        """Over the foot of the pictures, so that they keep still when it comes and goes."""
        metrics = painter.fontMetrics()
        trait = metrics.elidedText(overlay.trait, Qt.TextElideMode.ElideRight, self.width() // 3)
        before, after = f" Where the model sees {trait}:  {overlay.lowest:.4g} ", f" {overlay.highest:.4g} "
        start, height = _GAP + metrics.horizontalAdvance(before), metrics.height()
        bar = QRectF(start, self.height() - _GAP - height, 3 * height, height)
        key = bar.adjusted(_GAP - start, 0, metrics.horizontalAdvance(after), 0)
        shades = QLinearGradient(bar.topLeft(), bar.topRight())
        shades.setStops([(0, CLEAR), (1, STRONGEST)])
        painter.fillRect(key, _KEY_GROUND)
        painter.fillRect(bar, shades)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(key, Qt.AlignmentFlag.AlignLeft, before)
        painter.drawText(key.adjusted(bar.right() - _GAP, 0, 0, 0), Qt.AlignmentFlag.AlignLeft, after)

    def _draw_north(self, painter: QPainter, box: QRectF) -> None:
        """The pictures are turned so that the plot lies across them, which the map is not."""
        assert self.strip is not None  # nosec B101
        place, radius = self.strip.placement, 9
        right, down = place.across[1] / place.length, place.down[1] / place.width
        painter.save()
        painter.translate(box.topRight() + QPointF(-radius - 1, radius + 1))
        painter.fillRect(QRectF(-2 * radius - 2, -radius - 1, 3 * radius + 3, 2 * radius + 1), _LABEL_GROUND)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(QRectF(-2 * radius - 1, -radius, radius + 1, 2 * radius), Qt.AlignmentFlag.AlignCenter, "N")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.rotate(math.degrees(math.atan2(down, right)))
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawPolygon(QPolygonF([QPointF(8, 0), QPointF(-6, 4), QPointF(-3, 0), QPointF(-6, -4)]))
        painter.restore()
