"""What a dialog has chosen when it opens: the open layers, and their columns, that the user most likely means.

Left alone, QGIS takes the active layer whatever it holds, and its first column for every purpose. Scripts are not
affected by any of this.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Callable

from qgis import utils
from qgis.core import QgsApplication, QgsMapLayer, QgsProcessingParameterDefinition, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QThread

from ..core.columns import DATE, find_id_field
from ..core.errors import PlotScoreError
from ..core.models.card import read_card
from ..core.trial.season_columns import genotype_column
from .layers import flight_dates, has_outlines, plain_value
from .styles import MODEL_PROPERTY

Test = Callable[[QgsVectorLayer], bool]


def preselected(parameter: QgsProcessingParameterDefinition, value: Any) -> QgsProcessingParameterDefinition:
    if value is not None:
        parameter.setGuiDefaultValueOverride(value.id() if isinstance(value, QgsMapLayer) else value)
    return parameter


def likely(*tests: Test) -> QgsVectorLayer | None:
    """The first open layer to pass the first test that any passes."""
    layers = _open_layers()
    return next((layer for test in tests for layer in layers if test(layer)), None)


def likely_plots() -> QgsVectorLayer | None:
    return likely(lambda layer: has_each_plot_once(layer) and not has_columns(layer, "walk"), has_each_plot_once)


def likely_values() -> QgsVectorLayer | None:
    """Plots, long or not; or else a field book."""
    return likely(has_outlines, lambda layer: not (is_flights_table(layer) or is_lines_table(layer)))


def likely_flights() -> QgsVectorLayer | None:
    """Among the tables of several seasons, only the active one: a wrong guess could go unnoticed."""
    tables = list(filter(is_flights_table, _open_layers()))
    if len({frozenset(map(str, map(plain_value, _unique(table, DATE)))) for table in tables}) > 1:
        return _only(tables)
    return best_aligned(tables)


def likely_lines() -> QgsVectorLayer | None:
    return _only(list(filter(is_lines_table, _open_layers())))


def best_aligned(tables: Iterable[QgsVectorLayer]) -> QgsVectorLayer | None:
    return max(tables, key=lambda table: any(map(plain_value, _unique(table, "dx"))), default=None)


def has_each_plot_once(layer: QgsVectorLayer) -> bool:
    return has_outlines(layer) and not flight_dates(layer)


def is_flights_table(layer: QgsMapLayer) -> bool:
    return has_columns(layer, "path", "bands") and not has_columns(layer, "plot_id")


def is_lines_table(layer: QgsMapLayer) -> bool:
    return has_columns(layer, "trait", "blue", "blup")


def has_columns(layer: QgsMapLayer | None, *names: str) -> bool:
    return isinstance(layer, QgsVectorLayer) and all(layer.fields().lookupField(name) >= 0 for name in names)


# A dialog leaves a column empty if its layer has none of that name.


def id_in(layer: QgsVectorLayer | None) -> str:
    return find_id_field(columns_of(layer)) or "plot_id"


def genotype_in(layer: QgsVectorLayer | None) -> str:
    return genotype_column(columns_of(layer)) or "genotype"


def row_and_col_in(layer: QgsVectorLayer | None) -> tuple[str, str]:
    pairs = (("row", "col"), ("row", "column"), ("range", "row"), ("range", "col"), ("range", "column"))
    return next((pair for pair in pairs if has_columns(layer, *pair)), pairs[0])


def remembered_model(layer: QgsVectorLayer | None) -> str | None:
    """The model that scored the layer, unless its file has gone or cannot be read."""
    path = "" if layer is None else str(layer.customProperty(MODEL_PROPERTY, ""))
    try:
        read_card(Path(path))
    except PlotScoreError:
        return None
    return path


def learnt_trait(layer: QgsVectorLayer | None) -> str:
    return read_card(Path(model)).trait.name if (model := remembered_model(layer)) else ""


def columns_of(layer: QgsVectorLayer | None) -> list[str]:
    return [] if layer is None else list(layer.fields().names())


def _open_layers() -> list[QgsVectorLayer]:
    """The active layer, and then the others from the top down. None for a model's steps, on their own thread."""
    if utils.iface is None or QThread.currentThread() != QgsApplication.instance().thread():
        return []
    layers = [utils.iface.activeLayer(), *(node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers())]
    return [layer for layer in dict.fromkeys(layers) if isinstance(layer, QgsVectorLayer) and layer.isValid()]


def _only(layers: list[QgsVectorLayer]) -> QgsVectorLayer | None:
    return layers[0] if layers and (len(layers) == 1 or layers[0] is utils.iface.activeLayer()) else None


def _unique(layer: QgsVectorLayer, name: str) -> set[Any]:
    return set(layer.uniqueValues(layer.fields().lookupField(name)))
