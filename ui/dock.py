"""The PlotScore dock: the chosen trial, a page for each kind of work on it, and the progress of that work."""

from __future__ import annotations

from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtWidgets import QFrame, QTabWidget, QVBoxLayout, QWidget

from .grid_page import GridPage
from .review_page import ReviewPage
from .runner import Runner
from .score_page import ScorePage
from .season_page import SeasonPage
from .trial_panel import TrialPanel

_WIDTH = 62  # characters


class PlotScoreDock(QgsDockWidget):
    def __init__(self, iface: QgisInterface, banner: QWidget) -> None:
        super().__init__("PlotScore", iface.mainWindow())
        self.setObjectName("PlotScoreDock")
        self._iface = iface
        self.trial, self.runner, self.tabs = TrialPanel(), Runner(), QTabWidget()
        self.scoring = ScorePage(iface, self.trial, self.runner)
        self.grid = GridPage(iface, self.trial, self.runner)
        self.review = ReviewPage(iface, self.trial, self.runner)
        self.season = SeasonPage(iface, self.trial, self.runner)
        for page in (self.grid, self.review, self.season, self.scoring):  # in the order of the work
            self.tabs.addTab(_scrolling(page), page.TITLE)
        self.tabs.setCurrentIndex(self.tabs.count() - 1)  # which offers the demo

        content = QWidget()
        content.setMinimumWidth(self.fontMetrics().averageCharWidth() * _WIDTH)
        layout = QVBoxLayout(content)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addWidget(banner)
        layout.addWidget(self.trial)
        layout.addWidget(self.tabs, stretch=1)
        layout.addWidget(self.runner)
        self.setWidget(content)

    def close_down(self) -> None:
        """Stop all work, and take everything of ours off the map canvas and the window."""
        self.runner.abandon()
        self.grid.close_down()
        self.review.close_down()
        self.season.close_down()
        self._iface.removeDockWidget(self)
        self.deleteLater()


def _scrolling(page: QWidget) -> QgsScrollArea:
    scroller = QgsScrollArea()
    scroller.setWidget(page)
    scroller.setWidgetResizable(True)
    scroller.setVerticalOnly(True)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    return scroller
