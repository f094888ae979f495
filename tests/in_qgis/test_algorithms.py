import runpy
from pathlib import Path

import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from driving import TEMPORARY, column, fills, loaded, run

# What each algorithm makes of the tiny trial. Those that make plots have tests of their own.
SIZES = {
    "alignflights": 8,
    "alignplots": 48,
    "catalogflights": 8,
    "checkplots": 48,
    "demotrial": 48,
    "extractplots": 192,
    "indexraster": 8,
    "plotindices": 192,
    "scoreplots": 48,
    "trainmodel": 48,
}


def parameters_for(name, files, plots):
    trial = {"PLOTS": plots, "FLIGHTS": files["flights"]}
    training = {"TARGET": "rust", "GROUP": "genotype", "MODEL": TEMPORARY, "REPORT": TEMPORARY}
    return {
        "demotrial": {"SIZE": "tiny", "FOLDER": TEMPORARY},
        "catalogflights": {"FOLDER": str(Path(files["picture"]).parent), "OUTPUT": TEMPORARY},
        "extractplots": {**trial, "FOLDER": TEMPORARY},
        "indexraster": {"FLIGHTS": files["flights"], "INDICES": ["NDVI", "EVI"], "OUTPUT": TEMPORARY},
        "plotindices": {**trial, "INDICES": ["NDVI", "nir"], "STATISTICS": ["mean", "sd"], "OUTPUT": TEMPORARY},
        "trainmodel": {**trial, **training, "ARCHITECTURE": "Baseline", "OUTPUT": TEMPORARY},
        "scoreplots": {**trial, "MODEL": files["TriNet"], "OUTPUT": TEMPORARY},
    }.get(name, {**trial, "OUTPUT": TEMPORARY})


def result_size(name, done):
    """How many things an algorithm made, counted in its output itself."""
    if name == "extractplots":
        return len(list(Path(done.results["FOLDER"]).rglob("*.tif")))
    layer = done.layer("PLOTS" if name == "demotrial" else "OUTPUT")
    return layer.bandCount() if name == "indexraster" else layer.featureCount()


def test_every_algorithm_has_help():
    algorithms = QgsApplication.processingRegistry().providerById("plotscore").algorithms()
    algorithms = [algorithm for algorithm in algorithms if algorithm.group() != "Ready-made models"]
    assert {algorithm.name() for algorithm in algorithms} > set(SIZES)
    assert all(algorithm.shortDescription() and len(algorithm.shortHelpString()) > 200 for algorithm in algorithms)


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_runs_twice_in_the_background(name, size, files, plots):
    for _ in range(2):
        done = run(name, **parameters_for(name, files, plots.id()))
        assert result_size(name, done) == size
        assert any(0 < percent < 100 for percent in done.progress)


@pytest.mark.parametrize(
    "name", ["alignplots", "checkplots", "extractplots", "plotindices", "scoreplots", "trainmodel"]
)
def test_selected_features_only(name, files, plots):
    plots.selectByExpression('"row" > 1')
    done = run(name, **parameters_for(name, files, QgsProcessingFeatureSourceDefinition(plots.id(), True)))
    assert result_size(name, done) == SIZES[name] * 3 // 4
    if name != "extractplots":
        assert set(column(done.layer(), "row")) == {2, 3, 4}


def test_selected_flights_only(files):
    flights = QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights"))
    flights.selectByExpression("\"date\" = '2026-06-24'")
    done = run("indexraster", FLIGHTS=QgsProcessingFeatureSourceDefinition(flights.id(), True), OUTPUT=TEMPORARY)
    assert done.layer().bandCount() == 1 and "NDVI 2026-06-24" in done.layer().bandName(1)


def test_an_open_raster_will_do(files, plots):
    raster = QgsProject.instance().addMapLayer(QgsRasterLayer(files["picture"], "flight"))
    done = run("plotindices", PLOTS=plots, RASTERS=[raster], OUTPUT=TEMPORARY)
    assert {date.toString("yyyy-MM-dd") for date in column(done.layer(), "date")} == {"2026-06-24"}
    assert all(0 < value < 1 for value in column(done.layer(), "ndvi_mean"))


@pytest.mark.parametrize("name", ["plotindices", "trainmodel", "scoreplots"])
@pytest.mark.parametrize("to_file", [False, True])
def test_plots_arrive_coloured(name, to_file, files, plots, tmp_path):
    output = loaded(tmp_path / "out.gpkg" if to_file else TEMPORARY)
    processing.runAndLoadResults(f"plotscore:{name}", {**parameters_for(name, files, plots), "OUTPUT": output})
    (layer,) = set(QgsProject.instance().mapLayers().values()) - {plots}
    drawn = [colour for colour in fills(layer) if colour]
    assert len(drawn) == 48 and len(set(drawn)) >= 4


def test_the_index_raster_arrives_coloured(files):
    processing.runAndLoadResults("plotscore:indexraster", {"FLIGHTS": files["flights"], "OUTPUT": loaded()})
    (layer,) = QgsProject.instance().mapLayers().values()
    renderer = layer.renderer()
    assert (
        renderer.type() == "singlebandpseudocolor"
        and 0 < renderer.classificationMin() < renderer.classificationMax() < 1
    )


def test_plot_images_open_in_place(files, plots):
    folder = run("extractplots", **parameters_for("extractplots", files, plots)).results["FOLDER"]
    plot = next(plots.getFeatures())
    image = QgsRasterLayer(str(Path(folder, "2026-06-24", f"plot_{plot['plot_id']}.tif")))
    assert image.crs() == plots.crs() and image.extent().center().distance(plot.geometry().centroid().asPoint()) < 0.06


def test_the_reference_is_that_of_these_algorithms():
    root = Path(__file__).resolve().parents[2]
    written = runpy.run_path(str(root / ".make" / "reference.py"))["reference"]()
    assert written == (root / "docs" / "reference.md").read_text(encoding="utf-8"), "run make reference"
