import datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn import metrics

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.evaluate_scores import evaluate_scores
from plotscore.core.jobs.score_plots import score_plots
from plotscore.core.jobs.train_model import train_model


@pytest.fixture
def plots():
    random = np.random.default_rng(0)
    row, col = np.divmod(np.arange(60), 10)
    rust = random.integers(2, 10, 60).astype(float)
    score = rust + random.normal(0, 1, 60)
    columns = {"plot_id": 100 * row + col, "row": row, "col": col, "genotype": [f"L{at % 20}" for at in range(60)]}
    columns |= {"rust": rust, "score": score, "score_lo": score - 1.6, "score_hi": score + 1.6}
    return gpd.GeoDataFrame(columns, geometry=shapely.box(col, row, col + 0.8, row + 0.8), crs=32632)


@pytest.fixture
def evaluate(tmp_path):
    def run(plots, observed="rust", predicted="score", **options):
        result = evaluate_scores(plots, observed, predicted, run.path, **options)
        run.page = run.path.read_text(encoding="utf-8")
        return result

    run.path = tmp_path / "report.html"
    return run


def by_date(plots, shifts):
    dated = [plots.assign(date=f"2026-06-0{day + 1}", score=plots.score + shift) for day, shift in enumerate(shifts)]
    return pd.concat(dated, ignore_index=True)


def test_figures_and_errors_leave_out_excluded_and_unscored_plots(plots, evaluate):
    plots.loc[0, ["Review", "rust"]] = "excluded", -999
    plots.loc[1, "rust"] = plots.loc[2, "score"] = plots.loc[3, "score_lo"] = np.nan
    result, rest = evaluate(plots), plots[3:]
    assert result.count == 57 and result.measures["r2"] == pytest.approx(metrics.r2_score(rest.rust, rest.score))
    assert result.measures["coverage"] == pytest.approx(rest.rust.between(rest.score_lo, rest.score_hi)[1:].mean())
    assert result.measures["width"] == pytest.approx(3.2) and "auc" not in result.measures
    np.testing.assert_allclose(result.table.error, (rest.score - rest.rust).reindex(plots.index))
    assert result.table.flag.dropna().tolist() == ["excluded in review", "no observed score", "no predicted score"]
    assert result.held_out is None and "cannot tell" in evaluate.page and "highest 20% of lines" in evaluate.page


def test_a_plain_table_typed_as_text_gives_the_same_and_a_map(plots, evaluate):
    table = pd.DataFrame(plots.drop(columns="geometry")).astype(str).rename(columns={"score": "<i>"})
    result = evaluate(table.assign(rust=table.rust.str.replace(".", ",")), "RUST", "<i>")
    assert "lowest row and column" in evaluate.page and "<i>" not in evaluate.page
    assert result.measures["mse"] == pytest.approx(evaluate(plots).measures["mse"])


@pytest.mark.parametrize("dropped", [[], ["geometry"], ["geometry", "plot_id"]])
def test_a_long_layer_counts_each_plot_once(plots, evaluate, dropped):
    once = evaluate(plots)
    same, changing = (by_date(plots, shifts).drop(columns=dropped) for shifts in ([0, 0, 0], [1, 0, 2]))
    for result in (evaluate(same), evaluate(changing, date=datetime.date(2026, 6, 2))):
        assert (result.count, result.measures, len(result.table)) == (60, once.measures, 180)
    with pytest.raises(PlotScoreError, match=r"2026-06-03.*DATE"):
        evaluate(changing)


def test_seasons_on_the_same_ground_get_their_own_figures_and_maps(plots, evaluate):
    blind = plots.assign(trial="<2027>", rust=plots.rust + 30, score=35.5)
    result = evaluate(pd.concat([plots.assign(trial="2026"), blind], ignore_index=True))
    assert result.count == 120 and result.measures["r2"] > 0.95 and result.verdict.startswith("Fair")
    assert "does not hold in &lt;2027&gt;" in evaluate.page and evaluate.page.count("<h3>") == 2


