"""What all PlotScore's algorithms share."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import PlotScoreError, listing
from ..core.files import explain_os_error
from .call import Call
from .imagery_source import imagery_of, raster_files
from .job_runner import Cancelled, as_text
from .overwriting import check_destinations
from .parameters import PLOTS, RASTERS
from .plot_source import PlotSource

ICON = Path(__file__).parents[1] / "ui" / "icons" / "plotscore.svg"

# Numbered, like the titles, because the toolbox sorts by name and should read as the order of the work.
GROUPS = {
    "prepare": "1 Prepare",
    "plots": "2 Lay out plots",
    "measure": "3 Measure",
    "score": "4 Score",
    "decide": "5 Decide",
}


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help, and its lower-case name is its id."""

    TITLE = ""
    GROUP = ""
    TAGS = ""
    IS_HIDDEN = False  # from the toolbox and the modeller

    # Ready for `perform`, in algorithms that take them.
    plots: PlotSource
    imagery: dict[str, Any]

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        raise NotImplementedError

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        """Results other than the destinations among the inputs."""
        return []

    def read_layers(self, call: Call) -> None:
        if self.parameterDefinition(PLOTS):
            self.plots = PlotSource(call)
        if self.parameterDefinition(RASTERS):
            self.imagery = imagery_of(call)

    def perform(self, call: Call) -> dict[str, Any]:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.TITLE

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return GROUPS[self.GROUP]

    def tags(self) -> list[str]:
        return self.TAGS.split(",")

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        hidden = Qgis.ProcessingAlgorithmFlag.HideFromToolbox | Qgis.ProcessingAlgorithmFlag.HideFromModeler
        return super().flags() | hidden if self.IS_HIDDEN else super().flags()

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs()[1:])

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.inputs():
            self.addParameter(parameter)
        for output in self.outputs():
            self.addOutput(output)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        is_valid, message = super().checkParameterValues(self._with_listed_choices(parameters), context)
        if not is_valid and self.parameterDefinition(RASTERS):
            try:
                raster_files(Call(self, parameters, context, QgsProcessingFeedback()))
            except PlotScoreError as error:
                message = as_text(str(error))  # QGIS's own does not name the file
        return is_valid, message

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Read the layers here, on QGIS's own thread, where nothing else can change or draw them meanwhile."""
        call, self._problem = Call(self, self._with_listed_choices(parameters), context, feedback), ""
        try:
            _check_choices(call)
            check_destinations(call)
            self.read_layers(call)
        except PlotScoreError as error:
            self._problem = str(error)  # failing here would pass for a cancelled run
        except OSError as error:
            self._problem = explain_os_error(error)
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        parameters = self._with_listed_choices(parameters)
        try:
            if not self._problem:
                return self.perform(Call(self, parameters, context, feedback or QgsProcessingFeedback()))
        except Cancelled:
            return {}
        except PlotScoreError as error:
            self._problem = str(error)
        except OSError as error:
            self._problem = explain_os_error(error)
        # Raised outside the handler, or QGIS shows the user a traceback in place of the message.
        raise QgsProcessingException(as_text(self._problem))

    def _with_listed_choices(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The parameters, with choices that were typed in another case spelled as they are listed."""
        listed = dict(parameters)
        for name, value in parameters.items():
            if isinstance(definition := self.parameterDefinition(name), QgsProcessingParameterEnum):
                listed[name] = _as_listed(value, definition)
        return listed

    def _paragraphs(self) -> list[str]:
        return [" ".join(text.split()) for text in inspect.cleandoc(self.__doc__ or "").split("\n\n")]


def _check_choices(call: Call) -> None:
    """A model's steps are not checked as a dialog's are, and QGIS would take the default for an unknown choice."""
    for name, value in call.parameters.items():
        definition = call.algorithm.parameterDefinition(name)
        is_choice = isinstance(definition, QgsProcessingParameterEnum)
        if is_choice and value and not definition.checkValueIsAcceptable(value, call.context):
            raise PlotScoreError(f"{name} cannot be {value!r}. Choose from {listing(definition.options(), 100)}.")


def _as_listed(value: Any, definition: QgsProcessingParameterEnum) -> Any:
    if isinstance(value, list):
        return [_as_listed(one, definition) for one in value]
    if not isinstance(value, str):
        return value
    options = {option.lower(): option for option in definition.options()}
    typed = value.split(",") if definition.allowMultiple() else [value]
    return ",".join(options.get(one.strip().lower(), one) for one in typed)
