"""Registers the Processing provider and, in the desktop, the dock's button."""

from __future__ import annotations

from typing import TYPE_CHECKING

from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction

from .processing_provider.provider import PlotScoreProvider
from .processing_provider.workflows import OpenInModeller

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .ui.dock import PlotScoreDock

_MENU = "&PlotScore"


class PlotScorePlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.provider: PlotScoreProvider | None = None
        self.action: QAction | None = None
        self.dock: PlotScoreDock | None = None
        self._toolbox_actions = [OpenInModeller()]

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = PlotScoreProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        assert self.provider is not None
        self.action = QAction(self.provider.icon(), "PlotScore", self.iface.mainWindow())
        self.action.setObjectName("PlotScoreAction")
        self.action.triggered.connect(self.show_dock)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToRasterMenu(_MENU, self.action)
        ProviderContextMenuActions.registerProviderContextMenuActions(self._toolbox_actions)

    def show_dock(self) -> None:
        """The dock is built on first use, so that it adds nothing to QGIS's start."""
        if self.dock is None:
            from .ui.dock import PlotScoreDock

            self.dock = PlotScoreDock(self.iface)
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)
        self.dock.setUserVisible(True)

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.close_down()
            self.iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        if self.action is not None:
            self.iface.removeToolBarIcon(self.action)
            self.iface.removePluginRasterMenu(_MENU, self.action)
            self.action.deleteLater()
            ProviderContextMenuActions.deregisterProviderContextMenuActions(self._toolbox_actions)
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = self.action = self.dock = None
