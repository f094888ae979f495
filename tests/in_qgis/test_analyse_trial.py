from pathlib import Path

import processing
import pytest
from qgis.core import QgsProject, QgsVectorLayer

from driving import TEMPORARY, column, failure, fills, loaded, run

DESIGN = {"GENOTYPE": "genotype", "ROW": "row", "COL": "col"}


def test_lines_and_coloured_plots_arrive(plots):
    check = column(plots, "genotype")[0]
    choices = {"TRAITS": ["rust", "yield"], "LOWER_IS_BETTER": ["rust"], "CHECKS": check}
    outputs = {"OUTPUT": loaded(), "CORRECTED": loaded(), "REPORT": TEMPORARY}
    results = processing.runAndLoadResults("plotscore:analysetrial", {"PLOTS": plots, **DESIGN, **choices, **outputs})
    (lines,), (corrected,) = map(QgsProject.instance().mapLayersByName, ("Lines", "Corrected plots"))
    assert lines.featureCount() == 2 * len(set(column(plots, "genotype"))) and not lines.isSpatial()
    first = next(lines.getFeatures())
    assert (first["trait"], first["rank"], first["better"]) == ("rust", 1, "lower")
    assert first["blup"] == min(one["blup"] for one in lines.getFeatures("trait = 'rust'") if one["plots"])
    assert [one["vs_checks"] for one in lines.getFeatures('"check" = 1')] == [0, 0]
    assert column(corrected, "plot_id") == column(plots, "plot_id") and len(set(fills(corrected))) > 3
    assert results["ESTIMATED_COUNT"] == 2 and "Trend" in Path(results["REPORT"]).read_text(encoding="utf-8")


def test_a_long_result_goes_to_files_date_by_date(plots, files, tmp_path):
    indices = run("plotindices", PLOTS=plots, FLIGHTS=files["flights"], OUTPUT=str(tmp_path / "long.gpkg"))
    outputs = {"OUTPUT": str(tmp_path / "lines.gpkg"), "CORRECTED": str(tmp_path / "plots.gpkg")}
    done = run("analysetrial", PLOTS=indices.results["OUTPUT"], TRAITS=["ndvi_mean"], **DESIGN, **outputs)
    lines, corrected = (QgsVectorLayer(path) for path in outputs.values())
    assert set(column(lines, "date")) == set(column(corrected, "date")) and done.results["ESTIMATED_COUNT"] == 4
    assert column(corrected, "ndvi_mean_corrected") == pytest.approx(
        [one["ndvi_mean"] - one["ndvi_mean_trend"] for one in corrected.getFeatures()]
    )
    assert corrected.featureCount() == 192


def test_a_plain_table_that_supports_no_estimate(tmp_path):
    table = tmp_path / "scores.csv"
    table.write_text("genotype,row,col,rust\n=1+1,1,1,3\n007,1,2,4\n<b>Ü,2,1,5\n7,2,2,NA\n", encoding="utf-8")
    parameters = {"PLOTS": str(table), "TRAITS": ["rust"], **DESIGN, "OUTPUT": TEMPORARY}
    done = run("analysetrial", **parameters, CORRECTED=TEMPORARY)
    assert set(column(done.layer(), "genotype")) == {"=1+1", "007", "<b>Ü", "7"}
    assert column(done.layer(), "blue") == [None] * 4 and "no line is replicated" in done.log
    assert column(done.layer("CORRECTED"), "flag")[-1] == "no value of rust"
    assert run("analysetrial", **parameters).results["CORRECTED"] is None
    assert "holds the plots" in failure("analysetrial", **parameters, CORRECTED=str(table))
    same = dict.fromkeys(("OUTPUT", "CORRECTED"), str(tmp_path / "both.gpkg"))
    assert "same file" in failure("analysetrial", **{**parameters, **same})
