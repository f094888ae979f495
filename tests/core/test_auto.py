from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.architectures import backbone, similarity
from plotscore.core.models.architectures.relevance import fit_relevance
from plotscore.core.models.architectures.ridge import fit_ridge
from plotscore.core.models.card import Trait, read_card
from plotscore.core.models.fitting import held_out_predictions, recipe_for
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season, model_indices
from support import FIVE, Heard


def lesson_of(trait, count=100):
    """Plots of one flight, whose score is a function of their red band's level."""
    random = np.random.default_rng(0)
    levels = random.uniform(0.1, 0.3, (count, 1, 5, 1, 1))
    images = (levels * random.normal(1, 0.05, (count, 1, 5, 8, 12))).astype("f2")
    scores = trait((levels[:, 0, 2, 0, 0] - 0.2) * 10) + random.normal(0, 0.05, count)
    season = Season(list(images), FIVE, model_indices(FIVE, True)[:2])
    return Lesson(season, np.arange(count), scores, np.arange(count) // 2, Trait("t", -9, 9))


def weights(lesson):
    return {part.architecture: part.weight for part in recipe_for("Auto", lesson, LOG)(lesson, LOG).ensemble.parts}


def test_weights_follow_what_suits_the_trait():
    straight, curved = (weights(lesson_of(trait, 56)) for trait in (lambda red: red, lambda red: 2 * red**2))
    assert sum(straight.values()) == pytest.approx(1) and min(straight.values()) >= 0
    assert straight["Similarity"] < 0.1 and curved["Similarity"] > 0.3


def test_a_held_out_score_owes_nothing_to_its_own_fold_with_a_network_too():
    lesson = replace(lesson_of(lambda red: red, 70), settings={"spectral_steps": 1, "tuning_steps": 2})
    recipe, fold = recipe_for("Auto", lesson, LOG), lesson.groups % 5 == 0
    spoilt = replace(lesson, scores=np.where(fold, 5, lesson.scores))
    (before, members), (after, _) = (held_out_predictions(recipe, one, LOG) for one in (lesson, spoilt))
    np.testing.assert_array_equal(before[fold], after[fold])
    assert members.shape[1] == 4 and not np.allclose(before[~fold], after[~fold])


def test_offline_it_goes_on_without_the_network_and_its_file_gives_the_same_scores(small, tmp_path, monkeypatch):
    def offline(feedback):
        raise PlotScoreError("ResNet-34 could not be downloaded.")

    monkeypatch.setattr(backbone, "_download", offline)
    plots, imagery, model, heard = (
        gpd.read_file(small.plots),
        Imagery(rasters=[small.picture]),
        tmp_path / "m.safetensors",
        Heard(),
    )
    result = train_model(plots, imagery, "rust", model, group="genotype", feedback=heard.feedback)
    assert "without a pretrained network" in heard.text("warning") and len(read_card(model).members) == 3
    assert result.r2 > result.baseline_r2 - 0.01 > 0.6
    predicted = result.table.source == "predicted"
    np.testing.assert_allclose(score_plots(plots, imagery, model).table.score[predicted], result.table.score[predicted])


def test_relevance_finds_the_flight_and_channel_that_plain_ridge_drowns():
    random = np.random.default_rng(0)
    features, groups = random.normal(size=(120, 8, 10, 3)), np.arange(120) // 2
    target = features[:, 5, 7].sum(axis=1) + random.normal(0, 0.5, 120)
    fit, plain = fit_relevance(features, target, groups), fit_ridge(features, target, groups)
    assert np.unravel_index(fit.penalties.sum(axis=2).argmin(), (8, 10)) == (5, 7)
    assert np.mean((fit.inner - target) ** 2) < 0.3 * np.mean((plain.inner - target) ** 2)


def test_relevance_learns_a_trait_that_differs_only_between_lines():
    random = np.random.default_rng(1)
    groups = np.arange(64) // 4
    target = random.normal(size=16)[groups]
    features = random.normal(size=(64, 2, 3, 4)) + 0.7 * target[:, None, None, None]
    assert np.mean((fit_relevance(features, target, groups).inner - target) ** 2) < 0.5 * target.var()


def test_similarity_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(similarity, "_PENALTIES", (0.3,))
    lesson = lesson_of(lambda red: red**2, 40)
    learnt = similarity.Similarity.learn(lesson, LOG)
    examples, mean = learnt.predictor.examples.astype(float), lesson.scores.mean()
    theirs = KernelRidge(0.3, kernel="laplacian").fit(examples, lesson.scores - mean).predict(examples) + mean
    np.testing.assert_allclose(learnt.predictor.predict(learnt.features), theirs, atol=2e-3)
