"""Reading the command's layers, and writing its results, by the rules that hold inside QGIS."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import pandas as pd
from pyogrio import write_dataframe
from pyogrio.errors import DataLayerError, DataSourceError

from ..columns import FLAG, flag_without, join_flags, output_names
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..files import staged_file
from ..tables import WORKBOOKS, find_table, refuse_overlong, write_table

# The name of a layer's index, by which a result is known to be indexed like that layer.
_KEY = "plotscore key"
_TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_OUTPUTS = (".gpkg", ".geojson", ".csv")
_GEOMETRY = "plotscore geometry"


def file_and_layer(source: Path) -> tuple[Path, str | None]:
    """One of a GeoPackage's layers is written trial.gpkg|plots."""
    name, _, layer = source.name.partition("|")
    return source.with_name(name), layer.removeprefix("layername=") or None


def read_layer(source: Path) -> gpd.GeoDataFrame:
    path, layer = file_and_layer(source)
    if path.suffix.lower() in _TABLES:
        found = find_table(path, lambda cells: sum(map(bool, cells)) > 1, layer or "", "Add |SHEET to its name.")
        if found is None:
            raise PlotScoreError(f"{path.name} is not a table.")
        refuse_overlong(found, path)
        table = pd.DataFrame(found.rows.values(), columns=found.columns)
    else:
        try:
            if not layer and len(names := gpd.list_layers(path)["name"]) > 1:
                raise PlotScoreError(f"{path.name} has the layers {listing(names)}. Name one, as '{path}|{names[0]}'.")
            table = gpd.read_file(path, layer=layer, on_invalid="fix")
        except (DataSourceError, DataLayerError) as error:
            raise PlotScoreError(f"{source} cannot be read as a layer: {error}") from error
    if not isinstance(table, gpd.GeoDataFrame):
        table = gpd.GeoDataFrame(table, geometry=gpd.GeoSeries([None] * len(table), name=_GEOMETRY))
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name=_KEY))


def joined(
    plots: gpd.GeoDataFrame,
    table: pd.DataFrame,
    feedback: Feedback,
    plot_of_row: list[int] | None = None,
    filled: Sequence[str] = (),
    outdated: str = "",
) -> pd.DataFrame:
    """The result's rows, each after its plot's own columns, less the `filled` ones and the `outdated` flags.

    Where rows were merged, only what they share is kept.
    """
    if table.index.name != _KEY:
        return table
    theirs, shapes = pd.DataFrame(plots.drop(columns=[plots.geometry.name, *filled])), plots.geometry.loc[table.index]
    if plot_of_row is not None:
        theirs = theirs.loc[:, (theirs.groupby(plot_of_row).nunique() <= 1).all()]
    theirs, ours = theirs.loc[table.index].reset_index(drop=True), pd.DataFrame(table).reset_index(drop=True)
    if isinstance(table, gpd.GeoDataFrame):
        moved = ours.pop(table.geometry.name).to_numpy()
        shapes = shapes.where(pd.isna(moved), moved)
    for name in [name for name in theirs if name.lower() == FLAG and FLAG in ours]:
        if not pd.api.types.is_numeric_dtype(theirs[name]):
            earlier = (flag_without(flag, outdated) for flag in theirs.pop(name).fillna(""))
            ours[FLAG] = list(map(join_flags, earlier, ours[FLAG].fillna("")))
    # A GeoPackage would take a column named fid for its key.
    names = output_names(list(theirs), [*ours, "fid"])[:-1]
    for old, new in zip(theirs, names, strict=False):
        if old != new:
            feedback.info(f"Your column '{old}' is called '{new}' in the output.")
    both = pd.concat([theirs, ours], axis=1).set_axis(names, axis=1)
    if shapes.isna().all():
        return both
    return gpd.GeoDataFrame(both, geometry=gpd.GeoSeries(shapes.to_numpy(), crs=plots.crs, name=_GEOMETRY))


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in _OUTPUTS:
        raise PlotScoreError(f"The name {path.name} must end in one of {listing(_OUTPUTS)}.")


def write_layer(table: pd.DataFrame, path: Path, feedback: Feedback) -> None:
    """The layer is named after the file. A GeoPackage's other layers are kept."""
    with staged_file(path, feedback) as staged:
        if path.suffix.lower() == ".csv":
            plain = pd.DataFrame(
                table.drop(columns=table.geometry.name) if isinstance(table, gpd.GeoDataFrame) else table
            )
            dates = {name: plain[name].dt.date for name in plain.select_dtypes("datetime")}
            cells = plain.assign(**dates).astype(object).where(plain.notna(), None)
            write_table(staged, cells.to_dict("records"), user_text=list(plain.select_dtypes(exclude="number")))
            return
        if path.exists():
            shutil.copyfile(path, staged)
        write_dataframe(table, staged, layer=path.stem)
