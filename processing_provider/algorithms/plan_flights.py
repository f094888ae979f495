from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ...core.choices import DEFAULT_PLAN_ARCHITECTURE, DEFAULT_PLAN_LOSS
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..output import write_table
from .train_model import lesson_arguments, lesson_inputs

LOSS = "LOSS"
# All but the advice and the full accuracy are left empty when no plan is recommended.
TEXTS = {
    "ADVICE": "The advice in words",
    "DATES": "The plan's flights",
    "CAMERA": "The plan's camera",
    "FIRST_SEEN": "First flight on which the trait can be seen",
    "BEST_FLIGHT": "Best single flight",
    "BEST_BAND": "Best single band",
}
NUMBERS = {
    "FLIGHT_COUNT": "Number of flights in the plan",
    "PLAN_ACCURACY": "The plan's R², or AUC for labels",
    "FULL_ACCURACY": "R² or AUC with every flight and band",
}


class PlanFlights(Algorithm):
    """Finds which flights and bands you could do without next season.

    Give it the plots, scores and flights that you would give 'Train a model'. It retrains on fewer flights and on the
    bands of simpler cameras, and recommends the plan that ends earliest, with the fewest flights and the simplest
    camera, while keeping the accuracy. It also tells how early the trait can be seen, and which flight and band tell
    most. If the imagery does not show the trait, it says so and recommends nothing.

    The plan's accuracy is measured on plots that had no part in choosing it, beside that of all the flights.

    The search always uses the baseline. Leave the <b>architecture</b> on Baseline for an answer in a minute or two. To
    test the plan with the model that you will use, choose that one; this takes up to three times as long as training
    it. With TriNet, the report also checks its attention against random choices.

    Read the <b>report</b> first. The table has a row for every plan that was tried.
    """

    TITLE = "5.3 Plan next season's flights"
    GROUP = "decide"
    TAGS = "schedule,camera,bands,dates,early,drought,cost,rgb,multispectral"

    def inputs(self) -> list[p.Parameter]:
        return [
            *lesson_inputs(DEFAULT_PLAN_ARCHITECTURE),
            p.explained(
                p.number(LOSS, "Accuracy that you would give up, in per cent", DEFAULT_PLAN_LOSS),
                "At 5, an R² of 0.80 may fall to 0.76, or an AUC of 0.95 to 0.94.",
            ),
            p.report("Report on the flight plan"),
            p.table_output(p.OUTPUT, "Flight plans"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            *(QgsProcessingOutputString(name, title) for name, title in TEXTS.items()),
            *(QgsProcessingOutputNumber(name, title) for name, title in NUMBERS.items()),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        report = call.destination(p.REPORT) or None
        arguments = lesson_arguments(call, self.plots)
        result = call.job("plan_flights", **arguments, imagery=self.imagery, loss=call.number(LOSS), report=report)
        output = write_table(call, result["table"]["columns"])
        return {p.OUTPUT: output, p.REPORT: report, **{name: result[name.lower()] for name in (*TEXTS, *NUMBERS)}}
