"""Inside the QGIS desktop: times the runs listed in runs.json, as the toolbox and the dock make them."""

from __future__ import annotations

import json
import time
from pathlib import Path

import processing
from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtTest import QTest
from qgis.utils import plugins


def main(iface: QgisInterface, folder: Path) -> None:
    seconds, r2, runs = {}, {}, json.loads((folder / "runs.json").read_text())
    for name, (algorithm, parameters) in runs.items():
        start = time.perf_counter()
        results = processing.run(algorithm, parameters)
        seconds[name] = time.perf_counter() - start
        if "R2" in results:
            r2[name] = round(results["R2"], 3)

    scoring = runs["Score with TriNet"][1]
    QgsProject.instance().addMapLayers([QgsVectorLayer(scoring[name], name) for name in ("PLOTS", "FLIGHTS")])
    plugins["plotscore"].action.trigger()
    dock = plugins["plotscore"].dock
    dock.scoring.model.choose(scoring["MODEL"])
    start = time.perf_counter()
    dock.scoring.score_button.click()
    while dock.runner.is_busy:
        QTest.qWait(10)
    seconds["Score with TriNet, in the dock"] = time.perf_counter() - start
    (folder / "desktop.json").write_text(json.dumps([seconds, r2]))
