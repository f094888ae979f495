"""Registers the Processing provider and, in the desktop, the dock's button and the set-up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import Qgis, QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QPushButton

from .processing_provider.algorithm import ICON
from .processing_provider.provider import PlotScoreProvider
from .processing_provider.workflows import OpenInModeller

if TYPE_CHECKING:
    from qgis.gui import QgisInterface, QgsMessageBarItem

    from .ui.dock import PlotScoreDock
    from .ui.setup_dialog import SetupBanner, SetupDialog

_MENU = "&PlotScore"


class PlotScorePlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.provider: PlotScoreProvider | None = None
        self.action: QAction | None = None
        self.dock: PlotScoreDock | None = None
        self.setup_action: QAction | None = None
        self.setup: SetupDialog | None = None
        self.banner: SetupBanner | None = None
        self._offer: QgsMessageBarItem | None = None
        self._toolbox_actions = [OpenInModeller()]

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = PlotScoreProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from .ui.setup_dialog import SetupDialog, what_is_needed

        self.initProcessing()
        self.action = QAction(QIcon(str(ICON)), "PlotScore", self.iface.mainWindow())
        self.action.setObjectName("PlotScoreAction")
        self.action.triggered.connect(self.show_dock)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToRasterMenu(_MENU, self.action)
        ProviderContextMenuActions.registerProviderContextMenuActions(self._toolbox_actions)

        self.setup = SetupDialog(self.iface.mainWindow())
        self.setup_action = QAction("Set up PlotScore…", self.iface.mainWindow())
        self.setup_action.triggered.connect(self.setup.show)
        self.iface.addPluginToRasterMenu(_MENU, self.setup_action)
        if needed := what_is_needed():
            self._offer = self.iface.messageBar().createMessage(needed)
            button = QPushButton("Set up…", clicked=self.setup.show)
            self._offer.layout().addWidget(button)
            self.iface.messageBar().pushWidget(self._offer, Qgis.MessageLevel.Info)
            self.setup.changed.connect(self._withdraw_offer)

    def show_dock(self) -> None:
        """The dock is built on first use, so that it adds nothing to QGIS's start."""
        if self.dock is None and self.setup is not None:
            from .ui.dock import PlotScoreDock
            from .ui.setup_dialog import SetupBanner

            self.dock, self.banner = PlotScoreDock(self.iface), SetupBanner(self.setup)
            self.dock.widget().layout().insertWidget(0, self.banner)
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)
        if self.dock is not None and self.banner is not None:
            self.banner.refresh()
            self.dock.setUserVisible(True)

    def unload(self) -> None:
        self._withdraw_offer()
        if self.setup is not None and self.setup_action is not None:
            self.setup.runner.abandon()
            self.setup.deleteLater()
            self.iface.removePluginRasterMenu(_MENU, self.setup_action)
            self.setup_action.deleteLater()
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
        self.provider = self.action = self.dock = self.setup_action = self.setup = self.banner = None

    def _withdraw_offer(self) -> None:
        if self._offer is not None and not sip.isdeleted(self._offer):
            self.iface.messageBar().popWidget(self._offer)
        self._offer = None
