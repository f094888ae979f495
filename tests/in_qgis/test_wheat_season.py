"""The main job on a real trial, with its files as they are."""

import time
from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer
from qgis.utils import iface

from driving import TEMPORARY, click, colours_on_screen, column, failure, fills, run, type_into, wait_until


def test_from_the_folder_to_coloured_plots(dock, files, tmp_path):
    table, model = str(tmp_path / "flights.csv"), str(tmp_path / "maturity.safetensors")
    assert "BANDS" in failure("catalogflights", FOLDER=files["wheat"], OUTPUT=table)
    done = run("catalogflights", FOLDER=files["wheat"], BANDS="red,green,blue,rededge,nir", OUTPUT=table)
    assert (done.results["FLIGHT_COUNT"], done.results["FILE_COUNT"]) == (15, 30)

    plots = QgsVectorLayer(str(Path(files["wheat"], "Shapefile", "Shapefile.shp")), "plots")
    QgsProject.instance().addMapLayers([plots, QgsVectorLayer(table, "flights")])
    start = time.monotonic()
    training = {"TARGET": "MAT_DAY", "GROUP": "NAME", "ARCHITECTURE": "TriNet", "MODEL": model}
    done = run(
        "trainmodel", PLOTS=plots, FLIGHTS=table, **training, REPORT=str(tmp_path / "report.html"), OUTPUT=TEMPORARY
    )
    print(f"Trained in {time.monotonic() - start:.0f} s: {done.results}")
    assert done.results["R2"] >= 0.70
    assert sorted(column(done.layer(), "source")) == ["held-out"] * 217 + ["predicted"] * 3

    type_into(dock.scoring.model.file.lineEdit(), model)
    click(dock.scoring.score_button)
    wait_until(lambda: not dock.runner.is_busy)
    layer = dock.scoring.colours.layer.currentLayer()
    assert None not in column(layer, "score")
    assert colours_on_screen(layer) == fills(layer) and len(set(fills(layer))) >= 5
    iface.mainWindow().grab().save(str(tmp_path / "map.png"))
