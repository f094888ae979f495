"""The order in which a trial's plots are numbered. Saved models and scripts store these strings."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import PlotScoreError, listing

ORDERS = ("Straight by row", "Serpentine by row", "Straight by column", "Serpentine by column")
LARGEST_FIRST_NUMBER = 2_000_000_000  # so that every plot_id fits a 32-bit column


@dataclass(frozen=True)
class Numbering:
    order: str = ORDERS[0]
    first: int = 1

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise PlotScoreError(f"'{self.order}' is not a way to number plots. The choices are {listing(ORDERS)}.")
        if not 0 <= self.first <= LARGEST_FIRST_NUMBER:
            raise PlotScoreError(f"The first plot's number must be from 0 to {LARGEST_FIRST_NUMBER:,}.")

    def plot_ids(self, rows: int, cols: int) -> dict[tuple[int, int], int]:
        """Each plot's number by its (row, col), in numbered order. Both count from 1, and col runs along the row."""
        by_row = self.order.endswith("row")
        lines, per_line = (rows, cols) if by_row else (cols, rows)
        places: list[tuple[int, int]] = []
        for line in range(1, lines + 1):
            backwards = self.order.startswith("Serpentine") and line % 2 == 0
            steps = range(per_line, 0, -1) if backwards else range(1, per_line + 1)
            places += [(line, step) if by_row else (step, line) for step in steps]
        return {place: number for number, place in enumerate(places, self.first)}
