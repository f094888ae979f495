"""Letting jobs that need no outlines take a plain table."""

from __future__ import annotations

import pandas as pd
from geopandas import GeoDataFrame, GeoSeries


def as_layer(table: pd.DataFrame) -> GeoDataFrame:
    if isinstance(table, GeoDataFrame):
        return table
    return GeoDataFrame(table, geometry=GeoSeries([None] * len(table), table.index))
