"""The check, before any algorithm runs, that no output would take the place of an input or of another output."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ..core.errors import PlotScoreError
from ..core.files import check_replaceable
from .call import Call
from .layers import file_of

_NOT_A_FILE = re.compile(r"TEMPORARY_OUTPUT$|\w{3,}:|/vsi")  # memory:, postgres: and the like; a drive has one letter


@dataclass(frozen=True)
class Place:
    path: Path
    table: str = ""  # if empty, the whole file

    @property
    def is_package(self) -> bool:
        return self.path.suffix.lower() == ".gpkg"

    def overlaps(self, other: Place) -> bool:
        one, another = (_main_file(place.path) for place in (self, other))
        is_same_file = one.samefile(another) if one.exists() and another.exists() else one == another
        return is_same_file and not (self.table and other.table and self.table.lower() != other.table.lower())


def check_destinations(call: Call) -> None:
    definitions = call.algorithm.parameterDefinitions()
    taken = [(place, f"holds the {_words(one)}") for one in definitions for place in _inputs(call, one)]
    for definition in definitions:
        if not (place := _output(call, definition)):
            continue
        for other, use in taken:
            if place.overlaps(other):
                layer = ", or a new layer of it with 'Save to GeoPackage'" if other.is_package else ""
                raise PlotScoreError(f"{other.path.name} {use}. Choose another name for the output{layer}.")
        taken.append((place, f"is the same file as '{definition.description()}'"))
        if definition.type() == "fileDestination":
            _refuse_other_kind(place.path, definition.fileFilter())
        if not (place.is_package or place.table or place.path.suffix.lower() == ".gdb"):
            check_replaceable(place.path)  # now, and not after an hour's work


def destination_of(call: Call, name: str) -> str:
    """Where an output will go, found without creating it."""
    value = call.parameters.get(name)
    sink = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
    return str(call.algorithm.parameterAsString({name: sink}, name, call.context)) if sink else ""


def layer_destination(call: Call, name: str) -> Place | None:
    """The file that a vector output goes to, if any, as QGIS reads its destination."""
    destination = destination_of(call, name)
    if re.match(r"ogr:(//)?", destination):
        uri = QgsDataSourceUri(re.sub(r"^ogr:(//)?", "", destination))
        return Place(Path(uri.database()).absolute(), uri.table()) if uri.database() else None
    if not destination or _NOT_A_FILE.match(destination):
        return None
    destination, _, table = destination.partition("|layername=")
    suffix = Path(destination).suffix
    is_known = suffix and QgsVectorFileWriter.driverForExtension(suffix)
    options = getattr(call.parameters.get(name), "createOptions", {})
    path = Path(destination if is_known else f"{destination}.gpkg").absolute()
    return Place(path, table or options.get("layerName", ""))


def layer_place(layer: QgsMapLayer) -> Place | None:
    registry = QgsProviderRegistry.instance()
    if not (path := file_of(layer)):
        return None
    table = registry.decodeUri(layer.providerType(), layer.source()).get("layerName")
    if not table and Place(path).is_package and layer.providerType() == "ogr":
        table = next((one.name() for one in registry.providerMetadata("ogr").querySublayers(layer.source())), "")
    return Place(path, table or "")


def _inputs(call: Call, definition: QgsProcessingParameterDefinition) -> Iterator[Place]:
    name, kind, layers = definition.name(), definition.type(), []
    if kind == "file" and (path := call.file(name)):
        yield Place(Path(path))
    elif kind in ("source", "vector"):
        layers = [call.layer(name)]
    elif kind in ("raster", "multilayer"):
        layers = call.algorithm.parameterAsLayerList(call.parameters, name, call.context)
    yield from filter(None, (layer_place(layer) for layer in layers if layer is not None))


def _output(call: Call, definition: QgsProcessingParameterDefinition) -> Place | None:
    if definition.type() == "sink":
        return layer_destination(call, definition.name())
    if definition.type() not in ("fileDestination", "rasterDestination"):
        return None
    path = destination_of(call, definition.name())
    return Place(Path(path)) if path and not _NOT_A_FILE.match(path) else None


def _refuse_other_kind(path: Path, file_filter: str) -> None:
    """This guards the rasters that a flights table names, which are no parameters."""
    suffixes = re.findall(r"\*(\.\w+)", file_filter.lower())
    if path.is_file() and suffixes and path.suffix.lower() not in (*suffixes, ".htm"):
        raise PlotScoreError(f"{path.name} exists, and is no {suffixes[0]} file. Choose another name for the output.")


def _main_file(path: Path) -> Path:
    return (path.with_suffix(".shp") if path.suffix.lower() == ".dbf" else path).resolve()


def _words(definition: QgsProcessingParameterDefinition) -> str:
    return str(definition.name()).lower().replace("_", " ")
