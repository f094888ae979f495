import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from breeding import breeding_trial
from plotscore.core.jobs.analyse_trial import analyse_trial
from plotscore.core.trial.mixed_model import MixedModel
from plotscore.core.trial.surface import indicators, random_terms, slopes
from support import REAL_DATA, needs_real_data


def lines_of(plots, genotype="genotype"):
    return pd.DataFrame(analyse_trial(plots, ["yield"], genotype, "row", "col").lines).set_index("genotype")


def parts(seed):
    plots = breeding_trial(9, 8, seed=seed).sample(64, random_state=seed)
    rows, cols = plots[["row", "col"]].to_numpy(float).T
    lines = pd.factorize(plots["genotype"])[0]
    return plots["yield"].to_numpy(), lines, slopes(rows, cols), random_terms(rows, cols, rows // 4)


def textbook(values, fixed, terms, ratios):
    """The deviance, the fixed effects, their covariance and the projection, straight from the plots' covariance."""
    covariance = np.eye(len(values)) + sum(term @ term.T / ratio for term, ratio in zip(terms, ratios, strict=True))
    precision = np.linalg.inv(covariance)
    spread = np.linalg.inv(fixed.T @ precision @ fixed)
    projection = precision - precision @ fixed @ spread @ fixed.T @ precision
    contrasts = len(values) - fixed.shape[1]
    variance = values @ projection @ values / contrasts
    deviance = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(spread)[1] + contrasts * np.log(variance)
    return deviance, spread @ fixed.T @ precision @ values, variance * spread, projection


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0.05, 20))
def test_the_absorbed_equations_give_what_the_textbook_does(seed, line_ratio):
    values, lines, fixed, terms = parts(seed)
    ratios, sown = np.random.default_rng(seed).lognormal(size=len(terms)), indicators(lines)
    model = MixedModel(values, lines, fixed, terms)

    fit, against = model.solve(ratios, 0.0), np.r_[0.5, 0.5, np.zeros(lines.max() - 1)]
    _, effects, covariance, _ = textbook(values, np.hstack([sown, fixed]), terms, ratios)
    contrasts = np.eye(len(against)) - against
    assert fit.lines == pytest.approx(effects[:-3])
    assert model.errors(fit, 0 * against) ** 2 == pytest.approx(np.diag(covariance)[:-3])
    assert model.errors(fit, against) ** 2 == pytest.approx(np.diag(contrasts @ covariance[:-3, :-3] @ contrasts.T))

    fit, with_mean = model.solve(ratios, line_ratio), np.column_stack([np.ones(len(values)), fixed])
    deviance, effects, _, projection = textbook(values, with_mean, [*terms, sown], [*ratios, line_ratio])
    assert fit.deviance == pytest.approx(deviance)
    assert fit.lines == pytest.approx(effects[0] + sown.T @ projection @ values / line_ratio)
    assert fit.line_dimension == pytest.approx(np.trace(sown.T @ projection @ sown) / line_ratio)
    assert model.leverages(fit) == pytest.approx(1 - np.diag(projection))


def test_a_general_optimiser_finds_no_better_variances():
    model = MixedModel(*parts(1))
    fit, settled = model.fit(random_lines=True)
    start = np.log([*fit.ratios, fit.line_ratio]).clip(-8, 8)
    best = minimize(lambda logs: model.solve(np.exp(logs[:-1]), np.exp(logs[-1])).deviance, start, method="L-BFGS-B")
    assert settled and fit.deviance < best.fun + 0.05


@needs_real_data
@pytest.mark.parametrize(("name", "h2"), [("gilmour_serpentine", 0.760), ("stroup_nin", 0.421)])
def test_agrees_with_spats(name, h2):
    folder = REAL_DATA / "spatial-trials"
    ours, theirs = lines_of(pd.read_csv(folder / f"{name}.csv"), "gen"), pd.read_csv(folder / f"{name}_spats.csv")
    assert ours["h2"].iloc[0] == pytest.approx(h2, abs=0.02) and len(ours) == len(theirs)
    assert all(ours[one].corr(theirs.set_index("genotype")[one]) >= 0.995 for one in ("blue", "blup"))


@pytest.mark.parametrize("design", [{}, {"rows": 15, "cols": 14, "replicates": 1, "checks": 40}])
def test_corrected_values_beat_raw_means_and_their_errors_hold(design):
    found = []
    for seed in range(5):
        plots = breeding_trial(**design, seed=seed)
        found.append(lines_of(plots).assign(truth=plots.groupby("genotype")["truth"].first()))
    found = pd.concat(found)
    raw, blue, blup = ((found[name] - found["truth"]).std() for name in ("raw_mean", "blue", "blup"))
    assert blup < blue < 0.7 * raw
    assert 0.88 < ((found["blue"] - found["truth"]).abs() < 2 * found["blue_se"]).mean() < 0.995


@settings(max_examples=5)
@given(st.sampled_from([1e-6, 1.0, 1e7]), st.integers(-50, 5000))
def test_units_order_and_the_way_round_of_the_field_change_nothing(unit, first):
    plots = breeding_trial()
    other = plots.assign(row=first - plots["col"], col=plots["row"], **{"yield": plots["yield"] * unit})
    ours, theirs = lines_of(plots), lines_of(other.sample(frac=1, random_state=0))
    for name in ("blue", "blue_se", "blup"):
        assert (theirs[name] / unit).to_dict() == pytest.approx(ours[name].to_dict(), rel=1e-5)
