"""The main job on a real trial, with its files as they are."""

from pathlib import Path

import processing
from qgis.core import QgsProject, QgsVectorLayer
from qgis.utils import iface

from driving import click, colours_on_screen, column, failure, fills, loaded, type_into, wait_until


def test_one_run_from_the_files_to_a_ranked_workbook_and_then_the_dock(dock, files, tmp_path):
    table, model, workbook = (str(tmp_path / name) for name in ("flights.csv", "maturity.safetensors", "lines.xlsx"))
    assert "BANDS" in failure("catalogflights", FOLDER=files["wheat"], OUTPUT=table)
    plots = QgsVectorLayer(str(Path(files["wheat"], "Shapefile", "Shapefile.shp")), "plots")
    given = {"FOLDER": files["wheat"], "BANDS": "red,green,blue,rededge,nir", "PLOTS": plots, "ID": "PLOT"}
    design = {"TARGET": "MAT_DAY", "LOWER": True, "GENOTYPE": "NAME", "ROW": "RANGE", "COL": "ROW"}
    results = {"flights": table, "model": model, "workbook": workbook, "scored_plots": loaded(), "lines": loaded()}
    processing.runAndLoadResults(
        "plotscore:Flights to ranked lines", {**given, **design, **results, "ARCHITECTURE": "Baseline"}
    )
    (scored,) = QgsProject.instance().mapLayersByName("Scored plots")
    assert sorted(column(scored, "source")) == ["held-out"] * 217 + ["predicted"] * 3
    lines = QgsProject.instance().mapLayersByName("Lines")[0]
    for trait in ("MAT_DAY", "score"):
        ranked = sorted((one["rank"], one["blup"]) for one in lines.getFeatures() if one["trait"] == trait)
        assert len(ranked) == 106 and ranked[0][1] < ranked[-1][1]
    assert QgsVectorLayer(f"{workbook}|layername=Lines").featureCount() >= 106

    QgsProject.instance().addMapLayers([plots, QgsVectorLayer(table, "flights")])
    dock.trial.plots.setLayer(plots)
    type_into(dock.scoring.model.file.lineEdit(), model)
    assert dock.scoring.model.card.validation.model.accuracy.r2 >= 0.70
    click(dock.scoring.score_button)
    wait_until(lambda: not dock.runner.is_busy)
    layer = dock.scoring.colours.layer.currentLayer()
    assert None not in column(layer, "score")
    assert colours_on_screen(layer) == fills(layer) and len(set(fills(layer))) >= 5
    iface.mainWindow().grab().save(str(tmp_path / "map.png"))
