from __future__ import annotations

from typing import Any

from ...core.choices import DEFAULT_STATISTICS, STATISTICS
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..styles import colour_plots

CHOSEN_STATISTICS, VEGETATION_ONLY, VEGETATION = "STATISTICS", "VEGETATION_ONLY", "VEGETATION"


class PlotIndices(Algorithm):
    """Measures vegetation indices, bands and temperature in every plot on every flight.

    The result has a row for each plot and date, with your own columns and one for each index and statistic, such as
    ndvi_mean. Thermal values are in °C. p10 is the 10th percentile, and so on.

    <b>cover</b> is the share of the plot that is green canopy, and <b>valid</b> the share that has imagery, both
    from 0 to 1. What cannot be measured is left empty, and <b>flag</b> says why.

    The whole plot is measured unless you tick <b>vegetation only</b>. Leave that off for disease and ripening: a
    green mask removes the very leaves that show them.

    The map shows one date. The PlotScore panel switches to other dates and columns.
    """

    TITLE = "3.1 Measure indices per plot"
    GROUP = "measure"
    TAGS = "ndvi,ndre,zonal,statistics,canopy cover,thermal,vegetation index"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            *p.indices(),
            p.choices(CHOSEN_STATISTICS, "Statistics", STATISTICS, DEFAULT_STATISTICS),
            p.margin(),
            p.switch(VEGETATION_ONLY, "Vegetation only"),
            *p.advanced(
                p.explained(
                    p.text(VEGETATION, "What counts as vegetation"),
                    "A comparison. If empty, NDVI > 0.45, or excess green over excess red for a colour camera.",
                )
            ),
            p.plots_output("Plot indices"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        result = call.job(
            "plot_indices",
            plots=self.plots.with_dates(),
            imagery=self.imagery,
            indices=call.choices(p.INDICES),
            formulas=call.text(p.FORMULAS),
            statistics=call.choices(CHOSEN_STATISTICS),
            margin=call.number(p.MARGIN),
            vegetation_only=call.switch(VEGETATION_ONLY),
            vegetation=call.text(VEGETATION),
        )
        written = self.plots.write(call, result["table"])
        _date, first_index, *_ = written.names.values()
        call.style(written.destination, lambda layer: colour_plots(layer, first_index))
        return {p.OUTPUT: written.destination}
