from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputDefinition,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
)

from ...core.plots.design import SIDES, STARTS, UNITS, Design
from .. import parameters as p
from ..algorithm import Algorithm
from ..call import Call
from ..new_plots import numbering_of, numbering_parameters, write_new_plots
from ..plot_source import PlotSource

CORNERS, KEEP_BORDER, SUMMARY = "CORNERS", "KEEP_BORDER", "SUMMARY"
# Each of these is a field of Design, in capitals.
ROWS, COLS, BORDER_ROWS, BORDER_COLS = "ROWS", "COLS", "BORDER_ROWS", "BORDER_COLS"
PLOT_LENGTH, PLOT_WIDTH, ALLEY, GAP = "PLOT_LENGTH", "PLOT_WIDTH", "ALLEY", "GAP"
TRACK_EVERY, TRACK_FIRST, TRACK_WIDTH = "TRACK_EVERY", "TRACK_FIRST", "TRACK_WIDTH"
SIZE_UNITS, SIDE, START = "UNITS", "SIDE", "START"


class CreateGrid(Algorithm):
    """Draws a trial's plots from its corners, and numbers them. It needs no imagery.

    The <b>corners</b> are four points at the trial's outer corners, in order round it: the first at plot 1, the
    second at the far end of plot 1's row. They need not make a perfect rectangle. To click them on the map and see
    the plots as you go, use the Draw page of the PlotScore panel.

    A row is a line of plots side by side. <b>Width</b> and <b>gap</b> are measured along it; <b>length</b> and
    <b>alley</b> from one row to the next. Give the plot sizes, and the gaps are worked out; or give the gaps, and
    the sizes are. With neither, the plots fill the outline. Sizes are true on the ground in any CRS.

    <b>Two points</b>, at the outer corners of the first row, are enough if you give the plot length, the alley, and
    the side on which the trial lies.

    The result has <b>plot_id</b>, <b>row</b> and <b>col</b>. Plot 1 is in row 1 and column 1. Please compare the
    numbers on the map with your field plan. Wheel tracks and border plots are under Advanced.
    """

    TITLE = "2.1 Create a plot grid"
    GROUP = "plots"
    TAGS = "draw,layout,corners,boundaries,polygons,serpentine,alley,range"

    def inputs(self) -> list[p.Parameter]:
        return [
            QgsProcessingParameterFeatureSource(CORNERS, "Corners", [Qgis.ProcessingSourceType.VectorPoint]),
            QgsProcessingParameterNumber(ROWS, "Rows", minValue=1),
            QgsProcessingParameterNumber(COLS, "Columns (plots in each row)", minValue=1),
            p.number(PLOT_LENGTH, "Plot length"),
            p.number(PLOT_WIDTH, "Plot width, along the row"),
            p.number(ALLEY, "Alley between rows"),
            p.number(GAP, "Gap between the plots of a row"),
            p.choice(SIZE_UNITS, "Sizes are in", list(UNITS), Design.units),
            p.explained(
                p.choice(SIDE, "With two points, the trial lies to the", SIDES, Design.side),
                "As you stand on the first point and look at the second.",
            ),
            *numbering_parameters(),
            *p.advanced(
                p.explained(
                    p.choice(START, "Plot 1 is at the", STARTS, Design.start),
                    "For corners surveyed in another order. Rows still run like the line from the first to the second.",
                ),
                p.integer(TRACK_EVERY, "Plots between wheel tracks, along a row"),
                p.explained(p.number(TRACK_WIDTH, "Wheel track width"), "From plot to plot, in place of the gap."),
                p.explained(
                    p.integer(TRACK_FIRST, "Plots before the first wheel track"),
                    "Counted from plot 1's edge of the trial, with any border plots. If empty, as between tracks.",
                ),
                p.explained(
                    p.integer(BORDER_ROWS, "Border rows at each end", 0),
                    "They lie inside the corners, get no number, and do not count among the rows.",
                ),
                p.explained(
                    p.integer(BORDER_COLS, "Border columns on each side", 0),
                    "They lie inside the corners, get no number, and do not count among the columns.",
                ),
                p.explained(p.switch(KEEP_BORDER, "Keep the border plots in the result"), "Their plot_id is empty."),
            ),
            p.plots_output("Plots"),
        ]

    def outputs(self) -> list[QgsProcessingOutputDefinition]:
        return [QgsProcessingOutputString(SUMMARY, "Numbers and sizes of the plots")]

    def read_layers(self, call: Call) -> None:
        self.corners = PlotSource(call, CORNERS)

    def perform(self, call: Call) -> dict[str, Any]:
        counts = (ROWS, COLS, BORDER_ROWS, BORDER_COLS, TRACK_EVERY, TRACK_FIRST)
        design = {
            **{name.lower(): call.integer(name) or 0 for name in counts},
            **{name.lower(): call.number(name) for name in (PLOT_LENGTH, PLOT_WIDTH, ALLEY, GAP, TRACK_WIDTH)},
            **{name.lower(): call.choice(name) for name in (SIZE_UNITS, SIDE, START)},
        }
        result = call.job(
            "create_grid",
            corners=_in_order_of_entry(self.corners.for_worker()),
            design=design,
            numbering=numbering_of(call),
            keep_border=call.switch(KEEP_BORDER),
        )
        return {p.OUTPUT: write_new_plots(call, result["table"], self.corners.crs), SUMMARY: result["summary"]}


def _in_order_of_entry(points: dict[str, Any]) -> dict[str, Any]:
    """A selection comes in any order, and unsaved points, whose keys count down from -1, come newest first."""
    shapes = dict(zip(points["keys"], points["wkb"]))
    keys = sorted(shapes, key=lambda key: (key < 0, abs(key)))
    return {**points, "keys": keys, "wkb": [shapes[key] for key in keys]}
