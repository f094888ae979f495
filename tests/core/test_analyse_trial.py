import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breeding import breeding_trial
from plotscore.core import limits
from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.analyse_trial import analyse_trial
from plotscore.core.jobs.season_traits import season_traits
from plotscore.core.plots.origins import is_prediction
from support import Heard


@pytest.fixture
def plots():
    return breeding_trial().rename(columns={"yield": "grain"})


def analysed(plots, traits=("grain",), **options):
    heard = Heard()
    result = analyse_trial(plots, traits, "genotype", "row", "col", feedback=heard.feedback, **options)
    assert result.table.index.equals(plots.index)
    return pd.DataFrame(result.lines), result.table, heard.text("warning")


def blues(lines):
    return pytest.approx(dict(zip(lines["genotype"], lines["blue"], strict=True)))


def test_plots_are_corrected_and_an_outlier_is_flagged(plots):
    _, table, _ = analysed(plots)
    assert table["grain_trend"].corr(plots["field"]) > 0.9 and table["flag"].isna().all()
    assert table["grain_corrected"].mean() == pytest.approx(plots["grain"].mean())
    plots.loc[17, "grain"] += 12
    lines, table, warnings = analysed(plots)
    assert table["flag"].dropna().to_dict() == {17: "outlier in grain"} and table["grain_outlier"].sum() == 1
    assert lines["genotype"][lines["flag"] == "has an outlier"].tolist() == [plots["genotype"][17]]
    assert "Outliers" in warnings


def test_ranks_follow_each_traits_direction_and_checks_change_no_estimate(plots):
    plots["rust"] = plots["grain"]
    lines, _, warnings = analysed(plots, ["grain", "rust"], lower_is_better=["RUST"], checks="l1; L 2")
    grain, rust = (one.set_index("genotype") for _, one in lines.groupby("trait"))
    assert grain["blup"].is_monotonic_decreasing and grain["rank"].tolist() == list(range(1, 41))
    assert rust.index.tolist() == grain.index[::-1].tolist() and not warnings
    assert (grain["blue"] - grain["vs_checks"]).tolist() == pytest.approx([grain["blue"][["L1", "L2"]].mean()] * 40)
    plain, _, warnings = analysed(plots, ["rust"])
    assert grain["blue"].to_dict() == blues(plain) and "Higher 'rust' is ranked as better" in warnings


def test_messy_input_gives_what_clean_input_does(plots):
    clean = analysed(plots.drop([3, 4, 5, 6]))[0]
    messy = plots.astype(str).assign(review=None, date=np.where(plots["row"] > 6, "2026-06-05", "2026-06-06"))
    messy["grain"] = messy["grain"].str.replace(".", ",")
    messy.loc[0, "genotype"] = f" l {messy['genotype'][0][1:]}"
    messy.loc[3, "grain"], messy.loc[4, "genotype"], messy.loc[5, "row"] = "NA", None, ""
    messy.loc[6, ["review", "grain"]] = "Excluded", "flooded"
    lines, table, _ = analysed(messy.set_axis(range(500, 380, -1)))
    assert lines.set_index("genotype")["blue"].to_dict() == blues(clean)
    assert table["flag"][3:7].tolist() == ["no value of grain", "no genotype", "no row or column", "excluded in review"]
    assert table["grain_corrected"].count() == 116


def test_a_line_without_values_keeps_its_row(plots):
    lines, _, _ = analysed(plots.assign(grain=plots["grain"].where(plots["genotype"] != "L7")), checks="L7")
    last = lines.iloc[-1]
    assert last["genotype"] == "L7" and last[["blue", "blup", "rank"]].isna().all() and lines["vs_checks"].isna().all()
    assert last["flag"] == "no plot with a value; some checks have no value"


def test_each_trial_and_date_stands_alone(tmp_path):
    keys = [("North", "2026-06-05"), ("North", "2026-06-20"), ("South", "2026-06-07")]
    fields = {key: breeding_trial(seed=seed) for seed, key in enumerate(keys)}
    fields["South", "2026-06-09"] = breeding_trial().assign(**{"yield": np.nan})
    long = pd.concat(fields, names=["Trial", "date", "plot"]).reset_index()
    lines, _, _ = analysed(long, ["yield"], report=tmp_path / "r.html")
    found = dict(list(lines.set_index("genotype").groupby(["trial", "date"])["blue"]))
    assert all(found[key].to_dict() == blues(analysed(fields[key], ["yield"])[0]) for key in keys)
    assert found["South", "2026-06-09"].isna().all()
    assert "cannot be compared in 1" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_treatments_and_blocks_are_taken_out_of_the_lines(plots):
    random = np.random.default_rng(0)
    dry, block = random.random(120) < 0.3, random.integers(4, size=120)
    plots = plots.assign(treatment=np.where(dry, "dry", "wet"), day=block)
    plots["grain"] += np.where(dry, -20, 20) + 5 * (block - block.mean())
    lines = analysed(plots, block="day")[0].set_index("genotype")
    assert (lines["blue"] - plots.groupby("genotype")["truth"].first()).abs().mean() < 0.8
    assert analysed(plots.assign(treatment=plots["genotype"]))[0]["blue"].notna().all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda plots: {"genotype": plots.index}, "no line is replicated"),
        (lambda plots: {"genotype": plots.index % 117}, "too few replicated plots"),
        (lambda plots: {"genotype": "A"}, "only one line"),
        (lambda plots: {"genotype": plots["col"]}, "confounded with their place"),
        (lambda plots: {"row": 1, "col": plots.index}, "single row"),
        (lambda plots: {"row": plots["row"] % 4}, "same row and column"),
        (lambda plots: {"grain": plots.index}, "only repeat the row"),
        (lambda plots: {"grain": 0.1}, "same value"),
        (lambda plots: {"grain": plots["truth"]}, "replicates never differ"),
        (lambda plots: {"treatment": plots["truth"] > 50}, "confounded with treatments"),
        (lambda plots: {"source": ["observed", "predicted"] * 60}, "are mixed"),
    ],
)
def test_a_design_that_supports_no_estimate_says_so(plots, change, reason, tmp_path):
    lines, table, warnings = analysed(plots.assign(**change(plots)), report=tmp_path / "r.html")
    assert lines[["blue", "blue_se", "blup", "h2", "rank"]].isna().all(axis=None)
    assert table["grain_corrected"].isna().all() and table["flag"].str.contains(reason).all()
    assert lines["flag"].str.contains(reason).all() and reason in warnings
    assert reason in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("rows", "cols"), [(2, 24), (3, 8), (30, 2)])
