import statistics

import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QCoreApplication, QDate, QEvent, QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface, loadPlugin, plugins, startPlugin, unloadPlugin

from driving import TEMPORARY, click, colours_on_screen, column, failure, fills, loaded, pick, run, wait_until

DAYS = [0, 10, 30, 35, 55]
HUMP = [0.2, 0.4, 0.9, 0.7, 0.3]
LINES = ["=1+1", "007", "<b>Ü"]
START = QDate(2026, 5, 1)


def value(plot, flight):
    return None if (plot, flight) == (2, 4) else HUMP[flight] + plot / 100


def long_layer():
    """Nine plots of three lines, in order of date. Plot 2 lacks the last flight, and plot 9 is excluded."""
    fields = "plot_id:integer genotype:string review:string date:date ndvi_mean:double cover:double flag:string"
    layer = QgsVectorLayer("Polygon?crs=EPSG:32614&field=" + "&field=".join(fields.split()), "long", "memory")
    for flight, day in enumerate(DAYS):
        for plot in range(1, 10):
            feature, ndvi = QgsFeature(layer.fields()), value(plot, flight)
            feature.setGeometry(QgsGeometry.fromRect(QgsRectangle(5e5 + 2 * plot, 4e6, 5e5 + 2 * plot + 1.5, 4e6 + 5)))
            own = [plot, LINES[plot % 3], "excluded" if plot == 9 else None]
            feature.setAttributes([*own, START.addDays(day), ndvi, flight / 5, None if ndvi else "no imagery"])
            layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    return QgsProject.instance().addMapLayer(layer)


@pytest.fixture
def page(dock):
    before = dock.tabs.currentIndex()
    iface.mainWindow().activateWindow()
    dock.tabs.setCurrentIndex([dock.tabs.tabText(at) for at in range(dock.tabs.count())].index("Season"))
    yield dock.season
    if plugins["plotscore"].dock is dock:
        dock.tabs.setCurrentIndex(before)


@pytest.fixture
def layer(page):
    layer = long_layer()
    wait_until(lambda: page.series.dates, 5)
    colours_on_screen(layer)
    return layer


def outlined():
    """The number of outlines in each rubber band on the canvas."""
    bands = [item for item in iface.mapCanvas().scene().items() if isinstance(item, QgsRubberBand)]
    return sorted({band.size() for band in bands if band.numberOfVertices()})


def drawn(layer):
    rows = zip(column(layer, "date"), column(layer, "plot_id"), fills(layer))
    return {(START.daysTo(date), plot): colour for date, plot, colour in rows if colour}


@pytest.mark.parametrize(("file", "stem"), [("out.gpkg", "ndvi_mean"), ("out.shp", "ndvi")])
def test_season_traits_has_a_row_per_plot(file, stem, tmp_path):
    parameters = {"PLOTS": long_layer(), "ID": "plot_id", "TRAITS": ["ndvi_mean"], "THRESHOLD": 0.5}
    processing.runAndLoadResults("plotscore:seasontraits", {**parameters, "OUTPUT": loaded(tmp_path / file)})
    (result,) = [one for one in QgsProject.instance().mapLayers().values() if one.name() != "long"]
    areas = [None if plot in (2, 9) else pytest.approx(30 + 0.55 * plot) for plot in range(1, 10)]
    assert column(result, f"{stem}_auc") == areas and column(result, "genotype")[:3] == ["007", "<b>Ü", "=1+1"]
    assert column(result, "ndvi_pkdat" if stem == "ndvi" else "ndvi_mean_peak_date")[0] == QDate(2026, 5, 31)
    assert not {"date", "cover", "ndvi_mean"} & set(result.fields().names()) and len(set(fills(result))) > 3
    assert "no imagery (2026-06-25)" in column(result, "flag")[1] and column(result, "review")[8] == "excluded"
    assert [plot.geometry().boundingBox().xMinimum() - 5e5 for plot in result.getFeatures()] == list(range(2, 20, 2))


def test_a_plot_selected_alone_gets_no_smaller_area():
    layer = long_layer()
    layer.selectByExpression("plot_id = 2")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    done = run("seasontraits", PLOTS=selected, ID="plot_id", TRAITS=["ndvi_mean"], OUTPUT=TEMPORARY)
    assert column(done.layer(), "ndvi_mean_auc") == [None]


def test_a_typed_table_of_scores(tmp_path):
    (tmp_path / "scores.csv").write_text("Plot,Scored,rust,note\n007,20/05/2026,1,\n007,3/6/2026,5,wet\n")
    parameters = {"PLOTS": str(tmp_path / "scores.csv"), "ID": "Plot", "TRAITS": "rust", "OUTPUT": TEMPORARY}
    assert "choose the column of dates" in failure("seasontraits", **parameters)
    done = run("seasontraits", **parameters, DATE_FIELD="Scored")
    assert [column(done.layer(), name) for name in ("Plot", "note", "rust_auc")] == [["007"], ["wet"], [42]]


