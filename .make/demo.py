"""`make demo`, inside the QGIS desktop: simulate a trial, train a model, and score the plots from the dock."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any

import processing
from qgis.core import QgsProject, QgsVectorFileWriter
from qgis.gui import QgisInterface
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import plugins


def main(iface: QgisInterface, folder: Path) -> None:
    project = QgsProject.instance()
    trial = _run("demotrial", FOLDER=str(folder / "trial"))
    flights = _run("catalogflights", FOLDER=str(folder / "trial" / "flights"), OUTPUT=str(folder / "flights.csv"))
    inputs = {"PLOTS": trial["PLOTS"], "FLIGHTS": flights["OUTPUT"]}
    _run("plotindices", **inputs, INDICES=["NDVI", "NDRE"], OUTPUT=str(folder / "indices.gpkg"))
    model, report = str(folder / "rust.safetensors"), str(folder / "report.html")
    trained = _run(
        "trainmodel",
        **inputs,
        TARGET="rust",
        GROUP="genotype",
        MODEL=model,
        REPORT=report,
        OUTPUT=str(folder / "held_out.gpkg"),
    )
    _say(f"R² on held-out genotypes (simulated): Auto {trained['R2']:.3f}, baseline {trained['BASELINE_R2']:.3f}")
    for layer in project.mapLayers().values():
        if Path(layer.source()).name in ("indices.gpkg", "held_out.gpkg"):
            project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(False)
    iface.layerTreeView().collapseAllNodes()

    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    plugins["plotscore"].action.trigger()
    dock = plugins["plotscore"].dock
    dock.scoring.model.choose(model)
    dock.trial.plots.setLayer(project.mapLayersByName("Demo plots (simulated)")[0])
    dock.scoring.score_button.click()
    while dock.runner.is_busy:
        QTest.qWait(50)
    (scores,) = project.mapLayersByName("rust scores")
    options = QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(scores, str(folder / "scores.gpkg"), project.transformContext(), options)
    scores.setDataSource(str(folder / "scores.gpkg"), scores.name(), "ogr")

    project.setCrs(scores.crs())
    iface.messageBar().clearWidgets()
    iface.setActiveLayer(scores)
    iface.mapCanvas().setExtent(scores.extent().buffered(4))
    iface.mapCanvas().refresh()
    QTest.qWait(500)
    iface.mapCanvas().waitWhileRendering()
    if not (project.write(str(folder / "demo.qgz")) and iface.mainWindow().grab().save(str(folder / "demo.png"))):
        raise OSError(f"Could not save the project and its picture in {folder}")
    _say(f"Open {folder / 'demo.qgz'} in QGIS, or look at {folder / 'demo.png'}.")


def _run(algorithm: str, **parameters: Any) -> dict[str, Any]:
    _say(f"{algorithm}...", end=" ")
    start = time.monotonic()
    results = processing.runAndLoadResults(f"plotscore:{algorithm}", parameters)
    _say(f"{time.monotonic() - start:.1f} s")
    return results


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.__stdout__, flush=True)
