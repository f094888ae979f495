from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterRasterDestination

from ...core.columns import find_id_field
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..raster_styles import colour_raster

MAP = "MAP"


class ExplainModel(Algorithm):
    """Maps where in each plot a model sees the trait.

    Use it to check that a model looks at the crop: at the flattened patch or the diseased leaves, and not at the alley
    or a shadow. The <b>map</b> is on the trait's own scale, and its average over a plot is close to the plot's score.
    It is a coarse guide to the model's reasons, and no measurement.

    While the map is open, the Review page of the PlotScore panel can lay it over each plot's pictures. The
    <b>report</b> shows examples, and the flights that the model relies on.

    The model must have a network in it: the baseline has no map.
    """

    TITLE = "4.5 Explain a model"
    GROUP = "score"
    TAGS = "grad-cam,heat map,saliency,attention,patches"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.model(),
            *p.advanced(p.largest_gap()),
            QgsProcessingParameterRasterDestination(MAP, "Where the model sees the trait"),
            p.report("Report on the explanation"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        raster = call.raster_destination(MAP)
        report = call.destination(p.REPORT) or None
        result = call.job(
            "explain_model",
            plots=self.plots.for_worker(find_id_field(self.plots.fields.names())),
            imagery=self.imagery,
            model=call.file(p.MODEL),
            raster=raster,
            report=report,
            largest_gap=call.integer(p.LARGEST_GAP),
        )
        call.style(raster, lambda layer: colour_raster(layer, 1, result["lowest"], result["highest"]))
        return {MAP: raster, p.REPORT: report}
