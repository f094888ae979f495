import numpy as np
import pytest
import torch

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import LOG
from plotscore.core.models.architectures.trinet_predictor import TriNetPredictor
from plotscore.core.models.card import Trait
from plotscore.core.models.predictor import Lesson
from plotscore.core.models.season import Season

BRIEF = {"spectral_steps": 1, "tuning_steps": 3, "zoom": 1, "views": 1, "shortcut": 0}
ABLATIONS = {
    "heads": (0, lambda net: "bands" not in net.attention() and net.encoder.norm.num_features == 2 * 64),
    "chunks": (3, lambda net: net.attention()["chunks"].shape == (1, 3)),
    "selector": (0, lambda net: net.regressor.lstm.input_size == 64 and net.regressor.selector is None),
    "time_average": (1, lambda net: torch.allclose(net.regressor.time(), torch.tensor(1 / 3))),
    "time_concatenation": (1, lambda net: net.regressor.first.in_features == 3 * 32),
}


def lesson(**settings):
    random = np.random.default_rng(0)
    scores, images = random.uniform(1, 9, 60), random.normal(0.2, 0.01, (60, 3, 3, 8, 24))
    images[:, 1] *= 1 + scores[:, None, None, None] / 20
    season = Season(list(images.astype("float16")), ["blue", "green", "red"], ["NGRDI"])
    return Lesson(
        season, np.arange(40), scores[:40], np.arange(40), Trait("t", 1, 9), settings=BRIEF | settings
    ), scores


@pytest.mark.parametrize("name", ABLATIONS)
def test_each_ablation_changes_the_network_learns_and_is_restored(name):
    value, is_ablated = ABLATIONS[name]
    given, scores = lesson(**{name: value})
    learnt = TriNetPredictor.learn(given, LOG)
    predicted = learnt.predictor.predict(learnt.features)
    assert np.mean((predicted - scores)[40:] ** 2) < 0.2 * scores.var()
    restored = TriNetPredictor.restore(*learnt.predictor.store(), 3, 3, 1)
    assert is_ablated(restored)
    np.testing.assert_allclose(restored.predict(restored.features(given.season, LOG)), predicted, atol=1e-5)


def test_two_ways_of_pooling_time_are_refused():
    with pytest.raises(PlotScoreError, match="both time_average and"):
        TriNetPredictor.learn(lesson(time_average=1, time_concatenation=1)[0], LOG)
