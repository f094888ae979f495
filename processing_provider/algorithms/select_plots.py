from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber

from ...core.columns import FLAG, REVIEW
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..styles import number_the_walk

COUNT, GROUP, SCORED, CHOSEN_COUNT = "COUNT", "GROUP", "SCORED", "CHOSEN_COUNT"


class SelectPlots(Algorithm):
    """Picks the plots most worth scoring by eye, in walking order.

    The chosen plots stand for all the kinds of plot that the flights show, so that a model trained on them scores the
    rest as well as it can. A third of the trial is a good number, and 'Train a model' needs at least 20. Plots that
    are empty, excluded in review or missing from most flights are never chosen.

    Choose the <b>genotype</b> column, and more lines get seen. If some plots have been scored already, choose that
    column: they are not chosen again, and the new plots fill the gaps that they leave. With a <b>model</b> of the
    trait, the choice also spans the range of its scores.

    <b>walk</b> numbers the plots up one alley and down the next. <b>priority</b> is 1 for the most useful plot: if
    time is short, leave out the highest numbers, and not the end of the walk.
    """

    TITLE = "4.1 Choose plots to score by eye"
    GROUP = "score"
    TAGS = "select,sample,subset,active learning,walk,training set"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.integer(COUNT, "Number of plots to choose", 60, least=1),
            p.genotype(GROUP),
            p.column(SCORED, "Scores already made", optional=True),
            p.model("Model of the trait", optional=True),
            *p.advanced(p.margin(), *p.seasons()),
            p.plots_output("Plots to score"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(CHOSEN_COUNT, "Plots chosen")]

    def perform(self, call: Call) -> dict[str, Any]:
        group, scored, trial = call.text(GROUP), call.text(SCORED), call.text(p.TRIAL)
        notes = map(self.plots.if_present, (FLAG, REVIEW))
        result = call.job(
            "select_plots",
            plots=self.plots.for_worker(group, scored, *notes, self.plots.trial_column(trial)),
            imagery=self.imagery,
            count=call.integer(COUNT),
            model=call.file(p.MODEL),
            group=group,
            scored=scored,
            trial=trial,
            margin=call.number(p.MARGIN),
            largest_gap=call.integer(p.LARGEST_GAP),
        )
        written = self.plots.write(call, result["table"])
        call.style(written.destination, lambda layer: number_the_walk(layer, written.names["walk"]))
        return {p.OUTPUT: written.destination, CHOSEN_COUNT: len(result["table"]["keys"])}
