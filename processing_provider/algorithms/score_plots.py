from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber

from ...core.choices import DEFAULT_SCORE_NAME
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..plot_source import PlotSource
from ..styles import colour_scores

NAME, SCORED_COUNT = "NAME", "SCORED_COUNT"


class ScorePlots(Algorithm):
    """Scores every plot with a trained model.

    Each plot gets a <b>score</b>, and the range from <b>score_lo</b> to <b>score_hi</b> in which the visual score
    should fall nine times in ten. For a yes/no trait, the score is the probability of yes, and <b>score_label</b> is
    the likelier label. A plot's score does not depend on which other plots you choose.

    The flights must be like those that the model learnt from: the same bands and scale, pixels about as sharp, and
    the same times of the season. If they are not, PlotScore refuses and says why. On another season's flights the
    intervals are wider, and adapting the model in 'Train a model' is safer.

    Read the <b>flag</b> column. It marks plots with too little imagery, which get no score, and plots that look
    unlike any that the model has seen, whose scores you should check by eye.
    """

    TITLE = "4.3 Score plots"
    GROUP = "score"
    TAGS = "predict,apply,weights,disease,rust"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.model(),
            p.text(NAME, "Name of the score column", DEFAULT_SCORE_NAME),
            *p.advanced(*p.seasons()),
            p.plots_output("Scored plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(SCORED_COUNT, "Plots with a score")]

    def perform(self, call: Call) -> dict[str, Any]:
        model = call.file(p.MODEL) or ""
        result = call.job(
            "score_plots",
            plots=self.plots.for_worker(self.plots.trial_column(call.text(p.TRIAL))),
            imagery=self.imagery,
            model=model,
            name=call.text(NAME),
            largest_gap=call.integer(p.LARGEST_GAP),
            trial=call.text(p.TRIAL),
        )
        return {p.OUTPUT: write_scores(call, self.plots, result, model), SCORED_COUNT: result["scored_count"]}


def write_scores(call: Call, plots: PlotSource, result: Mapping[str, Any], model: str) -> str:
    """Write a table that starts with the score and its interval, and colour it on the trait's scale."""
    written = plots.write(call, result["table"])
    columns, scale = list(written.names.values())[:3], (result["lowest"], result["highest"])
    call.style(written.destination, lambda layer: colour_scores(layer, columns, *scale), model)
    return written.destination
