"""Models across trials: other dates, pooling and adapting."""

from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flight_matching import place_flights
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.card import read_card
from plotscore.core.models.season import Pooled, Season
from plotscore.core.simulation.scenario import SIZES
from support import FIVE, Heard
from trials import simulate

QUICK = {"group": "genotype", "architecture": "Baseline", "features": "All bands", "lowest": 1, "highest": 9}


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """Another season of 128 plots, with six flights on other days."""
    scenario = replace(SIZES["small"], rows=4, flight_days=(38, 62, 72, 80, 93, 106), unscored_share=0)
    return simulate(tmp_path_factory.mktemp("other"), scenario, seed=2)


@pytest.fixture(scope="module")
def base(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "base.safetensors"
    train_model(gpd.read_file(small.plots), Imagery(small.flights), "rust", path, **QUICK)
    return path


def on_days(days):
    return [SimpleNamespace(date=date(2026, 4, 1) + timedelta(day), sown=None) for day in days]


def test_flights_are_placed_between_their_neighbours():
    places, gaps = place_flights(on_days([0, 20, 40, 70, 100]), on_days([3, 16, 32, 40, 58, 85]), 7)
    assert places.tolist() == [0, 1.25, 3, -1, -1] and gaps.tolist() == [3, 4, 0, 0, 0]


@given(*[st.sets(st.integers(0, 150), min_size=1, max_size=12).map(sorted)] * 2, st.integers(0, 20))
def test_places_keep_the_order_of_the_season_and_stay_near(trained, flown, gap):
    places, _ = place_flights(on_days(trained), on_days(flown), gap)
    placed = places >= 0
    assert (np.diff(places[placed]) > 0).all()
    assert (
        np.abs(np.interp(places[placed], range(len(flown)), flown) - np.array(trained)[placed]).max(initial=0)
        <= gap + 1e-9
    )
    assert placed[np.isin(trained, flown)].all()


def test_measures_are_interpolated_through_pooling_and_retiming_twice():
    def season(levels):
        return Season(
            [np.full((3, 5, 4, 4), level, "f2") * np.reshape([1, 2, 4], (3, 1, 1, 1)) for level in levels], FIVE, []
        )

    pooled = Pooled([season([1, 2]).at([0, 1.5]), season([3]).at([0.5, 2])], np.array([2, 0, 1])).at([1, -1, 0])
    expected = [[12, np.nan, 4.5], [3, np.nan, 1], [6, np.nan, 2]]
    np.testing.assert_array_equal(pooled.statistics[:, :, 0, 0], expected)
    np.testing.assert_array_equal(pooled.measure(lambda image: image.mean(axis=(1, 2, 3))), expected)


def test_another_season_gets_wider_intervals_and_adapting_removes_its_bias(other, base, tmp_path):
    plots, model = other.planned, tmp_path / "adapted.safetensors"
    as_it_is = score_plots(plots, other.as_flown, base).table
    assert as_it_is.score.corr(plots.rust) > 0.8 and as_it_is.flag.str.contains("training flights").all()
    assert as_it_is.score_uncertainty.mean() > 1.3 * read_card(base).calibration.interval

    few = plots.assign(rust=10 * plots.rust.sample(30, random_state=0))
    result = train_model(few, other.as_flown, "rust", model, group="genotype", base_model=base)
    rest = (result.table.source == "predicted") & plots.rust.notna()
    errors = result.table.score[rest] / 10 - plots.rust[rest]
    assert abs(errors.mean()) < 0.35 and errors.var() < 0.35 * plots.rust.var()
    again = score_plots(plots, other.as_flown, model).table
    np.testing.assert_allclose(again.score[rest], result.table.score[rest], atol=1e-3)
    assert not again.flag.fillna("").str.contains("training flights").any()
    with pytest.raises(PlotScoreError, match="one of the inputs"):
        train_model(few, other.as_flown, "rust", base, group="genotype", base_model=base)
    with pytest.raises(PlotScoreError, match="these very flights"):
        train_model(few, other.as_flown, "rust", tmp_path / "again.safetensors", group="genotype", base_model=model)


def test_pooled_trials_train_and_score_each_on_its_own_flights(tiny, other, tmp_path):
    tables = {"North": tiny.flights, "South": other.as_flown.flights}
    rows = [replace(row, trial=name) for name, table in tables.items() for row in read_flights(table)]
    write_flights(rows, tmp_path / "both.csv", tmp_path)
    plots = pd.concat([gpd.read_file(tiny.plots).assign(site="north"), other.planned.assign(site="South")])
    plots, imagery, model = (
        plots.sample(frac=1, random_state=0).reset_index(),
        Imagery(tmp_path / "both.csv"),
        tmp_path / "m.safetensors",
    )
    with pytest.raises(PlotScoreError, match=r"several trials.*TRIAL"):
        train_model(plots, imagery, "rust", model, **QUICK)

    heard = Heard()
    result = train_model(plots, imagery, "rust", model, trial="site", feedback=heard.feedback, **QUICK)
    assert "not every trial was flown then" in heard.text("warning")
    assert (result.table.score.groupby(plots.site).corr(plots.rust) > 0.75).all()
    assert 0.5 < read_card(model).validation.model.skill < result.r2
    again = score_plots(plots.rename(columns={"site": "Trial"}), imagery, model).table
    predicted = result.table.source == "predicted"
    np.testing.assert_allclose(again.score[predicted], result.table.score[predicted], atol=1e-3)
    assert predicted.any() and not again.flag.fillna("").str.contains("training flights").any()
    with pytest.raises(PlotScoreError, match="belong to 'East'"):
        score_plots(plots.assign(site="East"), imagery, model, trial="site")
