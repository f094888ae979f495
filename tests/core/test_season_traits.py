import datetime

import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.feedback import Feedback
from plotscore.core.jobs.season_traits import season_traits
from plotscore.core.trial.curve import Curve

DATES = ["2026-05-01", "2026-05-11", "2026-05-31", "2026-06-05", "2026-06-25"]
HUMP = [0.2, 0.4, 0.9, 0.7, 0.3]
NAN = np.nan


def long(curves, dates=DATES, **columns):
    rows = [(plot, date, value) for plot, values in curves.items() for date, value in zip(dates, values, strict=True)]
    return pd.DataFrame(rows, columns=["plot", "date", "v"]).assign(**columns)


def summed(rows, **options):
    return season_traits(rows, "plot", ["v"], **options).table.reset_index(drop=True)


def test_a_curve_worked_by_hand():
    plot = summed(long({1: HUMP}), threshold=0.5, sown=datetime.date(2026, 4, 1)).iloc[0]
    numbers = {"auc": 30, "avg": 30 / 55, "max": 0.9, "peak": 0.9, "peak_day": 60, "growth": 0.025, "senescence": 0.04}
    for name, expected in {**numbers, "rise_day": 44, "fall_day": 75, "20260605": 0.7}.items():
        assert plot[f"v_{name}"] == pytest.approx(expected), name
    dates = [str(plot[f"v_{name}_date"].date()) for name in ("rise", "peak", "fall")]
    assert dates == ["2026-05-15", "2026-05-31", "2026-06-15"] and pd.isna(plot["flag"])


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 20)), min_size=2, max_size=12), st.integers(0, 19))
def test_curves_agree_with_numpy(steps, level):
    days, values = 700_000 + np.cumsum([gap for gap, _ in steps]), np.array([value for _, value in steps], float)
    threshold = level + 0.5
    found = Curve(days.tolist(), values.tolist(), (days[0], days[-1]), threshold).found
    assert found["auc"] == pytest.approx(np.trapezoid(values, days))
    assert ("peak" in found) == (max(values[0], values[-1]) < values.max())
    fine = np.arange(days[0] * 100, days[-1] * 100 + 1) / 100
    curve, top = np.interp(fine, days, values), values.argmax()
    rises, falls = fine[curve >= threshold], fine[(curve <= threshold) & (fine > days[top])]
    assert found.get("rise_day") == (
        pytest.approx(rises[0], abs=0.011) if values[0] < threshold < values[top] else None
    )
    assert found.get("fall_day") == (pytest.approx(falls[0], abs=0.011) if len(falls) and len(rises) else None)
    if np.diff(days).min() >= 5 and "peak" in found:
        slopes = np.diff(values) / np.diff(days)
        assert (found["growth"], found["senescence"]) == pytest.approx((slopes[:top].max(), -slopes[top:].min()))


@pytest.mark.parametrize(
    ("values", "empty", "reason"),
    [
        ([NAN, 0.4, 0.9, 0.7, 0.3], "auc avg growth", "the season's start is missing"),
        ([0.2, 0.4, 0.9, 0.4, NAN], "auc avg senescence", "the season's end is missing"),
        ([0.2, 0.4, NAN, 0.7, 0.3], "max peak peak_day", "the peak may be on a missing date"),
        ([0.2, 0.9, 0.8, NAN, 0.3], "", "no value on 2026-06-05"),
        ([0.1, 0.2, 0.3, 0.6, 0.9], "peak peak_day senescence fall_day", "highest on the last date"),
        ([0.9, 0.8, 0.6, 0.4, 0.2], "peak peak_day growth rise_day", "had already reached 0.5"),
        ([0.1, 0.2, 0.4, 0.3, 0.1], "rise_day fall_day", "not seen to reach 0.5"),
        ([0, 0, 0, 0, 0], "peak peak_day rise_day fall_day", "no peak"),
    ],
)
def test_what_was_not_seen_is_empty_and_flagged(values, empty, reason):
    rows = long({1: HUMP, 2: values})
    for table in (rows, rows.dropna()):
        plot = summed(table, threshold=0.5).iloc[1]
        kinds = ["auc", "avg", "max", "peak", "peak_day", "growth", "senescence", "rise_day", "fall_day"]
        assert [kind for kind in kinds if pd.isna(plot[f"v_{kind}"])] == empty.split()
        assert pd.isna(plot["v_peak_date"]) == ("peak_day" in empty) and reason in plot["flag"]


def test_noise_between_close_flights_is_not_the_growth_rate():
    dates = ["2026-05-01", "2026-05-11", "2026-05-12", "2026-05-21", "2026-06-01"]
    assert summed(long({1: [0.2, 0.35, 0.45, 0.6, 0.1]}, dates))["v_growth"][0] == pytest.approx(0.025)


