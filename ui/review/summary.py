"""Which plot this is, and what is known of it."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsFeature
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QWidget

from ...core.columns import ACCEPTED, EXCLUDED, FLAG
from ...processing_provider.layers import written
from ..widgets import Message
from .cells import cell, decision, plot_name

_BADGE_COLOURS = {ACCEPTED: "#00704f", EXCLUDED: "#b34700"}
_DECIMALS = 3


class Summary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.decision, self.place, self.details = Message(), QLabel(), QLabel(), Message()
        self.name.setStyleSheet("font-weight: bold")
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.details.keep_room(3)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(1)
        for column, label in enumerate((self.name, self.decision, self.place)):
            layout.addWidget(label, 0, column)
        layout.addWidget(self.details, 1, 0, 1, 3)
        layout.setColumnStretch(0, 1)

    def show_plot(self, plot: QgsFeature, columns: Iterable[str], place: str) -> None:
        name, verdict = plot_name(plot), decision(plot)
        self.name.setText(name[0].upper() + name[1:])
        self.decision.setText(verdict or "")
        self.decision.setStyleSheet(
            f"color: white; background: {_BADGE_COLOURS[verdict]}; padding: 0 4px" if verdict else ""
        )
        self.place.setText(place)
        present = dict.fromkeys(number for number in map(plot.fields().lookupField, columns) if number >= 0)
        values = " · ".join(_value(plot, plot.fields()[number].name()) for number in present)
        flag = cell(plot, FLAG)
        self.details.setText("\n".join(filter(None, [values, flag and f"⚠ {flag}"])))

    def clear(self) -> None:
        for label in (self.name, self.decision, self.place, self.details):
            label.clear()
        self.decision.setStyleSheet("")


def _value(plot: QgsFeature, column: str) -> str:
    value = cell(plot, column)
    if isinstance(value, float):
        value = round(value, _DECIMALS) if abs(value) >= 1 else float(f"{value:.{_DECIMALS}g}")
    return f"{column}\N{NO-BREAK SPACE}{'–' if value is None else written(value)}"
