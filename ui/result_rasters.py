"""Knowing PlotScore's own rasters by their tags, which stay with the file when it is opened again."""

from __future__ import annotations

import re

from qgis.core import QgsMapLayer, QgsRasterLayer


def result_tags(layer: QgsMapLayer) -> dict[str, str]:
    """PLOTSCORE_RESULT, which is the kind of result, and any LOWEST and HIGHEST. Empty for any other layer."""
    if not (isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.providerType() == "gdal"):
        return {}
    # QGIS gives a file's tags only as part of this page.
    tags = dict(re.findall(r">(PLOTSCORE_RESULT|LOWEST|HIGHEST)=([^<]*)<", layer.dataProvider().htmlMetadata()))
    return tags if "PLOTSCORE_RESULT" in tags else {}
