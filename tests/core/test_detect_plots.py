from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.detect_plots import detect_plots
from plotscore.core.plots.numbering import Numbering
from support import FIVE, box, needs_real_data, plots_of, rasters, real_trial, write_scene
from trials import AWKWARD, iou, simulate


def outline(plots, room=1.5):
    return gpd.GeoDataFrame(geometry=[plots.union_all().convex_hull.buffer(room)], crs=plots.crs)


def matched(found, plots):
    """Each found plot's centre, with the attributes of the true plot that holds it."""
    joined = gpd.sjoin(found.set_geometry(found.centroid), plots.rename(columns=str.upper).set_geometry("GEOMETRY"))
    assert len(joined) == len(found) == joined.index_right.nunique() == len(plots)
    return joined


@pytest.mark.parametrize("square_to_the_map", [False, True])
def test_a_trial_is_found_from_a_rough_outline(awkward, square_to_the_map):
    area = outline(awkward.truth)
    area = area.set_geometry(area.envelope) if square_to_the_map else area
    result = detect_plots(
        area.to_crs(4326), awkward.as_flown, first_corner="South-west", numbering=Numbering("Serpentine by row", 1001)
    )
    found = result.table.to_crs(awkward.truth.crs)
    joined = matched(found, awkward.truth)
    assert (result.rows, result.cols) == (8, 20)
    assert (
        (joined.plot_id == joined.PLOT_ID).all()
        and (joined.row == joined.ROW).all()
        and (joined.col == joined.COL).all()
    )
    assert iou(found, awkward.truth.geometry[joined.index_right].set_axis(found.index)).mean() > 0.87


@pytest.mark.parametrize(
    "changes",
    [
        {"pixel": 0.015, "rows": 3, "cols": 8, "flight_days": (25,)},
        {"plot_width": 1.0, "gap": 0.3, "angle": 63},
        {"plot_width": 2, "plot_length": 2, "gap": 0.6, "alley": 0.6, "angle": -44},
    ],
    ids=["drill rows in plain sight", "narrow", "square"],
)
def test_other_layouts(tmp_path, changes):
    trial = simulate(tmp_path, replace(AWKWARD, **{"flight_days": (50,), **changes}))
    result = detect_plots(
        outline(trial.truth, 0.7), trial.as_flown, rows=trial.scenario.rows * ("plot_length" in changes)
    )
    matched(result.table, trial.truth)
    assert (result.rows, result.cols) == (trial.scenario.rows, trial.scenario.cols)


def striped(tmp_path, starts, width):
    """Three ranges of strips that start at these pixels, 5 cm each."""
    crop = np.zeros((340, starts[-1] + width + 40), bool)
    for start in starts:
        for top in (30, 130, 230):
            crop[top : top + 80, start : start + width] = True
    noise = np.random.default_rng(0).uniform(0.9, 1.1, (5, *crop.shape))
    spectra = zip(FIVE, (0.03, 0.07, 0.035, 0.2, 0.5), (0.08, 0.11, 0.14, 0.18, 0.22), noise, strict=True)
    bands = {band: (np.where(crop, leaf, soil) * grain).astype("float32") for band, leaf, soil, grain in spectra}
    return plots_of(box(20, 15, crop.shape[1] - 40, 310)), rasters(write_scene(tmp_path / "a.tif", bands))


def test_evenly_spaced_crop_rows_are_not_taken_for_plots(tmp_path):
    area, imagery = striped(tmp_path, range(40, 220, 15), 8)
    with pytest.raises(PlotScoreError, match=r"0\.75 m apart.*CROP_ROWS"):
        detect_plots(area, imagery)
    for hint in ({"crop_rows": 2}, {"cols": 6}, {"plot_width": 1.4}):
        assert detect_plots(area, imagery, **hint).cols == 6
    with pytest.raises(PlotScoreError, match="12 strips of crop, which do not make plots of 5"):
        detect_plots(area, imagery, crop_rows=5)


def test_wider_gaps_show_which_crop_rows_belong_together(tmp_path):
    result = detect_plots(*striped(tmp_path, [40 + 52 * plot + 15 * row for plot in range(4) for row in range(3)], 8))
    assert (result.rows, result.cols) == (3, 4)


def test_wheel_tracks_do_not_join_plots(tmp_path):
    result = detect_plots(*striped(tmp_path, [40 + 32 * plot + 14 * (plot // 2) for plot in range(8)], 25))
    assert (result.rows, result.cols) == (3, 8) and np.allclose(result.table.area, 1.25 * 4, rtol=0.06)


def test_it_says_when_it_cannot_tell(tmp_path, awkward):
    with pytest.raises(PlotScoreError, match=r"cannot be made out.*no gaps"):
        detect_plots(*striped(tmp_path, [40], 300))
    with pytest.raises(PlotScoreError, match="20 strips of crop, which do not make 19 columns"):
        detect_plots(outline(awkward.truth), awkward.as_flown, cols=19)


@needs_real_data
@pytest.mark.parametrize(("name", "hints", "shape"), [("wheat", {}, (20, 11)), ("soy", {"crop_rows": 2}, (8, 5))])
def test_real_trials(name, hints, shape):
    plots, imagery, *_ = real_trial(name)
    result = detect_plots(outline(plots, 0), imagery, **hints)
    matched(result.table, plots[["geometry"]])
    assert (result.rows, result.cols) == shape
