import sys

from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject
from qgis.PyQt.QtTest import QTest

from driving import click


def test_it_runs_from_the_installed_zip():
    assert sys.modules["plotscore"].__file__.startswith(QgsApplication.qgisSettingsDirPath())


def test_it_unloads_cleanly_even_while_busy_and_loads_again(dock, files):
    click(dock.scoring.demo_button)
    QTest.qWait(300)
    assert utils.unloadPlugin("plotscore")
    QTest.qWait(300)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    window = utils.iface.mainWindow()
    assert QgsApplication.processingRegistry().providerById("plotscore") is None
    assert not window.findChildren(QObject, "PlotScoreDock") + window.findChildren(QObject, "PlotScoreAction")
    assert QgsApplication.taskManager().countActiveTasks() == 0
    QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights"))  # no slot is left to hear this

    assert utils.loadPlugin("plotscore") and utils.startPlugin("plotscore")
    assert QgsApplication.processingRegistry().algorithmById("plotscore:scoreplots")
