import re
import zipfile
from pathlib import Path

import processing
import pytest
from field_book_app import app_export, read_csv
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
    QgsVectorLayer,
)

from driving import TEMPORARY, column, failure, loaded, run


def test_two_rounds_of_walking_fill_one_column_and_train_a_model(files, plots, tmp_path):
    truth = dict(zip(map(str, column(plots, "plot_id")), column(plots, "height")))
    flights, layer, scored = {"FLIGHTS": files["flights"], "GROUP": "genotype"}, plots, {}
    for layout, count, more in (
        ("database", 22, {}),
        ("table", 8, {"SCORED": "eye", "MODEL": str(tmp_path / "m.safetensors")}),
    ):
        chosen = run(
            "selectplots", PLOTS=layer, **flights, COUNT=count, **more, OUTPUT=str(tmp_path / f"{layout}.gpkg")
        )
        done = run("exportscores", PLOTS=chosen.layer(), ID="plot_id", FORMAT="Field Book", OUTPUT=TEMPORARY)
        field = Path(done.results["OUTPUT"])
        walk = [plot["plot_id"] for plot in read_csv(field)]
        stops = sorted(chosen.layer().getFeatures(), key=lambda plot: plot["walk"])
        assert field.suffix == ".csv" and walk == [str(plot["plot_id"]) for plot in stops]
        assert not scored.keys() & set(walk)
        new = {plot: round(100 * (truth[plot] or 1)) for plot in walk}
        scored.update(new)
        book = app_export(
            field, tmp_path / "app.csv", "eye", {plot: [one, one + 2] for plot, one in new.items()}, layout
        )
        joined = {"FIELD_BOOK": str(book), "REPEATS": "First", "OUTPUT": str(tmp_path / f"joined {layout}.gpkg")}
        layer = QgsVectorLayer(run("joinfieldbook", PLOTS=layer, **joined).results["OUTPUT"])
        ids = list(map(str, column(layer, "plot_id")))
        assert column(layer, "eye") == [scored.get(plot) for plot in ids]
        assert set(layer.fields().names()) - {"fid", *plots.fields().names()} == {
            "eye",
            "eye_repeat1",
            "eye_repeat2",
            "flag",
        }
        assert ["not in" in (flag or "") for flag in column(layer, "flag")] == [plot not in scored for plot in ids]
        training = {"TARGET": "eye", "ARCHITECTURE": "Baseline", "MODEL": str(tmp_path / "m.safetensors")}
        trained = run("trainmodel", PLOTS=layer, **flights, **training, OUTPUT=TEMPORARY)
        assert column(trained.layer(), "source").count("held-out") == len(scored)


def test_a_filled_column_keeps_its_decimals_and_its_earlier_value(plots, tmp_path):
    (tmp_path / "book.csv").write_text("plot_id,RUST\n1001,2\n1002,5\n")
    before = dict(zip(column(plots, "plot_id"), column(plots, "rust")))
    done = run("joinfieldbook", PLOTS=plots, FIELD_BOOK=str(tmp_path / "book.csv"), OUTPUT=TEMPORARY)
    layer = done.layer()
    assert dict(zip(column(layer, "plot_id"), column(layer, "rust"))) == {**before, 1001: 2, 1002: 5}
    assert column(layer, "rust_earlier")[0] == before[1001] and column(layer, "yield") == column(plots, "yield")
    assert layer.fields()["rust"].type() == plots.fields()["rust"].type() and "rust_1" not in layer.fields().names()


def test_the_workbook_has_the_remembered_model_and_the_lines(files, plots, tmp_path):
    scoring = {"PLOTS": plots, "FLIGHTS": files["flights"], "MODEL": files["Baseline"], "OUTPUT": loaded()}
    layer = QgsProject.instance().mapLayer(processing.runAndLoadResults("plotscore:scoreplots", scoring)["OUTPUT"])
    (tmp_path / "lines.csv").write_text("genotype,trait,rank,blue,blup\n007,score,2,5,5\n=1+1,score,1,4.5,4.6\n")
    given = {"PLOTS": layer, "ID": "plot_id", "TRAITS": ["score", "yield"], "LINES": str(tmp_path / "lines.csv")}
    path = run("exportscores", **given, OUTPUT=TEMPORARY).results["OUTPUT"]
    lines, table = (QgsVectorLayer(f"{path}|layername={sheet}") for sheet in ("Lines", "Plots"))
    assert column(lines, "genotype") == ["=1+1", "007"] and column(lines, "source") == ["predicted"] * 2
    assert column(table, "score_predicted") == pytest.approx(column(layer, "score"))
    with zipfile.ZipFile(path) as archive:
        assert re.search(r"Model: accuracy.*R² ", archive.read("xl/sharedStrings.xml").decode())
    assert "holds the lines" in failure("exportscores", **given, FORMAT="statgenSTA", OUTPUT=given["LINES"])
    assert "must end in .xlsx" in failure("exportscores", **given, OUTPUT=str(tmp_path / "scores.csv"))


def test_a_model_passes_a_long_layer_to_a_temporary_export(files):
    fixed, model = QgsProcessingModelChildParameterSource.fromStaticValue, QgsProcessingModelAlgorithm("m")
    steps = {
        "plotindices": {"PLOTS": fixed(files["plots"]), "FLIGHTS": fixed(files["flights"])},
        "exportscores": {
            "PLOTS": QgsProcessingModelChildParameterSource.fromChildOutput("plotindices", "OUTPUT"),
            **{"ID": fixed("plot_id"), "TRAITS": fixed("ndvi_mean;yield"), "FORMAT": fixed("statgenSTA")},
        },
    }
    for name, sources in steps.items():
        step = QgsProcessingModelChildAlgorithm(f"plotscore:{name}")
        step.setChildId(name)
        for parameter, source in sources.items():
            step.addParameterSources(parameter, [source])
        if name == "exportscores":
            output = QgsProcessingModelOutput("table")
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            step.setModelOutputs({"table": output})
        model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    (destination,) = (one.name() for one in model.destinationParameterDefinitions())
    path = Path(processing.run(model, {destination: TEMPORARY})[destination])
    assert path.suffix == ".csv"
    rows = read_csv(path)
    assert len(rows) == 48 and {"yield", "ndvi_mean_2026_06_24"} <= rows[0].keys()


def test_a_bare_name_does_not_overwrite_the_workbook_that_is_exported(plots, tmp_path):
    given = {"ID": "plot_id", "TRAITS": ["yield"], "OUTPUT": str(tmp_path / "scores")}
    path = run("exportscores", PLOTS=plots, **given).results["OUTPUT"]
    assert "one of the inputs" in failure("exportscores", PLOTS=f"{path}|layername=Plots", **given)
