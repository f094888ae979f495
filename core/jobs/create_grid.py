from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import shapely
from geopandas import GeoDataFrame

from ..feedback import LOG, Feedback
from ..plots.design import Design
from ..plots.ground import ruler_at
from ..plots.layout import lay_out
from ..plots.numbering import Numbering
from ..plots.ruler import flat_ruler

_DEFAULT_NUMBERING = Numbering()


@dataclass(frozen=True)
class CreatedGrid:
    table: GeoDataFrame  # plot_id, row, col and the outline, in the corners' CRS
    summary: str


def create_grid(
    corners: GeoDataFrame,
    design: Design,
    numbering: Numbering = _DEFAULT_NUMBERING,
    keep_border: bool = False,
    feedback: Feedback = LOG,
) -> CreatedGrid:
    """Plots between four corners, or beside two. Border plots, if kept, have no plot_id."""
    points = [(x, y) for x, y in shapely.get_coordinates(corners.geometry.to_numpy()).tolist()]
    if corners.crs is None:
        feedback.info("The corners have no CRS, so their coordinates are taken to be metres.")
    ruler = ruler_at(corners.crs.to_wkt(), points[0]) if corners.crs and points else flat_ruler()
    layout = lay_out(points, design, numbering, ruler)
    feedback.info(layout.summary)
    if layout.warning:
        feedback.warn(layout.warning)
    plots = [plot for plot in layout.plots if keep_border or plot.plot_id is not None]
    columns = {
        "plot_id": pd.array([plot.plot_id for plot in plots], dtype="Int64"),
        "row": [plot.row for plot in plots],
        "col": [plot.col for plot in plots],
    }
    shapes = shapely.polygons([plot.corners for plot in plots])
    return CreatedGrid(GeoDataFrame(columns, geometry=shapes, crs=corners.crs), layout.summary)
