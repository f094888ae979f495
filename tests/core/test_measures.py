import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from plotscore.core.models import measures
from plotscore.core.models.bootstrap import bootstrap
from plotscore.core.models.card import Trait
from plotscore.core.reports.comparison import Comparison
from plotscore.core.reports.judgement import against_baseline, judge
from plotscore.core.reports.selection import selection

NUMBER, YES_NO = Trait("height", -99, 99), Trait("treatment", 0, 1, ["WW", "WD"])


def compare(observed, predicted, groups=None, trials=None, trait=NUMBER):
    groups = np.arange(len(observed)) if groups is None else groups
    trials = np.full(len(observed), "") if trials is None else trials
    return Comparison(trait, np.asarray(observed, float), np.asarray(predicted, float), groups, trials)


def noisy(noise, count=400, seed=0):
    random = np.random.default_rng(seed)
    observed = random.normal(size=count)
    return observed, (observed + noise * random.normal(size=count)) / (1 + noise**2)


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_weighted_figures_are_those_of_the_repeated_plots(seed):
    random = np.random.default_rng(seed)
    observed, times = random.integers(1, 10, 40).astype(float), random.integers(0, 4, 40)
    predicted = (observed + random.normal(0, 3, 40)).round()  # with ties
    truly, chance = observed > 5, predicted.clip(0, 10) / 10
    ours = measures.error_figures(observed, predicted, times[None] * 1.0)
    ours |= measures.detection_figures(truly, chance, times[None] * 1.0)
    observed, predicted, truly, chance = (one.repeat(times) for one in (observed, predicted, truly, chance))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truly, chance >= 0.5, average="binary")
    assert {name: one[0] for name, one in ours.items()} == pytest.approx(
        {
            "r2": metrics.r2_score(observed, predicted),
            "rank_correlation": stats.spearmanr(observed, predicted)[0],
            "mse": metrics.mean_squared_error(observed, predicted),
            "rmse": metrics.root_mean_squared_error(observed, predicted),
            "mae": metrics.mean_absolute_error(observed, predicted),
            "bias": predicted.mean() - observed.mean(),
            "accuracy": metrics.accuracy_score(truly, chance >= 0.5),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "auc": metrics.roc_auc_score(truly, chance),
        }
    )


def test_what_is_undefined_is_unknown_except_on_the_card():
    same, other = np.full(6, 0.1), np.arange(6.0)
    figures = measures.error_figures(same, other, measures.once_each(same))
    assert np.isnan(figures["r2"]) and np.isnan(figures["rank_correlation"])
    assert measures.accuracy(same, other).r2 == 0 and measures.detection(same > 1, same).auc == 0.5


def test_top_k_follows_the_paper_and_scikit_learn():
    classes = np.arange(1.0, 10)
    assert measures.class_places(np.array([3, 2, 4]), np.full(3, 2.7), classes).tolist() == [1, 2, 3]
    random = np.random.default_rng(0)
    observed = random.choice(classes, 200)
    predicted = observed + random.normal(0, 1.5, 200)
    figures = compare(observed, predicted).figures
    for k in (1, 2, 3):
        nearness = -np.abs(predicted[:, None] - classes)
        assert figures[f"top{k}"].value == pytest.approx(metrics.top_k_accuracy_score(observed, nearness, k=k))


@pytest.mark.parametrize(
    ("observed", "classes"),
    [([1, 2, 5], [1, 2, 3, 4, 5]), ([1, 3, 9], [1, 3, 5, 7, 9]), ([1, 2.5, 9], None), ([60, 71, 95], None)],
)
def test_only_ratings_have_classes(observed, classes):
    np.testing.assert_array_equal(compare(observed, observed).classes, classes)


