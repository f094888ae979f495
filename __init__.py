"""PlotScore: a score for every plot of a field trial, from drone flights."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin import PlotScorePlugin


def classFactory(iface: QgisInterface | None) -> PlotScorePlugin:
    """QGIS's entry point. The import is here so that `plotscore.core` works without QGIS."""
    from .plugin import PlotScorePlugin

    return PlotScorePlugin(iface)
