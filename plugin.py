"""Registers the Processing provider and, in the desktop, the dock's button and the set-up."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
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
    from qgis.gui import QgisInterface

    from .ui.dock import PlotScoreDock

_MENU = "&PlotScore"


class PlotScorePlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.provider: PlotScoreProvider | None = None
        self.dock: PlotScoreDock | None = None
        self._on_unload = ExitStack()

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = PlotScoreProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self._on_unload.callback(QgsApplication.processingRegistry().removeProvider, self.provider)

    def initGui(self) -> None:
        from .ui.setup_dialog import SetupDialog, what_is_needed

        self.initProcessing()
        toolbox_actions = [OpenInModeller()]
        ProviderContextMenuActions.registerProviderContextMenuActions(toolbox_actions)
        self._on_unload.callback(ProviderContextMenuActions.deregisterProviderContextMenuActions, toolbox_actions)

        self.action = self._add_to_menu("PlotScore", self.show_dock)
        self.action.setIcon(QIcon(str(ICON)))
        self.action.setObjectName("PlotScoreAction")
        self.iface.addToolBarIcon(self.action)
        self._on_unload.callback(self.iface.removeToolBarIcon, self.action)

        self.setup = SetupDialog(self.iface.mainWindow())
        self._on_unload.callback(self.setup.deleteLater)
        self._on_unload.callback(self.setup.runner.abandon)
        self._add_to_menu("Set up PlotScore…", self.setup.show)
        if needed := what_is_needed():
            self._offer_setup(needed)

    def show_dock(self) -> None:
        """The dock is built on first use, so that it adds nothing to QGIS's start."""
        if self.dock is None:
            from .ui.dock import PlotScoreDock
            from .ui.setup_dialog import SetupBanner

            self.banner = SetupBanner(self.setup)
            self.dock = PlotScoreDock(self.iface, self.banner)
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)
            self._on_unload.callback(self.dock.close_down)
        self.banner.refresh()
        self.dock.setUserVisible(True)

    def unload(self) -> None:
        self._on_unload.close()
        self.provider = self.dock = None

    def _add_to_menu(self, title: str, act: Callable[[], None]) -> QAction:
        action = QAction(title, self.iface.mainWindow())
        action.triggered.connect(act)
        self.iface.addPluginToRasterMenu(_MENU, action)
        self._on_unload.callback(action.deleteLater)
        self._on_unload.callback(self.iface.removePluginRasterMenu, _MENU, action)
        return action

    def _offer_setup(self, needed: str) -> None:
        bar = self.iface.messageBar()
        offer = bar.createMessage(needed)
        offer.layout().addWidget(QPushButton("Set up…", clicked=self.setup.show))
        bar.pushWidget(offer, Qgis.MessageLevel.Info)

        def withdraw() -> None:
            if not sip.isdeleted(offer) and offer in bar.items():
                bar.popWidget(offer)

        self.setup.changed.connect(withdraw)
        self._on_unload.callback(withdraw)
