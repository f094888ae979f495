import geopandas as gpd
import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.architectures.ridge import fit_ridge
from plotscore.core.models.card import read_card
from plotscore.core.models.validation import field_blocks, held_out_folds, number_groups
from support import Heard, rasters

ARCHITECTURES = ["Baseline", "TriNet"]
QUICK = {"spectral_steps": 3, "tuning_steps": 20}


@pytest.fixture
def train(tmp_path):
    def run(trial, plots=None, architecture="Baseline", target="rust", imagery=None, **options):
        plots = gpd.read_file(trial.plots) if plots is None else plots
        options = {"group": "genotype", "settings": QUICK if architecture == "TriNet" else {}, **options}
        return train_model(
            plots, imagery or Imagery(trial.flights), target, run.model, architecture=architecture, **options
        )

    run.model = tmp_path / "model.safetensors"
    return run


def test_the_reported_accuracy_is_that_of_the_held_out_scores(small, train):
    plots, heard = gpd.read_file(small.plots), Heard()
    result = train(small, feedback=heard.feedback)
    scored, table = plots.rust.notna(), result.table
    assert (table.source[scored] == "held-out").all() and (table.source[~scored] == "predicted").all()
    assert result.r2 == pytest.approx(r2_score(plots.rust[scored], table.score[scored])) and result.r2 > 0.6
    validation = read_card(train.model).validation
    assert validation.model.accuracy.rank_correlation == pytest.approx(
        spearmanr(plots.rust[scored], table.score[scored])[0]
    )
    assert (validation.plots, validation.groups) == (scored.sum(), plots.genotype[scored].nunique())
    assert 0.88 < plots.rust[scored].between(table.score_lo[scored], table.score_hi[scored]).mean() < 0.96
    assert len(set(np.round(heard.all("progress"), 1))) >= 10


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_held_out_score_owes_nothing_to_its_own_line(tiny, train, architecture):
    plots = gpd.read_file(tiny.plots)
    line = (plots.genotype == "Line 003") & plots.rust.notna()
    changed = plots.assign(rust=plots.rust.mask(line, 10 - plots.rust))
    before, after = (train(tiny, one, architecture, lowest=-99, highest=99).table.score for one in (plots, changed))
    np.testing.assert_array_equal(before[line], after[line])
    assert not np.allclose(before[~line], after[~line], equal_nan=True)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_shuffled_labels_give_an_r2_near_zero(small, train, architecture):
    plots = gpd.read_file(small.plots)
    shuffled = plots.assign(rust=np.random.default_rng(0).permutation(plots.rust))
    assert -0.15 < train(small, shuffled, architecture).r2 < 0.05
    assert read_card(train.model).validation.model.verdict.startswith("Not usable")


def test_the_same_seed_gives_the_same_file(tiny, tiny_models, train):
    train(tiny, architecture="TriNet")
    assert train.model.read_bytes() == tiny_models["TriNet"].read_bytes()
    train(tiny, architecture="TriNet", seed=2)
    weights = slice(-100_000, None)
    assert train.model.read_bytes()[weights] != tiny_models["TriNet"].read_bytes()[weights]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_saved_model_gives_the_scores_that_training_predicted(tiny, train, architecture):
    plots = gpd.read_file(tiny.plots)
    table = train(tiny, architecture=architecture).table
    again = score_plots(plots, Imagery(tiny.flights), train.model).table
    predicted = table.source == "predicted"
    assert predicted.any()
    np.testing.assert_allclose(again.score[predicted], table.score[predicted], atol=1e-4)


def test_trinet_on_one_rgb_flight_with_chunks_and_more_heads(tiny, train):
    rgb = rasters(tiny.picture, bands="blue,green,red,skip,skip")
    result = train(tiny, architecture="TriNet", imagery=rgb, settings={**QUICK, "chunks": 3, "heads": 4})
    card = read_card(train.model)
    assert card.inputs.bands == ["blue", "green", "red"] and len(card.inputs.flights) == 1
    assert score_plots(gpd.read_file(tiny.plots), rgb, train.model).table.score.corr(result.table.score) > 0.5


def test_scores_typed_as_text(tiny, train):
    plots = gpd.read_file(tiny.plots)
    typed = plots.assign(rust=["NA" if np.isnan(score) else f" {score:.1f}".replace(".", ",") for score in plots.rust])
    assert train(tiny, typed).r2 == train(tiny, plots).r2


def test_excluded_plots_stay_out_of_training(tiny, train):
    plots = gpd.read_file(tiny.plots)
    out = plots.index < 5
    reviewed = plots.assign(Review=np.where(out, "excluded", None), rust=plots.rust.mask(out, -999))
    result = train(tiny, reviewed)
    assert result.r2 == train(tiny, plots.assign(rust=plots.rust.mask(out))).r2
    assert "held-out" not in set(result.table.source[out])


def test_an_unreplicated_trial_holds_out_blocks(tiny, train):
    with pytest.raises(PlotScoreError, match=r"GROUP.*UNREPLICATED"):
        train(tiny, group="")
    train(tiny, group="", unreplicated=True)
    assert read_card(train.model).validation.held_out == "blocks of the field"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plots: plots.assign(rust=["5MS", *plots.rust[1:]]), "'5MS' is not a number"),
        (lambda plots: plots.assign(rust=[-9, *plots.rust[1:]]), "code for 'not scored'"),
        (lambda plots: plots.assign(rust=3), "nothing to learn"),
        (lambda plots: plots.assign(rust=None), "Only 0 plots"),
        (lambda plots: plots.loc[plots.index.repeat(2)], "96 rows for only 48 plots"),
        (lambda plots: plots[:12], "at least 20"),
        (lambda plots: plots.assign(genotype=plots.treatment), "only 2 groups"),
        (lambda plots: plots.drop(columns="rust"), "no column 'rust'"),
    ],
)
def test_unusable_scores_are_explained_and_nothing_is_written(tiny, train, change, message):
    with pytest.raises(PlotScoreError, match=message):
        train(tiny, change(gpd.read_file(tiny.plots)))
    assert not train.model.exists()


def test_ridge_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 90))
    features -= features.mean(axis=0)
    target = features[:, :9].sum(axis=1) + random.normal(size=60)
    fit = fit_ridge(features, target, np.arange(60) // 2)
    np.testing.assert_allclose(fit.coefficients, Ridge(fit.penalties[0]).fit(features, target).coef_, atol=1e-6)


def test_groups_ignore_case_and_spacing_and_stay_whole():
    groups = number_groups(["Line 1", "LINE1", "b", "a", "c", "d", "e", "line 1"])
    assert groups[0] == groups[1] == groups[7] and len(set(groups)) == 6
    folds = np.array(held_out_folds(groups))
    assert (folds.sum(axis=0) == 1).all() and not any(set(groups[fold]) & set(groups[~fold]) for fold in folds)


def test_field_blocks_are_compact_and_equal():
    centres = np.array([(x, y) for x in range(50) for y in range(4)], float)
    blocks = field_blocks(centres)
    assert np.bincount(blocks).tolist() == [20] * 10
    assert max(np.ptp(centres[blocks == block, 0]) for block in range(10)) == 4
