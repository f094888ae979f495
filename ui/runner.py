"""The dock's progress bar, which runs one algorithm at a time in the background and says how it went."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsTask,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from .widgets import Message

HOW_TO_KEEP = "To keep the new layer, right-click it and choose Make Permanent."


@dataclass(frozen=True)
class Finished:
    results: Mapping[str, Any]
    layers: list[QgsMapLayer]  # now in the project, bottom first


def new_layer(name: str) -> QgsProcessingOutputLayerDefinition:
    """An output that is temporary, and is added to the project."""
    output = QgsProcessingOutputLayerDefinition(QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance())
    output.destinationName = name
    return output


class _Log(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__(False)
        self.warnings: list[str] = []
        self.errors: list[str] = []

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


@dataclass(frozen=True)
class _Run:
    task: QgsProcessingAlgRunnerTask
    context: QgsProcessingContext
    log: _Log
    then: Callable[[Finished], str]


class Runner(QWidget):
    busyChanged = pyqtSignal(bool)

    def __init__(self, unobtrusive: bool = False) -> None:
        """`unobtrusive` is for work that the user did not ask for: QGIS neither announces it nor waits for it."""
        super().__init__()
        self._run: _Run | None = None
        self._task_flags = QgsTask.Flag.CanCancel
        if unobtrusive:
            self._task_flags |= QgsTask.Flag.Silent | QgsTask.Flag.CancelWithoutPrompt
        self.bar, self.cancel_button = QProgressBar(), QPushButton("Cancel")
        self.message = Message(selectable=True)
        self.cancel_button.clicked.connect(self.cancel)
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.bar)
        row.addWidget(self.cancel_button)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row)
        layout.addWidget(self.message)
        self._show("")

    @property
    def is_busy(self) -> bool:
        return self._run is not None

    def start(self, algorithm: str, parameters: dict[str, Any], doing: str, then: Callable[[Finished], str]) -> None:
        """Run a PlotScore algorithm. On success, `then` gets its results and returns what to tell the user."""
        context, log = QgsProcessingContext(), _Log()
        context.setProject(QgsProject.instance())
        found = QgsApplication.processingRegistry().algorithmById(f"plotscore:{algorithm}")
        task = QgsProcessingAlgRunnerTask(found, parameters, context, log, self._task_flags)
        self._run = _Run(task, context, log, then)
        task.progressChanged.connect(self._show_progress)
        task.executed.connect(self._finish)
        self.bar.setValue(0)
        self._show(doing)
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        if self._run:
            self._run.task.cancel()

    def abandon(self) -> None:
        """Stop the task and wait for it, since it must not outlive its context."""
        if self._run:
            self._run.task.executed.disconnect(self._finish)
            self.cancel()
            self._run.task.waitForFinished()
            _abandoned.append(self._run)
            self._run = None
        self._show("")

    def _show_progress(self, percent: float) -> None:
        self.bar.setValue(round(percent))

    def _finish(self, succeeded: bool, results: Mapping[str, Any]) -> None:
        run, self._run = self._run, None
        assert run is not None  # nosec B101
        if run.log.isCanceled():
            self._show("Cancelled.")
        elif not succeeded:
            self._show("\n".join(run.log.errors), is_error=True)
        else:
            said = run.then(Finished(results, _load_layers(run)))
            if not self.is_busy:
                self._show("\n".join([said, *run.log.warnings]))

    def _show(self, text: str, is_error: bool = False) -> None:
        self.message.say(text, is_error)
        self.message.setVisible(bool(text))
        self.bar.setVisible(self.is_busy)
        self.cancel_button.setVisible(self.is_busy)
        self.busyChanged.emit(self.is_busy)


# A task touches its context and feedback once more after it ends, when the dock may already be gone.
_abandoned: list[_Run] = []


def _load_layers(run: _Run) -> list[QgsMapLayer]:
    project, layers = QgsProject.instance(), []
    wanted = run.context.layersToLoadOnCompletion()
    for source in sorted(wanted, key=lambda source: wanted[source].layerSortKey):
        details = wanted[source]
        layer = QgsProcessingUtils.mapLayerFromString(source, run.context)
        if project.mapLayer(layer.id()) is None:
            layer = run.context.takeResultLayer(layer.id())
            layer.setName(details.name)
            project.addMapLayer(layer, addToLegend=False)
            project.layerTreeRoot().insertLayer(0, layer).setExpanded(not isinstance(layer, QgsRasterLayer))
            if details.postProcessor():
                details.postProcessor().postProcessLayer(layer, run.context, run.log)
        layers.append(layer)
    return layers
