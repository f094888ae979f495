from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsProcessingParameterRasterDestination, QgsProcessingParameterRasterLayer

from ...core.errors import PlotScoreError
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..imagery_source import imagery_of, raster_file
from ..plot_source import PlotSource
from ..raster_styles import colour_raster
from ..styles import colour_plots

GROUND, BARE_DATE, ALLEYS_ONLY, AS_THEY_ARE, MAP = "GROUND", "BARE_DATE", "ALLEYS_ONLY", "AS_THEY_ARE", "MAP"


class CanopyHeight(Algorithm):
    """Measures canopy height, its spread and canopy volume in every plot on every flight that has a DSM.

    The result has a row for each plot and date. <b>height</b> is the top of the canopy in metres: the 95th
    percentile over the plot. <b>height_mean</b> and <b>height_sd</b> are over the whole plot, soil included, and
    <b>volume</b> is in cubic metres.

    The ground comes from a DTM, or else from a first flight over bare soil, or else from the alleys. Each flight is
    levelled on the soil that it shows, as flights can differ by metres. <b>ground_err</b> is how far that soil still
    scatters round the ground, in metres.

    A DSM smooths away ears and thin stems, so heights rank plots well but usually fall short of a ruler's.

    The <b>height raster</b> has a band for each flight. It can be made without plots.
    """

    TITLE = "3.2 Measure canopy height"
    GROUP = "measure"
    TAGS = "dsm,dtm,dem,chm,plant height,volume,biomass,ground"

    def inputs(self) -> list[p.Parameter]:
        plots, table = p.plots(), p.plots_output("Canopy height")
        for parameter in (plots, table):
            parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Optional)
        return [
            plots,
            *p.imagery(),
            QgsProcessingParameterRasterLayer(GROUND, "DTM or bare-soil DSM, if not among the flights", optional=True),
            p.margin(),
            *p.advanced(
                p.date(BARE_DATE, "Date of the bare-soil flight (if empty, it is recognised)"),
                p.switch(ALLEYS_ONLY, "Take the ground from the alleys alone"),
                p.explained(
                    p.switch(AS_THEY_ARE, "Do not level the flights"),
                    "Only for a DSM that is already a height model, or that shares ground control with the DTM.",
                ),
            ),
            table,
            QgsProcessingParameterRasterDestination(MAP, "Height raster", optional=True, createByDefault=False),
        ]

    def read_layers(self, call: Call) -> None:
        self._has_plots = call.parameters.get(p.PLOTS) not in (None, "")
        if self._has_plots:
            self.plots = PlotSource(call)
        self.imagery = imagery_of(call)
        ground = self.parameterAsRasterLayer(call.parameters, GROUND, call.context)
        self._ground = None if ground is None else raster_file(ground)

    def perform(self, call: Call) -> dict[str, Any]:
        raster = call.raster_destination(MAP) or None
        if not (raster or self._has_plots):
            raise PlotScoreError("Choose the plots to measure, or ask for the height raster.")
        shared = {
            "imagery": self.imagery,
            "raster": raster,
            "ground": self._ground,
            "bare_date": call.date(BARE_DATE),
            "alleys_only": call.switch(ALLEYS_ONLY),
            "correct": not call.switch(AS_THEY_ARE),
        }
        results = {MAP: raster}
        if self._has_plots:
            result = call.job("canopy_height", plots=self.plots.with_dates(), margin=call.number(p.MARGIN), **shared)
            if call.parameters.get(p.OUTPUT):
                written = self.plots.write(call, result["table"])
                call.style(written.destination, lambda layer: colour_plots(layer, written.names["height"]))
                results[p.OUTPUT] = written.destination
        else:
            result = call.job("height_raster", **shared)
        if raster:
            tallest = max(result["tops"])
            band = result["tops"].index(tallest) + 1
            call.style(raster, lambda layer: colour_raster(layer, band, 0, max(tallest, 0.1)))
        return results
