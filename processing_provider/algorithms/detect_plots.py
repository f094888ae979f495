from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
)

from ...core.choices import FIRST_CORNERS
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..new_plots import numbering_of, numbering_parameters, write_new_plots
from ..plot_source import PlotSource

AREA, CROP_ROWS, FIRST_CORNER = "AREA", "CROP_ROWS", "FIRST_CORNER"
ROWS, COLS, PLOT_LENGTH, PLOT_WIDTH = "ROWS", "COLS", "PLOT_LENGTH", "PLOT_WIDTH"
ROW_COUNT, COL_COUNT = "ROW_COUNT", "COL_COUNT"


class DetectPlots(Algorithm):
    """Finds the plots on a flight, from a rough outline of the trial.

    Draw one polygon round the trial, leaving out border plots, and start it at plot 1. PlotScore finds the angle, the
    rows and columns, and the size of the plots. A row is a line of plots side by side.

    In soybean, maize and other row crops, say how many <b>crop rows</b> a plot has. Counts and sizes are optional
    hints, and a count that does not match what is found stops it. When it cannot tell, it says so rather than guess.

    Check the result against your field plan, and then run 'Align plots' to fit each plot to its own canopy.
    """

    TITLE = "2.2 Detect plots"
    GROUP = "plots"
    TAGS = "find,segment,automatic,grid,boundaries"

    def inputs(self) -> list[p.Parameter]:
        return [
            QgsProcessingParameterFeatureSource(
                AREA, "Outline of the trial", [Qgis.ProcessingSourceType.VectorPolygon]
            ),
            *p.imagery(),
            p.integer(CROP_ROWS, "Crop rows in a plot, for row crops"),
            p.integer(ROWS, "Rows of plots"),
            p.integer(COLS, "Plots in a row"),
            p.choice(FIRST_CORNER, "Corner of plot 1", FIRST_CORNERS, FIRST_CORNERS[0]),
            *numbering_parameters(),
            *p.advanced(
                p.number(PLOT_LENGTH, "Plot length in metres"),
                p.number(PLOT_WIDTH, "Plot width in metres"),
                p.clear_flight(),
            ),
            p.plots_output("Detected plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [
            QgsProcessingOutputNumber(ROW_COUNT, "Rows found"),
            QgsProcessingOutputNumber(COL_COUNT, "Plots in a row"),
        ]

    def read_layers(self, call: Call) -> None:
        super().read_layers(call)
        self.area = PlotSource(call, AREA)

    def perform(self, call: Call) -> dict[str, Any]:
        result = call.job(
            "detect_plots",
            area=self.area.for_worker(),
            imagery=self.imagery,
            rows=call.integer(ROWS),
            cols=call.integer(COLS),
            plot_length=call.number(PLOT_LENGTH),
            plot_width=call.number(PLOT_WIDTH),
            crop_rows=call.integer(CROP_ROWS),
            first_corner=call.choice(FIRST_CORNER),
            numbering=numbering_of(call),
            date=call.date(p.DATE),
        )
        destination = write_new_plots(call, result["table"], self.area.crs)
        return {p.OUTPUT: destination, ROW_COUNT: result["rows"], COL_COUNT: result["cols"]}
