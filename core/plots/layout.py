"""Plots laid out between a trial's corners. The dock's preview and the job both call this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .corners import trial_corners
from .design import Design
from .numbering import Numbering
from .ruler import Point, Ruler, between
from .spacing import Fit, Spacing


@dataclass(frozen=True)
class Plot:
    plot_id: int | None  # None for a border plot, whose row or col is below 1 or beyond the last
    row: int
    col: int
    corners: tuple[Point, Point, Point, Point]


@dataclass(frozen=True)
class Layout:
    plots: list[Plot]  # in numbered order, and then the border
    corners: list[Point]
    summary: str
    warning: str | None


def lay_out(points: Sequence[Point], design: Design, numbering: Numbering, ruler: Ruler) -> Layout:
    corners = first, second, third, fourth = trial_corners(points, design, ruler)
    along, across = design.along_row(), design.across_rows()

    def length(start: Point, end: Point) -> float:
        return ruler(start, end) / design.metres_per_unit

    along_fit = _fit_between(along, length(first, second), length(fourth, third))
    across_fit = _fit_between(across, length(first, fourth), length(second, third))
    # Every line of plot edges is fitted to its own length, so that sizes hold where opposite sides differ.
    lines = [length(between(first, fourth, down), between(second, third, down)) for down in across_fit.edges]
    alongs = [along.fit(line).edges for line in lines]
    lines = [length(between(first, second, out), between(fourth, third, out)) for out in along_fit.edges]
    acrosses = [across.fit(line).edges for line in lines]

    def vertex(row_edge: int, col_edge: int) -> Point:
        out, down = alongs[row_edge][col_edge], acrosses[col_edge][row_edge]
        return between(between(first, second, out), between(fourth, third, out), down)

    def plot(plot_id: int | None, row: int, col: int) -> Plot:
        near, side = 2 * (row - 1 + design.border_rows), 2 * (col - 1 + design.border_cols)
        shape = vertex(near, side), vertex(near, side + 1), vertex(near + 1, side + 1), vertex(near + 1, side)
        return Plot(plot_id, row, col, shape)

    ids = numbering.plot_ids(design.rows, design.cols)
    plots = [plot(plot_id, *place) for place, plot_id in ids.items()]
    plots += [
        plot(None, row, col)
        for row in range(1 - design.border_rows, design.rows + design.border_rows + 1)
        for col in range(1 - design.border_cols, design.cols + design.border_cols + 1)
        if (row, col) not in ids
    ]
    warning = _missed_point(along, length(*points)) if len(points) == 2 else None
    return Layout(plots, corners, _summary(design, numbering, along_fit, across_fit), warning)


def _fit_between(spacing: Spacing, one_side: float, other_side: float) -> Fit:
    """The fit midway. The sides are tried first, so that a refusal quotes a length that the user can check."""
    spacing.fit(one_side)
    spacing.fit(other_side)
    return spacing.fit((one_side + other_side) / 2)


def _missed_point(along: Spacing, apart: float) -> str | None:
    if along.size is None or along.gap is None or abs(apart - along.needed) <= along.leeway:
        return None
    return (
        f"The rows are {along.needed:.2f} {along.unit} long, but the two points are {apart:.2f} {along.unit} apart. "
        "If the second point marks the end of the row, check the number of columns, the plot width and the gap."
    )


def _summary(design: Design, numbering: Numbering, along: Fit, across: Fit) -> str:
    unit, count = design.symbol, design.rows * design.cols
    spaces = [f"{name} {fit.gap:.2f} {unit}" for name, fit in (("gaps", along), ("alleys", across)) if fit.gap]
    return (
        f"Plots {numbering.first} to {numbering.first + count - 1}, each {along.size:.2f} {unit} wide and "
        f"{across.size:.2f} {unit} long{'; ' if spaces else ''}{', '.join(spaces)}."
    )
