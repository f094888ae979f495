from dataclasses import replace
from datetime import timedelta

import geopandas as gpd
import numpy as np
import pytest
import rasterio

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.models.card import read_card
from support import FIVE, Heard, write_raster

ARCHITECTURES = ["Baseline", "TriNet"]


@pytest.fixture
def score(tiny, tiny_models, tmp_path):
    """Scores the tiny trial, after `change` has had its way with each orthomosaic's row of the table."""

    def run(change=lambda row: row, architecture="Baseline", plots=None, **options):
        rows = read_flights(tiny.flights)
        dsms = {row.date: row for row in rows if row.bands != FIVE}
        changed = [(new, dsms[row.date]) for row in rows if row.bands == FIVE and (new := change(row))]
        rows = [new for new, _ in changed] + [replace(dsm, date=new.date, sown=new.sown) for new, dsm in changed]
        write_flights(rows, tmp_path / "flights.csv", tmp_path)
        plots = gpd.read_file(tiny.plots) if plots is None else plots
        return score_plots(plots, Imagery(tmp_path / "flights.csv"), tiny_models[architecture], **options).table

    return run


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_plot_scores_the_same_alone_as_with_the_trial(tiny, score, architecture):
    plots = gpd.read_file(tiny.plots)
    together = score(architecture=architecture).dropna(subset="score")
    assert together.score.std() > 0.5 and together.score.between(together.score_lo, together.score_hi).all()
    for key in together.index[::9]:
        alone = score(architecture=architecture, plots=plots.loc[[key]])
        assert alone.score[key] == pytest.approx(together.score[key], abs=1e-5 * 8)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_same_scene_saved_otherwise_gives_the_same_scores(tiny, score, tmp_path, architecture):
    def as_floats_in_another_order(row):
        with rasterio.open(row.path) as source:
            values = (source.read([3, 2, 1, 5, 4], masked=True) / 32768).filled(-10000).astype("float32")
            path = write_raster(tmp_path / row.path.name, values, transform=source.transform)
        return replace(row, path=path, bands=("red", "green", "blue", "nir", "rededge"), scale=())

    heard, in_degrees = Heard(), gpd.read_file(tiny.plots).to_crs(4326)
    other = score(as_floats_in_another_order, architecture, in_degrees, feedback=heard.feedback)
    np.testing.assert_allclose(other.score, score(architecture=architecture).score, atol=0.008)
    assert "not the flights" not in heard.text("warning")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: replace(row, bands=("skip", *FIVE[1:])), "needs blue.*has green, red, red edge, NIR and DSM"),
        (lambda row: replace(row, scale=(1,)), "another scale.*trained on reflectance"),
        (lambda row: replace(row, scale=(1 / 65535,)), "2 times darker.*another scale"),
        (lambda row: replace(row, scale=(1 / 10000,)), "another scale"),
        (lambda row: row if row.date.month == 4 else None, "relies on flights within 7 days of .*2026-06-24"),
        (lambda row: replace(row, date=row.date + timedelta(100)), "relies on flights"),
    ],
)
def test_imagery_that_does_not_fit_is_refused_with_the_reason(score, change, message):
    with pytest.raises(PlotScoreError, match=message):
        score(change)


def test_coarse_imagery_is_refused(score, tmp_path):
    def coarser(row):
        with rasterio.open(row.path) as source:
            transform = source.transform * source.transform.scale(3)
            path = write_raster(tmp_path / row.path.name, source.read()[:, ::3, ::3], transform=transform, nodata=65535)
        return replace(row, path=path)

    with pytest.raises(PlotScoreError, match="too coarse"):
        score(coarser)


@pytest.mark.parametrize(
    "later",
    [
        lambda row: replace(row, date=row.date + timedelta(365), sown=None),
        lambda row: replace(row, date=row.date + timedelta(400), sown=row.sown + timedelta(400)),
    ],
    ids=["by day of year", "by days after sowing"],
)
def test_another_season_is_matched_with_a_warning(score, later):
    heard = Heard()
    other, own = score(later, feedback=heard.feedback).dropna(subset="score"), score().dropna(subset="score")
    np.testing.assert_array_equal(other.score, own.score)
    assert (other.score_uncertainty > own.score_uncertainty).all() and other.flag.str.contains("not the training").all()
    assert "not the flights that the model was validated on" in heard.text("warning")


def test_a_flight_that_matters_little_may_be_missing(score, tiny_models):
    flights = read_card(tiny_models["TriNet"]).inputs.flights
    least = min(flights, key=lambda flight: flight.reliance).date
    without, complete = score(lambda row: None if row.date == least else row, "TriNet"), score(architecture="TriNet")
    assert without.flag.str.contains(f"imagery missing for {least}").all()
    assert without.score.corr(complete.score) > 0.9
    assert without.score_uncertainty.mean() > complete.score_uncertainty.mean()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_plots_that_cannot_be_scored_get_no_number(tiny, score, architecture):
    plots = gpd.read_file(tiny.plots)[:4]
    plots.loc[0, "geometry"] = None
    plots.loc[1, "geometry"] = plots.translate(500, 0)[1]
    plots.loc[2, "geometry"] = plots.translate(0.8, -2.6).scale(0.5, 0.5)[2]  # on the bare headland
    table = score(architecture=architecture, plots=plots, name="rust")
    assert table.columns.tolist() == ["rust", "rust_lo", "rust_hi", "rust_uncertainty", "flag"]
    assert table.rust.isna().tolist() == [True, True, True, False]
    for flag, reason in zip(
        table.flag, ("no outline", "too little imagery", "too unlike the training plots"), strict=False
    ):
        assert reason in flag
