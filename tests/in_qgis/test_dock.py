from collections import Counter
from itertools import count

import processing
from qgis.core import QgsGeometry, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication

from driving import click, colours_on_screen, column, fills, loaded, pick, type_into, wait_until

VIRIDIS = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"]
GREY = "#d9d9d9"


def press_score(dock):
    click(dock.scoring.score_button)
    assert dock.runner.is_busy and not dock.scoring.score_button.isEnabled()
    wait_until(lambda: not dock.runner.is_busy)
    return dock.scoring.colours.layer.currentLayer()


def choose_trial(dock, files, plots):
    QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights"))
    type_into(dock.scoring.model.file.lineEdit(), files["TriNet"])
    pick(dock.trial.plots, plots.name())


def test_from_a_weights_file_to_coloured_plots(dock, files, plots):
    assert not dock.scoring.score_button.isEnabled()
    choose_trial(dock, files, plots)
    summary = dock.scoring.model.summary.text()
    assert all(fact in summary for fact in ("rust, from 1 to", "TriNet", "NIR and height", "24 Jun", "R² ", "genotype"))

    ticks, timer = count(), QTimer(interval=20)
    timer.timeout.connect(lambda: next(ticks))
    timer.start()
    layer = press_score(dock)
    assert next(ticks) > 20, "QGIS was frozen"

    scores = column(layer, "score")
    assert layer.name() == "rust scores" and dock.scoring.model.card.trait.highest == 9
    expected = [GREY if score is None else VIRIDIS[int(score + 0.5) - 1] for score in scores]
    assert fills(layer) == expected and len(set(expected)) >= 4
    assert [seen if wanted != GREY else GREY for seen, wanted in zip(colours_on_screen(layer), expected)] == expected
    bars = {colour.name() if colour else GREY: plots for _, plots, colour in dock.scoring.colours.histogram.rows}
    assert Counter(bars) == Counter(expected)


def test_selected_plots_keep_the_traits_scale_and_unscored_ones_stand_out(dock, files, plots):
    choose_trial(dock, files, plots)
    everything = fills(press_score(dock))
    plots.startEditing()
    plots.changeGeometry(1, QgsGeometry.fromWkt("POLYGON((0 0, 1 0, 1 3, 0 3, 0 0))"))
    plots.selectByIds([1, 2, 3])
    dock.trial.selected_only.click()
    layer = press_score(dock)
    plots.rollBack()
    assert dict(zip(column(layer, "fid"), fills(layer))) == {1: GREY, 2: everything[1], 3: everything[2]}
    assert (
        dock.scoring.colours.histogram.rows[-1][:2] == ("no value", 1) and "Scored 2 of 3" in dock.runner.message.text()
    )


def test_any_numeric_column_and_date(dock, files, plots):
    before = plots.renderer().type()
    pick(dock.scoring.colours.layer, "plots")
    assert plots.renderer().type() == before
    pick(dock.scoring.colours.column, "yield")
    ranked = sorted((value, colour) for value, colour in zip(column(plots, "yield"), fills(plots)) if value)
    assert (ranked[0][1], ranked[-1][1]) == (VIRIDIS[0], VIRIDIS[-1])

    processing.runAndLoadResults(
        "plotscore:plotindices", {"PLOTS": plots, "FLIGHTS": files["flights"], "OUTPUT": loaded()}
    )
    wait_until(lambda: dock.scoring.colours.column.currentField() == "ndvi_mean", 5)
    layer = dock.scoring.colours.layer.currentLayer()
    pick(dock.scoring.colours.date, "2026-04-24")
    drawn = [date.toString("yyyy-MM-dd") for date, colour in zip(column(layer, "date"), fills(layer)) if colour]
    assert drawn == ["2026-04-24"] * 48


def test_refusals_and_bad_files_are_shown_in_the_dock(dock, files, plots):
    type_into(dock.scoring.model.file.lineEdit(), __file__)
    assert "not a PlotScore model" in dock.scoring.model.summary.text()
    type_into(dock.scoring.model.file.lineEdit(), files["Baseline"])
    QgsProject.instance().addMapLayer(QgsRasterLayer(files["picture"], "one flight"))
    press_score(dock)
    assert dock.runner.message.text().startswith("The model relies on flights within")
    assert len(QgsProject.instance().mapLayers()) == 2


def test_cancel(dock, files, plots):
    choose_trial(dock, files, plots)
    click(dock.scoring.score_button)
    click(dock.runner.cancel_button)
    wait_until(lambda: not dock.runner.is_busy)
    assert dock.runner.message.text() == "Cancelled." and len(QgsProject.instance().mapLayers()) == 2


def test_a_first_time_user_gets_the_demo(dock):
    click(dock.scoring.demo_button)
    wait_until(lambda: not dock.runner.is_busy)
    assert "Press Score" in dock.runner.message.text()
    assert set(fills(press_score(dock))) >= set(VIRIDIS[1:-1])


def test_train_opens_with_the_trial_filled_in(dock, files, plots):
    choose_trial(dock, files, plots)
    click(dock.scoring.model.train_button)
    (dialog,) = [one for one in QApplication.topLevelWidgets() if one.isVisible() and hasattr(one, "algorithm")]
    wrappers = dialog.mainWidget().wrappers
    assert wrappers["PLOTS"].parameterValue() == plots.id() and wrappers["FLIGHTS"].parameterValue().startswith(
        "flights"
    )
    dialog.close()
