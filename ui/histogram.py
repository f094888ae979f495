"""The legend and the histogram in one: a bar for each colour on the map."""

from __future__ import annotations

from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QBrush, QColor, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ..processing_provider.styles import NO_VALUE, NO_VALUE_COLOUR, Legend

_GAP = 6  # pixels


class Histogram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, int, QColor | None]] = []

    def show_legend(self, legend: Legend | None) -> None:
        self.rows = []
        if legend:
            self.rows += [(one.label, count, one.colour) for one, count in zip(legend.classes, legend.counts)]
            self.rows.append((NO_VALUE, legend.without_value, None))
        self.setFixedHeight(len(self.rows) * (self.fontMetrics().height() + 1))
        self.setAccessibleDescription("; ".join(f"{label}: {count} plots" for label, count, _ in self.rows))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rows:
            return
        metrics, step = self.fontMetrics(), self.height() / len(self.rows)
        most = max(1, *(count for _, count, _ in self.rows))
        label_left = step + _GAP
        bar_left = label_left + max(metrics.horizontalAdvance(label) for label, _, _ in self.rows) + 2 * _GAP
        longest = self.width() - bar_left - metrics.horizontalAdvance(f"{most}") - 2 * _GAP
        painter = QPainter(self)
        for number, (label, count, colour) in enumerate(self.rows):
            top, length = number * step, longest * count / most
            self._fill(painter, QRectF(0, top + 1, step, step - 3), colour)
            if count:
                self._fill(painter, QRectF(bar_left, top + 1, length, step - 3), colour)
            painter.setPen(self.palette().windowText().color())
            for left, text in ((label_left, label), (bar_left + length + _GAP, str(count))):
                painter.drawText(QRectF(left, top, self.width(), step), Qt.AlignmentFlag.AlignVCenter, text)
        painter.end()

    def _fill(self, painter: QPainter, box: QRectF, colour: QColor | None) -> None:
        painter.fillRect(box, colour or QColor(NO_VALUE_COLOUR))
        if colour is None:
            painter.fillRect(box, QBrush(QColor("#606060"), Qt.BrushStyle.DiagCrossPattern))
        painter.setPen(QColor("#808080"))
        painter.drawRect(box)
