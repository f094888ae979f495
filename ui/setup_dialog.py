"""The dialog that asks before downloading the worker's packages, and the dock's banner that leads to it."""

from __future__ import annotations

import os
from collections.abc import Callable

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QDialog, QHBoxLayout, QLayout, QMessageBox, QPushButton, QVBoxLayout, QWidget

from ..core.errors import PlotScoreError
from ..processing_provider.algorithms.set_up import ACTION, CHECK, INSTALL, PYTHON, REMOVE, SIZES
from ..processing_provider.environment.folder import Folder, State
from ..processing_provider.environment.installer import STEPS
from ..processing_provider.interpreter import SETTING, chosen_python, find_interpreter
from .runner import Finished, Runner
from .widgets import Message

_WIDTH = 80  # characters


def what_is_needed() -> str:
    """Why PlotScore cannot work yet; empty if it can."""
    try:
        find_interpreter()
    except PlotScoreError:
        return (
            "The Python that you named for PlotScore has gone." if chosen_python() else Folder.of_user().state().value
        )
    return ""


class SetupDialog(QDialog):
    changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("PlotScoreSetup")
        self.setWindowTitle("Set up PlotScore")
        self.status, self.terms, self.runner = Message(selectable=True), Message(selectable=True), Runner()
        self.status.setStyleSheet("font-weight: bold")
        self.status.setFixedWidth(self.fontMetrics().averageCharWidth() * _WIDTH)
        self.set_up_button, self.remove_button = QPushButton("Set up"), QPushButton("Remove")
        self.own_python, self.use_button = QgsFileWidget(), QPushButton("Check and use")
        self.close_button = QPushButton("Close")
        self.set_up_button.setDefault(True)
        self._action = ""

        self.own = QgsCollapsibleGroupBoxBasic("Use a Python of your own instead")
        own_row, buttons, layout = QHBoxLayout(self.own), QHBoxLayout(), QVBoxLayout(self)
        own_row.addWidget(self.own_python, stretch=1)
        own_row.addWidget(self.use_button)
        self.own.setCollapsed(not chosen_python())
        buttons.addWidget(self.remove_button)
        buttons.addStretch()
        buttons.addWidget(self.set_up_button)
        buttons.addWidget(self.close_button)
        for widget in (self.status, self.terms, self.own, self.runner):
            layout.addWidget(widget)
        layout.addLayout(buttons)
        layout.setSpacing(10)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)

        self.set_up_button.clicked.connect(lambda: self._start(INSTALL, STEPS[0], self._installed))
        self.remove_button.clicked.connect(self._remove)
        self.use_button.clicked.connect(self._use_own)
        self.close_button.clicked.connect(self.close)
        self.runner.busyChanged.connect(self._update)
        self.runner.bar.valueChanged.connect(self._name_step)

    def showEvent(self, event: QShowEvent) -> None:
        self.own_python.setFilePath(chosen_python())
        self._update()
        super().showEvent(event)

    def _start(self, action: str, doing: str, then: Callable[[Finished], str]) -> None:
        self._action = action
        self.runner.start("setup", {ACTION: action, PYTHON: self._named()}, doing, then)

    def _named(self) -> str:
        return self.own_python.filePath().strip().strip('"')  # Windows copies a path with quotes round it

    def _name_step(self, percent: int) -> None:
        if self.runner.is_busy and self._action == INSTALL:
            self.runner.message.setText(STEPS[max(start for start in STEPS if start <= max(percent, 0))])

    def _installed(self, _: Finished) -> str:
        ProcessingConfig.setSettingValue(SETTING, "")
        self.own_python.setFilePath(chosen_python())
        return "Done. Raster > PlotScore > PlotScore opens the panel, which has a demo trial."

    def _remove(self) -> None:
        question = "Delete PlotScore's Python packages? Your plots, flights and models are not touched."
        if QMessageBox.question(self, self.windowTitle(), question) == QMessageBox.StandardButton.Yes:
            self._start(REMOVE, "Removing…", lambda _: "Removed.")

    def _use_own(self) -> None:
        if self._named():
            self._start(CHECK, "Checking that the packages load…", self._checked)
        else:
            ProcessingConfig.setSettingValue(SETTING, "")
            self._update()

    def _checked(self, finished: Finished) -> str:
        ProcessingConfig.setSettingValue(SETTING, finished.results[PYTHON])
        return "That Python passed the check."

    def _update(self) -> None:
        folder, idle = Folder.of_user(), not self.runner.is_busy
        state = folder.state()
        if not idle and self._action == INSTALL:
            self.status.setText("Setting up. You can close this window and go on working.")
        else:
            self.status.setText(what_is_needed() or _in_use(state))
        if state is State.READY:
            self.terms.setText(f"PlotScore's own packages are in:\n{folder.path}")
        else:
            self.terms.setText(
                f"Set up downloads PyTorch, rasterio, GeoPandas and other open-source packages: {SIZES}. "
                "It needs no administrator, and leaves QGIS's own packages as they are. They go in:"
                f"\n\n{folder.path}"
            )
        self.set_up_button.setVisible(state is not State.READY)
        self.set_up_button.setEnabled(idle)
        self.remove_button.setVisible(state is not State.ABSENT)
        self.remove_button.setEnabled(idle)
        self.own.setEnabled(idle and not os.environ.get(SETTING))
        self.changed.emit()


class SetupBanner(QWidget):
    """Shown at the top of the dock for as long as PlotScore cannot work."""

    def __init__(self, dialog: SetupDialog) -> None:
        super().__init__()
        self.text, self.button = Message(selectable=True), QPushButton("Set up…")
        self.button.setStyleSheet("font-weight: bold; padding: 5px 12px")
        layout = QHBoxLayout(self)
        layout.addWidget(self.text, stretch=1)
        layout.addWidget(self.button)
        self.button.clicked.connect(dialog.show)
        dialog.changed.connect(self.refresh)

    def refresh(self) -> None:
        self.text.setText(what_is_needed())
        self.setVisible(bool(self.text.text()))


def _in_use(state: State) -> str:
    if chosen := chosen_python():
        return f"PlotScore uses {chosen}" + (f", which {SETTING} names." if os.environ.get(SETTING) else ".")
    return (
        state.value if state is State.READY else "QGIS's own Python has PlotScore's packages, so no set-up is needed."
    )
