"""Small helpers for the dock's panels."""

from __future__ import annotations

from qgis.core import Qgis
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QComboBox


def narrow(box: QComboBox) -> QComboBox:
    """Keep a long name from widening the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def layer_box(kinds: Qgis.LayerFilters) -> QgsMapLayerComboBox:
    box = QgsMapLayerComboBox()
    box.setFilters(Qgis.LayerFilters(kinds))
    return narrow(box)
