from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputString, QgsProcessingParameterRasterDestination

from ...core.choices import DEFAULT_LODGED_FROM
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..raster_styles import colour_lodging, colour_raster
from ..styles import colour_plots, colour_scores

EVENT_DATE, LODGED_FROM, MAP, BEFORE, AFTER = "EVENT_DATE", "LODGED_FROM", "MAP", "BEFORE", "AFTER"


class DetectLodging(Algorithm):
    """Scores lodging in every plot by comparing the crop before and after a storm. It needs no scores by eye.

    Give flights with DSMs from before and after. The storm is found by itself unless you give its date, and the log
    says which flights were compared. With the orthomosaics too, slight leaning is seen as well.

    <b>lodged_pct</b> is the share of the plot's crop that is down, and <b>lodged</b> is 1 from 10% of it.
    <b>lodg_score</b>, from 0 to 100, is that share times severity over 3, where severity is 1, 2 or 3 for stems up to
    30°, 60° or 90° from upright. <b>height_lost</b> is in per cent. <b>recovery</b> is the share of the lost height
    that the crop had regained by the last flight.

    Each plot is compared with its own earlier height, so a short line or a gap is not lodging. One flight alone gives
    a weaker answer, and <b>flag</b> says so.

    Once you have scored some plots, train a <b>model</b> on them and give it here. It then decides <b>lodged</b> and
    <b>lodg_score</b>, and needs no DSM unless it was trained with them.

    The <b>lodging map</b> shows where the crop is down.
    """

    TITLE = "3.3 Detect lodging"
    GROUP = "measure"
    TAGS = "lodging,storm,wind,hail,flattened,dsm,height,recovery"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            p.date(EVENT_DATE, "Date of the storm (if empty, it is found)"),
            p.model("Model of lodging, if you have one", optional=True),
            *p.advanced(
                p.number(LODGED_FROM, "A plot is lodged from this share of its crop, in %", DEFAULT_LODGED_FROM),
                p.margin(),
            ),
            p.plots_output("Lodging"),
            QgsProcessingParameterRasterDestination(MAP, "Lodging map", optional=True),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputString(BEFORE, "Date of the flight before the storm"),
            QgsProcessingOutputString(AFTER, "Date of the flight after the storm"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        raster = call.raster_destination(MAP) or None
        result = call.job(
            "detect_lodging",
            plots=self.plots.with_dates(),
            imagery=self.imagery,
            raster=raster,
            event_date=call.date(EVENT_DATE),
            model=call.file(p.MODEL),
            lodged_from=call.number(LODGED_FROM),
            margin=call.number(p.MARGIN),
        )
        written = self.plots.write(call, result["table"])
        scores = [written.names[name] for name in ("lodg_score", "lodged_pct")]
        cells = {column["name"]: column["values"] for column in result["table"]["columns"]}
        if "score" in cells and set(cells["lodg_score"]) == {None}:
            call.style(written.destination, lambda layer: colour_plots(layer, written.names["score"]))
        else:
            call.style(written.destination, lambda layer: colour_scores(layer, scores, 0, 100))
        if raster and result["map_scale"]:
            call.style(raster, lambda layer: colour_raster(layer, 1, *result["map_scale"]))
        elif raster:
            call.style(raster, colour_lodging)
            if call.context.willLoadLayerOnCompletion(raster):  # the plots would hide it, and it hides little of them
                call.context.layerToLoadOnCompletionDetails(raster).layerSortKey = 1
        return {p.OUTPUT: written.destination, MAP: raster, BEFORE: result["before"], AFTER: result["after"]}
