"""The dock's main page: from a weights file to coloured plots."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessing, QgsProcessingUtils, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from ..processing_provider.algorithms.score_plots import SCORED_COUNT
from ..processing_provider.algorithms.train_model import ARCHITECTURE, GROUP, TARGET
from ..processing_provider.parameters import FLIGHTS, FOLDER, MODEL, OUTPUT, PLOTS
from ..processing_provider.preselection import genotype_in
from ..processing_provider.styles import COLUMN_PROPERTY, MODEL_PROPERTY
from .colour_panel import ColourPanel
from .model_panel import ModelPanel
from .runner import HOW_TO_KEEP, Finished, Runner, new_layer
from .trial_panel import TrialPanel
from .widgets import main_button, open_algorithm_dialog


class ScorePage(QWidget):
    TITLE = "Score"

    def __init__(self, iface: QgisInterface, trial: TrialPanel, runner: Runner) -> None:
        super().__init__()
        self._iface, self._trial, self._runner = iface, trial, runner
        self.demo_button = QPushButton("New here? Open the demo trial")
        self.model, self.colours = ModelPanel(), ColourPanel()
        self.score_button = main_button("Score")
        layout = QVBoxLayout(self)
        for widget in (self.demo_button, self.model, self.score_button, self.colours):
            layout.addWidget(widget)
        layout.addStretch()

        self.demo_button.clicked.connect(self._open_demo)
        self.score_button.clicked.connect(self._score)
        self.model.train_button.clicked.connect(self._train)
        for signal in (self.model.changed, trial.changed, runner.busyChanged):
            signal.connect(self._update_buttons)
        self._new_layers: list[str] = []
        self._after_loading = QTimer(self, singleShot=True, timeout=self._show_new_results)
        QgsProject.instance().layersAdded.connect(self._notice_layers)
        self._update_buttons()

    def _update_buttons(self) -> None:
        ready = self.model.card is not None and self._trial.is_complete
        self.score_button.setEnabled(ready and not self._runner.is_busy)
        self.score_button.setToolTip("" if ready else "Choose a model, plots and flights first")
        self.demo_button.setVisible(self.model.card is None)
        self.demo_button.setEnabled(not self._runner.is_busy)

    def _train(self) -> None:
        genotype = genotype_in(self._trial.plots.currentLayer())
        open_algorithm_dialog("trainmodel", {FLIGHTS: None, **self._trial.parameters(), GROUP: genotype})

    def _score(self) -> None:
        assert self.model.card is not None  # nosec B101
        parameters = {
            **self._trial.parameters(),
            MODEL: self.model.file.filePath(),
            OUTPUT: new_layer(f"{self.model.card.trait.name} scores"),
        }
        self._runner.start("scoreplots", parameters, "Scoring…", self._scored)

    def _scored(self, finished: Finished) -> str:
        (layer,) = finished.layers
        self.colours.show_result(layer)
        QTimer.singleShot(50, self._scroll_to_legend)  # once the page has been laid out again
        return f"Scored {finished.results[SCORED_COUNT]} of {layer.featureCount()} plots. {HOW_TO_KEEP}"

    def _scroll_to_legend(self) -> None:
        self.parentWidget().parentWidget().ensureWidgetVisible(self.colours, 0, 0)

    def _notice_layers(self, layers: Sequence[QgsMapLayer]) -> None:
        # The toolbox styles a result only after adding it.
        self._new_layers += [layer.id() for layer in layers]
        self._after_loading.start()

    def _show_new_results(self) -> None:
        """Follow results from the toolbox too: show their colours, and take up a model that was just trained."""
        layers, self._new_layers = map(QgsProject.instance().mapLayer, self._new_layers), []
        for layer in layers:
            if layer is not None and layer.customProperty(COLUMN_PROPERTY):
                self.colours.show_result(layer)
                if Path(model := layer.customProperty(MODEL_PROPERTY, "")).is_file():
                    self.model.choose(model)

    def _open_demo(self) -> None:
        folder = tempfile.mkdtemp(prefix="plotscore-demo-", dir=QgsProcessingUtils.tempFolder())
        self._runner.start("demotrial", {FOLDER: folder}, "Simulating a wheat trial…", self._train_demo_model)

    def _train_demo_model(self, finished: Finished) -> str:
        flights, _picture, plots = finished.layers
        self._trial.choose_plots(plots)
        self._trial.flights.setLayer(flights)
        self._iface.setActiveLayer(plots)
        parameters = {
            **{name: finished.results[name] for name in (PLOTS, FLIGHTS)},
            TARGET: "rust",
            GROUP: "genotype",
            ARCHITECTURE: "Baseline",
            MODEL: str(Path(finished.results[FOLDER], "rust.safetensors")),
            OUTPUT: QgsProcessing.TEMPORARY_OUTPUT,
        }
        self._runner.start("trainmodel", parameters, "Training a quick model of rust…", self._offer_demo_model)
        return ""

    def _offer_demo_model(self, finished: Finished) -> str:
        self.model.choose(finished.results[MODEL])
        self._iface.zoomToActiveLayer()
        return "The simulated trial and a model of its rust are ready. Press Score."
