import processing
from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer

from driving import TEMPORARY, click, colours_on_screen, column, fills, loaded, run, type_into, wait_until


def test_a_cnn_of_lodging_serves_detection_the_explanation_and_the_dock(dock, tmp_path):
    files = {
        name.lower(): path for name, path in run("demotrial", SIZE="tiny", SEED=6, FOLDER=TEMPORARY).results.items()
    }
    plots = QgsProject.instance().addMapLayer(QgsVectorLayer(files["plots"], "a trial with much lodging"))
    trial, model = {"PLOTS": plots, "FLIGHTS": files["flights"]}, str(tmp_path / "lodging.safetensors")
    training = {"TARGET": "lodging", "GROUP": "genotype", "ARCHITECTURE": "2D-CNN", "MODEL": model}
    done = run("trainmodel", **trial, **training, OUTPUT=TEMPORARY)
    assert done.results["R2"] > 0.3 and done.results["MAE"] > 0

    done = run("detectlodging", **trial, MODEL=model, OUTPUT=TEMPORARY)
    layer = done.layer()
    assert {0, 1} <= set(column(layer, "lodged")) and column(layer, "lodg_score") == column(layer, "score")

    report = tmp_path / "map.html"
    processing.runAndLoadResults(
        "plotscore:explainmodel", {**trial, "MODEL": model, "MAP": loaded(), "REPORT": str(report)}
    )
    (raster,) = (one for one in QgsProject.instance().mapLayers().values() if isinstance(one, QgsRasterLayer))
    assert raster.renderer().classificationMin() == 0 and raster.extent().contains(plots.extent().center())
    assert "<img" in report.read_text(encoding="utf-8")

    dock.trial.plots.setLayer(plots)
    dock.trial.flights.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights")))
    type_into(dock.scoring.model.file.lineEdit(), model)
    assert "2D-CNN" in dock.scoring.model.summary.text()
    click(dock.scoring.score_button)
    wait_until(lambda: not dock.runner.is_busy)
    layer = dock.scoring.colours.layer.currentLayer()
    assert colours_on_screen(layer) == fills(layer) and len(set(fills(layer))) >= 3


def test_labels_and_adapting(files, plots):
    trial = {"PLOTS": plots, "FLIGHTS": files["flights"], "GROUP": "genotype", "MODEL": TEMPORARY, "OUTPUT": TEMPORARY}
    done = run("trainmodel", **trial, TARGET="treatment", POSITIVE="ww")
    layer = done.layer()
    said = dict(zip(column(layer, "score"), column(layer, "score_label")))
    assert said[max(filter(None, said))] == "WW" and 0 < done.results["F1"] <= 1 and done.results["SEVERITY_R2"] is None

    other = run("demotrial", SIZE="tiny", SEED=2, FOLDER=TEMPORARY).results
    trial.update(PLOTS=other["PLOTS"], FLIGHTS=other["FLIGHTS"])
    assert run("trainmodel", **trial, TARGET="rust", BASE_MODEL=files["Baseline"]).results["R2"] > 0.4
