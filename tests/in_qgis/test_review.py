import math
import os
import shutil
from pathlib import Path

import processing
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsField,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication
from qgis.utils import iface

from driving import TEMPORARY, click, column, fills, loaded, pick, wait_until

Key = Qt.Key
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def plots(files, tmp_path):
    return add(QgsVectorLayer(str(shutil.copy(files["plots"], tmp_path)), "plots"))


@pytest.fixture
def page(dock, files, plots):
    add(QgsVectorLayer(files["flights"], "flights"))
    iface.mapCanvas().setDestinationCrs(plots.crs())
    iface.mainWindow().activateWindow()
    tabs = dock.tabs
    (number,) = [number for number in range(tabs.count()) if tabs.tabText(number) == "Review"]
    before = tabs.currentIndex()
    QTest.mouseClick(tabs.tabBar(), Qt.MouseButton.LeftButton, pos=tabs.tabBar().tabRect(number).center())
    wait_until(dock.review.view.hasFocus, 5)
    yield dock.review
    dock.review.direction.setCurrentIndex(0)
    tabs.setCurrentIndex(before)
    for layer in QgsProject.instance().mapLayers().values():
        if layer.isEditable():
            layer.rollBack()


def add(layer):
    return QgsProject.instance().addMapLayer(layer)


def copy_of(layer, crs=None, output=TEMPORARY):
    parameters = {"INPUT": layer, "TARGET_CRS": crs or layer.crs(), "OUTPUT": output}
    made = processing.run("native:reprojectlayer", parameters)["OUTPUT"]
    return add(QgsVectorLayer(made, "copy") if isinstance(made, str) else made)


def review(dock, layer):
    pick(dock.trial.plots, layer.name())
    QTest.mouseClick(dock.review.view, Qt.MouseButton.LeftButton)


def press(*keys, held=Qt.KeyboardModifier.NoModifier):
    """Through the window, as a keyboard does, so that QGIS's shortcuts get their chance."""
    for key in keys:
        QTest.keyClick(iface.mainWindow().windowHandle(), key, held)
        QTest.qWait(5)


def type_score(text):
    QTest.keyClicks(QApplication.focusWidget(), text[0])
    QTest.keyClicks(QApplication.focusWidget(), text[1:])
    press(Key.Key_Return)


def shown(page):
    return int(page.summary.name.text().removeprefix("Plot "))


def walk(page, count):
    seen = []
    for _ in range(count):
        seen.append(shown(page))
        press(Key.Key_Right)
    return seen


def by_id(layer, name):
    return dict(zip(column(layer, "plot_id"), column(layer, name)))


def feature(layer, plot_id):
    return next(layer.getFeatures(f"plot_id = {plot_id}"))


def centres(layer, crs):
    transform = QgsCoordinateTransform(layer.crs(), crs, QgsProject.instance())
    return {one["plot_id"]: transform.transform(one.geometry().centroid().asPoint()) for one in layer.getFeatures()}


def fill(layer, name, kind, values):
    layer.startEditing()
    layer.addAttribute(QgsField(name, kind))
    for plot_id, value in values.items():
        layer.changeAttributeValue(feature(layer, plot_id).id(), layer.fields().indexOf(name), value)
    assert layer.commitChanges()


def pictures(page):
    wait_until(lambda: page.view.strip is not None, 60)
    return page.view.strip


def outline_on_screen(page):
    """The edges of the magenta in the last picture, in metres from that picture's corner."""
    QTest.qWait(20)
    image, box = page.view.grab().toImage(), list(page.view.boxes().values())[-1]
    area = box.toRect()
    colours = {
        (x, y): image.pixelColor(x, y)
        for x in range(area.left(), area.right())
        for y in range(area.top(), area.bottom())
    }
    xs, ys = zip(*(at for at, one in colours.items() if min(one.red(), one.blue()) - one.green() > 120))
    metres = page.view.strip.placement.length / box.width()
    return [
        (edge + 0.5 - start) * metres
        for edges, start in ((xs, box.left()), (ys, box.top()))
        for edge in (min(edges), max(edges))
    ]


