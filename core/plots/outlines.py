"""Plot polygons made fit to measure: flat, valid, and shrunk by the margin."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import shapely

from .. import limits
from ..columns import join_flags
from ..errors import PlotScoreError
from .ground import metres_per_unit

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


@dataclass(frozen=True)
class Outline:
    """A plot's polygon, or None with the reason in `flag`."""

    shape: shapely.Geometry | None
    crs: str | None
    metres_per_unit: np.ndarray
    flag: str | None = None


def plot_outlines(plots: GeoDataFrame, margin: float = 0.0) -> list[Outline]:
    """The outline of each plot, moved inwards by `margin` metres."""
    refuse_empty(plots)
    limits.refuse_beyond(len(plots), limits.PLOTS, "plots")
    if margin < 0:
        raise PlotScoreError("The margin cannot be negative.")
    crs = plots.crs.to_wkt() if plots.crs else None
    mended = [_mend(shape) for shape in shapely.force_2d(plots.geometry.to_numpy())]
    centres = centres_of([shape for shape, _ in mended])
    if np.isnan(centres).all():
        raise PlotScoreError("The plot layer has no polygons.")
    scales = metres_per_unit(crs, centres)
    if not np.isfinite(scales).any():
        raise PlotScoreError("The plots' coordinates are impossible in their CRS. Set the layer's true CRS.")
    outlines = []
    for (shape, flag), scale in zip(mended, scales, strict=True):
        if shape is not None and not np.isfinite(scale).all():
            shape, flag = None, "outline outside its CRS"
        if shape is not None and margin:
            shape = _shrink(shape, scale, margin)
            if shape.is_empty:
                shape, flag = None, join_flags(flag, "nothing left inside the margin")
        outlines.append(Outline(shape, crs, scale, flag))
    return outlines


def refuse_empty(plots: Sized) -> None:
    if len(plots) == 0:
        raise PlotScoreError("There are no plots: the layer, or its selection, is empty.")


def refuse_repeated(outlines: Sequence[Outline]) -> None:
    """For work that compares plots, where a layer with a row per plot and date would count each several times."""
    shapes = [outline.shape.wkb for outline in outlines if outline.shape]
    if shapes and len(set(shapes)) <= len(shapes) / 2:
        raise PlotScoreError(
            f"This layer has {len(shapes)} rows for only {len(set(shapes))} plots, as a result with a row per plot "
            "and date has. Choose the layer that has each plot once."
        )


def centres_of(shapes: Sequence[shapely.Geometry | None]) -> np.ndarray:
    """The middle of each shape's bounding box, NaN where there is no shape."""
    return np.asarray(shapely.bounds(np.array(shapes, dtype=object)).reshape(-1, 2, 2).mean(axis=1))


def centres_in_metres(outlines: Sequence[Outline]) -> np.ndarray:
    """For comparing plots that have a shape. The origin means nothing."""
    return centres_of([outline.shape for outline in outlines]) * (outlines[0].metres_per_unit if outlines else 1)


def _mend(shape: shapely.Geometry | None) -> tuple[shapely.Geometry | None, str | None]:
    if shape is None or shape.is_empty or not np.isfinite(shapely.get_coordinates(shape)).all():
        return None, "no outline"
    flag = None
    if not shape.is_valid:
        flag = "invalid outline, repaired"
        # Four corners given out of order make a bow tie, of which only half is inside.
        four_corners = shapely.get_num_coordinates(shape) == 5
        shape = shape.convex_hull if four_corners else shapely.make_valid(shape, method="structure")
    return (shape, flag) if shape.area > 0 else (None, "outline has no area")


def _shrink(shape: shapely.Geometry, scale: np.ndarray, margin: float) -> shapely.Geometry:
    origin = shapely.get_coordinates(shape)[0]
    on_ground = shapely.transform(shape, lambda points: (points - origin) * scale)
    return shapely.transform(on_ground.buffer(-margin, join_style="mitre"), lambda points: points / scale + origin)
