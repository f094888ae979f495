from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFileDestination,
    QgsProcessingUtils,
)

from ...core.files import refuse_overwriting
from ...core.trial.export_formats import EXCEL, EXTENSIONS, suited_path
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..layers import file_of
from ..plot_source import PlotSource
from ..preselection import id_in, likely_lines, likely_values, preselected, remembered_model

ID, TRAITS, FORMAT, LINES, GENOTYPE, ROW, COL = "ID", "TRAITS", "FORMAT", "LINES", "GENOTYPE", "ROW", "COL"
PREDICTED, VARIABLES = "PREDICTED", "VARIABLES"
COUNTS = {"EXPORTED_COUNT": "Plots exported", "LEFT_OUT_COUNT": "Plots left out"}


class ExportScores(Algorithm):
    """Writes plots and their traits for Excel, the Field Book app, Breedbase or statgenSTA.

    <b>Excel</b> has sheets of plots, of lines, and on how the numbers were made. Give it the <b>lines</b> of a trial
    analysis to have them corrected and ranked; otherwise they are plain, uncorrected means.

    <b>Field Book</b> is a field to import into the app, with each plot's position. Plots from 'Choose plots to score
    by eye' come in walking order, and need no traits. Bring the scores back with 'Join field book'.

    <b>Breedbase</b> is its simple phenotype spreadsheet. The ids must be the plots' names there, and each trait needs
    its <b>variable</b>, under Advanced.

    <b>statgenSTA</b> is a table for createTD. The log gives the line of R that reads it.

    Predicted traits get _predicted after their name. A layer with a row per plot and date gives a column per date.
    Plots excluded in review do not count for their lines, and their values reach neither Breedbase nor statgenSTA.

    Every format can be an .xlsx file, and all but Excel can be .csv. Do not open the .csv in Excel, which changes
    names such as 007.
    """

    TITLE = "5.2 Export scores"
    GROUP = "decide"
    TAGS = "excel,xlsx,csv,workbook,field book,breedbase,statgensta,r,save,lines,ranking"

    def inputs(self) -> list[p.Parameter]:
        anything = [Qgis.ProcessingSourceType.Vector]
        recognised = "If empty, it is recognised by its name."
        layer = likely_values()
        lines = QgsProcessingParameterFeatureSource(LINES, "Lines from the trial analysis", anything, optional=True)
        return [
            p.plots_or_table(layer),
            p.column(ID, "Id column", likely=id_in(layer)),
            p.columns(TRAITS, "Traits", optional=True),
            p.choice(FORMAT, "Format", list(EXTENSIONS), EXCEL),
            p.explained(p.column(GENOTYPE, "Genotype", optional=True), recognised),
            preselected(lines, likely_lines()),
            *p.advanced(
                p.explained(
                    p.text(VARIABLES, "Breedbase variables, one a line", lines=True),
                    "A trait, =, and its name and id in Breedbase, such as: yield = dry yield|CO_334:0000014",
                ),
                p.explained(p.column(ROW, "Row", optional=True), recognised),
                p.explained(p.column(COL, "Column", optional=True), recognised),
                p.trial(recognised),
                p.explained(
                    p.columns(PREDICTED, "Other traits that are predictions", optional=True),
                    "A model's scores are recognised as long as the layer has their _lo and _hi columns.",
                ),
                p.explained(
                    p.model("Model that gave the scores", optional=True),
                    "The workbook records its accuracy. If empty, the one that the layer remembers.",
                ),
            ),
            QgsProcessingParameterFileDestination(p.OUTPUT, "Export", "Excel workbooks (*.xlsx);;CSV files (*.csv)"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(name, title) for name, title in COUNTS.items()]

    def read_layers(self, call: Call) -> None:
        super().read_layers(call)
        self._lines = PlotSource(call, LINES) if call.parameters.get(LINES) else None
        self._model = call.file(p.MODEL) or remembered_model(call.layer(p.PLOTS))
        layers = [call.layer(name) for name in (p.PLOTS, LINES) if call.parameters.get(name)]
        self._files = [path for layer in layers if layer is not None and (path := file_of(layer))]

    def perform(self, call: Call) -> dict[str, Any]:
        # QGIS names a temporary output before it knows the format.
        chosen = Path(call.destination(p.OUTPUT))
        is_temporary = chosen.stem.endswith(p.OUTPUT) and Path(QgsProcessingUtils.tempFolder()) in chosen.parents
        output = suited_path(chosen, call.choice(FORMAT), is_temporary)
        refuse_overwriting(output, self._files)  # a bare name has only now got its extension
        result = call.job(
            "export_scores",
            plots=self.plots.with_all_columns(),
            id=call.text(ID),
            traits=call.columns(TRAITS),
            output=str(output),
            format=call.choice(FORMAT),
            lines=self._lines and self._lines.with_all_columns(),
            model=self._model,
            genotype=call.text(GENOTYPE),
            row=call.text(ROW),
            col=call.text(COL),
            trial=call.text(p.TRIAL),
            predicted=call.columns(PREDICTED),
            variables=call.text(VARIABLES),
        )
        return {p.OUTPUT: result["output"], **{name: result[name.lower()] for name in COUNTS}}