def test_the_queue_is_worst_first_and_the_map_follows(dock, page, plots):
    ids = column(plots, "plot_id")
    assert walk(page, 3) == ids[:3]

    flagged = copy_of(plots)
    flagged.setName("flagged")
    fill(flagged, "flag", QMetaType.Type.QString, {ids[30]: "<b>empty</b>", ids[9]: "overlaps"})
    review(dock, flagged)
    assert walk(page, 3) == [ids[9], ids[30], ids[0]]
    press(Key.Key_Left, Key.Key_Left)
    assert "<b>empty</b>" in page.summary.details.text() and page.summary.place.text().startswith("2 of 48")

    fill(plots, "concern", QMetaType.Type.Double, {ids[5]: 0.2, ids[20]: 0.9, ids[40]: 0.5, ids[7]: 1.0})
    fill(plots, "review", QMetaType.Type.QString, {ids[7]: "accepted"})
    review(dock, plots)
    assert walk(page, 3) == [ids[20], ids[40], ids[5]] and page.queue.ids[-1] == feature(plots, ids[7]).id()
    outline = feature(plots, shown(page)).geometry()
    assert iface.mapCanvas().center().distance(outline.boundingBox().center()) < 0.01
    assert page.follower.mark.asGeometry().hausdorffDistance(outline) < 0.001

    pick(page.order, "height")
    pick(page.direction, "lowest first")
    heights = by_id(plots, "height")
    del heights[ids[7]]
    assert [heights[one] for one in walk(page, 4)] == sorted(filter(None, heights.values()))[:4]


def test_decisions_are_undone_one_at_a_time_and_saved(page, plots):
    first, second, third = column(plots, "plot_id")[:3]
    press(Key.Key_A, Key.Key_X)
    click(page.controls.buttons["accept"])
    assert column(plots, "review")[:4] == ["accepted", "excluded", "accepted", None]
    wait_until(lambda: page.summary.place.text() == "4 of 48 · 45 undecided", 2)
    press(Key.Key_Z, held=CTRL)
    assert shown(page) == third and column(plots, "review")[:3] == ["accepted", "excluded", None]
    press(Key.Key_Z, Key.Key_Z, held=CTRL)
    assert shown(page) == first and "review" not in plots.fields().names()
    press(Key.Key_Y, Key.Key_Y, held=CTRL)
    assert (shown(page), page.summary.decision.text()) == (second, "excluded")
    press(Key.Key_Left, Key.Key_R)
    click(page.controls.buttons["save"])
    assert column(QgsVectorLayer(plots.source()), "review")[:3] == [None, "excluded", None]

    press(Key.Key_X, Key.Key_Left)
    plots.rollBack()
    wait_until(lambda: page.summary.decision.text() == "", 2)
    assert shown(page) == first


def test_keys_do_not_reach_qgis(page, plots):
    heard, action = [], QAction(iface.mainWindow())
    action.setShortcuts([QKeySequence(keys) for keys in ("A", "Q", "7", "Shift+Left", "Ctrl+Alt+Shift+F9")])
    action.triggered.connect(heard.append)
    iface.mainWindow().addAction(action)
    press(Key.Key_A, Key.Key_Q, Key.Key_7, Key.Key_Escape)
    press(Key.Key_Left, held=SHIFT)
    assert not heard
    press(Key.Key_F9, held=CTRL | SHIFT | Qt.KeyboardModifier.AltModifier)
    iface.mainWindow().removeAction(action)
    assert len(heard) == 1


