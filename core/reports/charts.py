"""Small charts, as inline SVG. Unknown values (NaN) are left out. The map of a field is in `field_map.py`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .colours import SERIES, Scale, ink_on
from .drawing import FOOT, LEFT, LETTER, TOP, WIDTH, Axis, Frame, box, line, shortened, svg, text
from .page import Html, number, tag

_MANY_DOTS = 1500  # beyond which near neighbours share a dot
_MOST_MARKED = 25  # points on a line
_ROW = 20  # pixels, of a bar or a line's name


def scatter(x: ArrayLike, y: ArrayLike, x_title: str, y_title: str) -> Html:
    """Both axes have one scale, and a line shows where they are equal."""
    points = np.column_stack([x, y]).astype(float)
    points = points[np.isfinite(points).all(axis=1)]
    frame = _frame(points, x_title, y_title, True, WIDTH)
    grain, radius, opacity = (1, 3.5, 0.45) if len(points) <= _MANY_DOTS else (3, 2, 0.2)
    pixels = np.column_stack([frame.x(points[:, 0]), frame.y(points[:, 1])])
    places, counts = np.unique(np.round(pixels / grain).astype(int) * grain, axis=0, return_counts=True)
    shades, layers = np.round(1 - (1 - opacity) ** counts, 1), []
    for shade in np.unique(shades):
        dots = "".join(f'<circle cx="{across}" cy="{down}" r="{radius}"/>' for across, down in places[shades == shade])
        layers.append(tag("g", Html(dots), fill=SERIES[0], fill_opacity=shade))
    return frame.draw(frame.diagonal(), *layers)


def lines(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x_title: str,
    y_title: str,
    diagonal: bool = False,
    y_shown: Sequence[float] = (),
) -> Html:
    """A line for each name, through its x and y values. A lone line needs no name. The y axis takes in `y_shown`."""
    known = {name: np.column_stack(values).astype(float) for name, values in series.items()}
    known = {name: points[np.isfinite(points).all(axis=1)] for name, points in known.items()}
    extent = np.vstack([*known.values(), *([np.nan, y] for y in y_shown)])
    frame = _frame(extent, x_title, y_title, diagonal, WIDTH if diagonal else 200)
    parts = [frame.diagonal()] if diagonal else []
    for at, (name, points) in enumerate(known.items()):
        xs, ys, colour = frame.x(points[:, 0]), frame.y(points[:, 1]), SERIES[at % len(SERIES)]
        parts.append(line(xs, ys, colour, stroke_width=2))
        if len(points) <= _MOST_MARKED:
            parts += [tag("circle", cx=round(x), cy=round(y), r=3, fill=colour) for x, y in zip(xs, ys, strict=True)]
        if name:
            down = TOP + frame.height + FOOT + _ROW * at
            parts += [box(LEFT, down + 4, 18, 4, colour), text(LEFT + 24, down + 10, shortened(name), "start")]
    return frame.draw(*parts, below=_ROW * len(known) if any(known) else 0)


def bars(labels: Sequence[object], values: ArrayLike, title: str, show: Callable[[float], str] = number) -> Html:
    """A level bar for each label, from zero, with its value written by `show`."""
    sizes, names = np.asarray(values, float), [shortened(label) for label in labels]
    axis, left = Axis.around(title, np.append(sizes, 0)), 10 + LETTER * max(map(len, names), default=0)
    zero, parts = left + WIDTH * float(axis.share(0)), []
    for at, (name, size) in enumerate(zip(names, sizes, strict=True)):
        end, down = left + WIDTH * float(axis.share(np.nan_to_num(size))), _ROW * at
        bar = box(min(zero, end), down + 3, abs(end - zero), _ROW - 6, SERIES[0])
        value = text(max(zero, end) + 5, down + 14, show(size) if np.isfinite(size) else number(size), "start")
        parts += [text(left, down + 14, name, "end"), bar, value]
    foot = _ROW * len(names)
    parts += [line([zero, zero], [0, foot], "#999"), text(zero, foot + 16, shortened(title), "start")]
    return svg(left + WIDTH + 60, foot + 24, title, *parts)


def heat_table(
    rows: Sequence[object],
    columns: Sequence[object],
    values: ArrayLike,
    corner: str = "",
    show: Callable[[float], str] = number,
    scale: Scale | None = None,
    shading: ArrayLike | None = None,
) -> Html:
    """A table whose cells are shaded by their values, or by `shading`; by default from zero to the largest."""
    cells = np.asarray(values, float)
    shades = cells if shading is None else np.asarray(shading, float)
    colours = (scale or Scale(0, float(np.nanmax(shades, initial=0)))).of(shades)

    def cell(value: float, colour: str) -> Html:
        return tag("td", show(value) if np.isfinite(value) else "", style=f"background:{colour};color:{ink_on(colour)}")

    body = [tag("tr", tag("th", name), *map(cell, cells[at], colours[at])) for at, name in enumerate(rows)]
    return tag("table", tag("tr", *(tag("th", name) for name in (corner, *columns))), *body, class_="heat")


def _frame(points: np.ndarray, x_title: str, y_title: str, same_scale: bool, height: int) -> Frame:
    xs, ys = (points, points) if same_scale else points.T
    return Frame(Axis.around(x_title, xs), Axis.around(y_title, ys), height)
