"""The dock's page for going through the plots one by one, worst first."""

from __future__ import annotations

from qgis.core import QgsFeature, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QInputDialog, QPushButton, QVBoxLayout, QWidget

from ..core.columns import ACCEPTED, CONCERN, EXCLUDED
from ..core.errors import PlotScoreError
from ..processing_provider.layers import flight_dates, without_outlines
from ..processing_provider.parameters import OUTPUT
from ..processing_provider.styles import COLUMN_PROPERTY
from .review.cells import decision
from .review.controls import DIRECTIONS, Controls
from .review.edits import Edits
from .review.follower import MapFollower
from .review.overlay import Overlay, newest_overlay
from .review.queue import Queue, doubts_elsewhere
from .review.strip_view import StripView
from .review.strips import Strips
from .review.summary import Summary
from .runner import Finished, Runner, new_layer
from .trial_panel import TrialPanel
from .watcher import LayerWatcher
from .widgets import Message, narrow

_ALWAYS_SHOWN = ("row", "col", "score", CONCERN)
_VERDICTS = {"accept": ACCEPTED, "exclude": EXCLUDED, "reopen": None}
_POLL = 100  # milliseconds between looks for new pictures


class ReviewPage(QWidget):
    """It works only while it is on show: hidden, it prepares no pictures and leaves the map alone."""

    TITLE = "Review"

    def __init__(self, iface: QgisInterface, trial: TrialPanel, runner: Runner) -> None:
        super().__init__()
        self._trial, self._runner = trial, runner
        self._edits: Edits | None = None
        self._layer_id = ""
        self._selection: list[int] = []
        self._undecided = 0
        self._overlay: Overlay | None = None
        self._is_explaining = False  # at first, so that the model does not sway a visual score
        self._is_active = False
        self.queue, self.strips, self.follower = Queue(), Strips(trial), MapFollower(iface.mapCanvas())
        self.check_button, self.resume_button = QPushButton("Check plots"), QPushButton("Prepare the pictures")
        self.check_button.setToolTip("Rate every plot for faults, so that the worst come first")
        self.order, self.direction = narrow(QComboBox()), QComboBox()
        self.order.setToolTip("The column that orders the queue")
        self.direction.addItems(["highest first", "lowest first"])
        self.summary, self.view = Summary(), StripView()
        self.controls = Controls(self.view)
        self.message = Message()
        self.message.keep_room(1)

        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.check_button)
        row.addWidget(self.order, stretch=1)
        row.addWidget(self.direction)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(3)
        layout.addLayout(row)
        for widget in (self.summary, self.view, self.message, self.controls, self.resume_button, self.strips.runner):
            layout.addWidget(widget, stretch=int(widget is self.view))

        self._poll = QTimer(self, singleShot=True, interval=_POLL, timeout=self._await_pictures)
        self._watcher = LayerWatcher(self)
        self._watcher.changed.connect(self._catch_up)
        for signal in (trial.changed, trial.selected_only.toggled, trial.bands.editingFinished):
            signal.connect(self._take_trial)
        iface.mapCanvas().destinationCrsChanged.connect(self._catch_up)
        runner.busyChanged.connect(self._update_buttons)
        self.check_button.clicked.connect(self._check)
        self.resume_button.clicked.connect(self._resume)
        self.order.activated.connect(self._take_order)
        self.direction.activated.connect(self._start_again)
        self.controls.score_column.activated.connect(self._catch_up)
        self.controls.commanded.connect(self._obey)

    def close_down(self) -> None:
        """Stop all work, and leave nothing on the map or on disk."""
        self._rest()
        self.strips.discard()

    def showEvent(self, event: QShowEvent) -> None:
        self._is_active = True
        self._take_trial()
        self.follower.centre()
        self.view.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self._rest()

    def _rest(self) -> None:
        self._is_active = False
        self._watcher.watch()
        self._poll.stop()
        self.strips.stop()
        self.follower.clear()

    # Keeping up with the trial

    @property
    def _layer(self) -> QgsVectorLayer | None:
        return QgsProject.instance().mapLayer(self._layer_id)

    def _plot(self) -> QgsFeature | None:
        if self._layer is None or self.queue.current is None:
            return None
        plot = self._layer.getFeature(self.queue.current)
        return plot if plot.isValid() else None

    def _take_trial(self) -> None:
        if not self._is_active:
            return
        layer = self._trial.plots.currentLayer()
        self._watcher.watch(layer, self._trial.flights.currentLayer())
        if (layer_id := "" if layer is None else layer.id()) != self._layer_id:
            self._layer_id, self._edits = layer_id, None if layer is None else Edits(layer)
            self.queue = Queue()
            for box in (self.order, self.controls.score_column, self.controls.score):
                box.clear()
            self.message.say("")
        self._catch_up()

    def _catch_up(self) -> None:
        """Show the layer as it is now. The queue keeps its order unless plots have come or gone."""
        if not self._is_active:
            return
        before, plots = self.queue.current, self._plots_to_review()
        self._list_columns()
        self._overlay = newest_overlay()
        if {plot.id() for plot in plots} != set(self.queue.ids):
            self._sort(plots)
            self.queue.go_to(before)
        selection = [] if self._layer is None else self._layer.selectedFeatureIds()
        if selection != self._selection and len(selection) == 1:
            self.queue.go_to(selection[0])
        self._selection = selection
        self._undecided = sum(decision(plot) is None for plot in plots)
        self._show_plot(is_another=self.queue.current != before)

    def _plots_to_review(self) -> list[QgsFeature]:
        layer = self._layer
        if layer is None or flight_dates(layer):
            return []
        if not self._trial.selected_only.isChecked():
            return list(without_outlines(layer))
        selected = set(layer.selectedFeatureIds())
        return [plot for plot in without_outlines(layer) if plot.id() in selected]

    def _list_columns(self) -> None:
        if self._layer is None or self._edits is None:
            return
        numeric = [field.name() for field in self._layer.fields() if field.isNumeric()]
        concern = next((name for name in numeric if name.lower() == CONCERN), "")
        elsewhere = {name: f"{name}, in '{layer.name()}'" for name, layer in doubts_elsewhere(self._layer).items()}
        _offer(self.order, {"": "flagged first", **{name: name for name in numeric}, **elsewhere}, concern)
        _offer(self.controls.score_column, {"": "no column", **{name: name for name in self._edits.score_columns()}})

    def _sort(self, plots: list[QgsFeature]) -> None:
        self.queue.sort(plots, self.order.currentData() or "", lowest_first=self.direction.currentIndex() == 1)

    def _take_order(self) -> None:
        column = self.order.currentData()
        if self._layer is not None and (scored := doubts_elsewhere(self._layer).get(column)) is not None:
            self._review_result(scored)
            self.order.setCurrentIndex(self.order.findData(column))
            self.message.say(f"Your review now goes into '{scored.name()}'.")
        self._start_again()

    def _review_result(self, layer: QgsVectorLayer) -> None:
        self.direction.setCurrentIndex(0)
        self._trial.choose_plots(layer)
        self.view.setFocus()

    def _start_again(self) -> None:
        self._sort(self._plots_to_review())
        self._show_plot(is_another=True)
        self.view.setFocus()

    # Showing

    def _show_plot(self, is_another: bool) -> None:
        layer, plot = self._layer, self._plot()
        if is_another and self.controls.score.text():
            self.message.say(
                f"The score {self.controls.score.text()} was not recorded, as the plot changed.", is_error=True
            )
            self.controls.score.clear()
        if layer is None or plot is None:
            self.summary.clear()
            self.follower.clear()
        else:
            chosen = (self.order.currentData(), self.controls.score_column.currentData())
            columns = filter(None, (*_ALWAYS_SHOWN, layer.customProperty(COLUMN_PROPERTY), *chosen))
            place = f"{self.queue.position + 1} of {len(self.queue.ids)} · {self._undecided} undecided"
            self.summary.show_plot(plot, columns, place)
            self.follower.highlight(layer, plot)
            if is_another:
                self.follower.centre()
        self._show_pictures(plot)
        self._poll.start()  # put off by every step, so that holding a key down starts no work
        self._update_buttons()

    def _show_pictures(self, plot: QgsFeature | None) -> None:
        if plot is None or not self._trial.is_complete:
            self.strips.stop()
            self.view.show_note(self._what_is_missing())
            return
        try:
            strip = self.strips.find(plot)
        except PlotScoreError as error:
            self.view.show_note(str(error))
            return
        if strip:
            overlay = self._overlay if self._is_explaining else None
            self.view.show_strip(strip, plot.geometry(), self._trial.plots.currentLayer().crs(), overlay)
        else:
            self.view.show_note("No pictures yet." if self.strips.is_halted else "Preparing the pictures…")

    def _what_is_missing(self) -> str:
        if self._layer is None:
            return "Choose the plots above."
        if flight_dates(self._layer):
            return "This layer holds each plot once for every flight. Choose the layer that holds each plot once."
        if not self.queue.ids:
            return "No plots are selected." if self._trial.selected_only.isChecked() else "This layer has no plots."
        return "Choose the flights above to see pictures."

    def _await_pictures(self) -> None:
        plot = self._plot()
        if plot is None or not self._trial.is_complete:
            return
        if self.view.strip is None:
            self._show_pictures(plot)
        if self.strips.prepare(self.queue.from_here()):
            self._poll.start()
        elif self.view.strip is None:  # the last of them may have come since the look above
            self._show_pictures(plot)
        self._update_buttons()

    def _resume(self) -> None:
        self.strips.stop()
        self._show_plot(is_another=False)
        self.view.setFocus()

    def _update_buttons(self) -> None:
        self.check_button.setEnabled(self._trial.is_complete and not self._runner.is_busy)
        self.direction.setEnabled(bool(self.order.currentData()))
        self.controls.setEnabled(bool(self.queue.ids))
        self.controls.buttons["save"].setEnabled(self._layer is not None and self._layer.isModified())
        self.controls.buttons["explain"].setVisible(self._overlay is not None)
        self.controls.buttons["explain"].setChecked(self._is_explaining)
        self.resume_button.setVisible(self.strips.is_halted)

    # Acting

    def _obey(self, command: str) -> None:
        plot, typed = self._plot(), self.controls.score
        if plot is None or self._edits is None:
            return
        if command == "drop score":
            typed.clear()
        try:
            if typed.text() and command not in ("score", "new column", "explain"):
                raise PlotScoreError(f"Press Enter to record the score {typed.text()}, or Esc to drop it.")
            self.message.say(self._carry_out(command, self._edits, plot))
        except PlotScoreError as error:
            self.message.say(str(error), is_error=True)
        (typed if typed.text() else self.view).setFocus()
        self._show_plot(is_another=self.queue.current != plot.id())

    def _carry_out(self, command: str, edits: Edits, plot: QgsFeature) -> str:
        typed = self.controls.score
        what, _, way = command.partition(" ")
        if command == "next":
            return self._advance("")
        if command == "previous":
            return "" if self.queue.step(-1) else "This is the first plot."
        if command in _VERDICTS:
            said = f"{edits.decide(plot, _VERDICTS[command])}."
            return said if command == "reopen" else self._advance(said)
        if command == "score" and typed.text():
            typed.selectAll()  # should it be refused, typing replaces it
            said = edits.score(plot, self.controls.score_column.currentData(), typed.text())
            typed.clear()
            return self._advance(f"{said}.")
        if way in DIRECTIONS:
            return f"{self._nudge(edits, plot, way, whole_row=what == 'row')}."
        if command in ("undo", "redo"):
            said, edited_plot = edits.undo() if command == "undo" else edits.redo()
            self.queue.go_to(edited_plot)
            return f"{said}."
        if command == "explain":
            if self._overlay is None:
                return "Run 'Explain a model' first."
            self._is_explaining = not self._is_explaining
        if command == "new column":
            return self._add_score_column(edits, plot)
        return f"{edits.save()}." if command == "save" else ""

    def _advance(self, said: str) -> str:
        return said if self.queue.step(1) else f"{said} This is the last plot.".strip()

    def _nudge(self, edits: Edits, plot: QgsFeature, way: str, whole_row: bool) -> str:
        if self.view.strip is None:
            raise PlotScoreError("Plots move in the directions of the pictures, so wait for this one's to appear.")
        (right, down, _), centimetres = DIRECTIONS[way], self.controls.step.value()
        shift = self.view.strip.placement.shift(right * centimetres / 100, down * centimetres / 100)
        return edits.move(plot, shift, f"{way} by {centimetres} cm", whole_row)

    def _add_score_column(self, edits: Edits, plot: QgsFeature) -> str:
        name, agreed = QInputDialog.getText(self, "New column for scores", "Name")
        if not (agreed and (name := name.strip())):
            return ""
        said = edits.add_score_column(plot, name)
        self._list_columns()
        self.controls.score_column.setCurrentIndex(max(self.controls.score_column.findData(name), 0))
        return f"{said}."

    def _check(self) -> None:
        self._runner.start(
            "checkplots", {**self._trial.parameters(), OUTPUT: new_layer("Checked plots")}, "Checking…", self._checked
        )

    def _checked(self, finished: Finished) -> str:
        (layer,) = finished.layers
        self._review_result(layer)
        return "Your review now goes into 'Checked plots'. To keep it, right-click it and choose Make Permanent."


def _offer(box: QComboBox, labels: dict[str, str], default: str = "") -> None:
    """List the columns by their labels, keeping the one chosen."""
    if {box.itemData(number): box.itemText(number) for number in range(box.count())} == labels:
        return
    chosen = box.currentData() if box.count() else default
    box.clear()
    for column, label in labels.items():
        box.addItem(label, column)
    box.setCurrentIndex(max(box.findData(chosen), 0))