def test_labels_against_probabilities_or_labels(plots, evaluate):
    truly, chance = plots.rust > 4, (plots.score / 9).clip(0, 1)
    plots = plots.assign(seen=np.where(truly, "sick", "Well"), p=chance, said=np.where(chance >= 0.5, " SICK", "well"))
    by_chance, by_label = (evaluate(plots, "seen", one, positive="sick").measures for one in ("p", "said"))
    assert by_chance["auc"] == pytest.approx(metrics.roc_auc_score(truly, chance)) and "auc" not in by_label
    assert by_chance["f1"] == by_label["f1"] == pytest.approx(metrics.f1_score(truly, chance >= 0.5))
    # The rarer label would be taken for yes, but the model's own labels show what its probability is of.
    assert evaluate(plots, "seen", "p").measures["auc"] < 0.5 and "backwards" in evaluate.page
    assert evaluate(plots.assign(p_label=plots.said), "seen", "p").measures == by_chance
    other = evaluate(plots.assign(p_label=plots.said), "seen", "p", positive="well").measures
    assert other["recall"] == pytest.approx(metrics.recall_score(~truly, chance < 0.5))


def test_severity_is_measured_among_the_affected(plots, evaluate):
    plots = plots.assign(rust=(plots.rust - 5).clip(0) * 20, score=(plots.score - 5).clip(0) * 20)
    result, affected = evaluate(plots).measures, plots.rust > 0
    assert result["severity_r2"] == pytest.approx(metrics.r2_score(plots.rust[affected], plots.score[affected]))
    assert result["precision"] == pytest.approx(metrics.precision_score(affected, plots.score >= 10))
    assert "from a predicted score of 10" in evaluate.page


def test_a_rating_with_two_values_stays_a_rating(plots, evaluate):
    some = plots[plots.rust.isin([4, 7])]
    assert evaluate(some).measures["r2"] == pytest.approx(metrics.r2_score(some.rust, some.score))


def test_scores_of_the_training_plots_are_not_passed_off_as_held_out(tiny, evaluate, tmp_path):
    plots, imagery, model = gpd.read_file(tiny.plots), Imagery(tiny.flights), tmp_path / "model.safetensors"
    trained = train_model(plots, imagery, "rust", model, group="genotype", architecture="Baseline")
    held_out, again = plots.join(trained.table), score_plots(plots, imagery, model).table
    fair = evaluate(held_out, model=model)
    assert fair.held_out is True and fair.measures["r2"] == pytest.approx(trained.r2)
    rescored = held_out.join(again, lsuffix="_1")
    for layer, options in ((rescored, {}), (plots.join(again), {"model": model})):
        unfair = evaluate(layer, **options)
        assert unfair.held_out is False and unfair.verdict.startswith("Not a fair") and "Fit for" not in evaluate.page
    renamed = evaluate(rescored, predicted="score_1")
    assert renamed.held_out is True and renamed.measures == fair.measures
    assert evaluate(plots.join(again)[:30], model=model).held_out is None and "same name" in evaluate.page


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plots: plots[:0], "no plots"),
        (lambda plots: plots[:4], "Only 4 plots"),
        (lambda plots: plots.assign(score=None), "Only 0 plots"),
        (lambda plots: plots.assign(review="excluded"), "Only 0 plots"),
        (lambda plots: plots.assign(rust=3), "the same 'rust'"),
        (lambda plots: plots.assign(score="high"), "'high' is not a number"),
        (lambda plots: plots.drop(columns="score"), "no column 'score'"),
        (lambda plots: plots.assign(rust=["WD", "WW"] * 30), "probability of 'WD'"),
        (lambda plots: by_date(plots, [0, 1]).drop(columns="date"), "several rows.*TRIAL"),
        (lambda plots: by_date(plots, [0, 0])[["date", "rust", "score"]], "DATE"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(plots, evaluate, change, message):
    with pytest.raises(PlotScoreError, match=message):
        evaluate(change(plots))
    assert not evaluate.path.exists()


def test_a_comma_that_may_mark_thousands_is_not_taken_for_a_decimal_one(plots, evaluate):
    plots["grams"] = [f"{200 * one:,.0f}" for one in plots.rust]
    with pytest.raises(PlotScoreError, match=r"'1,\d00' could be 1\d00 or 1\.\d00"):
        evaluate(plots, "grams")
    plots["tonnes"] = ["7,5", *(f"{one:.3f}".replace(".", ",") for one in plots.rust[1:])]
    assert evaluate(plots, "tonnes").table.error[1:].tolist() == pytest.approx((plots.score - plots.rust)[1:].tolist())


def test_the_date_is_found_however_the_layer_spells_it(plots, evaluate):
    long = by_date(plots, [0, 5]).replace({"date": {"2026-06-01": "June 21, 2026", "2026-06-02": "June 22, 2026"}})
    assert evaluate(long, date=datetime.date(2026, 6, 21)).measures["r2"] == evaluate(plots).measures["r2"]
