"""An output harms no other layer and no input, and a fault while it is written leaves the earlier file as it was."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from disk import files_in, full_disk
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from driving import TEMPORARY, column, failure, loaded, run
from plotscore.core.errors import PlotScoreError
from plotscore.processing_provider.call import Call
from plotscore.processing_provider.job_runner import Cancelled
from plotscore.processing_provider.output import write_output


def write(destination, count, cancel_at=None):
    """Write so many numbered triangles, as an algorithm would."""
    feedback, fields = QgsProcessingFeedback(), QgsFields()
    fields.append(QgsField("note", QMetaType.Type.QString))
    fields.append(QgsField("number", QMetaType.Type.Int))

    def rows():
        for number in range(count):
            if number == cancel_at:
                feedback.cancel()
            yield (
                QgsGeometry.fromWkt(f"POLYGON(({number} 0, {number} 1, -1 1, {number} 0))"),
                [f"é {number**9}", number],
            )

    destination = str(destination) if isinstance(destination, Path) else destination
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("plotscore:checkplots")
    call = Call(algorithm, {"OUTPUT": destination}, QgsProcessingContext(), feedback)
    return write_output(call, fields, Qgis.WkbType.Polygon, QgsCoordinateReferenceSystem("EPSG:32632"), rows())


def add_layer(layer, path, name):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerName = name
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    assert not QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), layer.transformContext(), options)[0]


def rows_by_layer(path):
    layers = QgsProviderRegistry.instance().querySublayers(str(path))
    return {one.name(): len(list(QgsVectorLayer(one.uri()).getFeatures())) for one in layers}


def table_of(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


@pytest.fixture
def package(plots, tmp_path):
    for name in ("boundaries", "essai été"):
        add_layer(plots, tmp_path / "essai été.gpkg", name)
    return tmp_path / "essai été.gpkg"


THEIRS = {"boundaries": 48, "essai été": 48}


def test_a_geopackage_keeps_its_other_layers_even_while_one_is_edited(files, plots, package):
    theirs = QgsVectorLayer(f"{package}|layername=boundaries")
    assert theirs.startEditing() and theirs.deleteFeature(1)
    done = run("plotindices", PLOTS=plots, RASTERS=[files["picture"]], OUTPUT=loaded(package))
    assert all(column(done.layer(), "ndvi_mean")) and "other layers there are kept" in done.log
    assert done.context.layerToLoadOnCompletionDetails(done.results["OUTPUT"]).postProcessor()
    assert write(package, 5) == done.results["OUTPUT"]
    write(table_of(package, "more"), 7)
    assert theirs.commitChanges()
    assert rows_by_layer(package) == {**THEIRS, "boundaries": 47, "essai été_1": 5, "more": 7}


@pytest.mark.parametrize("opened", ["", "|layername=boundaries", "|layername=boundaries|option:LIST_ALL_TABLES=AUTO"])
def test_a_result_can_be_read_at_once_from_a_geopackage_that_is_open(package, opened):
    layers = [QgsVectorLayer(f"{package}{opened}")]
    for count, name in enumerate(("first", "second", "first", "first"), 1):
        assert all(column(layer, "fid") for layer in layers)
        layers.append(QgsVectorLayer(write(table_of(package, name), count)))
        assert column(layers[-1], "number") == list(range(count))


def test_a_result_that_is_open_can_be_replaced(tmp_path):
    layers = []
    for count in (1, 2, 3):
        layers.append(QgsVectorLayer(write(tmp_path / "scores.gpkg", count)))
        assert column(layers[-1], "number") == list(range(count)) and layers[-1].featureCount() == count


def test_a_temporary_output_is_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert write(loaded(), 1) != write(TEMPORARY, 1) and not files_in(tmp_path)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "xlsx", "geojson"])
def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, suffix):
    path = tmp_path / f"résultat 1.{suffix}"
    write(path, 3)
    earlier = files_in(tmp_path)
    with pytest.raises(Cancelled):
        write(path, 50, cancel_at=40)
    write(whole := tmp_path / "whole" / path.name, 2000)
    size = whole.stat().st_size
    shutil.rmtree(whole.parent)
    # A GeoPackage needs no room for its spatial index to be whole.
    for room in [size // 2] if suffix == "gpkg" else [size // 2, size - 20]:
        with pytest.raises(PlotScoreError, match="disk"), full_disk(room):
            write(path, 2000)
        assert set(files_in(tmp_path)) == set(earlier) and list(rows_by_layer(path).values()) == [3]
    assert suffix == "gpkg" or files_in(tmp_path) == earlier
    assert write(path, 4) == str(path) and column(QgsVectorLayer(str(path)), "note")[:2] == ["é 0", "é 1"]
    assert list(rows_by_layer(path).values()) == [4]


def test_a_geopackage_that_another_program_has_locked_is_left_alone(package):
    code = "import sqlite3, sys; held = sqlite3.connect(sys.argv[1]); held.execute('BEGIN IMMEDIATE'); print(); input()"
    python = Path(sys.prefix, "bin", "python")
    with subprocess.Popen([python, "-uc", code, package], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(PlotScoreError, match=r"(?s)open in another program.*locked"):
            write(table_of(package, "boundaries"), 5)
        other.communicate(b"\n")
    assert rows_by_layer(package) == THEIRS


def test_no_output_takes_the_place_of_an_input_or_of_another_output(files, plots, package, tmp_path):
    model, book = shutil.copy(files["Baseline"], tmp_path), shutil.copy(files["flights"], tmp_path / "book.csv")
    (tmp_path / "link.csv").symlink_to(book)
    earlier, trial = files_in(tmp_path), {"PLOTS": plots, "FLIGHTS": files["flights"]}
    lesson = {**trial, "TARGET": "rust", "MODEL": TEMPORARY, "OUTPUT": TEMPORARY}
    for message, name, parameters in [
        ("holds the plots", "checkplots", {**trial, "OUTPUT": files["plots"]}),
        ("holds the plots", "checkplots", {**trial, "OUTPUT": files["plots"].removesuffix(".gpkg")}),
        ("holds the plots", "checkplots", {**trial, "PLOTS": str(package), "OUTPUT": table_of(package, "Boundaries")}),
        ("holds the flights", "alignflights", {**trial, "OUTPUT": files["flights"]}),
        ("holds the rasters", "indexraster", {"RASTERS": [files["picture"]], "OUTPUT": files["picture"]}),
        ("holds the model", "explainmodel", {**trial, "MODEL": model, "MAP": TEMPORARY, "REPORT": model}),
        ("holds the base model", "trainmodel", {**lesson, "BASE_MODEL": model, "MODEL": model}),
        ("field book", "joinfieldbook", {"PLOTS": plots, "FIELD_BOOK": str(book), "OUTPUT": f"{tmp_path}/link.csv"}),
        ("is no .html file", "trainmodel", {**lesson, "REPORT": files["picture"]}),
        ("same file", "trainmodel", {**lesson, "REPORT": f"{tmp_path}/a.csv", "OUTPUT": f"{tmp_path}/a.csv"}),
    ]:
        assert message in failure(name, **parameters)
    assert files_in(tmp_path) == earlier
