from dataclasses import replace

import numpy as np
import pytest
import rasterio
import shapely

from plotscore.core.jobs.check_plots import check_plots
from support import rasters, write_raster
from trials import AWKWARD, simulate, with_faults


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("sound"), replace(AWKWARD, cols=40, empty_share=0.01, flight_days=(35, 84)))


@pytest.mark.parametrize("seed", range(3))
def test_planted_faults_land_in_the_worst_tenth(sound, seed):
    plots, planted = with_faults(sound.planned, sound.scenario, seed)
    table = check_plots(plots, sound.in_place).table
    assert np.isin(planted, table.concern.nlargest(len(plots) // 10).index).mean() >= 0.95
    assert table.concern.between(0, 1).all() and table.flag[planted].notna().all()


def test_only_empty_plots_are_flagged_in_a_sound_trial(sound):
    result = check_plots(sound.truth, sound.in_place)
    assert result.table.flag.fillna("").tolist() == ["little or no crop" * empty for empty in sound.truth["empty"]]
    assert result.flagged_count == sound.truth["empty"].sum() > 0


def test_each_fault_is_put_into_words(sound):
    plots = sound.truth.copy()
    plots.loc[50, "geometry"] = sound.displaced(np.array([0, 0.2])).geometry[50]
    plots.loc[100, "geometry"] = plots.geometry[101]
    plots.loc[150, "geometry"] = shapely.affinity.scale(plots.geometry[150], 0.8, 0.8)
    plots.loc[200, "geometry"] = None
    flags = check_plots(plots, sound.in_place).table.flag
    assert flags[50].endswith(" m off its canopy") and float(flags[50][:4]) == pytest.approx(1, abs=0.2)
    assert flags[100] == flags[101] == "100% overlaps other plots"
    assert flags[150].startswith("36% smaller than its neighbours") and flags[200] == "no outline"


def test_missing_imagery_names_the_flight(sound, tmp_path):
    early, late = sorted(sound.folder.glob("flights/*multispectral.tif"))
    with rasterio.open(late) as source:
        west = write_raster(
            tmp_path / late.name,
            source.read()[..., :800],
            source.descriptions,
            transform=source.transform,
            nodata=65535,
        )
        edge = source.transform.c + 800 * source.transform.a
    flags = check_plots(sound.truth, rasters(early, west)).table.flag.fillna("")
    assert flags[sound.truth.centroid.x > edge].str.contains("without imagery on 2026-06-12").all()
    assert not flags[sound.truth.bounds.maxx < edge].str.contains("imagery").any()
