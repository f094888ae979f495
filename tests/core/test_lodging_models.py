from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from rasterio.mask import mask
from sklearn import metrics

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.detect_lodging import detect_lodging
from plotscore.core.jobs.explain_model import explain_model
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.card import read_card
from support import Heard
from trials import lodged_and_standing

BEFORE, AFTER = date(2026, 6, 24), date(2026, 7, 2)


def only(trial, folder, keep):
    write_flights([row for row in read_flights(trial.flights) if keep(row)], folder / "some.csv", folder)
    return Imagery(folder / "some.csv")


@pytest.fixture(scope="module")
def storm(small, tmp_path_factory):
    """Plots, the flights either side of the storm, a briefly trained 3D-CNN, and the result of training it."""
    folder, plots = tmp_path_factory.mktemp("storm"), gpd.read_file(small.plots)
    imagery, model = only(small, folder, lambda row: row.date >= BEFORE), folder / "lodging.safetensors"
    options = {"group": "genotype", "architecture": "3D-CNN", "settings": {"steps": 80}}
    return plots, imagery, model, train_model(plots, imagery, "lodging", model, **options)


def test_detection_and_severity_are_those_of_the_held_out_plots(storm):
    plots, _, model, result = storm
    both = plots.join(result.table).dropna(subset=["lodging", "score"])
    lodged, said = both.lodging > 0, both.score_chance >= 0.5
    expected = {
        "accuracy": metrics.accuracy_score(lodged, said),
        "precision": metrics.precision_score(lodged, said),
        "recall": metrics.recall_score(lodged, said),
        "f1": metrics.f1_score(lodged, said),
        "auc": metrics.roc_auc_score(lodged, both.score_chance),
        "severity_r2": metrics.r2_score(both.lodging[lodged], both.score[lodged]),
        "severity_mae": metrics.mean_absolute_error(both.lodging[lodged], both.score[lodged]),
    }
    assert {name: result.measures[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert expected["accuracy"] > 0.85 and expected["severity_r2"] > 0.7
    assert both.score_uncertainty[lodged].mean() > 2 * both.score_uncertainty[~lodged].mean()
    assert read_card(model).inputs.bands[-1] == "height"


def test_detect_lodging_takes_the_model(small, storm):
    plots, imagery, model, _ = storm
    table, truth = detect_lodging(plots, imagery, model=model).table, gpd.read_file(small.truth)
    np.testing.assert_allclose(table.lodg_score, score_plots(plots, imagery, model).table.score)
    assert (table.lodged == (truth.lodged_pct > 0)).mean() > 0.85
    assert table.lodged_pct.corr(truth.lodged_pct) > 0.9


def test_grad_cam_is_higher_where_the_crop_is_down(small, storm, tmp_path):
    plots, imagery, model, _ = storm
    plots = plots.to_crs(4326).assign(plot_id="<b>Ü")
    explain_model(plots, imagery, model, tmp_path / "map.tif", tmp_path / "map.html")
    lodged, standing = lodged_and_standing(small.plots.parent, tmp_path / "map.tif").T
    assert (lodged > standing).mean() > 0.85 and lodged.mean() > 1.5 * standing.mean()
    page = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert page.count("<img") == 16 and "&lt;b&gt;Ü" in page and "<b>Ü" not in page


def test_trinets_map_averages_to_each_plots_score(tiny, tiny_models, tmp_path):
    plots, imagery = gpd.read_file(tiny.plots), Imagery(tiny.flights)
    explain_model(plots, imagery, tiny_models["TriNet"], tmp_path / "map.tif")
    scores = score_plots(plots, imagery, tiny_models["TriNet"]).table.score
    with rasterio.open(tmp_path / "map.tif") as found:
        pixels = [mask(found, [shape], crop=True, filled=False)[0] for shape in plots.geometry[scores.notna()]]
    assert np.corrcoef([one.mean() for one in pixels], scores.dropna())[0, 1] > 0.97
    assert np.mean([one.std() for one in pixels]) > 0.05
    with pytest.raises(PlotScoreError, match="has no map"):
        explain_model(plots, imagery, tiny_models["Baseline"], tmp_path / "map.tif")


def test_the_2d_cnn_finds_its_flight_and_needs_no_other_nor_a_dsm(small, tmp_path):
    plots, model = gpd.read_file(small.plots), tmp_path / "m.safetensors"
    options = {"group": "genotype", "architecture": "2D-CNN", "features": "RGB", "settings": {"steps": 60}}
    train_model(plots, only(small, tmp_path, lambda row: row.date >= BEFORE), "lodging", model, **options)
    assert [flight.date for flight in read_card(model).inputs.flights if flight.reliance] == [AFTER]
    picture = only(small, tmp_path, lambda row: row.date == AFTER and row.bands != ("dsm",))
    found = detect_lodging(plots, picture, tmp_path / "map.tif", model=model)
    assert found.table.lodg_score.corr(plots.lodging) > 0.8 and found.map_scale and (tmp_path / "map.tif").exists()
    assert found.table.lodged_pct.isna().all() and found.table.flag.str.contains("no DSM").all()


def test_a_model_that_relies_on_height_asks_for_the_dsm(small, storm, tmp_path):
    plots, _, model, _ = storm
    with pytest.raises(PlotScoreError, match="relies on canopy height"):
        score_plots(plots, only(small, tmp_path, lambda row: row.bands != ("dsm",)), model)


def test_a_model_of_earlier_flights_is_not_taken_for_this_storm(tiny, tmp_path):
    plots, model = gpd.read_file(tiny.plots), tmp_path / "m.safetensors"
    early = only(tiny, tmp_path, lambda row: row.date < AFTER)
    train_model(plots, early, "lodging", model, group="genotype", architecture="Baseline")
    with pytest.raises(PlotScoreError, match="when the crop still stood"):
        detect_lodging(plots, Imagery(tiny.flights), model=model)


def test_a_rating_is_put_on_the_lodging_score_with_a_warning(small, storm, tmp_path):
    plots, imagery, _, _ = storm
    rated, model, heard = plots.assign(rating=1 + (plots.lodging / 12.5).round()), tmp_path / "m.safetensors", Heard()
    train_model(rated, imagery, "rating", model, group="genotype", architecture="Baseline", highest=9)
    table = detect_lodging(plots, imagery, model=model, feedback=heard.feedback).table
    np.testing.assert_allclose(table.lodg_score, (table.score - 1) * 12.5)
    assert "puts 1 at 0 and 9 at 100" in heard.text("warning")

    rated.loc[0, "rating"] = 0  # so that 1 is no longer plainly the rating of a standing plot
    train_model(rated, imagery, "rating", model, group="genotype", architecture="Baseline")
    assert detect_lodging(plots, imagery, model=model).table.lodg_score.median() < 3


def test_a_model_of_another_trait_is_refused(tiny, tiny_models):
    with pytest.raises(PlotScoreError, match="predicts rust, which is no lodging score"):
        detect_lodging(gpd.read_file(tiny.plots), Imagery(tiny.flights), model=tiny_models["Baseline"])
