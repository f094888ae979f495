"""A trial as its sowing plan describes it. Saved models and scripts store the strings of the choices."""

from __future__ import annotations

from dataclasses import dataclass

from .. import limits
from ..errors import PlotScoreError, listing
from .spacing import ACROSS_ROWS, ALONG_ROW, Spacing

UNITS = {"Metres": ("m", 1.0), "Feet": ("ft", 0.3048)}  # symbol, and metres in one
SIDES = ("Left", "Right")
STARTS = ("First corner", "Second corner", "Third corner", "Fourth corner")


@dataclass(frozen=True)
class Design:
    """Width and gap run along a row; length and alley run from row to row. A size left out is worked out."""

    rows: int
    cols: int
    plot_length: float | None = None
    plot_width: float | None = None
    alley: float | None = None
    gap: float | None = None
    units: str = "Metres"
    side: str = SIDES[0]  # of the line from the first of two points to the second
    start: str = STARTS[0]  # where plot 1 is
    track_every: int = 0  # plots between wheel tracks, along a row
    track_width: float | None = None
    track_first: int = 0  # plots before the first track, border plots included; 0 means `track_every`
    border_rows: int = 0  # at each end, besides `rows`
    border_cols: int = 0

    def __post_init__(self) -> None:
        for chosen, options in ((self.units, UNITS), (self.side, SIDES), (self.start, STARTS)):
            if chosen not in options:
                raise PlotScoreError(f"'{chosen}' is not among the choices, which are {listing(options)}.")
        if min(self.rows, self.cols) < 1:
            raise PlotScoreError("A trial needs at least one row and one column.")
        for name, value in vars(self).items():
            if isinstance(value, (int, float)) and not value >= 0:
                raise PlotScoreError(f"'{name.replace('_', ' ')}' cannot be negative.")
        if (self.track_every or self.track_width or self.track_first) and not (self.track_every and self.track_width):
            raise PlotScoreError("For wheel tracks, give both their width and the number of plots between them.")
        sown = (self.rows + 2 * self.border_rows) * (self.cols + 2 * self.border_cols)
        limits.refuse_beyond(sown, limits.PLOTS, "plots", "Check the numbers of rows and columns.")

    @property
    def symbol(self) -> str:
        return UNITS[self.units][0]

    @property
    def metres_per_unit(self) -> float:
        return UNITS[self.units][1]

    def along_row(self) -> Spacing:
        count = self.cols + 2 * self.border_cols
        tracks = range(self.track_first or self.track_every, count, self.track_every) if self.track_every else ()
        return Spacing(ALONG_ROW, self.symbol, count, self.plot_width or None, self.gap, tracks, self.track_width or 0)

    def across_rows(self) -> Spacing:
        return Spacing(ACROSS_ROWS, self.symbol, self.rows + 2 * self.border_rows, self.plot_length or None, self.alley)
