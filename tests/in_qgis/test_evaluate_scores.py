from pathlib import Path

import pytest
from qgis.core import QgsProject

from driving import TEMPORARY, column, failure, fills, loaded, run


def opened(done):
    layer = done.layer()
    done.context.layerToLoadOnCompletionDetails(done.results["OUTPUT"]).postProcessor().postProcessLayer(
        layer, done.context, done.feedback
    )
    return QgsProject.instance().addMapLayer(done.context.takeResultLayer(layer.id()))


def test_the_errors_arrive_coloured_and_training_plots_are_noticed(plots, files):
    scored = opened(run("scoreplots", PLOTS=plots, FLIGHTS=files["flights"], MODEL=files["Baseline"], OUTPUT=loaded()))
    done = run("evaluatescores", PLOTS=scored, OBSERVED="rust", PREDICTED="score", REPORT=TEMPORARY, OUTPUT=loaded())
    errors, results = opened(done), done.results
    rows = [row for row in zip(*(column(errors, name) for name in ("error", "score", "rust")), strict=True) if row[2]]
    assert all(error == pytest.approx(score - rust) for error, score, rust in rows) and len(set(fills(errors))) > 3
    assert results["COUNT"] == len(rows) and results["MAD"] == pytest.approx(
        sum(abs(row[0]) for row in rows) / len(rows)
    )
    assert results["HELD_OUT"] == "no" and results["AUC"] is None and 0 < results["TOP1"] <= results["TOP3"]
    assert "Not a fair test" in Path(results["REPORT"]).read_text(encoding="utf-8") and "too good" in done.log


def test_a_plain_table_of_labels(tmp_path):
    table = tmp_path / "scores.csv"
    table.write_text("plot,seen,said\n1,WD,0.9\n2,WD,0.4\n3,WW,0.6\n4,WW,0.1\n5,WW,0.2\n6,,0.2\n")
    parameters = {"PLOTS": str(table), "OBSERVED": "seen", "PREDICTED": "said"}
    results = run("evaluatescores", **parameters).results
    assert (results["ACCURACY"], results["AUC"], results["R2"]) == (0.6, pytest.approx(5 / 6), None)
    assert column(opened(run("evaluatescores", **parameters, OUTPUT=loaded())), "flag")[-1] == "no observed score"
    assert "No plot has 'dry'" in failure("evaluatescores", **parameters, POSITIVE="dry")