@pytest.mark.parametrize("crs", [None, "EPSG:4326", "EPSG:3857"])
def test_nudges_are_true_on_the_ground_and_in_the_pictures(dock, page, plots, crs):
    layer = copy_of(plots, crs)
    review(dock, layer)
    pictures(page)
    wait_until(lambda: not page.strips.runner.is_busy)
    plot, start = shown(page), centres(layer, plots.crs())
    place, before = page.view.strip.placement, outline_on_screen(page)
    _, _, _, width, length = feature(plots, plot).geometry().orientedMinimumBoundingBox()
    width, length = sorted((width, length))
    middle = [
        (place.length - length) / 2,
        (place.length + length) / 2,
        (place.width - width) / 2,
        (place.width + width) / 2,
    ]
    assert before == pytest.approx(middle, abs=0.05)

    def distances():
        now = centres(layer, plots.crs())
        return {one: round(now[one].distance(start[one]), 3) for one in start if now[one].distance(start[one]) > 1e-6}

    press(*[Key.Key_Right] * 8, *[Key.Key_Up] * 5, held=SHIFT)
    click(page.controls.buttons["plot up"])
    assert distances() == pytest.approx({plot: 0.5}, abs=0.002)
    moves = [after - was for after, was in zip(outline_on_screen(page), before)]
    assert moves == pytest.approx([0.4, 0.4, -0.3, -0.3], abs=0.05)
    press(*[Key.Key_Z] * 14, held=CTRL)
    assert distances() == {} and outline_on_screen(page) == before

    press(Key.Key_Down, held=CTRL)
    rows = by_id(layer, "row")
    assert distances() == {one: 0.05 for one in rows if rows[one] == rows[plot]} and 1 < len(distances()) < 48
    press(Key.Key_Z, held=CTRL)
    assert distances() == {}


def test_the_pictures_show_the_ground_under_the_outline(page, plots, files):
    """Against QGIS's own reading of the raster, so that a turned, mirrored or misplaced picture fails."""
    press(*[Key.Key_Right] * 11)
    place, raster = pictures(page).placement, QgsRasterLayer(files["picture"])
    image, box = page.view.grab().toImage(), page.view.boxes()[Path(files["picture"]).name[:10]]
    seen, true = [], []
    for across, down in ((across / 30, down / 20) for across in range(1, 30) for down in range(5, 20)):
        colour = image.pixelColor((box.topLeft() + QPointF(across * box.width(), down * box.height())).toPoint())
        if colour.blue() <= colour.green():  # not the outline
            point = QgsGeometry.fromWkt("POINT({} {})".format(*place.top_left))
            point.translate(*place.shift(across * place.length, down * place.width))
            seen.append(colour.red())
            true.append(raster.dataProvider().sample(point.asPoint(), 3)[0])
    seen, true = ([value - sum(values) / len(values) for value in values] for values in (seen, true))
    assert sum(a * b for a, b in zip(seen, true)) / math.hypot(*seen) / math.hypot(*true) > 0.85


def test_typed_scores(dock, page, plots):
    ids, before = column(plots, "plot_id"), column(plots, "rust")
    type_score("4")
    assert "Choose the column" in page.message.text()
    press(Key.Key_Escape)
    assert [page.controls.score_column.findText(name) for name in ("fid", "plot_id", "row")] == [-1] * 3
    pick(page.controls.score_column, "rust")
    type_score("6,5")
    type_score("2.25")
    assert column(plots, "rust") == [6.5, 2.25, *before[2:]] and shown(page) == ids[2]
    press(Key.Key_Z, held=CTRL)
    assert column(plots, "rust") == [6.5, *before[1:]] and shown(page) == ids[1]

    press(Key.Key_3, Key.Key_Right)
    assert shown(page) == ids[1] and "Press Enter to record the score 3" in page.message.text()
    press(Key.Key_Escape)
    pick(page.controls.score_column, "block")
    for text, problem in (("2,5", "only whole numbers"), ("7..", "not a number"), ("99999999999", "too large")):
        type_score(text)
        assert problem in page.message.text() and plots.undoStack().index() == 1
    type_score("9")
    assert by_id(plots, "block")[ids[1]] == 9


