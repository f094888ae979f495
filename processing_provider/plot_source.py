"""Plots on their way to the worker, and results joined back on to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import Qgis, QgsFeature, QgsFeatureRequest, QgsField, QgsFields, QgsGeometry
from qgis.PyQt.QtCore import QMetaType

from ..core import limits
from ..core.choices import DEFAULT_TRIAL_FIELD
from ..core.columns import DATE, FLAG, flag_without, join_flags, output_names
from ..core.errors import PlotScoreError
from .call import Call
from .layers import plain_value
from .output import goes_to_shapefile, write_output
from .parameters import OUTPUT, PLOTS
from .worker_table import Column, field_for, geometry_from, split_geometry, value_in

_SHAPEFILE_NAME_LENGTH = 10


@dataclass(frozen=True)
class Written:
    destination: str
    names: Mapping[str, str]  # what each result column is called there

    @property
    def first_column(self) -> str:
        return next(iter(self.names.values()))


class PlotSource:
    """The plots of one run, read once, so that results meet the features that were measured."""

    def __init__(self, call: Call, name: str = PLOTS) -> None:
        source = call.source(name)
        limits.refuse_beyond(source.featureCount(), limits.PLOTS, "plots")
        # QGIS's own check stops at the first invalid polygon; the worker repairs and flags it instead.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        self._features = {feature.id(): feature for feature in source.getFeatures(QgsFeatureRequest(), unchecked)}
        self.fields, self.crs, self._geometry_type = source.fields(), source.sourceCrs(), source.wkbType()

    @property
    def flag_field(self) -> int:
        """The number of the column of earlier flags, or -1. One of that name that holds no text is the user's own."""
        number = self.fields.lookupField(FLAG)
        return number if number >= 0 and self.fields[number].type() == QMetaType.Type.QString else -1

    def if_present(self, column: str) -> str:
        """The name, or an empty string if the plots have no such column."""
        return column if self.fields.lookupField(column) >= 0 else ""

    def trial_column(self, chosen: str) -> str:
        return chosen or self.if_present(DEFAULT_TRIAL_FIELD)

    def with_all_columns(self) -> dict[str, Any]:
        return self.for_worker(*self.fields.names())

    def with_dates(self) -> dict[str, Any]:
        """By its dates, the job knows a result that was chosen in place of the plots."""
        return self.for_worker(*(name for name in self.fields.names() if name.lower() == DATE))

    def for_worker(self, *columns: str) -> dict[str, Any]:
        crs, features = self.crs, self._features.values()
        numbers = {name: self.fields.lookupField(name) for name in columns if name}
        for name, number in numbers.items():
            if number < 0:
                raise PlotScoreError(f"The plots have no column '{name}'.")
        return {
            "crs": crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else None,
            "keys": list(self._features),
            "wkb": [_flat_wkb(feature.geometry()) for feature in features],
            "columns": {name: [plain_value(one[number]) for one in features] for name, number in numbers.items()},
        }

    def write(
        self,
        call: Call,
        table: Mapping[str, Any],
        outdated: str = "",
        replaced: Sequence[str] = (),
        output: str = OUTPUT,
    ) -> Written:
        """Write each row of the worker's table, after its plot's own attributes but for the `replaced` ones.

        Earlier flags are kept, except those that match the pattern `outdated`.
        """
        moved, columns = split_geometry(table["columns"])
        earlier_flag = self.flag_field if any(column["name"] == FLAG for column in columns) else -1
        dropped = {earlier_flag, *map(self.fields.lookupField, replaced)}
        kept = [number for number in range(len(self.fields)) if number not in dropped]
        fields = self._output_fields(call, output, kept, columns, table["keys"])

        def row(number: int, plot: QgsFeature) -> tuple[QgsGeometry, list[Any]]:
            theirs = plot.attributes()
            flag = flag_without(plain_value(theirs[earlier_flag]), outdated) if earlier_flag >= 0 else None
            geometry = _like(plot.geometry(), moved[number]) if moved and moved[number] else plot.geometry()
            return geometry, [theirs[field] for field in kept] + [_cell(one, number, flag) for one in columns]

        rows = (row(number, self._features[key]) for number, key in enumerate(table["keys"]))
        destination = write_output(call, fields, self._geometry_type, self.crs, rows, output)
        return Written(destination, {one["name"]: fields[len(kept) + at].name() for at, one in enumerate(columns)})

    def _output_fields(
        self, call: Call, output: str, kept: Sequence[int], columns: Sequence[Column], keys: Sequence[int]
    ) -> QgsFields:
        wanted = [QgsField(self.fields[number]) for number in kept]
        wanted += map(field_for, columns)
        old_names = [field.name() for field in wanted]
        longest = _SHAPEFILE_NAME_LENGTH if goes_to_shapefile(call, output) else 255
        reserved = [] if self._fids_are_unique(keys) else ["fid"]
        names = output_names(old_names[: len(kept)], old_names[len(kept) :] + reserved, longest)
        fields = QgsFields()
        for number, field in enumerate(wanted):
            if names[number] != field.name():
                whose = "Your" if number < len(kept) else "The result"
                call.feedback.pushInfo(f"{whose} column '{field.name()}' is called '{names[number]}' in the output.")
                field.setName(names[number])
            fields.append(field)
        return fields

    def _fids_are_unique(self, keys: Sequence[int]) -> bool:
        """A GeoPackage takes a column named fid for its key, and drops the rows that repeat one."""
        column = self.fields.lookupField("fid")
        fids = [plain_value(self._features[key][column]) for key in keys] if column >= 0 else []
        return all(isinstance(fid, int) and fid >= 0 for fid in fids) and len(set(fids)) == len(fids)


def _flat_wkb(geometry: QgsGeometry) -> str | None:
    if geometry.isEmpty():
        return None
    flat = geometry.constGet().segmentize()
    flat.dropZValue()
    flat.dropMValue()
    return bytes(flat.asWkb()).hex()


def _like(original: QgsGeometry, wkb: str) -> QgsGeometry:
    """The worker's flat geometry in the type of the original, and at its elevation."""
    flat, first = geometry_from(wkb), original.vertexAt(0)
    return max(flat.coerceToType(original.wkbType(), first.z(), first.m()), key=QgsGeometry.area)


def _cell(column: Column, row: int, earlier_flag: str | None) -> Any:
    value = value_in(column, row)
    return join_flags(earlier_flag, value) if column["name"] == FLAG else value
