"""Results keep every feature and attribute of the user's layer, whatever it holds."""

import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsVectorFileWriter, QgsVectorLayer

from driving import TEMPORARY, column, run


def memory_layer(plots, fields, rows, kind="Polygon"):
    layer = QgsVectorLayer(
        f"{kind}?crs={plots.crs().authid()}&" + "&".join(f"field={one}" for one in fields), "mine", "memory"
    )
    for plot, row in zip(plots.getFeatures(), rows):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(plot.geometry())
        feature.setAttributes(row)
        assert layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer)


def test_clashing_columns_move_aside_and_flags_accumulate(files, plots):
    mine = memory_layer(
        plots, ["NDVI_mean:string", "Date:string", "flag:string"], [["a", "b", "hail"], ["c", "d", None]]
    )
    mine.dataProvider().changeGeometryValues({1: QgsGeometry()})
    done = run("plotindices", PLOTS=mine, RASTERS=[files["picture"]], OUTPUT=TEMPORARY)
    layer = done.layer()
    assert layer.fields().names() == ["NDVI_mean_1", "Date_1", "date", "ndvi_mean", "cover", "valid", "flag"]
    assert column(layer, "NDVI_mean_1") == ["a", "c"] and column(layer, "flag") == ["hail; no outline", None]
    assert column(layer, "ndvi_mean")[0] is None
    assert "Your column 'NDVI_mean' is called 'NDVI_mean_1'" in done.log


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "xlsx"])
def test_long_results_lose_no_row_or_column_in_any_format(files, plots, tmp_path, suffix):
    output = str(tmp_path / f"out.{suffix}")
    run(
        "plotindices",
        PLOTS=plots,
        FLIGHTS=files["flights"],
        INDICES=["RedEdge"],
        STATISTICS="Mean, MEDIAN",
        OUTPUT=output,
    )
    layer = QgsVectorLayer(output)
    assert layer.featureCount() == 48 * 4
    mean, median = (column(layer, name) for name in layer.fields().names() if name.startswith("rededge"))
    assert mean != median and all(0 < float(value) < 1 for value in mean)


def test_unsaved_edits_invalid_and_curved_polygons(files, plots):
    mine = memory_layer(plots, [], [[]] * 3, "CurvePolygonZ")
    corners = next(plots.getFeatures()).geometry().asPolygon()[0]
    x, y = next(plots.getFeatures()).geometry().centroid().asPoint()
    mine.startEditing()
    mine.changeGeometry(2, QgsGeometry.fromPolygonXY([[corners[number] for number in (0, 2, 1, 3, 0)]]))
    mine.changeGeometry(
        3, QgsGeometry.fromWkt(f"CURVEPOLYGON Z(CIRCULARSTRING Z({x - 0.5} {y} 1, {x + 0.5} {y} 1, {x - 0.5} {y} 1))")
    )
    for _ in range(2):
        done = run("plotindices", PLOTS=mine, RASTERS=[files["picture"]], OUTPUT=TEMPORARY)
        whole, bow_tie, circle = column(done.layer(), "ndvi_mean")
        assert column(done.layer(), "flag") == [None, "invalid outline, repaired", None]
        assert bow_tie == whole and circle == pytest.approx(whole, abs=0.08)
    mine.rollBack()


def test_a_flights_table_in_excel_or_with_unsaved_edits(files, plots, tmp_path):
    flights = QgsProject.instance().addMapLayer(QgsVectorLayer(files["flights"], "flights"))
    flights.startEditing()
    flights.deleteFeatures([1, 2])
    done = run("plotindices", PLOTS=plots, FLIGHTS=flights, OUTPUT=TEMPORARY)
    assert done.layer().featureCount() == 48 * 3
    for feature in flights.getFeatures():
        flights.changeAttributeValue(feature.id(), 1, files["flights"].replace("flights.csv", feature["path"]))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "XLSX"
    QgsVectorFileWriter.writeAsVectorFormatV3(
        flights, str(tmp_path / "flights.xlsx"), flights.transformContext(), options
    )
    flights.rollBack()
    done = run("plotindices", PLOTS=plots, FLIGHTS=str(tmp_path / "flights.xlsx"), OUTPUT=TEMPORARY)
    assert done.layer().featureCount() == 48 * 3
