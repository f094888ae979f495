import processing
import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

from driving import TEMPORARY, column, fills, loaded, run


def layer_of(plots, kind, shapes):
    layer = QgsVectorLayer(f"{kind}?crs={plots.crs().authid()}&field=name:string", kind, "memory")
    for number, shape in enumerate(shapes):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(shape.coerceToType(layer.wkbType(), 182)[0])
        feature.setAttributes([f"00{number}"])
        layer.dataProvider().addFeature(feature)
    return QgsProject.instance().addMapLayer(layer)


def shapes(layer):
    return [feature.geometry() for feature in layer.getFeatures()]


def test_detect_twice_and_from_a_selected_outline(files, plots):
    outline = QgsGeometry.unaryUnion(shapes(plots)).convexHull().buffer(1, 2)
    area = layer_of(plots, "Polygon", [outline, shapes(plots)[0]])
    area.selectByIds([1])
    for _ in range(2):
        source = QgsProcessingFeatureSourceDefinition(area.id(), True)
        done = run("detectplots", AREA=source, FLIGHTS=files["flights"], FIRST_CORNER="South-west", OUTPUT=TEMPORARY)
        assert (done.results["ROW_COUNT"], done.results["COL_COUNT"]) == (4, 12)
        assert all(true.contains(found.centroid()) for true, found in zip(shapes(plots), shapes(done.layer())))


@pytest.mark.parametrize("kind", ["Polygon", "MultiPolygonZ"])
def test_align_keeps_attributes_type_and_elevation(files, plots, kind):
    moved = shapes(plots)
    for shape in moved:
        shape.translate(0.4, 0.8)
    start = layer_of(plots, kind, moved)
    done = run("alignplots", PLOTS=start, FLIGHTS=files["flights"], OUTPUT=TEMPORARY)
    layer = done.layer()
    assert layer.fields().names() == ["name", "shift_m", "flag"] and column(layer, "name") == column(start, "name")
    assert max(true.centroid().distance(found.centroid()) for true, found in zip(shapes(plots), shapes(layer))) < 0.35
    assert shapes(layer)[0].wkbType() == start.wkbType()
    assert kind == "Polygon" or shapes(layer)[0].vertexAt(2).z() == 182


def test_checked_plots_arrive_coloured_by_concern(files, plots):
    start = layer_of(plots, "Polygon", [*shapes(plots), shapes(plots)[5]])
    processing.runAndLoadResults(
        "plotscore:checkplots", {"PLOTS": start, "FLIGHTS": files["flights"], "OUTPUT": loaded()}
    )
    (layer,) = QgsProject.instance().mapLayersByName("Checked plots")
    assert "overlaps" in column(layer, "flag")[-1] and fills(layer)[-1] != fills(layer)[0]


def test_excluded_plots_stay_out_of_training(files, plots):
    reviewed = processing.run(
        "native:fieldcalculator",
        {
            "INPUT": plots,
            "FIELD_NAME": "review",
            "FIELD_TYPE": 2,
            "FORMULA": "if(\"row\" = 1, 'excluded', NULL)",
            "OUTPUT": TEMPORARY,
        },
    )["OUTPUT"]
    training = {"TARGET": "rust", "GROUP": "genotype", "ARCHITECTURE": "Baseline", "MODEL": TEMPORARY}
    done = run("trainmodel", PLOTS=reviewed, FLIGHTS=files["flights"], **training, OUTPUT=TEMPORARY)
    sources = column(done.layer(), "source")
    assert "held-out" not in sources[:12] and "held-out" in sources[12:]
