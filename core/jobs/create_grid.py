from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import shapely
from geopandas import GeoDataFrame
from pyproj import CRS, Transformer

from ..feedback import LOG, Feedback
from ..plots.design import Design
from ..plots.layout import lay_out
from ..plots.numbering import Numbering
from ..plots.ruler import Point, Ruler, flat_ruler, ruler_near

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
    ruler = _ruler(corners.crs, points[0]) if corners.crs and points else flat_ruler()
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


def _ruler(crs: CRS, place: Point) -> Ruler:
    metres_per_unit = crs.axis_info[0].unit_conversion_factor
    if crs.geodetic_crs is None:  # a local survey grid
        return flat_ruler(metres_per_unit)
    # On the CRS's own datum, since a change of datum may need a file from the internet. Its angles may be in grads.
    to_angles = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
    radians_per_unit, earth = crs.geodetic_crs.axis_info[0].unit_conversion_factor, crs.get_geod()
    assert earth is not None  # nosec B101

    def on_ellipsoid(start: Point, end: Point) -> float:
        lon1, lat1, lon2, lat2 = (angle * radians_per_unit for point in (start, end) for angle in to_angles(*point))
        return float(earth.inv(lon1, lat1, lon2, lat2, radians=True)[2])

    return on_ellipsoid if crs.is_geographic else ruler_near(place, on_ellipsoid, metres_per_unit)
