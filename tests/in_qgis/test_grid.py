import math
import time

import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsDistanceArea,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

from driving import TEMPORARY, click, column, failure, pick, run, type_into, wait_until

BOX = [(500000, 5700000), (500020, 5700000), (500020, 5700017), (500000, 5700017)]
PIXELS = [QPoint(100, 480), QPoint(560, 460), QPoint(550, 100), QPoint(90, 120)]
LEFT = Qt.MouseButton.LeftButton


def corner_layer(points, save=True):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer("Point?crs=EPSG:32632", "corners", "memory"))
    if not save:
        layer.startEditing()
    for point in points:
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*point)))
        (layer.dataProvider() if save else layer).addFeature(feature)
    return layer


def rings(layer):
    return {one["plot_id"]: [(at.x(), at.y()) for at in one.geometry().vertices()][:4] for one in layer.getFeatures()}


def test_the_algorithm_runs_twice_in_the_background(tmp_path):
    sizes = {"ROWS": 3, "COLS": 5, "PLOT_LENGTH": 5, "PLOT_WIDTH": 3.6, "NUMBERING": "Serpentine by row"}
    for output in (TEMPORARY, str(tmp_path / "plots.gpkg")):
        done = run("creategrid", CORNERS=corner_layer(BOX), OUTPUT=output, **sizes)
        layer = done.layer()
        assert layer.crs().authid() == "EPSG:32632" and column(layer, "plot_id") == list(range(1, 16))
        assert (column(layer, "row")[5], column(layer, "col")[5]) == (2, 5)
        assert rings(layer)[6][0] == pytest.approx((500016.4, 5700006), abs=1e-6)


def test_unsaved_and_selected_corners_count_in_the_order_of_entry():
    layer = corner_layer([(0, 0), *BOX], save=False)
    layer.selectByExpression("$x > 0")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    done = run("creategrid", CORNERS=selected, ROWS=1, COLS=1, OUTPUT=TEMPORARY)
    layer.rollBack()
    assert rings(done.layer()) == {1: BOX}


def test_kept_border_plots_have_no_number():
    border = {"BORDER_COLS": 1, "KEEP_BORDER": True, "FIRST_NUMBER": 0}
    done = run("creategrid", CORNERS=corner_layer(BOX), ROWS=1, COLS=2, OUTPUT=TEMPORARY, **border)
    assert column(done.layer(), "plot_id") == [0, 1, None, None]


def test_crossed_corners_are_refused():
    crossed = corner_layer([BOX[at] for at in (0, 1, 3, 2)])
    assert "crosses itself" in failure("creategrid", CORNERS=crossed, ROWS=3, COLS=5, OUTPUT=TEMPORARY)


@pytest.fixture
def page(dock):
    """The Draw page with its tool in hand, over some 80 m of a field. Its settings are put back afterwards."""
    page, before = dock.grid, dock.tabs.currentIndex()
    dock.tabs.setCurrentIndex([dock.tabs.tabText(at) for at in range(dock.tabs.count())].index(page.TITLE))
    iface.newProject()  # or the welcome page hides the map
    look_at_the_field("EPSG:32632")
    iface.mainWindow().activateWindow()
    settings = page.design.parameters()
    click(page.corners_button)
    yield page
    for name, box in page.design.boxes.items():
        if isinstance(settings[name], str):
            box.setCurrentText(settings[name])
        else:
            box.setValue(box.minimum() if settings[name] is None else settings[name])
    dock.tabs.setCurrentIndex(before)


def look_at_the_field(authid):
    crs, project = QgsCoordinateReferenceSystem(authid), QgsProject.instance()
    project.setCrs(crs)
    to_map = QgsCoordinateTransform(QgsCoordinateReferenceSystem("EPSG:32632"), crs, project)
    iface.mapCanvas().setExtent(to_map.transformBoundingBox(QgsRectangle(500000, 5700000, 500080, 5700080)))
    QTest.qWait(100)


def move_to(pixel):
    QTest.mouseMove(iface.mapCanvas().viewport(), pixel)
    QTest.qWait(80)


def click_map(*pixels, button=LEFT):
    for pixel in pixels:
        QTest.mouseClick(iface.mapCanvas().viewport(), button, pos=pixel)
    QTest.qWait(30)


