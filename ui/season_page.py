"""The dock's page for following plots and lines through the season."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent, QKeyEvent, QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ..processing_provider import styles
from ..processing_provider.layers import flight_dates
from ..processing_provider.parameters import OUTPUT
from .runner import HOW_TO_KEEP, Finished, Runner, new_layer
from .season.chart import Chart, Curves
from .season.details import describe
from .season.marks import Marks, Picker
from .season.selection import SelectionFollower
from .season.series import Plot, Series
from .season.stepper import Stepper
from .trial_panel import TrialPanel
from .watcher import EDITS, LayerWatcher
from .widgets import Message, layer_box, narrow


class SeasonPage(QWidget):
    """It works only while it is on show. A layer's style changes only when the user chooses a trait or a date."""

    TITLE = "Season"

    def __init__(self, iface: QgisInterface, trial: TrialPanel, runner: Runner) -> None:
        super().__init__()
        self._iface, self._trial, self._runner, canvas = iface, trial, runner, iface.mapCanvas()
        self.series, self._layer_id, self._is_active = Series(None), "", False
        self._known_layers: set[str] = set()
        self.layer = layer_box(Qgis.LayerFilter.PolygonLayer)
        self.trait, self.plots, self.lines = (narrow(QComboBox()) for _ in range(3))
        self.picker, self.marks, self.chart, self.stepper = Picker(canvas), Marks(canvas), Chart(), Stepper()
        self.details = Message()
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.details.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.details.keep_room(2)
        self.measure_button = QPushButton("Measure the season")
        self.measure_button.setToolTip("NDVI and cover of the plots chosen above, on each of the flights")

        grid, layout = QGridLayout(), QVBoxLayout(self)
        rows = {"Layer": (self.layer, self.trait), "Plot": (self.plots, self.picker), "Line": (self.lines,)}
        for row, (title, widgets) in enumerate(rows.items()):
            for column, widget in enumerate((QLabel(title), *widgets)):
                grid.addWidget(widget, row, column)
        grid.setColumnStretch(1, 3)
        grid.setColumnStretch(2, 2)
        self.picker.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.setSpacing(3)
        layout.addLayout(grid)
        for widget in (self.chart, self.stepper, self.details, self.measure_button):
            layout.addWidget(widget, stretch=100 * (widget is self.chart))
        layout.addStretch(1)

        self._edits, self._selection = LayerWatcher(self, EDITS), SelectionFollower(self)
        self._edits.changed.connect(self._catch_up)
        self._selection.selected.connect(self._take_selected)
        self.layer.layerChanged.connect(self._edits.notice)
        self.trait.activated.connect(self._recolour)
        self.stepper.changed.connect(self._recolour)
        self.chart.dateClicked.connect(self.stepper.go_to)
        self.plots.activated.connect(self._show_plot)
        self.lines.activated.connect(self._take_line)
        self.picker.tool.canvasClicked.connect(self._take_click)
        self.measure_button.clicked.connect(self._measure)
        canvas.destinationCrsChanged.connect(self._show_plot)
        iface.currentLayerChanged.connect(self._follow_selections)
        trial.changed.connect(self._follow_selections)
        for signal in (trial.changed, runner.busyChanged):
            signal.connect(self._update_button)
        for button in (self.stepper.earlier, self.stepper.later):
            button.pressed.connect(self.chart.setFocus)

    def close_down(self) -> None:
        """Leave nothing on the map."""
        self._rest()
        self.picker.tool.deleteLater()

    def showEvent(self, event: QShowEvent) -> None:
        self._is_active = True
        self._catch_up()
        self.chart.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._is_active:
            self._rest()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, all_dates = Qt.Key, len(self.series.dates)
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Home: -all_dates, key.Key_End: all_dates}
        if event.key() in steps:
            self.stepper.step(steps[event.key()])
        elif event.key() in (key.Key_Up, key.Key_Down) and self.series.plots:
            place = self.plots.currentIndex() - 1 + (1 if event.key() == key.Key_Down else -1)
            self._choose(self.series.plots[min(max(place, 0), len(self.series.plots) - 1)])
        else:
            event.ignore()

    @property
    def plot(self) -> Plot | None:
        return self.series.plots[self.plots.currentIndex() - 1] if self.plots.currentIndex() > 0 else None

    def _rest(self) -> None:
        self._is_active = False
        self._edits.watch()
        self._selection.follow()
        self.marks.clear()
        self.picker.put_down()

    # Keeping up with the project

    def _catch_up(self) -> None:
        """Read the layer as it is now, keeping the plot, trait and date if they are still there."""
        if not self._is_active:
            return
        self._prefer_long_result()
        layer, before, trait = self.layer.currentLayer(), self.plot, self.trait.currentText()
        self._edits.watch(layer)
        series = self.series = Series(layer)
        _fill(self.plots, ["(none)", *(plot.label for plot in series.plots)])
        _fill(self.lines, ["(none)" if series.lines else "(no genotype column)", *series.lines])
        _fill(self.trait, series.traits)
        if layer is not None:
            self.trait.setCurrentText(trait)
            self.trait.setCurrentText(layer.customProperty(styles.COLUMN_PROPERTY, ""))
            self.stepper.one_scale.setChecked(styles.has_one_scale(layer))
        self.stepper.offer(series.dates, "" if layer is None else layer.customProperty(styles.DATE_PROPERTY, ""))
        for widget in (self.trait, self.chart, self.stepper):
            widget.setVisible(bool(series.traits))
        self.measure_button.setVisible(not series.traits)
        self._update_button()
        self._choose(next((plot for plot in series.plots if before and plot.key == before.key), None))
        self._follow_selections()

    def _prefer_long_result(self) -> None:
        """Take up a long result when it is new, or when the layer on show has gone."""
        layers = {one.id(): one for one in map(self.layer.layer, range(self.layer.count())) if one is not None}
        is_lost = self.series.plots and self._layer_id not in layers
        offered = [one for key, one in layers.items() if is_lost or key not in self._known_layers]
        order = QgsProject.instance().layerTreeRoot().layerOrder()
        if results := [one for one in order if one in offered and flight_dates(one)]:
            self.layer.setLayer(results[0])
        self._known_layers = set(layers)
        self._layer_id = "" if self.layer.currentLayer() is None else self.layer.currentLayer().id()

    def _follow_selections(self) -> None:
        if self._is_active:
            self._selection.follow(
                self._trial.plots.currentLayer(), self._iface.activeLayer(), self.layer.currentLayer()
            )

    # Choosing

    def _take_selected(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        if layer.id() == self._layer_id:
            self._choose(self.series.by_feature.get(feature.id(), self.plot))
        elif not (inside := feature.geometry().pointOnSurface()).isEmpty():
            self._choose_at(inside.asPoint(), layer.crs())

    def _take_click(self, point: QgsPointXY) -> None:
        self._choose_at(point, self._iface.mapCanvas().mapSettings().destinationCrs())
        self.chart.setFocus()

    def _choose_at(self, point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> None:
        if (layer := self.layer.currentLayer()) is None:
            return
        try:
            point = QgsCoordinateTransform(crs, layer.crs(), QgsProject.instance()).transform(point)
        except QgsCsException:
            return
        self._choose(self.series.plot_at(point, self.stepper.date) or self.plot)

    def _take_line(self, place: int) -> None:
        self._choose(self.series.lines[self.lines.itemText(place)][0] if place else None)

    def _choose(self, plot: Plot | None) -> None:
        self.plots.setCurrentIndex(self.series.plots.index(plot) + 1 if plot else 0)
        self._show_plot()

    # Showing

    def _show_plot(self) -> None:
        plot, layer = self.plot, self.layer.currentLayer()
        self.lines.setCurrentIndex(list(self.series.lines).index(plot.line) + 1 if plot and plot.line else 0)
        self.marks.clear()
        if self._is_active and plot and layer is not None:
            self.marks.show(layer, plot, self.series.same_line(plot))
        self._show_curves()

    def _show_curves(self) -> None:
        series, plot, trait, date = self.series, self.plot, self.trait.currentText(), self.stepper.date
        if trait:
            trial = (plot or next((one for one in series.plots if date in one.rows), series.plots[0])).trial
            others = [series.curve(one, trait) for one in series.replicates(plot)] if plot else []
            curves = Curves(series.spread(trial, trait), series.curve(plot, trait) if plot else {}, others)
            self.chart.show_curves(curves, series.limits(trait), date)
        self.details.setText(describe(series, plot, trait, date))

    def _recolour(self) -> None:
        layer, trait, date = self.layer.currentLayer(), self.trait.currentText(), self.stepper.date
        if layer is None or layer.id() != self._layer_id or not trait:
            return
        one_scale = self.stepper.one_scale.isChecked()
        layer.setCustomProperty(styles.EACH_DATE_PROPERTY, "" if one_scale else "yes")
        classes = styles.classes_for(layer, trait, self.series.limits(trait, "" if one_scale else date))
        styles.colour_plots(layer, trait, date, classes)
        self._show_curves()

    # Making a long result

    def _update_button(self) -> None:
        self.measure_button.setEnabled(self._trial.is_complete and not self._runner.is_busy)

    def _measure(self) -> None:
        plots = self._trial.plots.currentLayer()
        if flight_dates(plots):
            self.details.setText("The plots chosen above are a result already. Choose the layer with each plot once.")
            return
        self._runner.start(
            "plotindices", {**self._trial.parameters(), OUTPUT: new_layer("Plot indices")}, "Measuring…", self._measured
        )

    def _measured(self, finished: Finished) -> str:
        (layer,) = finished.layers
        if not flight_dates(layer):
            return "That is only one date. Choose a flights table with several, to see a season."
        return HOW_TO_KEEP


def _fill(box: QComboBox, items: list[str]) -> None:
    box.clear()
    box.addItems(items)
