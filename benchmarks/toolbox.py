"""Inside the QGIS desktop: times the runs in runs.json as the toolbox and the dock make them, and QGIS's own tools."""

from __future__ import annotations

import contextlib
import json
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import processing
import qgis.utils
from osgeo import gdal
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtTest import QTest

from runs import FIVE_BANDS, INDICES, RASTER, SCORING, THIRTEEN


def main(iface: QgisInterface, folder: Path) -> None:
    request, found = json.loads((folder / "runs.json").read_text()), {}
    runs = request["runs"]
    for name, (algorithm, parameters) in runs.items():
        found[name] = measured(lambda: processing.run(f"plotscore:{algorithm}", parameters))  # noqa: B023
        print(name, found[name], flush=True, file=sys.__stderr__)
    if THIRTEEN in runs and RASTER in runs:
        found[THIRTEEN]["peer"], found[RASTER]["peer"] = qgis_tools(runs[FIVE_BANDS][1], folder)
    if request["dock"]:
        found["Score with TriNet, in the dock"] = measured(from_the_dock(runs[SCORING][1]))
        qgis.utils.unloadPlugin("plotscore")
        found["Load the plugin"] = measured(
            lambda: qgis.utils.loadPlugin("plotscore") and qgis.utils.startPlugin("plotscore")
        )
    (folder / "desktop.json").write_text(json.dumps(found))


def measured(work: Callable[[], Any]) -> dict[str, float]:
    """Seconds, the worker's peak memory (on Linux), and any R²."""
    peaks, done = {}, threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with contextlib.suppress(OSError, TypeError):
                for child in " ".join(one.read_text() for one in Path("/proc/self/task").glob("*/children")).split():
                    peaks[child] = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child}/status").read_text())[1])

    threading.Thread(target=watch).start()
    start, results = time.perf_counter(), work()
    figures = {"desktop": time.perf_counter() - start, "GB": max(peaks.values(), default=0) / 1e6}
    done.set()
    return {**figures, "R²": results["R2"]} if isinstance(results, dict) and "R2" in results else figures


def from_the_dock(scoring: dict[str, str]) -> Callable[[], None]:
    QgsProject.instance().addMapLayers([QgsVectorLayer(scoring[name], name) for name in ("PLOTS", "FLIGHTS")])
    qgis.utils.plugins["plotscore"].action.trigger()
    dock = qgis.utils.plugins["plotscore"].dock
    dock.scoring.model.choose(scoring["MODEL"])

    def score() -> None:
        dock.scoring.score_button.click()
        while dock.runner.is_busy:
            QTest.qWait(10)

    return score


def qgis_tools(inputs: dict[str, Any], folder: Path) -> tuple[float, float]:
    """Seconds for the indices per plot, scaled up from NDVI, which is the simplest; and for a raster like ours."""
    flight = QgsRasterLayer(inputs["RASTERS"][0], "f")
    ndvi = {"LAYERS": [flight], "EXPRESSION": '("f@5" - "f@3") / ("f@5" + "f@3")'}

    def per_plot() -> None:
        raster = processing.run("native:rastercalc", {**ndvi, "OUTPUT": str(folder / "plain.tif")})["OUTPUT"]
        zones = {"INPUT": inputs["PLOTS"], "INPUT_RASTER": raster, "STATISTICS": [2, 3, 4]}
        processing.run("native:zonalstatisticsfb", {**zones, "OUTPUT": str(folder / "zonal.gpkg")})

    def like_ours() -> None:
        options = {"CREATION_OPTIONS": "COMPRESS=DEFLATE|ZLEVEL=1|TILED=YES|NUM_THREADS=ALL_CPUS"}
        path = processing.run("native:rastercalc", {**ndvi, **options, "OUTPUT": str(folder / "peer.tif")})["OUTPUT"]
        with gdal.Open(str(folder / "ndvi.tif")) as ours, gdal.Open(path, gdal.GA_Update) as theirs:
            levels = [2 ** (level + 1) for level in range(ours.GetRasterBand(1).GetOverviewCount())]
            with gdal.config_options({"GDAL_NUM_THREADS": "ALL_CPUS", "ZLEVEL_OVERVIEW": "1"}):
                theirs.BuildOverviews("AVERAGE", levels)

    return len(INDICES) * measured(per_plot)["desktop"], measured(like_ours)["desktop"]
