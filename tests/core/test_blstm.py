import numpy as np
import pytest

from plotscore.core.feedback import LOG
from plotscore.core.models.architectures.blstm_predictor import BlstmPredictor
from plotscore.core.models.card import Trait
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season

RGB = ["blue", "green", "red"]


@pytest.fixture(scope="module")
def taught():
    """Plots differ in colour, and the trait is how much redder one patch has become by the last flight."""
    random = np.random.default_rng(0)
    scores, patch = random.uniform(0, 10, 110), random.integers(4, size=110)
    images = random.uniform(0.15, 0.25, (110, 1, 3, 1, 1)) + random.normal(0, 0.002, (110, 3, 3, 8, 32))
    for image, score, place in zip(images, scores, patch, strict=True):
        image[2, 2, :, 8 * place : 8 * place + 8] += 0.03 * score
    season = Season(list(images.astype("float16")), RGB, [])
    settings = {"epochs": 12, "zoom": 1}
    lesson = Lesson(season, np.arange(80), scores[:80], np.arange(80), Trait("t", 0, 10), settings=settings)
    return BlstmPredictor.learn(lesson, LOG), season, scores, patch


def test_it_learns_a_change_and_its_patches_show_where(taught):
    learnt, season, scores, patch = taught
    predicted = learnt.predictor.predict(learnt.features)
    assert np.mean((predicted - scores)[80:] ** 2) < 0.25 * scores.var()
    strong = 80 + np.flatnonzero(scores[80:] > 5)
    maps = np.array([learnt.predictor.evidence(season, plot, learnt.features[plot]) for plot in strong])
    np.testing.assert_allclose(maps.mean(axis=(1, 2)), predicted[strong], atol=1e-4)
    assert np.mean(maps[:, 0].argmax(axis=1) * 4 // maps.shape[2] == patch[strong]) > 0.8


def test_once_restored_it_scores_a_plot_alone_and_bears_gaps(taught):
    learnt, season, *_ = taught
    restored = BlstmPredictor.restore(*learnt.predictor.store(), 3, 3, 0)
    gappy = season.images[5].copy()
    gappy[0], gappy[1, ..., :8] = np.nan, np.nan
    features = restored.features(Season([season.images[5], gappy, np.full((3, 3, 1, 1), np.nan)], RGB, []), LOG)
    assert np.isnan(features[1, 0]).all() and np.isfinite(restored.predict(features)).all()
    assert restored.predict(features)[0] == pytest.approx(learnt.predictor.predict(learnt.features)[5], abs=1e-4)
