from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterRasterDestination

from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..raster_styles import colour_raster


class IndexRaster(Algorithm):
    """Maps vegetation indices over the whole field.

    The result is a compressed GeoTIFF that draws quickly at any zoom. It has a band for each index on each flight,
    named like "NDVI 2026-06-05". Give a <b>date</b> to map one flight only.

    The map shows the first index on the flight in mid-season. Choose another band in the Layer Styling panel.

    You do not need this raster to get numbers for plots: 'Measure indices per plot' works from the flights.
    """

    TITLE = "3.5 Make an index raster"
    GROUP = "measure"
    TAGS = "ndvi,ndre,map,calculator,vegetation index"

    def inputs(self) -> list[p.Parameter]:
        return [
            *p.imagery(),
            *p.indices(),
            p.date(p.DATE, "Only the flight of this date"),
            QgsProcessingParameterRasterDestination(p.OUTPUT, "Index raster"),
        ]

    def perform(self, call: Call) -> dict[str, Any]:
        output = call.raster_destination(p.OUTPUT)
        result = call.job(
            "index_raster",
            imagery=self.imagery,
            output=output,
            indices=call.choices(p.INDICES),
            formulas=call.text(p.FORMULAS),
            date=call.date(p.DATE),
        )
        names = result["names"]
        of_first_index = [band for band, name in enumerate(names) if name.split()[0] == names[0].split()[0]]
        shown = of_first_index[len(of_first_index) // 2]
        call.style(output, lambda layer: colour_raster(layer, shown + 1, *result["ranges"][shown]))
        return {p.OUTPUT: output}
