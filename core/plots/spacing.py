"""How plots and the spaces between them share out one side of a trial."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ..errors import PlotScoreError

# Corners may miss the given sizes by this share of one plot: enough for a click, too little to hide a miscount.
_LEEWAY = 0.25
_MOST_SQUEEZE = 0.01  # of a plot's size, where plots that touch would otherwise overlap


@dataclass(frozen=True)
class Words:
    """What the user calls things in one direction."""

    plots: str
    size: str
    gap: str
    side: str


ALONG_ROW = Words("columns", "plot width", "gap", "along the rows")
ACROSS_ROWS = Words("rows", "plot length", "alley", "across the rows")


@dataclass(frozen=True)
class Fit:
    size: float
    gap: float | None  # None where there is only one plot, or only wheel tracks
    edges: list[float]  # where each plot starts and ends, as shares of the side


@dataclass(frozen=True)
class Spacing:
    """A line of plots. A size or gap that is None is worked out from the length of the side."""

    words: Words
    unit: str
    count: int
    size: float | None
    gap: float | None
    tracks_after: Collection[int] = ()  # plots, counted from 1
    track_width: float = 0.0

    @property
    def needed(self) -> float:
        return self.count * (self.size or 0) + sum(self._spaces())

    @property
    def leeway(self) -> float:
        return _LEEWAY * (self.size or 0)

    def fit(self, side: float) -> Fit:
        spaces = self._spaces()
        gaps = [at for at in range(len(spaces)) if at + 1 not in self.tracks_after]
        spare = side - self.needed
        if self.size is None:
            size = spare / self.count
            if size <= 0:
                raise self._misfit(side, ", since that leaves no room for the plots")
        else:
            size = self.size
            if spare > self.leeway and not (self.gap is None and gaps):
                raise self._misfit(side, f", or leave the {self.words.gap if gaps else self.words.size} empty")
            yielding = gaps or range(len(spaces))
            for at in yielding:
                spaces[at] = max(0.0, spaces[at] + spare / len(yielding))
            if spaces:
                size = min(size, (side - sum(spaces)) / self.count)
            if spare < -self.leeway or size < self.size * (1 - _MOST_SQUEEZE):
                raise self._misfit(side, f", or leave the {self.words.size} empty")

        edges, start = [], (side - self.count * size - sum(spaces)) / 2  # 0, but for a single plot
        for space in [*spaces, 0.0]:
            edges += [start / side, (start + size) / side]
            start += size + space
        return Fit(size, spaces[gaps[0]] if gaps else None, edges)

    def _spaces(self) -> list[float]:
        return [self.track_width if plot in self.tracks_after else self.gap or 0.0 for plot in range(1, self.count)]

    def _misfit(self, side: float, advice: str) -> PlotScoreError:
        words, unit = self.words, self.unit
        parts = [f"a {words.size} of {self.size:g} {unit}"] if self.size else []
        parts += [f"{words.gap}s of {self.gap:g} {unit}"] if self.gap else []
        parts += [f"wheel tracks of {self.track_width:g} {unit}"] if self.tracks_after else []
        return PlotScoreError(
            f"The corners are {side:.2f} {unit} apart {words.side}, but with {' and '.join(parts)}, {self.count} "
            f"{words.plots if self.count > 1 else words.plots[:-1]} would take {self.needed:.2f} {unit}. "
            f"Check the number of {words.plots}, the sizes and the order of the corners{advice}."
        )
