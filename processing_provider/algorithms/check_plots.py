from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber, QgsVectorLayer

from ...core.columns import CONCERN
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..styles import colour_scores

FLAGGED_COUNT = "FLAGGED_COUNT"


class CheckPlots(Algorithm):
    """Finds the plots that need a look before you trust their numbers.

    It looks for plots that are off their canopy, overlap another, lack imagery on some flight, are empty, or differ
    in size from their neighbours.

    <b>concern</b> runs from 0, for nothing amiss, to 1. From 0.25, <b>flag</b> gives the reasons in words. The
    brightest plots on the map are the worst.

    The Review page of the PlotScore panel then takes you through them, worst first.
    """

    TITLE = "2.6 Check plots"
    GROUP = "plots"
    TAGS = "quality,qc,validate,review,boundaries"

    def inputs(self) -> list[p.Parameter]:
        return [p.plots(), *p.imagery(), *p.advanced(p.clear_flight()), p.plots_output("Checked plots")]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(FLAGGED_COUNT, "Plots worth a look")]

    def perform(self, call: Call) -> dict[str, Any]:
        result = call.job("check_plots", plots=self.plots.for_worker(), imagery=self.imagery, date=call.date(p.DATE))
        destination = self.plots.write(call, result["table"], result["outdated"]).destination
        call.style(destination, _colour_by_concern)
        return {p.OUTPUT: destination, FLAGGED_COUNT: result["flagged_count"]}


def _colour_by_concern(layer: QgsVectorLayer) -> None:
    layer.setOpacity(0.4)  # the crop under the plots is what the user has to judge
    colour_scores(layer, [CONCERN], 0, 1)