def test_a_chosen_span_gives_every_plot_an_area():
    table = summed(long({1: HUMP, 2: [NAN, *HUMP[1:]]}), area_from=datetime.date(2026, 5, 21))
    assert table["v_auc"].tolist() == pytest.approx([7.75 + 4 + 10] * 2)


def test_a_date_without_the_trait_is_left_out_unless_other_plots_have_it():
    rows, said = long({1: [*HUMP[:4], NAN]}), []
    assert summed(rows, feedback=Feedback(lambda *one: said.append(one)))["v_auc"][0] == pytest.approx(20)
    assert any(kind == "warning" and "2026-06-25" in text for kind, text in said)
    assert pd.isna(summed(rows, missed={"v": [4]})["v_auc"][0])


def test_a_messy_table_gives_the_same_as_a_clean_one():
    typed = ["1/5/2026", "11 May 2026", "31/05/2026", "2026-06-05T10:30:00", "46198"]
    messy = long({"007": ["0,2", " 0.4", "0.9", "0.7", "0.3"], "b": ["1", "NA", "3", "2", "1"]}, typed)
    messy.loc[2, "plot"] = "7"
    messy = pd.concat([messy.iloc[[3, 9, 0, 8, 1, 2, 7, 4, 5, 6, 3]], long({"": [""]}, [""])], ignore_index=True)
    pd.testing.assert_frame_equal(summed(messy), summed(long({7: HUMP, 8: [1, NAN, 3, 2, 1]})))


def test_trials_have_their_own_ids_and_dates():
    winter = long({1: [1, 3, 2]}, ["2026-12-22", "2027-01-01", "2027-01-11"], Trial="south")
    table = summed(pd.concat([long({1: HUMP}, Trial="north"), winter], ignore_index=True))
    assert table["v_auc"].tolist() == pytest.approx([30, 45]) and table["v_peak_day"].tolist() == [151, 366]
    assert table["flag"].isna().all()


def test_repeats_are_averaged_only_when_asked():
    rows = pd.concat([long({1: HUMP}), long({1: [0.7]}, DATES[2:3])], ignore_index=True)
    with pytest.raises(PlotScoreError, match="Plot 1 has different values of 'v' on 2026-05-31"):
        summed(rows)
    assert summed(rows, average_repeats=True)["v_peak"][0] == pytest.approx(0.8)


def test_exclusions_and_earlier_flags():
    flags = ["edge", "edge; blurred", "edge", "edge", "edge", *[None] * 5]
    table = summed(long({1: HUMP, 2: HUMP}, flag=flags, review=[None] * 5 + ["excluded"] * 5))
    assert table["flag"].tolist() == ["edge; blurred (2026-05-11)", "excluded in review"]
    assert table.drop(columns="flag").iloc[1].isna().all()


def test_outlines_tell_plots_apart():
    def at(*places):
        return [shapely.box(x, 0, x + 1, 3) for x in places]

    nameless = GeoDataFrame(long({"": HUMP, None: HUMP}), geometry=at(*[0] * 5, *[2] * 5))
    assert summed(nameless)["v_auc"].tolist() == pytest.approx([30, 30])
    assert len(summed(GeoDataFrame(long({1: HUMP}), geometry=at(0, 0.1, 0, 0.2, 0)))) == 1
    with pytest.raises(PlotScoreError, match="lie in different places"):
        summed(GeoDataFrame(long({1: HUMP}), geometry=at(0, 0, 0, 9, 9)))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (long({1: [1, 2]}, ["01/05/2026", "02/06/2026"]), "could be 5 January or 1 May"),
        (long({1: [1, 2]}, ["2026-05-01", "heading"]), "'heading' in 'date' is not a date"),
        (long({1: [1]}, DATES[:1]), "at least two dates"),
        (long({1: [NAN] * 5}), "at least two dates"),
        (long({1: [1, 2, "lots", 3, 4]}), "'lots' is not a number"),
        (long({1: [1, 2, -999, 3, 4]}), "not scored"),
        (long({None: HUMP}), "nothing in 'plot'"),
        (long({1: HUMP}, genotype=list("aaabb")), "differ in 'genotype'"),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(PlotScoreError, match=message):
        summed(rows)


def test_short_names_are_distinct_and_fit_a_shapefile():
    rows = long({1: HUMP}, ndvi_mean=HUMP, ndvi_median=HUMP, höhe=HUMP)
    names = season_traits(rows, "plot", ["ndvi_mean", "ndvi_median", "höhe"], 0.5, short_names=True).table.columns
    assert len(set(names)) == 3 * 17 + 1 and max(len(name.encode()) for name in names) <= 10
    assert {"ndvi_auc", "ndvi_0531"} < set(names)
