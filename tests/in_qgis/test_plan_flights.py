from pathlib import Path

from qgis.PyQt.QtCore import QDate

from driving import TEMPORARY, column, failure, run


def test_the_plan_comes_as_outputs_a_table_and_a_report(plots, files):
    given = {"PLOTS": plots, "FLIGHTS": files["flights"], "TARGET": "rust", "OUTPUT": TEMPORARY}
    done = run("planflights", **given, GROUP="genotype", REPORT=TEMPORARY)
    table, results = done.layer(), done.results
    (chosen,) = (row for row in table.getFeatures() if row["recommended"])
    assert not table.isSpatial() and {"one flight", "one band", "camera", "schedule"} < set(column(table, "kind"))
    assert (chosen["dates"], chosen["camera"], chosen["flights"], chosen["r2"]) == tuple(
        results[name] for name in ("DATES", "CAMERA", "FLIGHT_COUNT", "PLAN_ACCURACY")
    )
    assert chosen["last"] >= QDate(2026, 6, 1) and results["PLAN_ACCURACY"] > 0.4
    assert results["BEST_FLIGHT"] in Path(results["REPORT"]).read_text("utf-8") and "by itself" in done.log
    assert "genotype" in failure("planflights", **given)