def test_a_shapefile_takes_decisions_and_a_new_score_column(dock, page, plots, tmp_path):
    layer = copy_of(plots, output=str(tmp_path / "plots.shp"))
    review(dock, layer)

    def name_it():
        QApplication.activeModalWidget().setTextValue("mildew")
        QApplication.activeModalWidget().accept()

    QTimer.singleShot(200, name_it)
    click(page.controls.buttons["new column"])
    iface.mainWindow().activateWindow()
    wait_until(page.view.hasFocus, 5)
    type_score("0.12345678")
    assert "would round" in page.message.text()
    type_score("3,5")
    press(Key.Key_X)
    click(page.controls.buttons["save"])
    saved = QgsVectorLayer(layer.source())
    assert (column(saved, "mildew")[:2], column(saved, "review")[:2]) == ([3.5, None], [None, "excluded"])


def test_layers_that_cannot_take_a_decision(page, plots):
    first = shown(page)
    plots.setReadOnly(True)
    press(Key.Key_A)
    assert "'plots' is read-only" in page.message.text() and shown(page) == first
    plots.setReadOnly(False)
    fill(plots, "Review", QMetaType.Type.QString, {first: "ask Maria"})
    press(Key.Key_A)
    assert "Rename that column" in page.message.text() and by_id(plots, "Review")[first] == "ask Maria"


def test_pictures_are_never_of_another_place_or_other_flights(dock, page, plots, files):
    old, flights = pictures(page), dock.trial.flights.currentLayer()
    assert len(old.pictures) == 4
    here, far = (feature(plots, one) for one in (shown(page), column(plots, "plot_id")[-1]))
    plots.startEditing()
    plots.changeGeometry(here.id(), far.geometry())
    QTest.qWait(20)
    assert page.view.strip is None
    centre = far.geometry().centroid().asPoint()
    assert pictures(page).placement.locate(centre.x(), centre.y()) == pytest.approx((0.5, 0.5), abs=0.01)

    flights.setSubsetString("\"date\" = '2026-04-24'")
    QTest.qWait(20)
    assert page.view.strip is None and [one.date for one in pictures(page).pictures] == ["2026-04-24"]

    plots.changeGeometry(here.id(), QgsGeometry())
    wait_until(lambda: "no usable outline" in page.view.note, 60)
    press(Key.Key_Z, held=CTRL)
    assert pictures(page)


def test_preparing_can_be_cancelled_and_failures_are_explained(dock, page, tmp_path):
    wait_until(lambda: page.strips.runner.is_busy, 5)
    assert page.check_button.isEnabled() and not dock.runner.is_busy
    click(page.strips.runner.cancel_button)
    wait_until(page.resume_button.isVisible, 5)
    press(Key.Key_Right)
    QTest.qWait(300)
    assert not page.strips.runner.is_busy
    click(page.resume_button)
    assert pictures(page)

    (tmp_path / "lost.csv").write_text("date,path,bands\n2026-06-05,lost.tif,red\n")
    add(QgsVectorLayer(str(tmp_path / "lost.csv"), "lost"))
    assert page.view.strip is None
    wait_until(page.resume_button.isVisible, 60)
    assert "There is no file at" in page.strips.runner.message.text()


def test_it_follows_selections_deletions_and_the_layers_removal(dock, page, plots):
    ids = column(plots, "plot_id")
    plots.selectByIds([feature(plots, ids[17]).id()])
    wait_until(lambda: shown(page) == ids[17], 2)
    plots.startEditing()
    plots.deleteSelectedFeatures()
    wait_until(lambda: "of 47" in page.summary.place.text(), 2)
    plots.rollBack()
    plots.selectByIds([feature(plots, one).id() for one in ids[4:6]])
    dock.trial.selected_only.click()
    assert walk(page, 3) == [ids[4], ids[5], ids[5]] and page.message.text() == "This is the last plot."

    wait_until(lambda: page.strips.runner.is_busy, 5)
    items = len(iface.mapCanvas().scene().items())
    QgsProject.instance().removeMapLayer(plots)
    press(Key.Key_A, Key.Key_Right)
    assert page.view.note == "Choose the plots above." and len(iface.mapCanvas().scene().items()) == items - 1
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks(), 2)


