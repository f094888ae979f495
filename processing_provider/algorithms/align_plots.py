from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..styles import outline_plots

TRIM, MEDIAN_SHIFT = "TRIM", "MEDIAN_SHIFT"


class AlignPlots(Algorithm):
    """Moves each plot on to its crop.

    The whole grid moves first, then its rows and columns, and then single plots. Every plot keeps its size and its
    columns. Empty, dead and lodged plots move with their neighbours, and <b>flag</b> says so. <b>shift_m</b> is how far
    each plot moved.

    No plot moves by more than half the distance to the next, so none can slip on to a neighbour. Your grid must
    therefore be less than half a plot off to begin with.

    It uses the earliest flight on which the gaps between plots are clear. Do not choose the date on which you score:
    plots would be drawn towards whatever is still green.

    <b>Trim</b> cuts bare edges off plots that take in the alleys. All are cut to the size of a typical canopy.
    """

    TITLE = "2.4 Align plots"
    GROUP = "plots"
    TAGS = "snap,shift,fit,adjust,boundaries"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.switch(TRIM, "Trim plots to the sown area"),
            *p.advanced(p.clear_flight()),
            p.plots_output("Aligned plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputNumber(MEDIAN_SHIFT, "Median shift in metres")]

    def perform(self, call: Call) -> dict[str, Any]:
        result = call.job(
            "align_plots",
            plots=self.plots.for_worker(),
            imagery=self.imagery,
            date=call.date(p.DATE),
            trim=call.switch(TRIM),
        )
        destination = self.plots.write(call, result["table"]).destination
        call.style(destination, outline_plots)
        return {p.OUTPUT: destination, MEDIAN_SHIFT: result["median_shift"]}
