"""One run of an algorithm: its parameters as plain values, its job, and the layers that it loads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ..core.errors import PlotScoreError
from .job_runner import run_job
from .post_processing import Style, style_when_loaded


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

    def columns(self, name: str) -> list[str]:
        return [one for one in self.algorithm.parameterAsStrings(self.parameters, name, self.context) if one]

    def file(self, name: str) -> str | None:
        return self.algorithm.parameterAsFile(self.parameters, name, self.context) or None

    def destination(self, name: str) -> str:
        """An output file or folder. Ask once only: a temporary one gets a new name each time."""
        path = self.algorithm.parameterAsFileOutput(self.parameters, name, self.context)
        return path and str(Path(path).absolute())

    def raster_destination(self, name: str) -> str:
        """Empty if it is not wanted. Ask once only, as for `destination`."""
        return str(self.algorithm.parameterAsOutputLayer(self.parameters, name, self.context))

    def source(self, name: str) -> QgsProcessingFeatureSource:
        source = self.algorithm.parameterAsSource(self.parameters, name, self.context)
        if source is None:
            raise PlotScoreError(self.algorithm.invalidSourceError(self.parameters, name))
        return source

    def layer(self, name: str) -> QgsVectorLayer | None:
        """The layer behind a feature source."""
        value = self.parameters.get(name)
        source = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return self.algorithm.parameterAsVectorLayer({name: source}, name, self.context)

    def load(self, path: str, name: str, style: Style | None = None) -> None:
        """Open a file in the project when the algorithm ends, unless that is only a step in a model."""
        if self.context.expressionContext().hasVariable("model_name"):
            return
        details = QgsProcessingContext.LayerDetails(name, self.context.project(), name)
        details.forceName = True
        details.layerSortKey = len(self.context.layersToLoadOnCompletion())  # each lies on top of the last
        self.context.addLayerToLoadOnCompletion(path, details)
        if style:
            self.style(path, style)

    def style(self, destination: str, style: Style, model: str | None = None) -> None:
        """If QGIS loads this result, style it, and have it remember the model that gave its scores."""
        style_when_loaded(self.context, destination, style, model)
