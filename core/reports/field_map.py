"""A map of the field, with each plot coloured by a value."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.typing import ArrayLike

from .colours import MISSING, Scale
from .drawing import box, shortened, svg, text
from .page import Html, number, tag

if TYPE_CHECKING:
    from geopandas import GeoSeries

_WIDEST, _TALLEST, _STEP = 760, 520, 28  # pixels; the last is one colour of the legend
_FINE = 4  # outlines are in whole quarters of a pixel, to keep the page small


def field_map(outlines: GeoSeries, values: ArrayLike, title: str, scale: Scale) -> Html:
    """Plots where they lie, with north at the top. Those without a value are grey."""
    shapes = outlines.to_numpy()
    corners, owners = shapely.get_coordinates(shapely.convex_hull(shapes), return_index=True)
    if len(corners) and outlines.crs and outlines.crs.is_geographic:
        corners[:, 0] *= np.cos(np.radians(corners[:, 1].mean()))
    return _draw(corners * [1, -1], owners, np.asarray(values, float), title, scale)


def grid_map(rows: ArrayLike, cols: ArrayLike, values: ArrayLike, title: str, scale: Scale) -> Html:
    """Plots by their row and column numbers, with the lowest of each at the top left."""
    places = np.column_stack([cols, rows]).astype(float)
    placed = np.flatnonzero(np.isfinite(places).all(axis=1))
    corners = places[placed, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return _draw(corners.reshape(-1, 2), placed.repeat(4), np.asarray(values, float), title, scale)


def _draw(corners: np.ndarray, owners: np.ndarray, values: np.ndarray, title: str, scale: Scale) -> Html:
    if not len(corners):
        return Html()
    extent = np.maximum(np.ptp(corners, axis=0), 1e-12)
    zoom = min(_WIDEST / extent[0], _TALLEST / extent[1])
    points = np.round((corners - corners.min(axis=0)) * zoom * _FINE).astype(int)
    is_first = np.diff(owners, prepend=-1) != 0
    moves = np.where(is_first[:, None], points, np.diff(points, axis=0, prepend=0))
    colours, paths = scale.of(values)[owners], []
    for colour in np.unique(colours):
        steps = zip(is_first[colours == colour].tolist(), moves[colours == colour].tolist(), strict=True)
        outline = "".join(f"zM{x} {y}l0 0" if first else f" {x} {y}" for first, (x, y) in steps)
        paths.append(tag("path", d=f"{outline[1:]}z", fill=colour))
    edge = 2 if is_first.sum() < 2000 else 0.5
    plots = tag("g", *paths, transform=f"translate(1 1) scale({1 / _FINE})", stroke="#888", stroke_width=edge)
    width, height = extent * zoom + 2
    legend = _legend(scale, title, height + 22, bool(np.isnan(values[owners]).any()))
    return svg(max(width, 400), height + 66, title, plots, *legend)


def _legend(scale: Scale, title: str, top: float, has_missing: bool) -> list[Html]:
    left, length = 24, _STEP * len(scale.colours)
    parts = [text(left, top, shortened(title, 56), "start")]
    parts += [box(left + _STEP * at, top + 7, _STEP, 12, colour, "#999") for at, colour in enumerate(scale.colours)]
    for share in (0, 0.5, 1):
        parts.append(text(left + length * share, top + 34, number(scale.low + share * (scale.high - scale.low))))
    if has_missing:
        parts += [box(left + length + 50, top + 7, _STEP, 12, MISSING), text(left + length + 64, top + 34, "No value")]
    return parts
