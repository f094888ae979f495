from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import rasterio

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.align_flights import align_flights
from plotscore.core.jobs.align_plots import align_plots
from plotscore.core.jobs.plot_indices import plot_indices
from support import Heard
from trials import AWKWARD, simulate


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    return simulate(
        tmp_path_factory.mktemp("apart"), replace(AWKWARD, flight_offset=0.3, flight_days=(35, 60, 84, 104, 120)), 2
    )


def shifts(table):
    rows = pd.read_csv(table).fillna({"dx": 0, "dy": 0}).groupby("date")[["dx", "dy"]]
    assert (rows.nunique() == 1).all(axis=None)  # a flight's DSM moves with it
    return rows.first()


def test_offsets_are_recovered_and_one_layer_fits_every_date(apart, tmp_path):
    heard = Heard()
    plots = align_plots(apart.planned, apart.as_flown, feedback=heard.feedback).table
    assert "Run 'Align flights'" in heard.text("warning")
    result = align_flights(plots, apart.as_flown, tmp_path / "aligned.csv")
    true = apart.offsets - apart.offsets.loc[result.reference]
    assert np.hypot(true.dx, true.dy).max() > 0.5 and result.unmeasured_count == 0
    assert np.hypot(*(shifts(tmp_path / "aligned.csv") - true).to_numpy().T).max() < apart.scenario.pixel

    ideal = plot_indices(apart.truth, apart.in_place).table.ndvi_mean
    before, after = (
        plot_indices(plots, one).table.ndvi_mean for one in (apart.as_flown, Imagery(tmp_path / "aligned.csv"))
    )
    assert (after - ideal).abs().mean() < 0.005 < 0.02 < (before - ideal).abs().mean()

    align_flights(plots, Imagery(tmp_path / "aligned.csv"), tmp_path / "again.csv")
    np.testing.assert_allclose(shifts(tmp_path / "again.csv"), shifts(tmp_path / "aligned.csv"), atol=0.02)


def test_the_flight_that_the_plots_were_drawn_on_stays_still(apart, tmp_path):
    drawn = apart.truth.set_geometry(apart.truth.translate(*-apart.offsets.loc["2026-07-02"]))
    assert align_flights(drawn, apart.as_flown, tmp_path / "a.csv").reference == "2026-07-02"
    assert shifts(tmp_path / "a.csv").loc["2026-07-02"].tolist() == [0, 0]
    assert align_flights(drawn, apart.as_flown, tmp_path / "a.csv", date(2026, 5, 19)).reference == "2026-05-19"


@pytest.mark.parametrize("east", [1.8, 3.6, 5.3])
def test_a_flight_whole_plots_away_is_found_or_left_but_never_put_on_a_neighbour(apart, tmp_path, east):
    rows = read_flights(apart.in_place.flights)
    north = east * np.tan(np.radians(apart.scenario.angle))
    write_flights(
        [
            replace(row, dx=row.dx + east * 0.956, dy=row.dy + north * 0.956) if row.date.month == 6 else row
            for row in rows
        ],
        tmp_path / "far.csv",
        tmp_path,
    )
    heard = Heard()
    align_flights(apart.truth, Imagery(tmp_path / "far.csv"), tmp_path / "a.csv", feedback=heard.feedback)
    left = "Left the flight of 2026-06-12" in heard.text("warning")
    expected = shifts(tmp_path / "far.csv") if left else apart.offsets
    np.testing.assert_allclose(shifts(tmp_path / "a.csv").loc["2026-06-12"], expected.loc["2026-06-12"], atol=0.05)
    assert left == (east > 2)


def test_a_featureless_flight_is_left_and_named(apart, tmp_path):
    rows = read_flights(apart.as_flown.flights)
    with rasterio.open(rows[0].path) as source, rasterio.open(tmp_path / "soil.tif", "w", **source.profile) as soil:
        soil.write(
            np.random.default_rng(0).normal(np.c_[[2500, 3400, 4400, 5500, 7200]][..., None], 150, (5, *source.shape))
        )
    write_flights(
        [*rows, replace(rows[0], path=tmp_path / "soil.tif", date=date(2026, 3, 25))], tmp_path / "a.csv", tmp_path
    )
    heard = Heard()
    assert (
        align_flights(
            apart.planned, Imagery(tmp_path / "a.csv"), tmp_path / "b.csv", feedback=heard.feedback
        ).unmeasured_count
        == 1
    )
    assert "Left the flight of 2026-03-25" in heard.text("warning") and not shifts(tmp_path / "b.csv").iloc[0].any()
    with pytest.raises(PlotScoreError, match="one of the inputs"):
        align_flights(apart.planned, Imagery(tmp_path / "a.csv"), tmp_path / "a.csv")