def test_closing_down_leaves_nothing(page):
    wait_until(lambda: page.strips.runner.is_busy, 5)
    items = len(iface.mapCanvas().scene().items())
    page.close_down()
    QTest.qWait(300)
    assert len(iface.mapCanvas().scene().items()) == items - 1
    assert not QgsApplication.taskManager().countActiveTasks()


def test_check_plots_puts_a_misplaced_plot_first(dock, page, plots):
    misplaced = feature(plots, column(plots, "plot_id")[20])
    outline = misplaced.geometry()
    outline.translate(0.8, 0.8)
    plots.startEditing()
    plots.changeGeometry(misplaced.id(), outline)
    click(page.check_button)
    wait_until(lambda: not dock.runner.is_busy)
    checked = dock.trial.plots.currentLayer()
    assert checked.name() == "Checked plots" and page.order.currentText() == "concern"
    concern = by_id(checked, "concern")
    assert concern[shown(page)] == max(concern.values()) and misplaced["plot_id"] in walk(page, 5)


def explanation(path, plots, plot_id, trait="rust", highest=9):
    """A map that is 1 in every plot, but for 9 in the north-east quarter of one."""
    extent, outline = plots.extent(), feature(plots, plot_id).geometry()
    centre = outline.centroid().asPoint()
    quarter = outline.intersection(QgsGeometry.fromRect(QgsRectangle(centre, centre.project(20, 45))))
    raster = gdal.GetDriverByName("GTiff").Create(
        str(path), int(extent.width() / 0.05), int(extent.height() / 0.05), 1, gdal.GDT_Float32
    )
    raster.SetGeoTransform((extent.xMinimum(), 0.05, 0, extent.yMaximum(), 0, -0.05))
    raster.SetProjection(plots.crs().toWkt())
    raster.SetMetadata({"PLOTSCORE_RESULT": "explanation", "LOWEST": "1.0", "HIGHEST": str(highest)})
    band = raster.GetRasterBand(1)
    band.SetDescription(trait)
    band.SetNoDataValue(math.nan)
    band.Fill(math.nan)
    gdal.Rasterize(raster, plots.source(), burnValues=[1])
    gdal.Rasterize(raster, geojson(quarter, plots.crs()), burnValues=[9])
    del band, raster
    return QgsRasterLayer(str(path), path.stem), quarter


def geojson(geometry, crs):
    named = f'"crs": {{"type": "name", "properties": {{"name": "{crs.authid()}"}}}}'
    return f'{{"type": "Feature", {named}, "properties": {{}}, "geometry": {geometry.asJson()}}}'


def tinted(page, crs, ground_crs):
    """The points of the first picture that E changes, on the ground, and the most blue that it adds."""
    box, place = next(iter(page.view.boxes().values())), page.view.strip.placement
    plain = page.view.grab().toImage()
    press(Key.Key_E)
    explained = page.view.grab().toImage()
    press(Key.Key_E)
    assert page.view.grab().toImage() == plain
    to_ground, points, most = QgsCoordinateTransform(crs, ground_crs, QgsProject.instance()), [], 0
    for x in range(int(box.left()), int(box.right())):
        for y in range(int(box.top()), int(box.bottom())):
            most = max(most, added := explained.pixelColor(x, y).blue() - plain.pixelColor(x, y).blue())
            if added > 50:
                right, down = (x + 0.5 - box.left()) / box.width(), (y + 0.5 - box.top()) / box.height()
                east, north = place.shift(right * place.length, down * place.width)
                points.append(to_ground.transform(place.top_left[0] + east, place.top_left[1] + north))
    return points, most


