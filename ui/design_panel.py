"""The settings of a plot grid."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsDoubleSpinBox, QgsSpinBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from ..core.plots.design import SIDES, STARTS, UNITS, Design
from ..core.plots.numbering import LARGEST_FIRST_NUMBER, ORDERS, Numbering
from ..processing_provider.algorithms import create_grid as grid
from ..processing_provider.new_plots import FIRST_NUMBER, NUMBERING

_MOST_IN_LINE = 999


class DesignPanel(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QWidget] = {}  # by the algorithm's parameter
        self.more = QgsCollapsibleGroupBoxBasic("Tracks, borders, starting corner")
        main, more = QGridLayout(), QGridLayout(self.more)
        self._fill(
            main,
            2,
            (grid.ROWS, "Rows", _count(1, 4), "A row is a line of plots side by side"),
            (grid.COLS, "Columns", _count(1, 10), "The number of plots in each row"),
            (grid.PLOT_LENGTH, "Length", _size("auto"), "A plot's length, from one alley to the next"),
            (grid.PLOT_WIDTH, "Width", _size("auto"), "A plot's width, along the row"),
            (grid.ALLEY, "Alley", _size("auto", takes_zero=True), "The space between rows"),
            (grid.GAP, "Gap", _size("auto", takes_zero=True), "The space between the plots of a row"),
            (grid.SIZE_UNITS, "Sizes in", _choice(*UNITS), "On the ground, whatever the map's CRS"),
            (grid.SIDE, "Side", _choice(*SIDES), "With two corners: where the trial lies, looking from the first"),
        )
        self._fill(
            main,
            1,
            (NUMBERING, "Numbers", _choice(*ORDERS), "Serpentine goes up one row, or column, and back down the next"),
            (FIRST_NUMBER, "First plot", _count(0, 1, LARGEST_FIRST_NUMBER), "The number of the first plot"),
        )
        self._fill(
            more,
            1,
            (grid.TRACK_EVERY, "Track every", _count(0, 0, empty="none"), "The number of plots between wheel tracks"),
            (grid.TRACK_WIDTH, "Track width", _size("none"), "From plot to plot, in place of the gap"),
            (
                grid.TRACK_FIRST,
                "First track after",
                _count(0, 0, empty="auto"),
                "Plots before it, border plots included",
            ),
            (grid.BORDER_ROWS, "Border rows", _count(0, 0), "At each end, inside the corners, without numbers"),
            (grid.BORDER_COLS, "Border columns", _count(0, 0), "On each side, inside the corners, without numbers"),
            (grid.START, "Plot 1 at", _choice(*STARTS), "The corners count in the order in which you clicked them"),
        )
        self.more.setCollapsed(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(main)
        layout.addWidget(self.more)

    def parameters(self) -> dict[str, Any]:
        return {name: _value(box) for name, box in self.boxes.items()}

    def settings(self) -> tuple[Design, Numbering]:
        chosen = self.parameters()
        numbering = Numbering(chosen.pop(NUMBERING), chosen.pop(FIRST_NUMBER))
        return Design(**{name.lower(): value for name, value in chosen.items()}), numbering

    def _fill(self, table: QGridLayout, per_line: int, *entries: tuple[str, str, QWidget, str]) -> None:
        first_line = table.rowCount()
        for at, (name, title, box, tip) in enumerate(entries):
            self.boxes[name] = box
            box.setToolTip(tip)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.setMinimumWidth(0)  # QGIS's own minimum is too wide for two to a line
            (box.currentIndexChanged if isinstance(box, QComboBox) else box.valueChanged).connect(self.changed)
            line, column = first_line + at // per_line, 2 * (at % per_line)
            table.addWidget(QLabel(title, toolTip=tip), line, column)
            table.addWidget(box, line, column + 1, 1, 1 if per_line > 1 else -1)
            table.setColumnStretch(column + 1, 1)


def _count(least: int, value: int, most: int = _MOST_IN_LINE, empty: str = "") -> QgsSpinBox:
    box = QgsSpinBox()
    box.setRange(least, most)
    box.setValue(value)
    box.setShowClearButton(False)
    if empty:
        box.setSpecialValueText(empty)
    return box


def _size(empty: str, takes_zero: bool = False) -> QgsDoubleSpinBox:
    """Its lowest value stands for no size."""
    box, step = QgsDoubleSpinBox(), 0.05
    box.setDecimals(3)
    box.setSingleStep(step)
    box.setRange(-step if takes_zero else 0, 9999)
    box.setClearValueMode(QgsDoubleSpinBox.ClearValueMode.MinimumValue, empty)
    box.clear()
    return box


def _choice(*options: str) -> QComboBox:
    box = QComboBox()
    box.addItems(options)
    return box


def _value(box: QWidget) -> Any:
    if isinstance(box, QComboBox):
        return box.currentText()
    return None if isinstance(box, QgsDoubleSpinBox) and box.value() == box.minimum() else box.value()
