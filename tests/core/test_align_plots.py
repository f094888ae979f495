from dataclasses import replace

import numpy as np
import pytest
import shapely

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.align_plots import align_plots
from support import Heard, box, needs_real_data, plots_of, rasters, real_trial, scene, write_scene
from trials import AWKWARD, displaced, iou, simulate


def flight(trial, number, **options):
    return rasters(sorted(trial.folder.glob("flights/*multispectral.tif"))[number], **options)


@pytest.mark.parametrize(
    ("shares", "turn"), [((0, 0), 0), ((0.35, 0.35), 0), ((-0.35, 0.2), 0), ((0.1, -0.35), 0), ((0, 0.1), 1.5)]
)
def test_a_displaced_grid_lands_on_its_canopies(awkward, shares, turn):
    start = awkward.displaced(np.array(shares), turn)
    table = align_plots(start, awkward.in_place).table
    assert awkward.truth.contains(table.centroid).all() and iou(table, awkward.truth).mean() >= 0.95
    np.testing.assert_allclose(table.area, start.area)
    np.testing.assert_allclose(table.shift_m, table.centroid.distance(start.centroid), atol=0.001)
    assert table.flag.notna().tolist() == awkward.truth["empty"].tolist()
    assert iou(table, awkward.truth)[awkward.truth["empty"]].min() > 0.8


@pytest.mark.parametrize(
    ("number", "bands"), [(0, "blue,green,red,skip,skip"), (3, "")], ids=["early RGB", "after the storm"]
)
def test_other_flights_serve_too(awkward, number, bands):
    table = align_plots(awkward.displaced(np.array([0.3, -0.3])), flight(awkward, number, bands=bands)).table
    truth = awkward.truth.translate(*-awkward.offsets.iloc[number])
    assert iou(table, truth).mean() >= 0.95


def test_plots_in_degrees_in_any_order_with_some_left_out(awkward):
    start = awkward.displaced(np.array([-0.3, 0.3])).sample(frac=0.7, random_state=0).to_crs(4326)
    table = align_plots(start, awkward.in_place).table.to_crs(awkward.truth.crs)
    assert iou(table, awkward.truth.loc[start.index]).mean() >= 0.95


def test_single_misplaced_plots_come_back(awkward):
    start = awkward.planned.copy()
    chosen = start.index[~awkward.truth["empty"]][::11]
    start.loc[chosen, "geometry"] = awkward.displaced(np.array([0.3, -0.25])).geometry[chosen]
    assert iou(align_plots(start, awkward.in_place).table, awkward.truth)[chosen].min() > 0.9


def test_polygons_that_take_in_the_alleys_are_centred_and_can_be_trimmed(awkward):
    start = awkward.displaced(np.array([0.2, 0.2]))
    start = start.set_geometry(start.buffer(0.22, join_style="mitre"))
    kept, trimmed = (align_plots(start, awkward.in_place, trim=trim).table for trim in (False, True))
    assert kept.centroid.distance(awkward.truth.centroid).median() < 0.03 and np.allclose(kept.area, start.area)
    assert iou(trimmed, awkward.truth).mean() > 0.92


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_grid_too_far_off_moves_at_most_half_a_plot_and_says_so(awkward, share):
    heard = Heard()
    table = align_plots(awkward.displaced(np.array([share, 0])), awkward.in_place, feedback=heard.feedback).table
    assert table.shift_m.median() < 0.51 * awkward.scenario.pitch[0]
    assert table.flag.str.contains("off by a whole plot").all() and "Check a corner" in heard.text("warning")


def test_merged_canopies_are_aligned_only_where_gaps_show(tmp_path):
    trial = simulate(tmp_path, replace(AWKWARD, gap=0, sowing_error=0, empty_share=0, flight_days=(90,)))
    start = trial.displaced(np.array([0.2, 0.3]))
    table = align_plots(start, trial.in_place).table
    assert table.flag.str.contains("not aligned sideways").all()
    np.testing.assert_allclose(table.centroid.distance(trial.truth.centroid), 0.2 * trial.scenario.pitch[0], atol=0.05)


def test_plots_that_cannot_be_aligned_stay_and_say_why(awkward):
    start = awkward.planned.copy()
    start.loc[0, "geometry"] = None
    start.loc[1, "geometry"] = shapely.affinity.scale(start.geometry[1], 2, 2)
    table = align_plots(start, awkward.in_place).table
    assert table.flag[:2].tolist() == ["no outline", "unlike the others, so not moved"]
    assert table.geometry[1] == start.geometry[1] and table.shift_m[:2].isna().all()


def test_a_field_without_plots_is_refused(tmp_path):
    noise = {
        band: np.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)
        for band, values in scene().items()
    }
    plots = plots_of(*(box(20 + 35 * col, 10 + 90 * row, 28, 80) for col in range(6) for row in range(2)))
    with pytest.raises(PlotScoreError, match="No gaps between the plots"):
        align_plots(plots, rasters(write_scene(tmp_path / "a.tif", noise)))


@needs_real_data
@pytest.mark.parametrize("name", ["wheat", "soy"])
def test_real_grids_end_in_one_place_wherever_they_start(name):
    plots, imagery, pitch, angle = real_trial(name)
    starts = [displaced(plots, pitch * shares, angle) for shares in ((0, 0), (0.35, 0.35), (-0.35, 0.2), (0.15, -0.35))]
    first, *others = (align_plots(start, imagery).table.centroid for start in starts)
    for centres in others:
        assert centres.distance(first).median() < 0.05 and plots.contains(centres).all()
