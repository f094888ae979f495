import geopandas as gpd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.calibration import calibrate, calibrated
from plotscore.core.models.card import Trait
from plotscore.core.plots.target import read_target
from support import Heard, box, plots_of

YES_NO = Trait("t", 0, 1, ["no", "yes"])
BRIEF = {"TriNet": {"spectral_steps": 1, "tuning_steps": 5}, "BLSTM": {"epochs": 3}, "2D-CNN": {"steps": 25}}


def read(cells, positive=""):
    scores, labels = read_target(plots_of(*[box(0, 0, 1, 1)] * len(cells), t=cells), "t", positive)
    return np.nan_to_num(scores, nan=-1).tolist(), labels


@pytest.mark.parametrize(
    ("cells", "positive", "scores", "labels"),
    [
        (["WD", "WD", " wd", "WW", "NA"], "", [1, 1, 1, 0, -1], ["WW", "WD"]),
        (["WD", "WD", "WW"], "ww", [0, 0, 1], ["WD", "WW"]),
        (["Rust", "Rust", "Health"], "", [1, 1, 0], ["Health", "Rust"]),
        (["a", "a", "b"], "", [0, 0, 1], ["a", "b"]),
        ([True, False, None], "", [1, 0, -1], ["False", "True"]),
        ([2.0, 1.0, 2.0], "", [1, 0, 1], ["1", "2"]),
        (["1", "0", "1,0"], "0.0", [0, 1, 0], ["1", "0"]),
        (["R", "S", "MR"], "S", [0, 1, 0], ["not S", "S"]),
        ([1, 2, 3], "", [1, 2, 3], []),
    ],
)
def test_labels_as_people_type_them(cells, positive, scores, labels):
    assert read(cells, positive) == (scores, labels)


@pytest.mark.parametrize(
    ("cells", "positive", "message"),
    [(["R", "S", "MR"], "", "POSITIVE"), (["R", "S"], "x", "No plot has 'x'"), ([1, -9], "", "not scored")],
)
def test_unclear_labels_are_explained(cells, positive, message):
    with pytest.raises(PlotScoreError, match=message):
        read(cells, positive)


@pytest.mark.parametrize("architecture", ["Baseline", "Auto", *BRIEF])
def test_every_architecture_learns_yes_and_no(tiny, tmp_path, architecture):
    plots, imagery, model = gpd.read_file(tiny.plots), Imagery(rasters=[tiny.picture]), tmp_path / "m.safetensors"
    plots["crop"] = np.where(gpd.read_file(tiny.truth).rust < 4, "clean", "rusty")
    options = {"group": "genotype", "architecture": architecture, "settings": BRIEF.get(architecture)}
    result = train_model(plots, imagery, "crop", model, positive="rusty", **options)
    assert result.measures["auc"] > 0.7
    table = score_plots(plots, imagery, model).table.dropna(subset="score")
    assert table.score.between(table.score_lo, table.score_hi).all() and table.score.between(0, 1).all()
    assert (table.score_label == np.where(table.score >= 0.5, "rusty", "clean")).all()
    assert (table.score_label == plots.crop[table.index]).mean() > 0.7


def test_a_treatment_in_blocks_is_warned_of(small, tmp_path):
    heard, plots = Heard(), gpd.read_file(small.plots)
    options = {"group": "genotype", "architecture": "Baseline", "features": "RGB", "feedback": heard.feedback}
    train_model(plots, Imagery(rasters=[small.picture]), "treatment", tmp_path / "m.safetensors", **options)
    assert "lie together in the field" in heard.text("warning") and "probability of 'WD'" in heard.text("info")


def test_probabilities_agree_with_scikit_learn_and_noise_gives_none():
    random = np.random.default_rng(0)
    raw = random.normal(0.4, 0.3, 3000)
    truly, near = random.random(3000) < 1 / (1 + np.exp(3 - 6 * raw)), np.ones(3000)
    ours = calibrated(YES_NO, calibrate(YES_NO, truly * 1.0, raw, near), raw, near).score
    theirs = LogisticRegression(C=1e6).fit(raw[:, None], truly).predict_proba(raw[:, None])[:, 1]
    np.testing.assert_allclose(ours, theirs, atol=0.005)
    assert calibrate(YES_NO, truly * 1.0, -raw, near).odds[1] == 0


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(0, 2))
def test_intervals_cover_nine_new_plots_in_ten_and_stay_on_the_scale(seed, growth):
    random, trait = np.random.default_rng(seed), Trait("t", 1, 9)
    raw, distance = random.uniform(1, 9, 4000), random.uniform(0.5, 1.5, 4000)
    observed = (raw + random.normal(size=4000) * (0.3 + growth * raw / 9)).clip(1, 9)
    table = calibrated(trait, calibrate(trait, observed[:2000], raw[:2000], distance[:2000]), raw, distance)[2000:]
    assert 0.86 < np.mean((table.lo <= observed[2000:]) & (observed[2000:] <= table.hi)) < 0.94
    assert table.lo.min() >= 1 and table.hi.max() <= 9
