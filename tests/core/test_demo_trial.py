import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.catalog_flights import catalog_flights
from plotscore.core.jobs.demo_trial import demo_trial
from plotscore.core.jobs.plot_indices import plot_indices


def pixels(trial):
    with rasterio.open(trial.picture) as dataset:
        return dataset.read()


def test_the_seed_fixes_the_trial(tiny, tmp_path):
    again = demo_trial(tmp_path, "tiny")
    assert np.array_equal(pixels(again), pixels(tiny)) and again.field_book.read_text() == tiny.field_book.read_text()
    assert demo_trial(tmp_path, "tiny", seed=2).field_book.read_text() != tiny.field_book.read_text()


def test_cataloguing_its_folder_gives_its_own_table(tiny, tmp_path):
    catalog_flights(tmp_path / "flights.csv", tiny.flights.parent)
    found, written = (
        {(row.date, row.path, row.bands, row.scale) for row in read_flights(table)}
        for table in (tmp_path / "flights.csv", tiny.flights)
    )
    assert found == written


def test_the_imagery_shows_the_truth_but_not_plainly(small):
    truth, plots = gpd.read_file(small.truth), gpd.read_file(small.plots)
    table = plot_indices(truth, Imagery(small.flights), ["NDVI", "dsm"], margin=0.2).table
    ndvi, dsm = (table.pivot(columns="date", values=name) for name in ("ndvi_mean", "dsm_mean"))
    assert -0.9 < ndvi["2026-06-24"].corr(truth.rust) < -0.4
    assert (dsm["2026-06-24"] - dsm["2026-07-02"]).corr(truth.lodging) > 0.7
    assert truth.groupby("treatment").height.mean().diff()["WW"] > 0.05
    assert 0.02 < truth.centroid.distance(plots.centroid).median() < 0.3
    errors = (plots.rust - truth.rust).groupby(plots.scorer).mean()
    assert errors["B"] - errors["A"] > 0.25 and 0.05 < plots.rust.isna().mean() < 0.3
    assert len(pd.read_csv(small.field_book)) == len(plots) == 256


def test_a_users_own_files_are_not_replaced(tmp_path):
    (tmp_path / "plots.gpkg").write_text("mine")
    with pytest.raises(PlotScoreError, match="already holds plots"):
        demo_trial(tmp_path, "tiny")
