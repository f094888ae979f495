"""Faults that strike the worker: a full disk, a caller that dies, and files that are damaged, open or too large."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
import rasterio
import rasterio.shutil
from in_qgis.disk import files_in, full_disk

from plotscore.core import limits
from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.files import staged_folder
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.extract_plots import extract_plots
from plotscore.core.jobs.index_raster import index_raster
from plotscore.core.jobs.plot_indices import plot_indices
from support import FIVE, ROOT, box, plots_of, rasters, scene, write_scene

PLOT = plots_of(box(10, 20, 50, 30))


@pytest.fixture
def flight(tmp_path):
    return write_scene(tmp_path / "2026-06-05.tif", scene(shape=(300, 300)))


@pytest.mark.parametrize("share", [0, 0.3, 0.7, 0.9, 0.999])
def test_a_disk_that_fills_at_any_point_leaves_the_earlier_raster(flight, tmp_path, share):
    output = tmp_path / "out" / "ndvi.tif"
    index_raster(rasters(flight), output)
    earlier = files_in(output.parent)
    with pytest.raises(PlotScoreError, match="disk"), full_disk(int(share * output.stat().st_size)):
        index_raster(rasters(flight), output)
    assert files_in(output.parent) == earlier


@pytest.mark.parametrize("image_format", ["GeoTIFF", "PNG"])
def test_a_full_disk_leaves_the_earlier_plot_images(flight, tmp_path, image_format):
    extract_plots(plots_of(box(0, 0, 9, 5)), rasters(flight), tmp_path / "out", image_format=image_format)
    earlier = files_in(tmp_path / "out")
    with pytest.raises(PlotScoreError, match="disk"), full_disk(2000):
        extract_plots(PLOT, rasters(flight), tmp_path / "out", image_format=image_format)
    assert files_in(tmp_path / "out") == earlier


def test_one_open_file_stops_all_from_being_replaced(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    elsewhere = sqlite3.connect(tmp_path / "b.gpkg")
    elsewhere.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    with pytest.raises(PlotScoreError, match=r"b\.gpkg is open"), staged_folder(tmp_path, LOG) as stage:
        for name in ("a.csv", "b.gpkg", "c.csv"):
            (stage / name).write_text("new")
    elsewhere.close()
    assert set(files_in(tmp_path)) == {"a.csv", "b.gpkg"} and (tmp_path / "a.csv").read_text() == "earlier"


def test_the_worker_ends_and_clears_up_when_its_caller_is_killed(tmp_path):
    caller = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)  # it reads the replies
    start = [sys.executable, "-c", "from core.worker import serve; serve()"]
    worker = subprocess.Popen(start, stdin=subprocess.PIPE, stdout=caller.stdin, cwd=ROOT)
    try:
        with worker.stdin, caller.stdin:
            request = {"job": "demo_trial", "arguments": {"folder": str(tmp_path), "size": "paper"}}
            worker.stdin.write(json.dumps(request).encode())
        while worker.poll() is None and not list(tmp_path.rglob("*.gpkg")):
            time.sleep(0.05)
        os.kill(caller.pid, signal.SIGKILL)
        assert worker.wait(30) == 1 and not list(tmp_path.iterdir())
    finally:
        for process in (worker, caller):
            process.kill()
            process.wait()


@pytest.mark.parametrize("layout", [{}, {"tiled": True, "compress": "deflate"}], ids=["striped", "tiled"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.97])
def test_a_truncated_raster_is_named(tmp_path, layout, kept):
    whole = write_scene(tmp_path / "whole.tif", scene(shape=(300, 300)))
    rasterio.shutil.copy(whole, cut := tmp_path / "cut short.tif", **layout)
    os.truncate(cut, int(kept * cut.stat().st_size))
    with pytest.raises(PlotScoreError, match=r"cut short\.tif cannot be read"):
        plot_indices(plots_of(box(250, 250, 50, 50)), rasters(cut))


def test_a_vrt_is_read_and_its_files_are_not_overwritten(flight, tmp_path):
    rasterio.shutil.copy(flight, vrt := tmp_path / "mosaic.vrt", driver="VRT")
    assert plot_indices(PLOT, rasters(vrt)).table.ndvi_mean[0] == plot_indices(PLOT, rasters(flight)).table.ndvi_mean[0]
    with pytest.raises(PlotScoreError, match="one of the inputs"):
        index_raster(rasters(vrt), flight)
    flight.unlink()
    with pytest.raises(PlotScoreError, match=r"mosaic\.vrt cannot be read.*2026-06-05\.tif"):
        plot_indices(PLOT, rasters(vrt))


def test_input_beyond_the_limits_is_refused(flight, tmp_path):
    days = [f"{2000 + number // 12}-{number % 12 + 1}-1" for number in range(limits.FLIGHTS + 1)]
    rows = [f"{day},{flight.name},{' '.join(FIVE)}" for day in days]
    (tmp_path / "flights.csv").write_text("\n".join(["date,path,bands", *rows]))
    beyond = {
        "flights": lambda: plot_indices(PLOT, Imagery(tmp_path / "flights.csv")),
        "plots": lambda: plot_indices(PLOT.iloc[[0] * (limits.PLOTS + 1)], rasters(flight)),
        "pixels in one plot": lambda: plot_indices(plots_of(box(0, 0, 8000, 8000)), rasters(flight)),
        "pixels in one plot image": lambda: extract_plots(PLOT, rasters(flight), tmp_path / "out", pixel_size=1e-4),
        "characters": lambda: plot_indices(PLOT, rasters(flight), formulas="long = nir" + " + nir" * 100),
    }
    for what, job in beyond.items():
        with pytest.raises(PlotScoreError, match=f"Too many {what}.*limit"):
            job()
