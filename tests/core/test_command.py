import json
import pkgutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from plotscore.core import jobs
from plotscore.core.command.main import main
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.plot_indices import plot_indices
from support import plots_of


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        assert "Traceback" not in printed.err
        return printed.err if status else json.loads(printed.out)

    return run


@pytest.mark.parametrize("job", sorted({one.name for one in pkgutil.iter_modules(jobs.__path__)} - {"review_pictures"}))
def test_every_job_has_a_command_with_help(job, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([job.replace("_", ""), "--help"])
    assert "options:" in capsys.readouterr().out


def test_from_indices_to_a_ranked_workbook(command, tiny):
    plots = gpd.read_file(tiny.plots).assign(flag="mine", Cover="=1+1")
    plots.to_file("trial.gpkg", layer="plots")
    plots[:1].to_file("trial.gpkg", layer="other")
    measure = "plotindices", "--flights", tiny.flights, "--indices", "NDVI", "nir"
    assert "plots and other" in command(*measure, "--plots", "trial.gpkg", "--output", "long.gpkg", status=1)
    assert "one of the inputs" in command(*measure, "--plots", "trial.gpkg|plots", "--output", "trial.gpkg", status=1)
    plots[:1].to_file("long.gpkg", layer="kept")
    command(*measure, "--plots", "trial.gpkg|plots", "--output", "long.gpkg")
    long = gpd.read_file("long.gpkg", layer="long")
    np.testing.assert_allclose(long.nir_mean, plot_indices(plots, Imagery(tiny.flights), ["nir"]).table.nir_mean)
    assert (
        set(long.flag) == {"mine"}
        and set(long.Cover_1) == {"=1+1"}
        and len(gpd.read_file("long.gpkg", layer="kept")) == 1
    )

    command(
        "seasontraits",
        "--plots",
        "long.gpkg|long",
        "--id-field",
        "plot_id",
        "--traits",
        "ndvi_mean",
        "--output",
        "season.csv",
    )
    season = pd.read_csv("season.csv")
    assert len(season) == 48 and not {"date", "nir_mean"} & set(season) and set(season.Cover_1) == {"'=1+1"}
    traits = "--plots", "season.csv", "--traits", "ndvi_mean_auc", "--genotype", "genotype"
    results = command(
        "analysetrial", *traits, "--row", "row", "--col", "col", "--output", "p.csv", "--lines", "lines.csv"
    )
    assert results["h2"] == pytest.approx(pd.read_csv("lines.csv").h2[0])
    assert (
        command("exportscores", *traits, "--id", "plot_id", "--lines", "lines.csv", "--output", "r.xlsx")[
            "exported_count"
        ]
        == 48
    )


def test_new_and_moved_plots_keep_their_geometry(command, tiny):
    plots = gpd.read_file(tiny.plots)
    plots_of(*gpd.points_from_xy([0, 20, 20, 0], [0, 0, 9, 9])).translate(5e5, 57e5).to_file("corners.gpkg")
    command(
        "creategrid", "--corners", "corners.gpkg", "--rows", 3, "--cols", 10, "--first", 101, "--output", "grid.gpkg"
    )
    grid = gpd.read_file("grid.gpkg")
    assert grid.plot_id.min() == 101 and grid.area.sum() == pytest.approx(180)
    plots.set_geometry(plots.translate(0.3, 0)).to_file("off.geojson")
    command("alignplots", "--plots", "off.geojson", "--flights", tiny.flights, "--output", "on.gpkg")
    moved = gpd.read_file("on.gpkg")
    assert moved.centroid.distance(plots.centroid).median() < 0.15 and moved.plot_id.tolist() == plots.plot_id.tolist()


def test_a_second_field_book_fills_the_column_and_lifts_its_flag(command, tiny, tmp_path):
    gpd.read_file(tiny.plots)[["plot_id", "geometry"]].to_file("0.gpkg")
    for round_, ids in enumerate((range(1001, 1031), range(1031, 1049))):
        pd.DataFrame({"plot_id": ids, ("Mildew", "mildew")[round_]: round_ + 1}).to_csv("book.csv", index=False)
        command(
            "joinfieldbook", "--plots", f"{round_}.gpkg", "--field-book", "book.csv", "--output", f"{round_ + 1}.gpkg"
        )
    assert gpd.read_file("1.gpkg").flag.count() == 18
    plots = gpd.read_file("2.gpkg").sort_values("plot_id")
    assert plots.filter(regex="(?i)mildew").to_numpy().tolist() == [[1]] * 30 + [[2]] * 18 and not plots.flag.count()


def test_the_demo_runs_the_main_job(command):
    results = command("demo", "--size", "tiny", "--architecture", "Baseline")
    assert results["r2"] > 0.2 and gpd.read_file(results["scores"]).score.count() > 40
