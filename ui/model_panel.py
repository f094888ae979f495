"""Choosing a model file, and seeing its card."""

from __future__ import annotations

from html import escape
from pathlib import Path

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QGroupBox, QHBoxLayout, QLabel, QPushButton, QVBoxLayout

from ..core.errors import PlotScoreError
from ..core.models.card import Card, read_card
from ..core.models.description import card_table
from ..processing_provider.parameters import MODEL_FILTER

_HINT = "Choose a model's weights file, or train one on the plots that you have scored by eye."


class ModelPanel(QGroupBox):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__("Model")
        self.card: Card | None = None
        self.file = QgsFileWidget()
        self.file.setFilter(MODEL_FILTER)
        self.file.setDialogTitle("Choose a PlotScore model")
        self.file.lineEdit().setPlaceholderText("Weights file (.safetensors)")
        self.train_button = QPushButton("Train…")
        self.summary = QLabel(_HINT, wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.file.fileChanged.connect(self._read)
        row, layout = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.file, stretch=1)
        row.addWidget(self.train_button)
        layout.addLayout(row)
        layout.addWidget(self.summary)

    def choose(self, path: str) -> None:
        self.file.setFilePath(path)
        self._read(path)  # the same name may hold a new model

    def _read(self, path: str) -> None:
        self.card = None
        try:
            self.card = read_card(Path(path)) if path else None
            self.summary.setText(card_table(self.card) if self.card else _HINT)
        except (PlotScoreError, OSError) as error:
            self.summary.setText(escape(str(error)))
        self.changed.emit()
