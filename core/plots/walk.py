"""The order in which to visit plots on foot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .field_frame import blocks_of
from .frames import plot_frame
from .outlines import Outline


def walking_order(outlines: Sequence[Outline], wanted: np.ndarray) -> list[int]:
    """The `wanted` positions, up one alley and down the next, from the corner nearest to the first plot.

    The alleys pass the plots' short ends. Plots of another size or direction make a walk of their own.
    """
    walk: list[int] = []
    for block in blocks_of([plot_frame(outline) if outline.shape else None for outline in outlines]):
        # The block's origin is its first plot.
        outwards = np.where(block.centres.min(axis=0) + block.centres.max(axis=0) < 0, -1, 1)
        along, rows = outwards[0] * block.centres[:, 0], outwards[1] * block.lines(1)
        stops = np.flatnonzero(np.isin(block.positions, wanted))
        for turn, row in enumerate(np.unique(rows[stops])):
            in_row = stops[rows[stops] == row]
            walk += block.positions[in_row[np.argsort((-1) ** turn * along[in_row])]].tolist()
    return walk
