"""Small helpers for the dock's panels."""

from __future__ import annotations

from typing import Any

import processing
from qgis.core import Qgis
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox, QgsRubberBand
from qgis.PyQt.QtCore import QDate, QLocale, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QPushButton, QWidget

# Python would close a dialog that nothing refers to.
_dialogs: list[QWidget] = []


class Message(QLabel):
    """Wrapped plain text, so that a name from a user's file is never taken for HTML."""

    def __init__(self, selectable: bool = False) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str, is_error: bool = False) -> None:
        self.setText(text)
        self.setStyleSheet("border: 2px solid #d55e00; padding: 4px" if is_error else "")

    def keep_room(self, lines: int) -> None:
        """So that the widgets round it keep still as its text changes."""
        self.setMinimumHeight(lines * self.fontMetrics().lineSpacing())


def main_button(text: str) -> QPushButton:
    return QPushButton(text, styleSheet="font-weight: bold; padding: 5px")


def date_label(date: str, pattern: str = "d MMM") -> str:
    return str(QLocale.c().toString(QDate.fromString(date, Qt.DateFormat.ISODate), pattern))


def outline_band(canvas: QgsMapCanvas, colour: str, width: int) -> QgsRubberBand:
    """For outlining plots on the map. A white edge keeps it in sight on any colour."""
    band = QgsRubberBand(canvas, Qgis.GeometryType.Polygon)
    band.setFillColor(QColor(0, 0, 0, 0))
    band.setStrokeColor(QColor(colour))
    band.setSecondaryStrokeColor(QColor("white"))
    band.setWidth(width)
    return band


def narrow(box: QComboBox) -> QComboBox:
    """Keep a long name from widening the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def layer_box(kinds: Qgis.LayerFilters) -> QgsMapLayerComboBox:
    box = QgsMapLayerComboBox()
    box.setFilters(Qgis.LayerFilters(kinds))
    return narrow(box)


def open_algorithm_dialog(algorithm: str, parameters: dict[str, Any]) -> None:
    _dialogs.append(processing.createAlgorithmDialog(f"plotscore:{algorithm}", parameters))
    _dialogs[-1].show()
