import shutil
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from rasterio.features import rasterize

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.plan_flights import plan_flights
from plotscore.core.models.card import Trait
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season
from plotscore.core.models.validation import held_out_folds
from plotscore.core.planning.attention_check import check_attention
from plotscore.core.planning.plans import Plan, camera_name, cameras, paper_schedules
from plotscore.core.planning.study import FULL, SCHEDULE, study_plans
from support import Heard

FIVE = ("blue", "green", "red", "rededge", "nir")


def lesson_of(images, scores, trait=None):
    plots = np.arange(len(scores))
    return Lesson(Season(list(images), FIVE, []), plots, scores, plots // 2, trait or Trait("t", -9, 9))


def study_of(lesson, loss=0.05, trials=None):
    return study_plans(lesson, np.zeros(len(lesson.scores)) if trials is None else trials, "Baseline", loss, LOG)


def noise(plots=120, flights=5):
    random = np.random.default_rng(0)
    return random.normal(size=(plots, flights, 5, 1, 1)).astype("float32"), random.normal(size=plots)


def test_a_signal_planted_in_one_band_and_one_flight_is_found_in_both(awkward, tmp_path):
    plots = awkward.planned.assign(**{"<b>trait": np.random.default_rng(0).normal(size=len(awkward.planned))})
    rasters = [tmp_path / path.name for path in sorted(awkward.folder.glob("flights/*multispectral.tif"))]
    for path in rasters:
        shutil.copy(awkward.folder / "flights" / path.name, path)
    with rasterio.open(rasters[2], "r+") as file:
        shapes = zip(plots.geometry, np.exp(0.25 * plots["<b>trait"]), strict=True)
        gain, red_edge = rasterize(shapes, file.shape, fill=1, transform=file.transform, dtype="float32"), file.read(4)
        file.write((red_edge * gain).astype("uint16"), 4)
    report, date = tmp_path / "plan.html", rasters[2].name[:10]
    plan = plan_flights(plots, Imagery(rasters=rasters), "<b>trait", report, group="genotype")
    assert (plan.best_band, plan.best_flight, plan.first_seen, plan.dates) == ("rededge", date, date, date)
    assert plan.camera == "four bands without blue" and plan.plan_accuracy > 0.95 * plan.full_accuracy > 0.7
    assert plan.table[plan.table.recommended == 1].dates.tolist() == [date]
    assert date in report.read_text("utf-8") and "<b>trait" not in report.read_text("utf-8")


@pytest.mark.parametrize("labels", [False, True])
def test_without_a_signal_nothing_is_recommended(tiny, tmp_path, labels):
    plots, heard = gpd.read_file(tiny.plots), Heard()
    luck = np.random.default_rng(1).normal(size=len(plots))
    plots["luck"] = np.where(luck > 0, "WD", "WW") if labels else luck
    options = {"group": "genotype", "features": "RGB", "feedback": heard.feedback}
    plan = plan_flights(plots, Imagery(tiny.flights), "luck", tmp_path / "plan.html", **options)
    assert plan.dates is plan.camera is plan.best_band is plan.first_seen is None and not plan.table.recommended.any()
    assert "No plan is recommended" in heard.text("warning")


def test_a_change_needs_two_flights_and_the_earliest_pair_is_chosen():
    images, scores = noise()
    colour = 3 * images[:, 0, 0].copy()
    images[:, 1, 2] = colour
    images[:, 3:, 2] = (colour + scores[:, None, None])[:, None]
    study = study_of(lesson_of(images, scores))
    chosen = study.confirmed[study.recommended]
    assert chosen.plan == Plan((1, 3), FIVE[:3]) and chosen.performance.skill > 0.9 and study.first_seen == 3


def test_telling_pooled_trials_apart_is_not_seeing_the_trait():
    images, scores = noise(60, 2)
    trials = np.arange(60) % 2
    images[:, 0] += 20 * trials[:, None, None, None]
    images[:, 1, 0] += 5 * scores[:, None, None]
    study = study_of(lesson_of(images, 0.5 * scores + 6 * trials), trials=trials)
    assert study.first_seen == 1 == study.confirmed[study.recommended].plan.flights[-1]


def test_labels_that_are_only_half_seen_early_need_the_later_flight():
    images, scores = noise(200, 3)
    images[:, 1:, 0] += np.multiply.outer(scores > 0, [1.5, 6])[..., None, None]
    study = study_of(lesson_of(images, 1.0 * (scores > 0), Trait("t", 0, 1, ["WW", "WD"])))
    assert study.first_seen == 1 and study.confirmed[study.recommended].plan.flights == (2,)


def test_the_plots_that_judge_a_plan_have_no_part_in_choosing_it():
    images, scores = noise(60, 3)
    images[:, 2, 0] += 3 * scores[:, None, None]
    lesson = lesson_of(images, scores)
    held_out = held_out_folds(lesson.groups)[0]
    # These plots' scores now follow the first flight, and are large enough to sway any search that sees them.
    swayed = replace(lesson, scores=np.where(held_out, 30 * images[:, 0, 0, 0, 0], scores))
    before, after = (study_of(one, 0.3).confirmed[SCHEDULE] for one in (lesson, swayed))
    assert before.by_fold[0] == after.by_fold[0] and before.by_fold[1:] != after.by_fold[1:]


def test_attention_is_checked_against_random_choices():
    images, scores = noise(60, 8)
    images[:, 2, 4] += 3 * scores[:, None, None]
    right = {"flights": np.eye(8)[[2]], "bands": np.eye(5)[[0]]}
    flights, bands = check_attention(lesson_of(images, scores), np.zeros(60), [right] * 5)
    assert 2 in flights.chosen and flights.attended > 0.7 > 0.1 > np.median(flights.random)
    assert bands.chosen == [0] and bands.attended < 0.1 < 0.7 < bands.random.max()


def test_one_flight_and_one_camera_leave_nothing_to_save():
    images, scores = noise(60, 1)
    images[:, 0, 0] += 3 * scores[:, None, None]
    lesson = lesson_of(images, scores)
    study = study_of(replace(lesson, season=lesson.season.only(FIVE[:3])))
    assert list(study.confirmed) == [FULL] == [study.recommended]


def test_fewer_bands_measure_as_a_simpler_camera_does():
    images = np.random.default_rng(0).uniform(0.1, 0.5, (3, 2, 5, 6, 9)).astype("float16")
    narrowed = Season(list(images), FIVE, ["NDVI", "NGRDI", "GLI", "NDRE"]).at([1, 0.5]).only({"red", "green", "nir"})
    direct = Season(list(images[:, :, [1, 2, 4]]), ["green", "red", "nir"], ["NDVI", "NGRDI"]).at([1, 0.5])
    np.testing.assert_allclose(narrowed.profile, direct.profile, rtol=1e-5)
    np.testing.assert_array_equal(narrowed.images[1], direct.images[1])


def test_cameras_are_those_that_the_bands_allow():
    assert list(map(camera_name, cameras([*FIVE[1:], "height"]))) == [
        "four bands without blue",
        "four bands without blue with DSM",
    ]
    names = list(map(camera_name, cameras([*FIVE, "thermal", "height"])))
    assert (names[0], names[-1], len(names)) == ("RGB", "five bands with DSM and thermal", 12)


@given(st.integers(1, 60))
def test_schedules_are_evenly_spaced_flights_of_the_season(flown):
    found = paper_schedules(flown)
    assert len(set(found)) == len(found) and min(one[0] for one in found) == 0 and found[-1][-1] == flown - 1
    assert all(0 <= one[0] <= one[-1] < flown and len(set(np.diff(one))) <= 1 for one in found)


@pytest.mark.parametrize(("options", "message"), [({"loss": 100}, "per cent"), ({"architecture": "x"}, "TriNet")])
def test_bad_options_are_explained(tiny, options, message):
    with pytest.raises(PlotScoreError, match=message):
        plan_flights(gpd.read_file(tiny.plots), Imagery(tiny.flights), "rust", group="genotype", **options)


def test_a_season_of_too_many_flights_is_refused():
    with pytest.raises(PlotScoreError, match="flights to plan from: 61, where the limit is 60"):
        study_of(lesson_of(*noise(flights=61)))