def test_an_explanation_tints_the_ground_where_it_is_high(dock, page, plots, tmp_path):
    button = page.controls.buttons["explain"]
    press(Key.Key_E)
    assert "Explain a model" in page.message.text() and not button.isVisible()
    rust, quarter = explanation(tmp_path / "rust.tif", plots, shown(page))
    add(rust)
    wait_until(button.isVisible, 2)
    for layer in (plots, copy_of(plots, QgsCoordinateReferenceSystem("EPSG:4326"))):
        review(dock, layer)
        pictures(page)
        wait_until(lambda: not page.strips.runner.is_busy)
        QTest.qWait(20)
        points, strongest = tinted(page, layer.crs(), plots.crs())
        assert QgsGeometry.fromMultiPointXY(points).convexHull().hausdorffDistance(quarter) < 0.2

    # The same values are paler on a longer scale. The newer file is taken, whichever was opened first.
    mildew = add(explanation(tmp_path / "mildew.tif", plots, shown(page), "mildew", highest=17)[0])
    explanation(tmp_path / "old.tif", plots, shown(page), "old")
    os.utime(tmp_path / "old.tif", (0, 1))
    old = add(QgsRasterLayer(str(tmp_path / "old.tif"), "old"))
    QTest.qWait(20)
    assert tinted(page, layer.crs(), plots.crs())[1] == pytest.approx(strongest / 2, rel=0.1)
    click(button)
    press(Key.Key_Right)
    assert button.isChecked() and page.view.overlay.trait == "mildew"
    QgsProject.instance().removeMapLayer(mildew)
    wait_until(lambda: page.view.overlay.trait == "rust", 2)
    click(button)
    QgsProject.instance().removeMapLayers([rust.id(), old.id()])
    wait_until(lambda: not button.isVisible(), 2)


def test_a_result_raster_is_not_taken_for_a_flight(dock, files, plots, tmp_path):
    add(explanation(tmp_path / "rust.tif", plots, column(plots, "plot_id")[0])[0])
    assert dock.trial.flights.currentLayer() is None and not dock.trial.is_complete
    flight = add(QgsRasterLayer(files["picture"], "flight"))
    add(QgsRasterLayer(str(tmp_path / "rust.tif"), "again"))
    assert dock.trial.flights.currentLayer() is flight and dock.trial.flights.count() == 1


def test_after_training_plots_are_coloured_and_queued_by_uncertainty_and_error(dock, page, plots):
    lesson = {"TARGET": "rust", "GROUP": "genotype", "ARCHITECTURE": "Baseline", "MODEL": TEMPORARY}
    processing.runAndLoadResults("plotscore:trainmodel", {**dock.trial.parameters(), **lesson, "OUTPUT": loaded()})
    colours = dock.scoring.colours
    wait_until(lambda: colours.column.currentField() == "score", 5)
    scored = colours.layer.currentLayer()
    assert dock.trial.plots.currentLayer() is plots
    page.order.setCurrentIndex(page.order.findText(f"score_uncertainty, in '{scored.name()}'") - 1)
    QTest.keyClick(page.order, Key.Key_Down)
    assert dock.trial.plots.currentLayer() is scored and page.order.currentText() == "score_uncertainty"
    for name in ("score_uncertainty", "score_error"):
        pick(page.order, name)
        values = by_id(scored, name)
        assert name in page.summary.details.text()
        assert [values[one] for one in walk(page, 4)] == sorted(filter(None, values.values()), reverse=True)[:4]
        pick(colours.column, name)
        ranked = sorted(pair for pair in zip(column(scored, name), fills(scored)) if pair[0] is not None)
        assert (ranked[0][1], ranked[-1][1]) == ("#440154", "#fde725")