def test_a_plot_is_chosen_from_the_list_by_selecting_or_by_clicking(page, layer):
    style = layer.renderer().dump()
    pick(page.plots, "3 · =1+1")
    curves = page.chart.curves
    assert list(curves.plot.values()) == [value(3, flight) for flight in range(5)]
    assert [one["2026-05-01"] for one in curves.replicates] == [value(6, 0)] and outlined() == [1, 2]
    assert curves.trial["2026-05-31"].median == pytest.approx(statistics.median(value(at, 2) for at in range(1, 9)))
    dot = page.chart.grab().toImage().pixelColor(page.chart.place("2026-05-11", value(3, 1)).toPoint())
    assert dot.name() == "#d55e00"

    layer.selectByIds([5])
    wait_until(lambda: page.plot.name == "5", 5)
    canvas = iface.mapCanvas()
    tool = canvas.mapTool()
    click(page.picker)
    at = canvas.getCoordinateTransform().transform(layer.getFeature(7).geometry().centroid().asPoint())
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(int(at.x()), int(at.y())))
    assert (page.plot.name, page.lines.currentText()) == ("7", "007")
    click(page.picker)
    assert canvas.mapTool() is tool and layer.selectedFeatureIds() == [5] and layer.renderer().dump() == style


def test_stepping_keeps_one_scale_unless_asked(page, layer):
    pick(page.plots, "2 · <b>Ü")
    QTest.keyClick(page.chart, Qt.Key.Key_Home)
    first = drawn(layer)
    click(page.stepper.later)
    QTest.keyClick(page.stepper.slider, Qt.Key.Key_Right)
    peak = drawn(layer)
    assert set(first) == {(0, plot) for plot in range(1, 10)} and {day for day, _ in peak} == {30}
    assert (set(first.values()), set(peak.values())) == ({"#440154"}, {"#fde725"})
    assert colours_on_screen(layer)[0] == "#fde725"
    QTest.keyClick(page.stepper.one_scale, Qt.Key.Key_Space)
    assert (drawn(layer)[30, 1], drawn(layer)[30, 9]) == ("#440154", "#fde725")
    QTest.mouseClick(page.chart, Qt.MouseButton.LeftButton, pos=page.chart.place("2026-06-25", 0.5).toPoint())
    assert drawn(layer)[55, 2] == "#d9d9d9" and page.details.text().startswith("Plot 2: no value")


def test_it_follows_the_layer_and_leaves_nothing_behind(dock, page, layer):
    pick(page.lines, "007")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("ndvi_mean"), 0.05)
    wait_until(lambda: page.chart.curves.plot["2026-05-01"] == 0.05, 5)
    layer.rollBack()
    layer.setSubsetString("plot_id < 5")
    wait_until(lambda: outlined() == [1], 5)
    iface.mapCanvas().setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    assert abs(page.marks.bands[0].asGeometry().boundingBox().center().x() + 99) < 0.01

    click(page.picker)
    dock.hide()
    assert not outlined() and iface.mapCanvas().mapTool() is not page.picker.tool
    dock.show()
    assert outlined() == [1]
    QgsProject.instance().removeMapLayer(layer)
    QTest.keyClick(page.chart, Qt.Key.Key_Left)
    wait_until(lambda: not outlined() and page.measure_button.isVisible(), 5)


def test_from_plain_plots_to_a_season(dock, page, files, plots, tmp_path):
    QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights"))
    wait_until(lambda: page.series.lines, 5)
    line = page.lines.itemText(1)
    pick(page.lines, line)
    assert sum(band.size() for band in page.marks.bands) == column(plots, "genotype").count(line) > 1
    click(page.measure_button)
    wait_until(lambda: page.chart.isVisible() and not dock.runner.is_busy)
    assert page.trait.currentText() == "ndvi_mean" and len(page.chart.curves.plot) == 4
    view = iface.layerTreeView()
    entry = view.node2index(QgsProject.instance().layerTreeRoot().findLayer(page.layer.currentLayer()))
    assert view.isExpanded(entry) and view.isExpanded(view.model().index(0, 0, entry)), "the legend is hidden"
    plots.selectByIds([20])
    wait_until(lambda: page.plot.name == str(plots.getFeature(20)["plot_id"]), 5)

    traits = {"PLOTS": page.layer.currentLayer(), "ID": "plot_id", "TRAITS": ["ndvi_mean", "cover", "valid"]}
    for file in ("traits.gpkg", "traits.shp"):
        done = run("seasontraits", **traits, THRESHOLD=2, OUTPUT=str(tmp_path / file))
        assert column(done.layer(), "genotype") == column(plots, "genotype")


def test_unloading_clears_the_map(page, layer):
    pick(page.lines, "007")
    click(page.picker)
    tool = page.picker.tool
    assert outlined() and unloadPlugin("plotscore")
    assert not outlined() and iface.mapCanvas().mapTool() is not tool
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert loadPlugin("plotscore") and startPlugin("plotscore")
