"""Follows docs/tutorial.md in the real dialogs, and takes its pictures. Run it with `make tutorial`."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import processing
from PIL import Image
from qgis.core import QgsProcessingContext, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWebKitWidgets import QWebView
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar, QWidget
from qgis.utils import plugins

_WINDOW, _PAGE = (1200, 700), (860, 760)  # pixels


def main(iface: QgisInterface, folder: Path) -> None:
    window, project = iface.mainWindow(), QgsProject.instance()
    window.findChild(QDockWidget, "Browser").hide()
    for toolbar in window.findChildren(QToolBar):
        toolbar.setVisible(toolbar.isVisible() and toolbar.parent() is not window)
    window.resize(*_WINDOW)
    plugins["plotscore"].action.trigger()
    dock = plugins["plotscore"].dock

    def picture(name: str, page: QWidget, layer_name: str, is_whole: bool = True) -> None:
        (layer,) = project.mapLayersByName(layer_name)
        for node in project.layerTreeRoot().findLayers():
            node.setItemVisibilityChecked(node.layer() is layer or node.layer().type().name == "Raster")
            node.setExpanded(node.layer() is layer)
        plugins["processing"].resultsDock.hide()
        iface.messageBar().clearWidgets()
        iface.setActiveLayer(layer)
        dock.tabs.setCurrentWidget(page.parent().parent())
        QTest.qWait(500)
        if is_whole:
            iface.mapCanvas().setExtent(layer.extent().buffered(3))
        iface.mapCanvas().refresh()
        QTest.qWait(1500 if is_whole else 8000)
        iface.mapCanvas().waitWhileRendering()
        _save(window, folder / f"{name}.png")

    with tempfile.TemporaryDirectory() as trial:
        _run("demotrial", FOLDER=trial)
        _run("checkplots")
        dock.trial.plots.setLayer(project.mapLayersByName("Checked plots")[0])
        picture("review", dock.review, "Checked plots", is_whole=False)

        _run("plotindices")
        dock.tabs.setCurrentWidget(dock.season.parent().parent())
        dock.season.plots.setCurrentIndex(100)
        dock.season.plots.activated.emit(100)
        picture("season", dock.season, "Plot indices")

        _run("trainmodel", TARGET="rust", ARCHITECTURE="Baseline", MODEL=f"{trial}/rust.safetensors")
        dock.scoring.model.file.lineEdit().end(False)
        picture("score", dock.scoring, "Scored plots")

        page = QWebView()
        page.setHtml(Path(_run("analysetrial", TRAITS=["score"])["REPORT"]).read_text(encoding="utf-8"))
        page.resize(*_PAGE)
        page.show()
        QTest.qWait(1000)
        _save(page, folder / "lines.png")
        page.close()
        _run("exportscores", TRAITS=["rust", "score"])
        project.clear()


def _run(algorithm: str, **chosen: Any) -> dict[str, Any]:
    """Everything that is not `chosen` stays as the dialog fills it in."""
    dialog, context = processing.createAlgorithmDialog(f"plotscore:{algorithm}"), QgsProcessingContext()
    for name, value in chosen.items():
        dialog.mainWidget().wrappers[name].setParameterValue(value, context)
    dialog.show()
    dialog.runButton().click()
    while not dialog.runButton().isEnabled():
        QTest.qWait(100)
    if not (results := dialog.results()):
        raise RuntimeError(f"{algorithm} did not run as the tutorial says")
    dialog.close()
    return dict(results)


def _save(widget: QWidget, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    widget.grab().save(str(path))
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)
