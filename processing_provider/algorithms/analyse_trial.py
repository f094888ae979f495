from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ...core.choices import DEFAULT_SCORE_NAME
from ...core.trial.line_columns import LINE_COLUMNS
from ...core.trial.trait_names import is_usually_unwanted
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..output import write_table
from ..overwriting import destination_of
from ..preselection import (
    columns_of,
    genotype_in,
    learnt_trait,
    likely_values,
    preselected,
    remembered_model,
    row_and_col_in,
)
from ..styles import colour_plots

TRAITS, GENOTYPE, ROW, COL, CHECKS, LOWER_IS_BETTER = "TRAITS", "GENOTYPE", "ROW", "COL", "CHECKS", "LOWER_IS_BETTER"
TREATMENT, BLOCK, ALLOW_MIXED, CORRECTED = "TREATMENT", "BLOCK", "ALLOW_MIXED", "CORRECTED"
VERDICT, H2, ESTIMATED_COUNT, OUTLIER_COUNT = "VERDICT", "H2", "ESTIMATED_COUNT", "OUTLIER_COUNT"


class AnalyseTrial(Algorithm):
    """Takes the field's trend out of plot values, and ranks the lines.

    Choose plots, or a table, with each plot's line, row and column. Every trait is analysed on its own, and so is
    every date and trial. Plots without a value, and those excluded in review, stay out.

    For disease, lodging and the like, <b>lower is better</b>: columns with such names are chosen for you, so check
    them against your scale. A model's score goes the way of its trait. Name the <b>checks</b> to see how far each
    line is from them. Lines may have one plot each, if checks are repeated across the field.

    In the table of lines, <b>blue</b> is the line's corrected value, with its standard error <b>blue_se</b>.
    <b>blup</b> is that value drawn towards the mean as far as it is uncertain, and gives the <b>rank</b>. <b>h2</b>
    is the heritability: under 0.3, the ranking is mostly chance. Where the design cannot support an estimate, these
    are empty and <b>flag</b> says why.

    For scores from a model, <b>source</b> says predicted. Heritability and standard errors then describe the
    prediction, which is smoother than scores by eye.
    """

    TITLE = "5.1 Analyse trial"
    GROUP = "decide"
    TAGS = "analyze,spats,spatial,heritability,blue,blup,rank,genotype,lines,checks,outliers,reml"

    def inputs(self) -> list[p.Parameter]:
        layer = likely_values()
        row, col = row_and_col_in(layer)
        lower = p.columns(LOWER_IS_BETTER, "Traits where lower is better", optional=True)
        return [
            p.plots_or_table(layer),
            p.columns(TRAITS, "Traits"),
            preselected(lower, list(filter(is_usually_unwanted, columns_of(layer))) or None),
            p.column(GENOTYPE, "Genotype", likely=genotype_in(layer), default="genotype"),
            p.column(ROW, "Row", likely=row, default="row"),
            p.column(COL, "Column", likely=col, default="col"),
            p.explained(p.text(CHECKS, "Check lines"), "Their names, with commas between them."),
            p.explained(
                p.column(TREATMENT, "Treatment", optional=True),
                "Lines are averaged over the treatments. If empty, the column called treatment.",
            ),
            p.explained(
                p.column(BLOCK, "Block or replicate", optional=True),
                "Each block needs a name of its own in its trial. If empty, the column called block.",
            ),
            *p.advanced(
                p.trial("Each site or season is analysed on its own. If empty, the column called trial."),
                p.switch(ALLOW_MIXED, "Allow predicted and observed scores in one trait"),
            ),
            p.table_output(p.OUTPUT, "Lines"),
            p.table_output(CORRECTED, "Corrected plots", optional=True),
            p.report("Report on the lines"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputString(VERDICT, "Verdict"),
            QgsProcessingOutputNumber(H2, "Heritability, for one trait, trial and date"),
            QgsProcessingOutputNumber(ESTIMATED_COUNT, "Analyses that gave estimates"),
            QgsProcessingOutputNumber(OUTLIER_COUNT, "Outliers"),
        ]

    def read_layers(self, call: Call) -> None:
        super().read_layers(call)
        self._model, self._learnt = remembered_model(call.layer(p.PLOTS)), learnt_trait(call.layer(p.PLOTS))

    def perform(self, call: Call) -> dict[str, Any]:
        report = call.destination(p.REPORT) or None
        traits = call.columns(TRAITS)
        result = call.job(
            "analyse_trial",
            plots=self.plots.with_all_columns(),  # other columns show which scores are predicted
            traits=traits,
            lower_is_better=self._lower_is_better(call, traits),
            genotype=call.text(GENOTYPE),
            row=call.text(ROW),
            col=call.text(COL),
            checks=call.text(CHECKS),
            treatment=call.text(TREATMENT),
            block=call.text(BLOCK),
            trial=call.text(p.TRIAL),
            allow_mixed=call.switch(ALLOW_MIXED),
            report=report,
        )
        lines = [{"name": name, "kind": LINE_COLUMNS[name], "values": one} for name, one in result["lines"].items()]
        return {
            p.OUTPUT: write_table(call, lines),
            CORRECTED: self._write_plots(call, result) if destination_of(call, CORRECTED) else None,
            p.REPORT: report,
            **{name: result[name.lower()] for name in (VERDICT, H2, ESTIMATED_COUNT, OUTLIER_COUNT)},
        }

    def _lower_is_better(self, call: Call, traits: list[str]) -> list[str]:
        chosen = call.columns(LOWER_IS_BETTER)
        # The dialog keeps what it chose for one layer when the user picks another.
        lower = [one for one in chosen if self.plots.fields.lookupField(one) >= 0 or not is_usually_unwanted(one)]
        if DEFAULT_SCORE_NAME in traits and DEFAULT_SCORE_NAME not in lower:
            if self._learnt.lower() in map(str.lower, chosen):
                return [*lower, DEFAULT_SCORE_NAME]
            if is_usually_unwanted(self._learnt):
                call.feedback.pushWarning(
                    f"'{DEFAULT_SCORE_NAME}' predicts {self._learnt}, and higher is ranked as better. If it is worse, "
                    f"choose it under 'Traits where lower is better' ({LOWER_IS_BETTER})."
                )
        return lower

    def _write_plots(self, call: Call, result: Mapping[str, Any]) -> str:
        written = self.plots.write(call, result["table"], result["outdated"], output=CORRECTED)
        call.style(written.destination, lambda layer: colour_plots(layer, written.first_column), self._model)
        return written.destination
