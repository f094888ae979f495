"""Writes the ready-made models in processing_provider/models/. Run it in the desktop, with `make workflows`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterBoolean,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QPointF

_ACROSS, _DOWN = 290, 150  # between boxes on the modeller's canvas


class Workflow:
    def __init__(self, name: str, description: str) -> None:
        self.model = QgsProcessingModelAlgorithm(name, "Ready-made models")
        self.model.setHelpContent({"SHORT_DESCRIPTION": description.split(". ")[0], "ALG_DESC": description})
        self._asked: list[str] = []

    def step(self, name: str, ask: str = "", keep: str = "", **given: Any) -> None:
        """Add an algorithm. The user is asked for the parameters in `ask`, and gets the results in `keep`.

        A parameter is asked for once, and is then shared by the steps. `given` are sources or fixed values.
        """
        algorithm = QgsApplication.processingRegistry().algorithmById(f"plotscore:{name}")
        child, level = QgsProcessingModelChildAlgorithm(algorithm.id()), len(self.model.childAlgorithms())
        child.setChildId(name)
        child.setDescription(algorithm.displayName().partition(" ")[2])  # without its number in the toolbox
        child.setPosition(QPointF(2 * _ACROSS, 80 + level * _DOWN))
        for wanted in ask.split():
            own, _, shared = wanted.partition("=")
            given[own] = self.ask(algorithm.parameterDefinition(own), shared or own)
        for key, value in given.items():
            child.addParameterSources(key, [value if isinstance(value, Source) else Source.fromStaticValue(value)])
        outputs = {}
        for number, wanted in enumerate(keep.split(", ") if keep else ()):
            key, _, title = wanted.partition("=")
            outputs[title] = output = QgsProcessingModelOutput(title, title)
            output.setChildId(name)
            output.setChildOutputName(key)
            output.setPosition(child.position() + QPointF(1.2 * _ACROSS, 45 * number))
        child.setModelOutputs(outputs)
        self.model.addChildAlgorithm(child)

    def save(self, path: Path) -> None:
        self.model.setParameterOrder(self._asked)
        self.model.updateDestinationParameters()
        if not (self.model.validate()[0] and self.model.toFile(str(path))):
            raise ValueError(f"{path.name}: {self.model.validate()[1]}")

    def ask(self, definition: Any, name: str) -> Source:
        if name not in self._asked:
            own, box = definition.clone(), QgsProcessingModelParameter(name)
            own.setName(name)
            if name == "TARGET":  # a model's file forgets an empty default, and QGIS would choose the first column
                own.setGuiDefaultValueOverride("visual_score")
            box.setPosition(QPointF(130, 50 + 55 * len(self._asked)))
            self.model.addModelParameter(own, box)
            self._asked.append(name)
        return Source.fromModelParameter(name)


def result(step: str, name: str = "OUTPUT") -> Source:
    return Source.fromChildOutput(step, name)


def from_a_folder(name: str, description: str) -> Workflow:
    workflow = Workflow(name, description)
    workflow.step("catalogflights", "FOLDER BANDS", "OUTPUT=Flights")
    folder = workflow.model.parameterDefinition("FOLDER")
    folder.setFlags(type(folder.flags())(0))  # the only source of imagery here, so not optional
    return workflow


def season_indices() -> Workflow:
    workflow = from_a_folder(
        "Season indices from corners and a folder",
        "Draws the plots, moves them on to the crop, and measures indices on every flight. Give the trial's four "
        "corners as points, in order round it from plot 1, and the folder of orthomosaics. Check the plots on the map.",
    )
    flights = result("catalogflights")
    workflow.step("creategrid", "CORNERS ROWS COLS PLOT_LENGTH PLOT_WIDTH NUMBERING FIRST_NUMBER")
    workflow.step("alignplots", keep="OUTPUT=Plots", PLOTS=result("creategrid"), FLIGHTS=flights)
    workflow.step("plotindices", "INDICES", "OUTPUT=Plot indices", PLOTS=result("alignplots"), FLIGHTS=flights)
    return workflow


def train_and_score() -> Workflow:
    workflow = from_a_folder(
        "Train and score a trait",
        "Learns a trait from the plots that you scored by eye, and scores them all. The plots need columns with your "
        "scores and the genotype. Read the report's verdict before you use the scores.",
    )
    keep = "OUTPUT=Scored plots, MODEL=Model, REPORT=Report"
    ask = "PLOTS TARGET GROUP UNREPLICATED ARCHITECTURE"
    workflow.step("trainmodel", ask, keep, FLIGHTS=result("catalogflights"))
    return workflow


def lodging() -> Workflow:
    workflow = from_a_folder(
        "Lodging after a storm",
        "Scores lodging in every plot, and measures canopy height on every flight. The folder must hold orthomosaics "
        "and DSMs from before and after the storm. It needs no scores by eye.",
    )
    flights = result("catalogflights")
    workflow.step("canopyheight", "PLOTS", "OUTPUT=Canopy height", FLIGHTS=flights)
    workflow.step("detectlodging", "PLOTS EVENT_DATE", "OUTPUT=Lodging, MAP=Lodging map", FLIGHTS=flights)
    return workflow


def ranked_lines() -> Workflow:
    workflow = Workflow(
        "Scores to ranked lines",
        "Corrects plot scores for the field's trend, ranks the lines, and writes an Excel workbook. Say for which "
        "traits lower is better, and name the checks.",
    )
    ask = "PLOTS TRAITS LOWER_IS_BETTER GENOTYPE ROW COL CHECKS"
    workflow.step("analysetrial", ask, "OUTPUT=Lines, REPORT=Report")
    workflow.step("exportscores", "PLOTS ID TRAITS GENOTYPE", "OUTPUT=Workbook", LINES=result("analysetrial"))
    return workflow


def flights_to_lines() -> Workflow:
    workflow = from_a_folder(
        "Flights to ranked lines",
        "Learns a trait from the flights, corrects it for the field's trend, and writes a workbook of ranked lines. "
        "Your own scores and the model's are ranked side by side, and never mixed.",
    )
    keep = "OUTPUT=Scored plots, MODEL=Model, REPORT=Model report"
    workflow.step("trainmodel", "PLOTS TARGET GROUP=GENOTYPE ARCHITECTURE", keep, FLIGHTS=result("catalogflights"))
    direction = QgsProcessingParameterBoolean("LOWER", "Lower scores are better", False)
    workflow.ask(direction, "LOWER")
    both = "array(@TARGET, 'score')"
    scored = {"PLOTS": result("trainmodel"), "TRAITS": Source.fromExpression(both)}
    lower = Source.fromExpression(f"if(@LOWER, {both}, NULL)")
    keep = "OUTPUT=Lines, REPORT=Trial report"
    workflow.step("analysetrial", "GENOTYPE ROW COL CHECKS", keep, **scored, LOWER_IS_BETTER=lower)
    given = {"LINES": result("analysetrial"), "MODEL": result("trainmodel", "MODEL")}
    workflow.step("exportscores", "ID GENOTYPE", "OUTPUT=Workbook", **scored, **given)
    genotype = workflow.model.parameterDefinition("GENOTYPE")
    genotype.setDescription("Genotype")
    genotype.setFlags(type(genotype.flags())(0))
    return workflow


def main(iface: QgisInterface, folder: Path) -> None:
    for build in (season_indices, train_and_score, lodging, ranked_lines, flights_to_lines):
        build().save(folder / f"{build.__name__}.model3")
