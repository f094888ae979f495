"""The ready-made models: chains of algorithms, which users can run as they are or change in the modeller."""

from __future__ import annotations

from pathlib import Path

from processing.gui.ContextAction import ContextAction
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

FOLDER = Path(__file__).with_name("models")


def load_workflows() -> list[QgsProcessingModelAlgorithm]:
    return [_load(path) for path in sorted(FOLDER.glob("*.model3"))]


def _load(path: Path) -> QgsProcessingModelAlgorithm:
    """It is not told its file, so that the modeller cannot save a user's changes where an update would erase them."""
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(path))
    return model


class OpenInModeller(ContextAction):
    """For the toolbox's context menu, where QGIS offers its own editing only for the user's models."""

    def __init__(self) -> None:
        super().__init__()
        self.name = "Open a Copy in the Model Designer…"

    def isEnabled(self) -> bool:
        return isinstance(self.itemData, QgsProcessingModelAlgorithm) and self.itemData.provider().id() == "plotscore"

    def execute(self) -> None:
        from processing.modeler.ModelerDialog import ModelerDialog

        dialog = ModelerDialog.create(self.itemData)
        dialog.update_model.connect(QgsApplication.processingRegistry().providerById("model").refreshAlgorithms)
        dialog.show()
        dialog.activate()
