from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ...core.choices import DEFAULT_SCORE_NAME
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..overwriting import destination_of
from ..preselection import genotype_in, has_columns, learnt_trait, likely, remembered_model
from ..styles import colour_scores
from .train_model import GROUP, MEASURES, POSITIVE

OBSERVED, PREDICTED = "OBSERVED", "PREDICTED"
COUNT, VERDICT, HELD_OUT = "COUNT", "VERDICT", "HELD_OUT"
# Those that do not apply are left empty.
FIGURES = {
    **MEASURES,
    "MSE": "Mean square error",
    "MAD": "Mean absolute deviation, which is the MAE",
    "BIAS": "Mean of predicted minus observed",
    "RANK_CORRELATION": "Rank correlation",
    "TOP1": "Top-1 accuracy",
    "TOP2": "Top-2 accuracy",
    "TOP3": "Top-3 accuracy",
    "COVERAGE": "Share of plots inside their interval",
    "WIDTH": "Mean width of the intervals",
    "WITHIN_R2": "R² within trials",
    "WITHIN_AUC": "AUC within trials",
}


class EvaluateScores(Algorithm):
    """Checks predicted scores against those that you gave by eye, and says what they are fit for.

    Choose a layer or table with both. The <b>observed</b> column holds numbers, or two labels such as WD and WW. For
    labels, the <b>predicted</b> column holds the same labels, or the probability of the one that counts as yes. If
    there are columns such as score_lo and score_hi, the report also says how often they hold the observed score.

    The test is fair only on plots that the model was not trained on, or on the held-out scores of 'Train a model'.
    The report says so when it can tell that it is not.

    Plots excluded in review stay out. For a result with a row per plot and date, choose the date.

    In the layer of errors, <b>error</b> is predicted minus observed: red plots were scored too high, and blue
    ones too low.
    """

    TITLE = "4.4 Evaluate scores"
    GROUP = "score"
    TAGS = "accuracy,validate,report,r2,rmse,confusion matrix,error,compare"

    def inputs(self) -> list[p.Parameter]:
        layer = likely(lambda layer: has_columns(layer, DEFAULT_SCORE_NAME))
        return [
            p.plots_or_table(layer),
            p.column(OBSERVED, "Observed scores", likely=learnt_trait(layer)),
            p.column(PREDICTED, "Predicted scores", likely=DEFAULT_SCORE_NAME),
            p.explained(
                p.column(GROUP, "Genotype, or another group", optional=True, likely=genotype_in(layer)),
                "For comparing lines, and for the intervals. If empty, the column called genotype.",
            ),
            p.explained(
                p.text(POSITIVE, "For labels, the one that counts as yes"),
                "If empty, it is the model's own, or a label such as yes, lodged or WD, or else the rarer one.",
            ),
            p.date(p.DATE, "Date, for a layer with a row per plot and date"),
            *p.advanced(
                p.trial("Each site or season then gets its own figures. If empty, the column called trial."),
                p.explained(
                    p.model("Model that gave the scores", optional=True),
                    "To check whether it was trained on these plots. If empty, the one that the layer remembers.",
                ),
            ),
            p.report("Report on the scores"),
            p.table_output(p.OUTPUT, "Errors", optional=True),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputString(VERDICT, "Verdict"),
            QgsProcessingOutputString(HELD_OUT, "Whether the scores are held out: yes, no or unknown"),
            QgsProcessingOutputNumber(COUNT, "Plots compared"),
            *(QgsProcessingOutputNumber(name, title) for name, title in FIGURES.items()),
        ]

    def read_layers(self, call: Call) -> None:
        super().read_layers(call)
        self._model = call.file(p.MODEL) or remembered_model(call.layer(p.PLOTS))

    def perform(self, call: Call) -> dict[str, Any]:
        report = call.destination(p.REPORT) or None
        result = call.job(
            "evaluate_scores",
            plots=self.plots.with_all_columns(),  # their order shows which scores are held out
            observed=call.text(OBSERVED),
            predicted=call.text(PREDICTED),
            group=call.text(GROUP),
            positive=call.text(POSITIVE),
            trial=call.text(p.TRIAL),
            date=call.date(p.DATE),
            model=self._model,
            report=report,
        )
        measures = {**result["measures"], "mad": result["measures"].get("mae")}
        return {
            p.REPORT: report,
            p.OUTPUT: self._write_errors(call, result) if destination_of(call, p.OUTPUT) else None,
            VERDICT: result["verdict"],
            HELD_OUT: {True: "yes", False: "no", None: "unknown"}[result["held_out"]],
            COUNT: result["count"],
            **{name: measures.get(name.lower()) for name in FIGURES},
        }

    def _write_errors(self, call: Call, result: dict[str, Any]) -> str:
        written = self.plots.write(call, result["table"], result["outdated"])
        error, reach = written.names["error"], result["reach"]
        call.style(written.destination, lambda layer: colour_scores(layer, [error], -reach, reach), self._model)
        return written.destination
