from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputDefinition, QgsProcessingOutputNumber, QgsProcessingOutputString

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call

REFERENCE, UNMEASURED_COUNT = "REFERENCE", "UNMEASURED_COUNT"


class AlignFlights(Algorithm):
    """Measures how far the flights sit apart, so that one plot layer is right on every date.

    Without RTK or ground control, flights lie centimetres to metres apart. This writes a new flights table with each
    flight's shift in <b>dx</b> and <b>dy</b>. Use that table from then on: every PlotScore tool applies the shifts.
    The raster files are not changed, so QGIS itself still draws them where they were.

    The flight on which your plots sit best stays where it is, unless you give another <b>date</b>.

    Shifts of up to 3 m can be found. Where the shift cannot be measured with confidence, as on bare soil, the flight
    is left alone and the log says so.
    """

    TITLE = "2.5 Align flights"
    GROUP = "plots"
    TAGS = "register,coregister,offset,shift,georeference"

    def inputs(self) -> list[p.Parameter]:
        return [
            p.plots(),
            *p.imagery(),
            *p.advanced(p.date(p.DATE, "Date of the flight that stays where it is")),
            p.flights_output("Aligned flights table"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputString(REFERENCE, "Date of the reference flight"),
            QgsProcessingOutputNumber(UNMEASURED_COUNT, "Flights left where they were"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        output = call.destination(p.OUTPUT)
        plots = self.plots.for_worker()
        result = call.job("align_flights", plots=plots, imagery=self.imagery, output=output, date=call.date(p.DATE))
        call.load(output, "Aligned flights")
        return {p.OUTPUT: output, REFERENCE: result["reference"], UNMEASURED_COUNT: result["unmeasured_count"]}