def press_key(key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(iface.mapCanvas(), key, modifier)
    QTest.qWait(30)


def enter(page, **settings):
    for name, value in settings.items():
        box = page.design.boxes[name]
        pick(box, value) if isinstance(value, str) else type_into(box.lineEdit(), str(value))
    QTest.qWait(30)


def on_map(pixel):
    point = iface.mapCanvas().getCoordinateTransform().toMapCoordinates(pixel)
    return point.x(), point.y()


def create(dock):
    click(dock.grid.create_button)
    wait_until(lambda: not dock.runner.is_busy)
    return dock.trial.plots.currentLayer()


@pytest.mark.parametrize("authid", ["EPSG:32632", "EPSG:4326", "EPSG:3857"])
def test_four_clicks_give_the_plots_of_the_preview(dock, page, authid):
    look_at_the_field(authid)
    enter(page, ROWS=4, COLS=6, PLOT_LENGTH=4, PLOT_WIDTH=1.5, NUMBERING="Serpentine by row", FIRST_NUMBER=101)
    click_map(*PIXELS[:3])
    move_to(PIXELS[3])
    assert len(page.preview.labelled) == 24 and not page.create_button.isEnabled()
    click_map(PIXELS[3])
    previewed, pixel = page.preview.layout.plots, iface.mapCanvas().mapUnitsPerPixel()
    assert math.dist(previewed[0].corners[0], on_map(PIXELS[0])) < pixel

    layer = create(dock)
    made = rings(layer)
    assert list(made) == list(range(101, 125)) and layer.crs().authid() == authid
    assert all(math.dist(*pair) < pixel / 100 for one in previewed for pair in zip(one.corners, made[one.plot_id]))
    earth = QgsDistanceArea()
    earth.setSourceCrs(layer.crs(), QgsProject.instance().transformContext())
    earth.setEllipsoid("EPSG:7030")
    assert [earth.measureArea(one.geometry()) for one in layer.getFeatures()] == pytest.approx([6] * 24, rel=0.003)
    assert layer.labelsEnabled() and layer.labeling().settings().fieldName == "plot_id"
    QTest.qWait(30)
    assert page.preview.layout is None and iface.mapCanvas().mapTool() is not page.tool


def test_corners_are_dragged_and_undone(page):
    click_map(*PIXELS)
    clicked, viewport, target = list(page.tool.corners), iface.mapCanvas().viewport(), QPoint(60, 520)
    move_to(PIXELS[0])
    QTest.mousePress(viewport, LEFT, pos=PIXELS[0] + QPoint(3, 3))
    move_to(target)
    QTest.mouseRelease(viewport, LEFT, pos=target)
    assert page.preview.layout.plots[0].corners[0] == pytest.approx(on_map(target), abs=1e-6)
    press_key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert page.tool.corners == clicked
    press_key(Qt.Key.Key_Backspace)
    click_map(target, button=Qt.MouseButton.RightButton)
    assert page.tool.corners == clicked[:2] and not page.create_button.isEnabled()
    press_key(Qt.Key.Key_Escape)
    assert page.tool.corners == []
    click(page.undo_button)
    assert page.tool.corners == clicked[:2]


def test_two_clicks_and_the_sizes_are_enough(dock, page):
    click_map(QPoint(100, 300), QPoint(400, 300))
    enter(page, ROWS=2, COLS=5, PLOT_LENGTH=5, PLOT_WIDTH=2, GAP=0, ALLEY=1, SIDE="Right")
    assert "The rows are 10.00 m long" in page.status.text()
    (x, y), extent = page.tool.corners[0], create(dock).extent()
    found = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
    assert found == pytest.approx((x, y - 11, x + 10, y), abs=1e-6)


def test_what_cannot_be_laid_out_is_explained_at_once(page):
    click_map(*(PIXELS[at] for at in (0, 1, 3, 2)))
    assert "crosses itself" in page.status.text() and not page.create_button.isEnabled()
    click(page.clear_button)
    click_map(*PIXELS)
    enter(page, PLOT_WIDTH=50)
    assert "plot width of 50 m" in page.status.text() and page.preview.layout is None


@pytest.mark.parametrize(("authid", "rotation"), [("EPSG:32632", 0), ("EPSG:4326", 30)])
def test_plot_one_is_painted_on_its_ground_when_the_map_changes(page, authid, rotation):
    canvas = iface.mapCanvas()
    click_map(*(QPoint(one.x() // 2 + 200, one.y() // 2 + 200) for one in PIXELS))
    inside = QgsPointXY(page.tool.corners[0][0] + 1.5, page.tool.corners[0][1] + 1.5)
    before = QgsProject.instance().crs()
    look_at_the_field(authid)
    canvas.setRotation(rotation)
    QTest.qWait(100)
    inside = QgsCoordinateTransform(before, QgsProject.instance().crs(), QgsProject.instance()).transform(inside)
    pixel = canvas.getCoordinateTransform().transform(inside)
    colour = QColor(canvas.viewport().grab().toImage().pixel(int(pixel.x()), int(pixel.y())))
    canvas.setRotation(0)
    assert colour.red() < 150 and colour.blue() > 240 and abs(colour.green() - 227) < 5


def test_a_preview_of_2000_plots_numbers_its_corners(page):
    enter(page, ROWS=40, COLS=50, GAP=0.2, ALLEY=0.3)
    click_map(*PIXELS)
    started = time.thread_time()
    for rows in range(31, 41):
        page.design.boxes["ROWS"].setValue(rows)
        wait_until(lambda rows=rows: len(page.preview.layout.plots) == rows * 50)
        iface.mapCanvas().viewport().repaint()
    seconds = (time.thread_time() - started) / 10
    print(f"Preview of 2,000 plots: {seconds * 1000:.0f} ms")
    assert {1, 50, 1951, 2000} <= {plot.plot_id for plot in page.preview.labelled}


def test_closing_down_leaves_nothing_on_the_map(dock):
    canvas = iface.mapCanvas()
    before = len(canvas.scene().items())
    page = type(dock.grid)(iface, dock.trial, dock.runner)
    page.corners_button.click()
    click_map(*PIXELS)
    assert canvas.mapTool() is page.tool and len(canvas.scene().items()) == before + 1
    page.close_down()
    assert canvas.mapTool() is not page.tool and len(canvas.scene().items()) == before
    page.deleteLater()
    QTest.qWait(30)
    look_at_the_field("EPSG:3857")  # no slot is left to hear this
