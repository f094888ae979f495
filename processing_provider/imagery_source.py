"""The imagery that an algorithm was given, as the fields of `core.imagery.source.Imagery`."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsVectorLayer

from ..core.errors import PlotScoreError
from .call import Call
from .layers import file_of, plain_value
from .parameters import BANDS, FLIGHTS, RASTERS, SCALE, TRUST_BANDS

_TEXT_TABLES = (".csv", ".tsv", ".txt")


def imagery_of(call: Call) -> dict[str, Any]:
    rasters, table = raster_files(call), call.parameters.get(FLIGHTS)
    return {
        **(_flights_table(call) if isinstance(table, QgsVectorLayer) or table else {}),
        "rasters": rasters,
        "bands": call.text(BANDS),
        "scale": call.text(SCALE),
        "trust_bands": call.switch(TRUST_BANDS),
    }


def raster_files(call: Call) -> list[Path]:
    """Each is looked up on its own, because QGIS drops from a list what it cannot open."""
    given, layers = call.parameters.get(RASTERS), []
    for one in given if isinstance(given, list) else [given]:
        found = call.algorithm.parameterAsLayerList({RASTERS: one}, RASTERS, call.context)
        if not found and isinstance(one, str) and one:
            raise PlotScoreError(f"{one} cannot be read: it is missing, damaged or incomplete.")
        layers += found
    return [raster_file(layer) for layer in layers]


def raster_file(layer: QgsMapLayer) -> Path:
    if layer.providerType() != "gdal" or not (path := file_of(layer)):
        raise PlotScoreError(f"The layer '{layer.name()}' is not a raster file. Export it as a GeoTIFF first.")
    return path


def _flights_table(call: Call) -> dict[str, Any]:
    """A CSV file goes to the worker as it is. Any other table, or part of one, goes as a copy."""
    source, layer = call.source(FLIGHTS), call.layer(FLIGHTS)
    path = file_of(layer) if layer is not None else None
    if layer is not None and path and path.suffix.lower() in _TEXT_TABLES:
        is_part = layer.subsetString() or source.featureCount() != layer.featureCount()
        if not (is_part or layer.isModified()):
            return {"flights": path}
    copy = Path(QgsProcessingUtils.generateTempFilename(f"{path.stem if path else 'flights'}.csv", call.context))
    with copy.open("w", newline="", encoding="utf-8-sig") as file:
        rows = ([plain_value(value) for value in feature.attributes()] for feature in source.getFeatures())
        csv.writer(file).writerows([source.fields().names(), *rows])
    return {"flights": copy, "folder": path and path.parent}
