"""One run of an algorithm: its parameters as plain values, its job, and the layers that it loads."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ..core.errors import PlotScoreError
from .job_runner import run_job
from .parameters import BANDS, FLIGHTS, RASTERS, SCALE, TRUST_BANDS
from .post_processing import Style, style_when_loaded

_TEXT_TABLES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Call:
    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback

    def job(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Run a job of `core.jobs`. An argument that is None keeps the job's default."""
        return run_job(name, {key: value for key, value in arguments.items() if value is not None}, self.feedback)

    def text(self, name: str) -> str:
        return str(self.algorithm.parameterAsString(self.parameters, name, self.context))

    def switch(self, name: str) -> bool:
        return bool(self.algorithm.parameterAsBoolean(self.parameters, name, self.context))

    def number(self, name: str) -> float | None:
        return self.algorithm.parameterAsDouble(self.parameters, name, self.context) if self.text(name) else None

    def integer(self, name: str) -> int | None:
        return self.algorithm.parameterAsInt(self.parameters, name, self.context) if self.text(name) else None

    def date(self, name: str) -> str | None:
        definition = self.algorithm.parameterDefinition(name)
        date = QgsProcessingParameters.parameterAsDate(definition, self.parameters, self.context)
        return date.toString(Qt.DateFormat.ISODate) or None

    def choice(self, name: str) -> str:
        return str(self.algorithm.parameterAsEnumString(self.parameters, name, self.context))

    def choices(self, name: str) -> list[str]:
        return [one for one in self.algorithm.parameterAsEnumStrings(self.parameters, name, self.context) if one]

    def file(self, name: str) -> str | None:
        return self.algorithm.parameterAsFile(self.parameters, name, self.context) or None

    def destination(self, name: str) -> str:
        """An output file or folder. Ask once only: a temporary one gets a new name each time."""
        path = self.algorithm.parameterAsFileOutput(self.parameters, name, self.context)
        return path and str(Path(path).absolute())

    def layer(self, name: str) -> QgsVectorLayer | None:
        """The layer behind a feature source."""
        value = self.parameters.get(name)
        source = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return self.algorithm.parameterAsVectorLayer({name: source}, name, self.context)

    def imagery(self) -> dict[str, Any]:
        """The fields of `core.imagery.source.Imagery`."""
        return {**self._flights_table(), **self.rasters()}

    def rasters(self) -> dict[str, Any]:
        layers = self.algorithm.parameterAsLayerList(self.parameters, RASTERS, self.context)
        if online := [layer.name() for layer in layers if layer.providerType() != "gdal" or not file_of(layer)]:
            raise PlotScoreError(f"The layer '{online[0]}' is not a raster file. Export it as a GeoTIFF first.")
        return {
            "rasters": [file_of(layer) for layer in layers],
            "bands": self.text(BANDS),
            "scale": self.text(SCALE),
            "trust_bands": self.switch(TRUST_BANDS),
        }

    def load(self, path: str, name: str, style: Style | None = None) -> None:
        """Open a file in the project when the algorithm ends."""
        details = QgsProcessingContext.LayerDetails(name, self.context.project(), name)
        details.forceName = True
        details.layerSortKey = len(self.context.layersToLoadOnCompletion())  # each lies on top of the last
        self.context.addLayerToLoadOnCompletion(path, details)
        if style:
            self.style(path, style)

    def style(self, destination: str, style: Style) -> None:
        style_when_loaded(self.context, destination, style)

    def _flights_table(self) -> dict[str, Any]:
        """A CSV file goes to the worker as it is. Any other table, or part of one, goes as a copy."""
        if not self.parameters.get(FLIGHTS) and not isinstance(self.parameters.get(FLIGHTS), QgsVectorLayer):
            return {}
        source = self.algorithm.parameterAsSource(self.parameters, FLIGHTS, self.context)
        if source is None:
            raise PlotScoreError(self.algorithm.invalidSourceError(self.parameters, FLIGHTS))
        layer = self.layer(FLIGHTS)
        path = file_of(layer) if layer is not None else None
        if layer is not None and path and path.suffix.lower() in _TEXT_TABLES:
            is_part = layer.subsetString() or source.featureCount() != layer.featureCount()
            if not (is_part or layer.isModified()):
                return {"flights": path}
        copy = QgsProcessingUtils.generateTempFilename(f"{path.stem if path else 'flights'}.csv", self.context)
        with Path(copy).open("w", newline="", encoding="utf-8-sig") as file:
            rows = ([plain_value(value) for value in feature.attributes()] for feature in source.getFeatures())
            csv.writer(file).writerows([source.fields().names(), *rows])
        return {"flights": copy, "folder": path and path.parent}


def file_of(layer: QgsMapLayer) -> Path | None:
    path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    return Path(path).absolute() if path and Path(path).is_file() else None


def plain_value(value: Any) -> Any:
    """An attribute as JSON and CSV can hold it."""
    if QgsVariantUtils.isNull(value):
        return None
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return value if isinstance(value, (int, float, str)) else str(value)