def test_narrow_fields_and_values_without_noise(rows, cols):
    plots = breeding_trial(rows, cols)
    lines = analysed(plots.assign(grain=plots["truth"] + plots["col"] - plots["col"].mean()))[0]
    assert lines.set_index("genotype")["blue"].to_dict() == pytest.approx(
        plots.groupby("genotype")["truth"].first().to_dict(), abs=1e-3
    )
    assert not lines["flag"].notna().any()


@settings(max_examples=25)
@given(
    st.integers(2, 9), st.integers(2, 9), st.integers(2, 5), st.floats(0.3, 1), st.integers(1, 8), st.integers(0, 99)
)
def test_any_small_gappy_rating_gives_numbers_or_a_reason(rows, cols, replicates, share, step, seed):
    plots = breeding_trial(rows, cols, replicates, seed=seed)
    lines = analysed(plots.assign(grain=(plots["yield"] // step).sample(frac=share, random_state=seed)))[0]
    known = lines[lines["blue"].notna()]
    assert np.isfinite(known[["blue", "blue_se", "blup", "h2"]].to_numpy(float)).all()
    assert lines["flag"][lines["blue"].isna()].notna().all()


def test_predictions_are_named_and_mixed_only_when_asked(plots, tmp_path):
    scored = plots.assign(score=plots["grain"], score_lo=0.0, score_hi=99.0)
    for layer in (scored, scored.assign(source=["held-out", "predicted"] * 60)):
        lines, _, warnings = analysed(layer, ["grain", "score"], report=tmp_path / "r.html")
        assert dict(zip(lines["trait"], lines["source"], strict=True)) == {"grain": "observed", "score": "predicted"}
        assert all("describe the prediction" in one for one in (warnings, (tmp_path / "r.html").read_text("utf-8")))
    scored.loc[:9, ["score_lo", "score_hi"]] = np.nan
    assert analysed(scored, ["score"])[0]["blue"].isna().all()
    lines, _, warnings = analysed(scored, ["score"], allow_mixed=True)
    assert lines["blue"].notna().all() and set(lines["source"]) == {"mixed"} and "mixes" in warnings


def test_names_stay_text(plots, tmp_path):
    names = {"L0": "=1+1", "L1": "007", "L2": "<b>Ü", "L3": "7"}
    plots = plots.replace({"genotype": names}).rename(columns={"grain": "<i>"}).assign(trial="<u>")
    lines, _, warnings = analysed(plots, ["<i>"], checks="<b>Ü,007", report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert set(names.values()) < set(lines["genotype"]) and "'007' and '7' are taken as different" in warnings
    assert all(f"<td>{name}</td>" in page for name in ("=1+1", "007 (check)", "&lt;b&gt;Ü (check)", "7"))
    assert not any(markup in page for markup in ("<b>Ü", "<i>", "<u>"))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"checks": "L1, Janz"}, "No line is called 'Janz'"),
        ({}, {"traits": []}, "at least one trait"),
        ({}, {"lower_is_better": ["rsut"]}, "no such column"),
        ({"row": "A"}, {}, "must number the rows"),
        ({"grain": "tall"}, {}, "must be numbers"),
        ({"review": "excluded"}, {}, "No plot can be analysed"),
    ],
)
def test_bad_input_is_refused(plots, columns, options, message):
    with pytest.raises(PlotScoreError, match=message):
        analysed(plots.assign(**columns), **options)


@pytest.mark.parametrize("limit", ["TRIAL_PLOTS", "TRIAL_LEVELS", "ANALYSES"])
def test_limits(plots, limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(PlotScoreError, match="Too many"):
        analysed(plots, ["grain", "truth"])


def test_a_season_trait_of_predicted_scores_is_still_a_prediction():
    long = pd.DataFrame({"id": [1, 1], "date": ["2026-06-01", "2026-06-11"], "score": [1, 3], "rust": [1, 2]})
    table = gpd.GeoDataFrame(
        season_traits(long.assign(score_lo=0, score_hi=9), "id", ["score", "rust"]).table, geometry=[None]
    )
    assert is_prediction(table, "score_auc") and not is_prediction(table, "rust_auc")


def test_corrected_values_below_zero_are_explained(plots):
    plots["fallen"] = (plots["grain"] - plots["grain"].median()).clip(lower=0)
    lines, _, warnings = analysed(plots, ["fallen"])
    assert lines["blue"].min() < 0 and "below zero" in warnings
