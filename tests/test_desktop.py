"""Installs the zip in a new profile of the QGIS desktop, and runs the tests of in_qgis/ there.

PLOTSCORE_TEST_QGIS may name another conda environment with QGIS and pytest, such as a bare QGIS 3.40.
"""

import json
import os
import subprocess
import sys

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from support import REAL_DATA, ROOT, needs_real_data


def in_desktop(plugin_zip, script, folder, **variables):
    environment = {**os.environ, **variables}
    if other := os.environ.get("PLOTSCORE_TEST_QGIS"):
        environment.update(PLOTSCORE_ENV=other, PLOTSCORE_PYTHON=sys.executable, PYTHONPATH="", QT_PLUGIN_PATH="")
    command = [ROOT / ".make/run", "python", ROOT / ".make/desktop.py", plugin_zip, script, folder]
    assert subprocess.run(command, env=environment, check=False).returncode == 0


def run_tests(plugin_zip, folder, *modules, **files):
    settings = {"modules": modules, "files": {name: str(path) for name, path in files.items()}}
    in_desktop(plugin_zip, ROOT / "tests/in_qgis/start.py", folder, PLOTSCORE_TEST=json.dumps(settings))


@pytest.mark.parametrize("part", range(3))
def test_algorithms_and_dock(part, plugin_zip, tiny, tiny_models, tmp_path):
    """In parts, so that they can run side by side."""
    files = {"plots": tiny.plots, "flights": tiny.flights, "picture": tiny.picture, **tiny_models}
    modules = {path.stem for path in (ROOT / "tests/in_qgis").glob("test_*.py")} - {"test_wheat_season"}
    # test_plugin unloads the plugin, so it goes last.
    run_tests(plugin_zip, tmp_path, *sorted(modules, key=lambda name: (name == "test_plugin", name))[part::3], **files)


@needs_real_data
def test_the_real_wheat_season(plugin_zip, tmp_path):
    run_tests(plugin_zip, tmp_path, "test_wheat_season", wheat=REAL_DATA / "wheat-season")


def test_the_demo_leaves_a_project_and_halves_the_error(plugin_zip, tmp_path):
    in_desktop(plugin_zip, ROOT / ".make/demo.py", tmp_path)
    assert (tmp_path / "demo.qgz").stat().st_size and (tmp_path / "demo.png").stat().st_size
    plots = gpd.read_file(tmp_path / "held_out.gpkg").dropna(subset="rust")
    assert (plots.source == "held-out").all()
    assert ((plots.score - plots.rust) ** 2).mean() < 0.5 * plots.rust.var(ddof=0)


@pytest.fixture
def qgis_process(plugin_zip, tmp_path):
    subprocess.run([sys.executable, "-m", "zipfile", "-e", plugin_zip, tmp_path / "plugins"], check=True)
    isolated = {
        "QGIS_CUSTOM_CONFIG_PATH": tmp_path,
        "QGIS_PLUGINPATH": tmp_path / "plugins",
        "QT_QPA_PLATFORM": "offscreen",
    }

    def run(*arguments):
        command = ["qgis_process", *arguments]
        return subprocess.run(
            command, env=os.environ | isolated, cwd=tmp_path, capture_output=True, text=True, check=False
        )

    assert run("plugins", "enable", "plotscore").returncode == 0
    return run


def test_qgis_process(qgis_process, tiny, tiny_models, tmp_path):
    inputs = ["--json", "--", f"PLOTS={tiny.plots}", f"FLIGHTS={tiny.flights}"]
    done = qgis_process(
        "run", "plotscore:plotindices", *inputs, "INDICES=NDVI,nir", "STATISTICS=mean", "STATISTICS=sd", "OUTPUT=a.gpkg"
    )
    assert json.loads(done.stdout)["results"]["OUTPUT"].endswith("a.gpkg")
    table = gpd.read_file(tmp_path / "a.gpkg")
    assert len(table) == 48 * 4 and table[["ndvi_mean", "ndvi_sd", "nir_mean", "nir_sd"]].notna().all(axis=None)

    done = qgis_process("run", "plotscore:scoreplots", *inputs, f"MODEL={tiny_models['TriNet']}", "OUTPUT=b.gpkg")
    assert json.loads(done.stdout)["results"]["SCORED_COUNT"] == gpd.read_file(tmp_path / "b.gpkg").score.count() > 40

    failed = qgis_process(
        "run", "plotscore:trainmodel", *inputs[1:], "TARGET=rust", "MODEL=m.safetensors", "OUTPUT=c.gpkg"
    )
    assert failed.returncode != 0 and "UNREPLICATED" in failed.stderr and "Traceback" not in failed.stderr


def test_ready_made_models_under_qgis_process(qgis_process, tiny, tmp_path):
    def run(model, result, **inputs):
        others = dict.fromkeys(
            ("flights", "plots", "canopy_height", "model", "scored_plots", "lines"), "TEMPORARY_OUTPUT"
        )
        words = (f"{name}={value}" for name, value in {**others, **inputs}.items() if name != result[0])
        done = qgis_process("run", f"plotscore:{model}", "--json", "--", *words, "=".join(result))
        assert done.returncode == 0, done.stderr
        return tmp_path / result[1]

    plots, folder = gpd.read_file(tiny.plots).set_index(["row", "col"]), {"FOLDER": tiny.picture.parent}
    corners = [plots.geometry[place].exterior.coords[at] for at, place in enumerate([(1, 1), (1, 12), (4, 12), (4, 1)])]
    gpd.GeoSeries(shapely.points(corners), crs=plots.crs).to_file(tmp_path / "corners.gpkg")
    grid = {"CORNERS": "corners.gpkg", "ROWS": 4, "COLS": 12, "PLOT_LENGTH": 3, "PLOT_WIDTH": 1.2}
    indices = run("Season indices from corners and a folder", ("plot_indices", "indices.gpkg"), **folder, **grid)
    assert gpd.read_file(indices).ndvi_mean.count() == 48 * 4

    lodging = gpd.read_file(run("Lodging after a storm", ("lodging", "lodging.gpkg"), **folder, PLOTS=tiny.plots))
    assert lodging.lodg_score.corr(lodging.lodging) > 0.8

    lesson = {**folder, "PLOTS": tiny.plots, "TARGET": "rust"}
    scores = run("Train and score a trait", ("scored_plots", "scores.gpkg"), **lesson, GROUP="genotype")
    by_scores = run("Scores to ranked lines", ("workbook", "a.xlsx"), PLOTS=scores, ID="plot_id", TRAITS="score")
    in_one = run("Flights to ranked lines", ("workbook", "b.xlsx"), **lesson, ID="plot_id", GENOTYPE="genotype")
    for workbook in (by_scores, in_one):
        assert "Line 001" in pd.read_excel(workbook, "Lines", engine="calamine").to_numpy()