def test_intervals_agree_with_scipy_and_copies_of_a_line_do_not_narrow_them():
    observed, predicted = noisy(0.7, 100)
    theirs = stats.bootstrap(
        (observed, predicted),
        lambda seen, said, axis: 1 - ((seen - said) ** 2).mean(axis) / seen.var(axis),
        paired=True,
        confidence_level=0.9,
        method="percentile",
        rng=0,
    ).confidence_interval
    copied = compare(observed.repeat(4), predicted.repeat(4), np.arange(100).repeat(4))
    assert copied.figures["r2"].interval == pytest.approx(theirs, abs=0.01)
    assert np.isnan(bootstrap(lambda weights: {"n": weights.sum(axis=1)}, np.zeros(9))["n"].interval).all()


def test_a_small_steady_gain_beats_the_baseline_and_a_chance_one_does_not():
    observed, predicted = noisy(1)
    baseline, nudged = compare(observed, predicted), compare(observed, 0.98 * predicted + 0.02 * observed)
    assert nudged.figures["r2"].interval[0] < baseline.figures["r2"].value
    assert against_baseline(nudged, baseline).startswith("It is better")
    assert against_baseline(baseline, nudged).startswith("It is worse")
    as_good = predicted + np.random.default_rng(1).normal(0, 0.02, len(observed))
    assert "not clearly" in against_baseline(compare(observed, as_good), baseline)


@pytest.mark.parametrize(
    ("noise", "count", "headline", "use"),
    [
        (0.3, 400, "Good", "Fit for ranking"),
        (0.9, 400, "Fair", "Fit for discarding"),
        (1.7, 400, "Weak", "Not fit"),
        (9, 400, "Not usable", "Not fit"),
        (0.4, 7, "Fair", "Not yet fit"),
    ],
)
def test_the_verdict_follows_the_accuracy_and_how_sure_that_is(noise, count, headline, use):
    judged = judge(compare(*noisy(noise, count)), False)
    assert judged.headline.startswith(headline) and judged.use.startswith(use)


def test_scores_on_another_scale_can_still_rank():
    observed, predicted = noisy(0.3)
    judged = judge(compare(observed, 10 * predicted + 5), False)
    assert "another scale" in judged.headline and judged.use.startswith("Fit for ranking")
    assert "backwards" in judge(compare(observed, -predicted), False).cautions[0]


def test_telling_trials_apart_earns_no_credit():
    (observed, predicted), site = noisy(9), np.arange(400) % 2
    pooled = compare(observed + 10 * site, predicted + 10 * site, trials=site.astype(str))
    within = sum(observed[site == one].var() for one in (0, 1)) / 2
    assert pooled.figures["r2"].value > 0.9 and judge(pooled, False).headline.startswith("Not usable")
    assert pooled.skill == pytest.approx(1 - metrics.mean_squared_error(observed, predicted) / within)
    assert abs(selection(pooled, False).rank_correlation) < 0.3

    truly, chance = observed > np.where(site, -1, 1), 0.2 + 0.6 * site + predicted / 10
    labelled = compare(truly, chance, trials=site.astype(str), trait=YES_NO)
    own = [metrics.roc_auc_score(truly[site == one], chance[site == one]) for one in (0, 1)]
    assert min(own) <= labelled.skill <= max(own) < 0.7 < 0.8 < labelled.figures["auc"].value


def test_lines_are_picked_by_their_means_and_ties_by_lot():
    lines = np.arange(10).repeat(2)
    predicted = np.array([9, 1, 2, 3, 4, 5, 6, 7, 0, 8]).repeat(2) + np.tile([-5, 5], 10)
    chosen = selection(compare(lines, predicted, lines), True)
    assert (chosen.unit, chosen.highest.count, chosen.highest.right, chosen.highest.opposite) == ("lines", 2, 1, 1)
    blind = selection(compare(lines, np.zeros(20), lines), True)
    assert blind.lowest.right == pytest.approx(0.4) == blind.lowest.by_chance
    assert selection(compare(lines, predicted, lines // 5), True).unit == "plots"
