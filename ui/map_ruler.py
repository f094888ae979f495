"""Measuring on the ground with QGIS's own means, for the preview. The job does the same with pyproj."""

from __future__ import annotations

import math

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCsException,
    QgsDistanceArea,
    QgsPointXY,
    QgsProject,
    QgsUnitTypes,
)

from ..core.plots.ruler import Point, Ruler, flat_ruler, ruler_near

_WGS84 = "EPSG:7030"


def map_ruler(crs: QgsCoordinateReferenceSystem, place: Point) -> Ruler:
    if not crs.isValid():
        return flat_ruler()
    metres_per_unit = QgsUnitTypes.fromUnitToUnitFactor(crs.mapUnits(), Qgis.DistanceUnit.Meters)
    if crs.type() == Qgis.CrsType.Engineering:
        return flat_ruler(metres_per_unit)
    earth = QgsDistanceArea()
    earth.setSourceCrs(crs, QgsProject.instance().transformContext())
    earth.setEllipsoid(_WGS84)

    def on_ellipsoid(start: Point, end: Point) -> float:
        try:
            return float(earth.measureLine(QgsPointXY(*start), QgsPointXY(*end)))
        except QgsCsException:
            return math.nan

    return on_ellipsoid if crs.isGeographic() else ruler_near(place, on_ellipsoid, metres_per_unit)
