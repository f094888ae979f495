import processing
from qgis.core import QgsProject
from qgis.utils import iface

from driving import TEMPORARY, colours_on_screen, column, loaded, run


def test_the_chosen_plots_are_numbered_on_the_map_in_walking_order(files, plots):
    parameters = {"PLOTS": plots, "FLIGHTS": files["flights"], "COUNT": 16, "GROUP": "genotype", "OUTPUT": loaded()}
    results = processing.runAndLoadResults("plotscore:selectplots", parameters)
    layer = QgsProject.instance().mapLayer(results["OUTPUT"])
    assert results["CHOSEN_COUNT"] == 16 and column(layer, "walk") == list(range(1, 17))
    theirs = {plot["plot_id"]: plot for plot in plots.getFeatures()}
    for plot in layer.getFeatures():
        original = theirs[plot["plot_id"]]
        assert plot["genotype"] == original["genotype"] and plot.geometry().equals(original.geometry())
    colours_on_screen(layer)
    labels = iface.mapCanvas().labelingResults().allLabels()
    assert sorted(int(label.labelText) for label in labels) == list(range(1, 17))


def test_with_a_model_scored_plots_are_not_chosen_again(files, plots, tmp_path):
    given = {"PLOTS": plots.id(), "FLIGHTS": files["flights"], "MODEL": files["Baseline"], "SCORED": "rust"}
    done = run("selectplots", **given, COUNT=3, OUTPUT=str(tmp_path / "walk.gpkg"))
    layer = done.layer()
    assert column(layer, "rust") == [None] * 3 and column(layer, "walk") == [1, 2, 3]


def test_the_chosen_plots_keep_their_flags(files, plots):
    note = {"FIELD_NAME": "flag", "FIELD_TYPE": 2, "FORMULA": "'hail in ' || plot_id"}
    flagged = processing.run("native:fieldcalculator", {"INPUT": plots, **note, "OUTPUT": TEMPORARY})["OUTPUT"]
    done = run("selectplots", PLOTS=flagged, FLIGHTS=files["flights"], COUNT=3, OUTPUT=TEMPORARY)
    assert column(done.layer(), "flag") == [f"hail in {plot}" for plot in column(done.layer(), "plot_id")]
