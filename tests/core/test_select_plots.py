from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.select_plots import select_plots
from plotscore.core.models.selection import LINE_ERROR, PLOT_ERROR, Design, choose
from plotscore.core.plots.outlines import plot_outlines
from plotscore.core.plots.walk import walking_order
from support import NORTH, WEST, Heard, plots_of


@given(st.integers(0, 1000))
@settings(max_examples=20)
def test_gains_match_a_gaussian_process_worked_out_in_full(seed):
    random = np.random.default_rng(seed)
    terms, groups, observed = random.normal(size=(14, 5)), random.integers(0, 4, 14), random.permutation(14)[:6]
    signal = terms @ terms.T
    seen = signal + LINE_ERROR * (groups[:, None] == groups) + PLOT_ERROR * np.eye(14)

    def explained(some):
        return np.trace(signal[:, some] @ np.linalg.solve(seen[np.ix_(some, some)], signal[some])) / 14

    design = Design(terms, groups)
    for position in observed:
        design.observe(position)
    expected = [-np.inf if one in observed else explained([*observed, one]) - explained(observed) for one in range(14)]
    assert design.gains() == pytest.approx(expected)


def test_each_kind_of_plot_is_chosen_before_an_outlier_or_a_known_kind():
    random, kinds = np.random.default_rng(0), np.repeat(np.arange(6), 20)
    profile = random.normal(size=(6, 200))[kinds] + 0.2 * random.normal(size=(120, 200))
    profile[0] = 50 * random.normal(size=200)
    chosen = choose(profile, 6)
    assert sorted(kinds[chosen]) == list(range(6)) and 0 not in chosen
    assert sorted(kinds[choose(profile, 3, known=np.isin(np.arange(120), [5, 25, 45]))]) == [3, 4, 5]
    assert sorted(choose(np.ones((5, 3)), 5)) == list(range(5))


def test_groups_spread_the_choice_over_lines_and_a_model_over_its_trait():
    random, lines = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    profile = random.normal(size=(40, 3))[lines] + 0.1 * random.normal(size=(160, 3))
    assert len(set(lines[choose(profile, 30, groups=lines)])) > len(set(lines[choose(profile, 30)])) + 5
    profile = random.normal(size=(300, 40))
    assert profile[choose(profile, 10, scores=profile[:, 0]), 0].std() > 1.5 * profile[choose(profile, 10), 0].std()


@given(st.floats(-180, 180), st.sampled_from([1, -1]), st.sampled_from(["EPSG:32632", "EPSG:4326"]))
@settings(max_examples=20)
def test_the_walk_is_serpentine_at_any_angle_and_turns_only_in_rows_that_it_visits(angle, side, crs):
    cells = [(row, side * col) for row in range(4) for col in range(5)]
    shapes = [shapely.box(2 * col, 5 * row, 2 * col + 1.5, 5 * row + 4) for row, col in cells]
    plots = plots_of(*shapes, crs="EPSG:32632").rotate(angle, (0, 0)).translate(WEST, NORTH).to_crs(crs).to_frame()
    assert walking_order(plot_outlines(plots), np.array([1, 3, 10, 11, 14, 17, 19])) == [1, 3, 14, 11, 10, 17, 19]


def test_only_plots_that_can_teach_are_chosen(awkward):
    plots, heard = awkward.truth.assign(review=None, flag=None, seen=None).set_axis(range(500, 660)), Heard()
    excluded, flagged, scored, off, shapeless, missing = plots.index[~plots["empty"]][:6]
    plots.loc[excluded, "review"], plots.loc[flagged, "flag"] = "Excluded", "overlaps; little or no crop"
    plots.loc[[scored, missing], "seen"] = "0", "NA"
    plots.loc[[off, shapeless], "geometry"] = [shapely.affinity.translate(plots.geometry[off], 200), None]
    table = select_plots(plots, awkward.in_place, 1000, scored="seen", feedback=heard.feedback).table
    assert plots["empty"].any() and f"Only {len(table)} plots" in heard.text("warning")
    assert set(plots.index) - set(table.index) == {
        excluded,
        flagged,
        scored,
        off,
        shapeless,
        *plots.index[plots["empty"]],
    }


def test_fewer_plots_are_those_of_highest_priority(tiny, tiny_models):
    plots, imagery = gpd.read_file(tiny.plots), Imagery(tiny.flights)
    many, few = (select_plots(plots, imagery, count, tiny_models["Baseline"]).table for count in (16, 5))
    assert list(many.walk) == sorted(many.priority) == list(range(1, 17))
    assert few.priority.to_dict() == many.priority[many.priority <= 5].to_dict()
    assert plots.row[many.index].is_monotonic_increasing


def test_pooled_trials_are_walked_one_after_the_other(tiny, tmp_path):
    plots = gpd.read_file(tiny.plots).assign(trial=lambda plots: np.where(plots.col % 2, "odd", "even"))
    rows = [replace(row, trial=name) for name in ("odd", "even") for row in read_flights(tiny.flights)]
    write_flights(rows, tmp_path / "flights.csv", tmp_path)
    walked = plots.trial[select_plots(plots, Imagery(tmp_path / "flights.csv"), 20, group="genotype").table.index]
    assert walked.is_monotonic_increasing and walked.nunique() == 2


def test_refusals(tiny):
    plots, imagery = gpd.read_file(tiny.plots), Imagery(tiny.flights)
    for message, some, options in (
        ("at least 1", plots, {"count": 0}),
        ("no column 'line'", plots, {"count": 5, "group": "line"}),
        ("each plot once", pd.concat([plots] * 2, ignore_index=True), {"count": 5}),
        ("No plot is left", plots[:4], {"count": 5, "scored": "plot_id"}),
        ("No plot is left", plots[:4].assign(review="excluded"), {"count": 5}),
    ):
        with pytest.raises(PlotScoreError, match=message):
            select_plots(some, imagery, **options)
