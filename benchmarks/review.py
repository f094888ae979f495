"""Inside the QGIS desktop: times the Review page on the simulated trial in FOLDER/trial, with a flight on the map.

.make/run python .make/desktop.py dist/plotscore.zip benchmarks/review.py FOLDER
"""

from __future__ import annotations

import json
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QSignalSpy, QTest
from qgis.utils import plugins

STEPS = 60
LOOK = 400  # milliseconds spent on each plot


def until(condition: Callable[[], object]) -> float:
    while not condition():
        QTest.qWait(1)
    return time.perf_counter()


def main(iface: QgisInterface, folder: Path) -> None:
    trial, canvas = folder / "trial", iface.mapCanvas()
    plots = QgsVectorLayer(str(shutil.copy(trial / "plots.gpkg", folder / "reviewed.gpkg")), "plots")
    flight = QgsRasterLayer(str(trial / "flights" / "2026-06-24_multispectral.tif"), "flight")
    for layer in (flight, plots, QgsVectorLayer(str(trial / "flights.csv"), "flights")):
        QgsProject.instance().addMapLayer(layer)
    plugins["plotscore"].action.trigger()
    dock = plugins["plotscore"].dock
    page = dock.review
    QTest.qWait(2000)
    canvas.waitWhileRendering()

    def steps(key: Qt.Key) -> dict[str, dict[str, int]]:
        """From the key to the page painted with its pictures, and to the map drawn at the new plot."""
        times: dict[str, list[float]] = {"page": [], "map": []}
        for _ in range(STEPS):
            QTest.qWait(LOOK)
            drawn, start = QSignalSpy(canvas.mapCanvasRefreshed), time.perf_counter()
            QTest.keyClick(page.view, key)
            until(lambda: page.view.strip)
            page.repaint()
            times["page"].append(1000 * (time.perf_counter() - start))
            times["map"].append(1000 * (until(drawn.__len__) - start))
        return {name: {"median": round(statistics.median(ms)), "slowest": round(max(ms))} for name, ms in times.items()}

    start = time.perf_counter()
    dock.tabs.setCurrentIndex([dock.tabs.tabText(tab) for tab in range(dock.tabs.count())].index(page.TITLE))
    page.order.setCurrentText("height")  # an order that jumps about the field, as worst first does
    page.order.activated.emit(page.order.currentIndex())
    results = {"First pictures, s": round(until(lambda: page.view.strip) - start, 1)}
    results["Next while preparing, ms"] = steps(Qt.Key.Key_Right)
    results["All pictures, s"] = round(until(lambda: not page.strips.runner.is_busy) - start)
    results["Next, ms"] = steps(Qt.Key.Key_Right)
    results["Accept and next, ms"] = steps(Qt.Key.Key_A)
    plots.rollBack()
    (folder / "review.json").write_text(json.dumps(results, indent=1))
