import datetime

import geopandas as gpd
import numpy as np
import pytest
import rasterio

from fields import HEIGHTS, cells, crop, dsm, ortho, plots
from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.detect_lodging import detect_lodging
from support import REAL_DATA, Heard, needs_real_data, rasters

SHORT, GAPPY, EMPTY, HALF_DOWN, FLAT = 2, 5, 12, 18, 27


def standing():
    heights = HEIGHTS.copy()
    heights[[SHORT, EMPTY]] = 0.35, 0
    canopy = crop(heights)
    canopy[cells(GAPPY)][10:25] = 0
    return canopy


def stormed(lean=45):
    canopy = standing()
    canopy[cells(HALF_DOWN)][:20] *= np.cos(np.radians(lean))
    canopy[cells(FLAT)] *= np.cos(np.radians(75))
    return canopy


def lodged(table):
    return list(table.index[table.lodged.fillna(0) == 1])


def test_the_storm_is_found_scored_and_mapped_and_nothing_else_is_lodging(tmp_path):
    season = [0.7 * standing(), standing(), 1.03 * stormed(), 1.03 * stormed(lean=31.4)]
    imagery = rasters(*(dsm(tmp_path, 5 * n + 1, canopy, offset=n, tilt=0.004 * n) for n, canopy in enumerate(season)))
    result = detect_lodging(plots(), imagery, tmp_path / "map.tif")
    table = result.table
    assert (result.before, result.after) == ("2026-06-06", "2026-06-11")
    assert lodged(table) == [HALF_DOWN, FLAT]
    assert list(table.lodged_pct[[HALF_DOWN, FLAT]]) == pytest.approx([50, 100], abs=5)
    assert list(table.lodg_score[[HALF_DOWN, FLAT, SHORT, GAPPY]]) == pytest.approx([33.3, 100, 0, 0], abs=4)
    assert list(table.recovery[[HALF_DOWN, FLAT]]) == pytest.approx([50, 0], abs=6)
    assert table.loc[EMPTY].drop("flag").isna().all() and table.flag[EMPTY] == "no standing crop to judge"
    with rasterio.open(tmp_path / "map.tif") as dataset:
        severity = dataset.read(1)
    assert [np.median(severity[cells(plot)][:15]) for plot in (SHORT, HALF_DOWN, FLAT, EMPTY)] == [0, 2, 3, 255]
    assert detect_lodging(plots().loc[[HALF_DOWN]], imagery).table.equals(table.loc[[HALF_DOWN]])
    assert lodged(detect_lodging(plots(), imagery, lodged_from=60).table) == [FLAT]


def test_a_date_chooses_the_flights(tmp_path):
    imagery = rasters(dsm(tmp_path, 1, standing()), dsm(tmp_path, 10, standing()), dsm(tmp_path, 20, stormed()))
    on = {day: detect_lodging(plots(), imagery, event_date=datetime.date(2026, 6, day)) for day in (5, 10, 15, 20)}
    assert [result.after for result in on.values()] == [None, *["2026-06-20"] * 3]
    with pytest.raises(PlotScoreError, match="after the storm of 2026-06-21"):
        detect_lodging(plots(), imagery, event_date=datetime.date(2026, 6, 21))


def test_growth_settling_and_a_shifted_flight_are_no_storm(tmp_path):
    season = [0.6 * standing(), standing(), np.roll(0.94 * standing(), 3, axis=1)]
    imagery, heard = rasters(*(dsm(tmp_path, day, canopy) for day, canopy in enumerate(season, 1))), Heard()
    result = detect_lodging(plots(), imagery, feedback=heard.feedback)
    table = result.table.drop(EMPTY)
    assert result.after is None and "No storm was found" in heard.text("warning")
    assert (table.lodg_score == 0).all() and (table.flag == "no storm found").all()


@pytest.mark.parametrize("harvested", [range(8), range(32)])
def test_harvest_is_not_lodging(tmp_path, harvested):
    stubble = crop([0.12 if plot in harvested else height for plot, height in enumerate(HEIGHTS)])
    files = [
        dsm(tmp_path, 1, crop()),
        dsm(tmp_path, 9, stubble),
        *(ortho(tmp_path, day, crop() > 0, True) for day in (1, 9)),
    ]
    table = detect_lodging(plots(), rasters(*files)).table
    assert not lodged(table) and list(table.index[table.flag.str.contains("harvested")]) == list(harvested)


def test_a_green_field_that_is_wholly_flat_is_lodged(tmp_path):
    files = [
        dsm(tmp_path, 1, crop()),
        dsm(tmp_path, 9, 0.3 * crop()),
        *(ortho(tmp_path, day, crop() > 0) for day in (1, 9)),
    ]
    assert detect_lodging(plots(), rasters(*files)).table.lodg_score.min() > 95


def test_one_flight_gives_what_it_can_and_says_so(tmp_path):
    table = detect_lodging(plots(), rasters(dsm(tmp_path, 1, 0), dsm(tmp_path, 20, stormed()))).table
    assert lodged(table) == [HALF_DOWN] and table.lodg_score[HALF_DOWN] == pytest.approx(33.3, abs=4)
    assert list(table.index[table.lodged.isna()]) == [SHORT, EMPTY, FLAT]
    assert table.flag.drop(EMPTY).str.contains("one flight").all()


def test_crop_that_was_down_before_the_first_flight_is_not_called_standing(tmp_path):
    table = detect_lodging(plots(), rasters(dsm(tmp_path, 1, stormed()), dsm(tmp_path, 5, stormed()))).table
    assert np.isnan(table.lodg_score[HALF_DOWN]) and "down already" in table.flag[HALF_DOWN]


def test_without_a_dsm_a_model_is_needed(tmp_path):
    with pytest.raises(PlotScoreError, match="a model is needed"):
        detect_lodging(plots(), rasters(ortho(tmp_path, 1, crop() > 0)))


def test_a_simulated_storm_is_scored_well(small):
    truth = gpd.read_file(small.plots.with_name("truth.gpkg")).dropna(subset="lodging")
    table = detect_lodging(gpd.read_file(small.plots), Imagery(small.flights)).table.loc[truth.index]
    assert (table.lodged == (truth.lodged_pct >= 10)).fillna(False).mean() >= 0.92
    assert (table.lodg_score - truth.lodging).abs().mean() < truth.lodging.mean() / 3


@needs_real_data
def test_the_real_storm_is_told_from_changes_of_resolution():
    folder = REAL_DATA / "wheat-season"
    wheat = gpd.read_file(folder / "Shapefile")

    def given(*numbers):
        files = [path for number in numbers for path in folder.glob(f"*/EX_{number}_*.tif")]
        return detect_lodging(wheat, rasters(*files, bands="red,green,blue,rededge,nir"))

    storm = given(*range(1, 15))
    assert (storm.before, storm.after) == ("2021-07-19", "2021-07-20")
    assert storm.table.lodg_score.corr(wheat.LODG, method="spearman") >= 0.35
    assert not lodged(given(9, 10, 11, 12).table)
