"""The controls that step the map through the dates."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QGridLayout, QLabel, QSlider, QToolButton, QWidget

from ..widgets import date_label

_PATTERN = "d MMM yyyy"


class Stepper(QWidget):
    changed = pyqtSignal()  # by the user

    def __init__(self) -> None:
        super().__init__()
        self._dates: list[str] = []
        self.earlier, self.later = (
            QToolButton(arrowType=arrow, toolTip=tip, accessibleName=tip, focusPolicy=Qt.FocusPolicy.NoFocus)
            for arrow, tip in (
                (Qt.ArrowType.LeftArrow, "Earlier date (←)"),
                (Qt.ArrowType.RightArrow, "Later date (→)"),
            )
        )
        self.slider = QSlider(Qt.Orientation.Horizontal, pageStep=1, accessibleName="Date")
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.label = QLabel()
        self.label.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 May 0000 "))
        self.one_scale = QCheckBox("Same colours on every date", checked=True)
        self.one_scale.setToolTip("Untick to spread the colours over this date's values alone")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(2)
        for column, widget in enumerate((self.earlier, self.slider, self.later, self.label)):
            layout.addWidget(widget, 0, column)
        layout.addWidget(self.one_scale, 1, 0, 1, 4)
        self.earlier.clicked.connect(lambda: self.step(-1))
        self.later.clicked.connect(lambda: self.step(1))
        self.slider.valueChanged.connect(self._moved)
        self.one_scale.clicked.connect(self.changed)

    @property
    def date(self) -> str:
        return self._dates[self.slider.value()] if self._dates else ""

    def offer(self, dates: Sequence[str], date: str) -> None:
        self._dates = list(dates)
        self.slider.blockSignals(True)
        self.slider.setRange(0, max(len(dates) - 1, 0))
        self.slider.setValue(dates.index(date) if date in dates else len(dates) // 2)
        self.slider.blockSignals(False)
        self._show_date()

    def step(self, count: int) -> None:
        self.slider.setValue(self.slider.value() + count)

    def go_to(self, date: str) -> None:
        self.slider.setValue(self._dates.index(date))

    def _moved(self) -> None:
        self._show_date()
        self.changed.emit()

    def _show_date(self) -> None:
        self.label.setText(date_label(self.date, _PATTERN))
        self.earlier.setEnabled(self.slider.value() > 0)
        self.later.setEnabled(self.slider.value() < self.slider.maximum())
