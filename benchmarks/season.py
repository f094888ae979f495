"""Times the Season page and season traits on simulated curves. Run by .make/desktop.py, inside QGIS."""

import json
import math
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import processing
from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QDate, Qt
from qgis.PyQt.QtTest import QSignalSpy, QTest
from qgis.utils import plugins

DAYS = [0, 6, 8, 15, 22, 30, 37, 41, 50, 58, 66, 70, 80, 88, 95]


def long_layer(plots: int) -> QgsVectorLayer:
    fields = "plot_id:integer genotype:string row:integer col:integer date:date ndvi:double flag:string"
    layer = QgsVectorLayer("Polygon?crs=EPSG:32614&field=" + "&field=".join(fields.split()), "long", "memory")
    chance, features = random.Random(1), []
    for plot in range(plots):
        (row, col), top, middle = divmod(plot, 50), chance.gauss(0.65, 0.06), chance.gauss(50, 5)
        outline = QgsGeometry.fromRect(QgsRectangle(2 * col, 6 * row, 2 * col + 1.6, 6 * row + 5))
        for day in DAYS:
            ndvi = 0.15 + top * math.exp(-(((day - middle) / 30) ** 2))
            features.append(QgsFeature(layer.fields()))
            features[-1].setGeometry(outline)
            features[-1].setAttributes([plot, f"L{plot % 251}", row, col, QDate(2026, 5, 1).addDays(day), ndvi, None])
    layer.dataProvider().addFeatures(features)
    layer.updateExtents()
    return layer


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of the processor, the worker's included."""
    clock, processor = time.monotonic(), sum(os.times()[:4])
    work()
    return round(time.monotonic() - clock, 3), round(sum(os.times()[:4]) - processor, 3)


def main(iface: QgisInterface, folder: Path) -> None:
    layer, canvas = QgsProject.instance().addMapLayer(long_layer(1000)), iface.mapCanvas()
    plugins["plotscore"].show_dock()
    dock = plugins["plotscore"].dock
    figures = {"open the page": timed(lambda: dock.tabs.setCurrentWidget(dock.season.parent().parent()))}
    canvas.setExtent(layer.extent())

    def press(key: Qt.Key) -> None:
        drawn = QSignalSpy(canvas.mapCanvasRefreshed)
        QTest.keyClick(dock.season.chart, key)
        assert drawn.wait(10_000)

    press(Qt.Key.Key_Home)
    steps = [timed(lambda: press(Qt.Key.Key_Right)) for _ in DAYS[1:]]
    figures["step until drawn"] = [statistics.median(seconds) for seconds in zip(*steps, strict=True)]
    parameters = {"PLOTS": long_layer(13_333), "ID": "plot_id", "TRAITS": "ndvi", "THRESHOLD": 0.5, "OUTPUT": "memory:"}
    figures["199,995 rows"] = timed(lambda: processing.run("plotscore:seasontraits", parameters))
    Path(folder, "season.json").write_text(json.dumps(figures))
    QgsProject.instance().clear()
