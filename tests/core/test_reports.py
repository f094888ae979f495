import re
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from plotscore.core.feedback import LOG
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.train_model import train_model
from plotscore.core.models.card import Trait
from plotscore.core.models.fitting import held_out_predictions, recipe_for
from plotscore.core.models.model import Model
from plotscore.core.models.predictor import Lesson
from plotscore.core.reports import charts, page
from plotscore.core.reports.colours import MISSING, diverging, sequential
from plotscore.core.reports.comparison import Comparison
from plotscore.core.reports.field_map import field_map, grid_map
from plotscore.core.reports.learning_curve import more_plots
from plotscore.core.reports.training import training_report

NASTY = '<script>Ü"&'


def parsed(html):
    return ElementTree.fromstring(re.sub("<!doctype html>|<meta [^>]*>| nowrap|&nbsp;", "", html))


def words(html):
    return " ".join(parsed(html).itertext())


@pytest.fixture
def report(tiny, tmp_path):
    def run(target, plots=None, architecture="Baseline", **options):
        plots, path = gpd.read_file(tiny.plots) if plots is None else plots, tmp_path / "report.html"
        files = tmp_path / "model.safetensors", path
        result = train_model(plots, Imagery(tiny.flights), target, *files, "genotype", False, architecture, **options)
        return result, path.read_text(encoding="utf-8")

    return run


def test_the_report_has_every_part_and_the_name_stays_text(tiny, tiny_models, report, monkeypatch):
    def with_trinet(trained, *others):
        """Borrows a network, as training another would be slow."""
        model = replace(trained.model, ensemble=Model.load(tiny_models["TriNet"]).ensemble)
        losses = {"TriNet": [(10, 0.9, 1.0), (20, 0.5, np.nan)]}
        return training_report(replace(trained, model=model, losses=losses), *others)

    monkeypatch.setattr("plotscore.core.jobs.train_model.training_report", with_trinet)
    plots = gpd.read_file(tiny.plots).rename(columns={"rust": NASTY})
    result, html = report(NASTY, plots, "Auto")
    text, tree = words(html), parsed(html)
    assert f"Model of {NASTY}" in text and not re.search("fair test|<script|src=|href=|url\\(|\\bnan\\b", html)
    assert re.search(rf"R² is {result.r2:.2f} \(90%.*the baseline.*R² {result.baseline_r2:.2f}", text)
    for part in (
        "Top-3",
        "Errors in the field",
        "TriNet's loss",
        "Head 3",
        "Similarity",
        "NDVI",
        "Plots set aside",
        "Do not plan flights",
    ):
        assert part in text
    confusion = tree.find(".//table[@class='heat']")
    assert sum(int(cell.text) for cell in confusion.iter("td")) == plots[NASTY].count()
    dots = tree.find(".//svg[@aria-label='Predicted against Observed']").findall(".//circle")
    assert 0.9 * plots[NASTY].count() <= len(dots) <= plots[NASTY].count()


def test_the_report_of_labels_counts_them_and_warns_of_blocks(tiny, report):
    plots = gpd.read_file(tiny.plots)
    plots["treatment"] = np.where(plots.col <= 6, NASTY, "WW")
    result, html = report("treatment", plots, positive=NASTY)
    found = ((result.table.score >= 0.5) & (plots.treatment == NASTY)).sum()
    assert f"It finds {found} of the 24 plots that are '{NASTY}'" in words(html) and "MSE" not in html
    for part in (f"AUC is {result.measures['auc']:.2f}", "Share observed yes", "lie together"):
        assert part in words(html)


@pytest.mark.parametrize(("features", "advice"), [(150, "probably help."), (2, "help little")])
def test_more_plots_are_advised_only_while_accuracy_is_rising(features, advice):
    random, plots, trait = np.random.default_rng(0), np.arange(200), Trait("yield", -99, 99)
    statistics = random.normal(size=(200, 1, features, 1))
    scores = statistics.sum(axis=(1, 2, 3)) + random.normal(0, 0.5, 200)
    season = SimpleNamespace(statistics=statistics, shape=(1, features))
    lesson = Lesson(season, plots, scores, plots // 2, trait)
    raw = held_out_predictions(recipe_for("Baseline", lesson, LOG), lesson, LOG)[0]
    assert advice in more_plots(lesson, Comparison(trait, scores, raw, lesson.groups, np.full(200, "")))


@settings(max_examples=40)
@given(st.lists(st.floats(-1e9, 1e9, width=32) | st.just(np.nan), min_size=1, max_size=5))
def test_charts_take_any_values_and_keep_names_as_text(values):
    names, places = [NASTY] * len(values), range(len(values))
    html = page.page(
        NASTY,
        charts.scatter(values, values, NASTY, NASTY),
        charts.lines({NASTY: (places, values)}, NASTY, NASTY),
        charts.bars(names, values, NASTY),
        charts.heat_table([NASTY], names, [values], NASTY),
        grid_map(places, places, values, NASTY, sequential(values)),
        page.table([NASTY], [[NASTY, *values]]),
        page.bold("safe") + NASTY,
    )
    assert parsed(html).find(".//script") is None and not re.search(r"\b(nan|inf)\b", html)


def test_a_map_has_north_up_true_shapes_and_grey_for_no_value():
    # At 60° north, these are squares.
    squares = [shapely.box(10, 60 + step, 10.0002, 60.0001 + step) for step in (0, 0.0001, 0.0002)]
    values = [-1, np.nan, 1, 0]
    scale = diverging(values)
    chart = parsed(field_map(gpd.GeoSeries([*squares, None], crs=4326), values, "error", scale))
    corners = {
        path.get("fill"): np.array(re.findall(r"-?\d+", path.get("d")), int).reshape(-1, 2).cumsum(axis=0)
        for path in chart.iter("path")
    }
    assert sorted(corners, key=lambda fill: corners[fill][:, 1].min()) == [scale.colours[-1], MISSING, scale.colours[0]]
    width, height = np.ptp(corners[MISSING], axis=0)
    assert width == pytest.approx(height, rel=0.01)
