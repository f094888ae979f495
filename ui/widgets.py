"""Small helpers for the dock's panels."""

from __future__ import annotations

from typing import Any

import processing
from qgis.core import Qgis
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QComboBox, QWidget

# Python would close a dialog that nothing refers to.
_dialogs: list[QWidget] = []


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
