"""Field maps: matrices of plot ids without a header, laid over the plots."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..plots.outlines import Outline
from ..tables import read_matrix
from .choices import AUTOMATIC, MAP_STARTS, NORTH_UP, setting
from .layout import Cell, Grid, cells_from_north_west, extent
from .names import id_key

_FILLERS = ("0", "x", "b", "f", "fill", "filler", "border", "guard", "buffer", "blank", "empty")


def read_map(path: Path, sheet: str, known: set[str], feedback: Feedback) -> list[list[str]]:
    """The map's ids, with an empty string for each filler. `known` holds the keys of the field book's ids."""
    lines = read_matrix(path, sheet, f"Name the map's under {setting('MAP_SHEET')}.")
    titles = list(itertools.takewhile(lambda cells: _is_title(cells, known), lines[:-1]))
    if titles:
        feedback.info(f"Took '{''.join(titles[0])}' for the title of {path.name}.")
    columns = [column for column in itertools.zip_longest(*lines[len(titles) :], fillvalue="") if any(column)]
    counts = Counter(id_key(cell) for column in columns for cell in column)
    fillers = {
        key for key in counts.keys() - known if key in _FILLERS or (counts[key] > 1 and key.isalpha()) or not key
    }
    if words := sorted({cell for column in columns for cell in column if cell and id_key(cell) in fillers}):
        feedback.info(f"Took {listing(words)} in {path.name} for fillers.")
    return [["" if id_key(cell) in fillers else cell for cell in line] for line in zip(*columns, strict=True)]


def lay_map(
    matrix: list[list[str]], layout: str, grid: Grid | None, outlines: Sequence[Outline], feedback: Feedback
) -> list[str | None]:
    """The id that the map gives each plot: an empty string for a filler, and None if it has no place on the map."""
    if grid is None or layout == NORTH_UP:
        if layout not in (NORTH_UP, AUTOMATIC):
            raise PlotScoreError(f"'{layout}' needs the plots' numbers: name {setting('ROW')} and {setting('COL')}.")
        report = feedback.info if layout == NORTH_UP else feedback.warn
        reason = "" if layout == NORTH_UP else ", as the plots have no row and column numbers"
        report(f"The field map is read with north at the top{reason}.")
        return _look_up(matrix, cells_from_north_west(outlines), feedback)
    if layout == AUTOMATIC:
        layout = _evident_layout(matrix, grid, outlines)
    feedback.info(f"The field map is read by the plots' {listing(grid.columns)}. {layout}.")
    return _look_up(_turned(matrix, layout), grid.cells, feedback)


def _is_title(cells: list[str], known: set[str]) -> bool:
    key, *others = [id_key(cell) for cell in cells if cell]
    return not others and key not in known and key not in ("", *_FILLERS) and not key.isdecimal()


def _turned(matrix: list[list[str]], layout: str) -> list[list[str]]:
    upwards, leftwards = MAP_STARTS[layout]
    return [line[:: -1 if leftwards else 1] for line in matrix[:: -1 if upwards else 1]]


def _look_up(matrix: list[list[str]], cells: Sequence[Cell | None], feedback: Feedback) -> list[str | None]:
    (rows, cols), lines, width = extent(cells), len(matrix), len(matrix[0])
    first_row, first_col = _first_number(rows, lines), _first_number(cols, width)
    if first_row is None or first_col is None:
        remedy = (
            f"If the map's lines are the plots' columns, swap {setting('ROW')} and {setting('COL')}."
            if (lines, width) == (len(cols), len(rows))
            else "The map needs a cell for every plot, with X for a border or filler, and no row or column headings."
        )
        raise PlotScoreError(
            f"The field map has {lines} rows of {width} cells, but the plots have {len(rows)} rows of {len(cols)}. "
            f"{remedy}"
        )
    if (first_row, first_col) != (1, 1):
        feedback.warn(f"The field map is taken to start at the plots' row {first_row}, column {first_col}.")
    return [matrix[cell[0] - first_row][cell[1] - first_col] if cell else None for cell in cells]


def _first_number(numbers: range, count: int) -> int | None:
    """The plots' number for the first of the map's `count` rows or columns, or None if they do not fit."""
    if len(numbers) == count:
        return numbers[0]
    return 1 if numbers[0] >= 1 and numbers[-1] == count else None


def _evident_layout(matrix: list[list[str]], grid: Grid, outlines: Sequence[Outline]) -> str:
    """A map is usually written from row 1, drawn with north at the top, and numbered from the grid's first plot.

    Where the first and the last of these disagree, north decides. A mirrored map would give every plot another's line.
    """
    keys = [key for line in matrix for key in map(id_key, line) if key]
    lowest = min(keys, key=lambda key: (len(key), key), default=None)
    as_written = next(iter(MAP_STARTS))
    inner = [list(line) for line in zip(*filter(any, zip(*filter(any, matrix), strict=True)), strict=True)]  # no border
    from_lowest = [layout for layout in MAP_STARTS if inner and id_key(_turned(inner, layout)[0][0]) == lowest]
    if not from_lowest or as_written in from_lowest:
        return as_written
    unheard = Feedback(lambda kind, value: None)
    readings = {one: _look_up(_turned(matrix, one), grid.cells, unheard) for one in (as_written, from_lowest[0])}
    with suppress(PlotScoreError):  # plots that lie askew have no top
        north_up = _look_up(matrix, cells_from_north_west(outlines), unheard)
        for layout, ids in readings.items():
            if ids == north_up:
                return layout
    raise PlotScoreError(
        f"The field map could lie either way round: its lowest id, {lowest}, is not its first. If the grid starts at "
        f"that plot, set {setting('MAP_LAYOUT')} to '{from_lowest[0]}'. Otherwise choose the way that it is drawn."
    )
