"""Writing an algorithm's output layer, so that a file gets the whole of it or stays as it was."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ..core.errors import PlotScoreError
from ..core.feedback import LOG
from ..core.files import staged_folder
from . import geopackage
from .call import Call
from .job_runner import Cancelled
from .overwriting import Place, destination_of, layer_destination
from .parameters import OUTPUT
from .worker_table import Column, field_for, geometry_from, split_geometry, value_in

Rows = Iterable[tuple[QgsGeometry, list[Any]]]

# Left beside a new shapefile, these would describe the old one.
_SHAPEFILE_EXTRAS = (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
_SPARE_BYTES = 65_536


def write_output(
    call: Call,
    fields: QgsFields,
    kind: Qgis.WkbType,
    crs: QgsCoordinateReferenceSystem,
    rows: Rows,
    output: str = OUTPUT,
) -> str:
    """Write each geometry with its attributes, and return where they went."""
    place, value = layer_destination(call, output), call.parameters.get(output)
    definition = value if isinstance(value, QgsProcessingOutputLayerDefinition) else None
    is_appended = definition is not None and definition.useRemapping()
    # Memory layers, databases, and rows added to an existing layer are left to QGIS.
    if place is None or is_appended or place.path.suffix.lower() == ".gdb" or (place.table and not place.is_package):
        sink, destination = call.algorithm.parameterAsSink(call.parameters, output, call.context, fields, kind, crs)
        if sink is None:
            raise PlotScoreError(call.algorithm.invalidSinkError(call.parameters, output))
        _fill(call, sink, fields, rows, destination)
        return str(destination)

    def write(path: Path, table: str) -> None:
        options = _options(call, path, table, definition.createOptions if definition is not None else {})
        writer = QgsVectorFileWriter.create(str(path), fields, kind, crs, call.context.transformContext(), options)
        try:
            if writer.hasError():
                raise _not_written(place.path, writer.errorMessage())
            count = _fill(call, writer, fields, rows, place.path)
        finally:
            sip.delete(writer)
        # A disk that fills while the file is being closed raises no error.
        if _rows_in(path, table if place.is_package else "") < count:
            raise _not_written(place.path, "some rows are missing from it")

    destination = _write_package(call, place, write) if place.is_package else _write_file(place.path, write)
    if definition is not None and definition.destinationProject is not None:
        name = definition.destinationName or call.algorithm.parameterDefinition(output).description()
        hint = QgsProcessingUtils.LayerHint.Vector
        details = QgsProcessingContext.LayerDetails(name, definition.destinationProject, output, hint)
        call.context.addLayerToLoadOnCompletion(destination, details)
    return destination


def write_table(call: Call, columns: Sequence[Column], crs: QgsCoordinateReferenceSystem | None = None) -> str:
    """Write columns of the worker's to OUTPUT, as polygons in `crs` if one of them is geometry."""
    shapes, columns = split_geometry(columns)
    fields = QgsFields()
    for column in columns:
        fields.append(field_for(column))
    rows = (
        (geometry_from(shapes[row]) if shapes else QgsGeometry(), [value_in(column, row) for column in columns])
        for row in range(len(columns[0]["values"]))
    )
    kind = Qgis.WkbType.NoGeometry if shapes is None else Qgis.WkbType.Polygon
    return write_output(call, fields, kind, QgsCoordinateReferenceSystem() if crs is None else crs, rows)


def goes_to_shapefile(call: Call, output: str = OUTPUT) -> bool:
    return destination_of(call, output).lower().endswith((".shp", ".dbf"))


def _write_package(call: Call, place: Place, write: Callable[[Path, str], None]) -> str:
    path, table = place.path, place.table or place.path.stem
    if not geopackage.exists(path):
        _write_file(path, lambda staged, _: write(staged, table))
        return f"{path}|layername={table}" if place.table else str(path)
    tables = geopackage.tables(path)
    table = place.table or geopackage.table_for_result(path.stem, tables)
    with geopackage.staged_table(path, table) as unfinished:
        write(path, unfinished)
    _rows_in(path, table)  # so that QGIS finds it under its new name
    if set(tables) <= {table.lower()} and not place.table:
        return str(path)
    call.feedback.pushInfo(f"The result is the layer '{table}' of {path.name}. Any other layers there are kept.")
    return f"{path}|layername={table}"


def _write_file(path: Path, write: Callable[[Path, str], None]) -> str:
    with staged_folder(path.parent, LOG) as stage:
        write(stage / path.name, "")
        for file in stage.iterdir():
            _check_room_after(file)
        extras = _SHAPEFILE_EXTRAS if path.suffix.lower() == ".shp" else ()
        outdated = [path.with_suffix(one) for one in extras if not (stage / path.name).with_suffix(one).exists()]
    for extra in outdated:
        extra.unlink(missing_ok=True)
    return str(path)


def _check_room_after(file: Path) -> None:
    """Raises OSError if the file cannot grow, as then its last bytes were probably lost."""
    size = file.stat().st_size
    with file.open("ab") as end:
        end.write(bytes(_SPARE_BYTES))
    os.truncate(file, size)


def _options(call: Call, path: Path, table: str, chosen: Mapping[str, Any]) -> QgsVectorFileWriter.SaveVectorOptions:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = driver = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.fileEncoding = chosen.get("fileEncoding") or call.context.defaultEncoding() or "UTF-8"
    options.layerName = table
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
    options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(driver) + ([geopackage.MARK] if table else [])
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    return options


def _fill(call: Call, sink: QgsFeatureSink, fields: QgsFields, rows: Rows, destination: object) -> int:
    """Returns the number of rows."""
    count = 0
    for geometry, attributes in rows:
        if call.feedback.isCanceled():
            raise Cancelled
        feature = QgsFeature(fields)
        feature.setGeometry(geometry)
        feature.setAttributes(attributes)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise _not_written(destination, sink.lastError())
        count += 1
    if not sink.flushBuffer():
        raise _not_written(destination, sink.lastError())
    return count


def _rows_in(path: Path, table: str) -> int:
    """Counted by reading them, as a file's header may promise more."""
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    source = f"{path}|layername={table}" if table else str(path)
    layer = QgsVectorLayer(source, "", "ogr", options)
    if table and not layer.isValid():
        # QGIS may miss a new table in a GeoPackage that it has open, until it sees the file change once more.
        for file in filter(Path.exists, (path, path.with_name(f"{path.name}-wal"))):
            os.utime(file)
        layer = QgsVectorLayer(source, "", "ogr", options)
    try:
        return sum(1 for _ in layer.getFeatures(QgsFeatureRequest()))
    finally:
        sip.delete(layer)


def _not_written(destination: object, reason: str) -> PlotScoreError:
    return PlotScoreError(
        f"The result could not be written to {destination}. Is the disk full, or the file open in another program? "
        f"({reason})"
    )
