"""A plot's curve over the season, against its replicates and its trial."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qgis.PyQt.QtCore import QDate, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..widgets import date_label
from .series import Spread

# Orange and blue from Okabe and Ito, which colour-blind people tell apart. The lines also differ in weight and marks.
PLOT_COLOUR, REPLICATE_COLOUR = "#d55e00", "#0072b2"
_ON_DARK = {PLOT_COLOUR: "#ff9a3c", REPLICATE_COLOUR: "#56b4e9"}
_GAP = 6  # pixels
_LINES_HIGH = 9


@dataclass(frozen=True)
class Curves:
    trial: Mapping[str, Spread]  # all by ISO date
    plot: Mapping[str, float | None]
    replicates: Sequence[Mapping[str, float | None]]


class Chart(QWidget):
    dateClicked = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.curves, self.date = Curves({}, {}, []), ""
        self._days: dict[str, int] = {}
        self._limits, self._box = (0.0, 1.0), QRectF()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(_LINES_HIGH * self.fontMetrics().height())
        self.setAccessibleName("The plot's curve over the season")

    def show_curves(self, curves: Curves, scale: Sequence[float], date: str) -> None:
        """The axis spans `scale`, so that it keeps still from plot to plot."""
        self.curves, self.date = curves, date
        dates = sorted({*curves.trial, *curves.plot})
        self._days = {one: QDate.fromString(one, Qt.DateFormat.ISODate).toJulianDay() for one in dates}
        lowest, highest = min(scale, default=0.0), max(scale, default=1.0)
        margin = 0.04 * (highest - lowest) if highest - lowest > 1e-9 * abs(highest) else 0.1 * abs(highest) or 1
        self._limits = lowest - margin, highest + margin
        self.update()

    def place(self, date: str, value: float) -> QPointF:
        first, last = min(self._days.values()), max(self._days.values())
        across = (self._days[date] - first) / (last - first) if last > first else 0.5
        up = (value - self._limits[0]) / (self._limits[1] - self._limits[0])
        box = self._box
        return QPointF(box.left() + _GAP + across * (box.width() - 2 * _GAP), box.bottom() - up * box.height())

    def colour(self, name: str) -> QColor:
        return QColor(_ON_DARK[name] if self.palette().base().color().lightness() < 128 else name)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._days:
            self.dateClicked.emit(min(self._days, key=lambda date: abs(self.place(date, 0).x() - event.pos().x())))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        painter.setPen(self.palette().highlight().color() if self.hasFocus() else self._ink(60))
        painter.drawRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5))
        if self._days:
            self._draw_axes(painter)
            self._draw_trial(painter)
            for curve in self.curves.replicates:
                self._draw_curve(painter, curve, self.colour(REPLICATE_COLOUR), 1.2, 1.5)
            self._draw_curve(painter, self.curves.plot, self.colour(PLOT_COLOUR), 2.6, 3.5)
            self._draw_key(painter)
        painter.end()

    def _ink(self, opacity: int = 255) -> QColor:
        colour = self.palette().text().color()
        colour.setAlpha(opacity)
        return colour

    def _draw_axes(self, painter: QPainter) -> None:
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        ticks = {value: f"{value:g}" for value in _round_numbers(*self._limits)}
        left = max(map(metrics.horizontalAdvance, ticks.values()), default=0) + 2 * _GAP
        box = self._box = QRectF(self.rect()).adjusted(left, line + 2 * _GAP, -_GAP, -line - _GAP - 2)
        for value, label in ticks.items():
            y = self.place(min(self._days), value).y()
            painter.setPen(self._ink(28))
            painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
            painter.setPen(self._ink())
            painter.drawText(
                QPointF(left - _GAP - metrics.horizontalAdvance(label), y + metrics.ascent() / 2 - 1), label
            )
        taken: list[QRectF] = []
        for date in sorted(self._days, key=lambda date: date != self.date):
            x, width = self.place(date, 0).x(), metrics.horizontalAdvance(date_label(date)) + _GAP
            painter.setPen(self._ink(170))
            painter.drawLine(QPointF(x, box.top() if date == self.date else box.bottom()), QPointF(x, box.bottom() + 4))
            room = QRectF(max(0, min(x - width / 2, self.width() - width)), box.bottom() + 4, width, line)
            if not any(map(room.intersects, taken)):
                taken.append(room)
                painter.setPen(self._ink())
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, date_label(date))

    def _draw_trial(self, painter: QPainter) -> None:
        spread = self.curves.trial.items()
        lows, highs = ([self.place(date, getattr(one, end)) for date, one in spread] for end in ("low", "high"))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._ink(40))
        painter.drawPolygon(QPolygonF(lows + highs[::-1]))
        painter.setPen(self._median_pen())
        painter.drawPolyline(QPolygonF([self.place(date, one.median) for date, one in spread]))

    def _median_pen(self) -> QPen:
        return QPen(self._ink(200), 1.5, Qt.PenStyle.DashLine)

    def _draw_curve(
        self, painter: QPainter, curve: Mapping[str, float | None], colour: QColor, width: float, radius: float
    ) -> None:
        """Dotted across a date without a value."""
        known = {date: value for date, value in curve.items() if value is not None and date in self._days}
        flown = sorted({*self.curves.trial, *known})
        points = [(at, self.place(date, known[date])) for at, date in enumerate(flown) if date in known]
        for (before, start), (after, end) in zip(points, points[1:]):
            painter.setPen(QPen(colour, width, Qt.PenStyle.SolidLine if after == before + 1 else Qt.PenStyle.DotLine))
            painter.drawLine(start, end)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for _, point in points:
            painter.drawEllipse(point, radius, radius)

    def _draw_key(self, painter: QPainter) -> None:
        metrics, count = self.fontMetrics(), len(self.curves.replicates)
        entries = [("plot", QPen(self.colour(PLOT_COLOUR), 2.6))] if self.curves.plot else []
        if count:
            entries.append((f"{count} replicate{'s' * (count > 1)}", QPen(self.colour(REPLICATE_COLOUR), 1.2)))
        entries += [("median", self._median_pen()), ("middle 80%", QPen(self._ink(40), 10))]
        x, y = float(_GAP), _GAP + metrics.height() / 2
        for label, pen in entries:
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            painter.drawLine(QPointF(x, y), QPointF(x + 16, y))
            painter.setPen(self._ink())
            painter.drawText(QPointF(x + 20, y + metrics.ascent() / 2 - 1), label)
            x += 20 + metrics.horizontalAdvance(label) + 2 * _GAP


def _round_numbers(lowest: float, highest: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10((highest - lowest) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if (highest - lowest) / (unit * size) <= 6)
    return [step * number for number in range(math.ceil(lowest / step), math.floor(highest / step) + 1)]
