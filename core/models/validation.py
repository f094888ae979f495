"""Folds that hold out whole groups."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..columns import name_key

FOLDS = 5
_BLOCKS = 2 * FOLDS


def number_groups(names: Sequence[str]) -> np.ndarray:
    """Each name's place among the sorted groups. Names that differ only in case or spacing are one group."""
    keys = pd.Series(list(map(name_key, names)))
    spellings = pd.Series(names).groupby(keys).transform("min")
    return np.asarray(pd.factorize(spellings, sort=True)[0])


def field_blocks(centres: np.ndarray) -> np.ndarray:
    """Number compact blocks of the field with equally many plots, by halving it across its longer side."""
    blocks = np.zeros(len(centres), int)

    def divide(members: np.ndarray, first: int, count: int) -> None:
        if count == 1 or len(members) < 2:
            blocks[members] = first
            return
        offsets = centres[members] - centres[members].mean(axis=0)
        longest = np.linalg.svd(offsets, full_matrices=False)[2][0]
        ordered = members[np.argsort((offsets @ longest).round(3), kind="stable")]
        cut = len(members) * (count // 2) // count
        divide(ordered[:cut], first, count // 2)
        divide(ordered[cut:], first + count // 2, count - count // 2)

    divide(np.arange(len(centres)), 0, _BLOCKS)
    return blocks


def held_out_folds(groups: np.ndarray, count: int = FOLDS) -> list[np.ndarray]:
    """A mask of the held-out plots for each fold. The groups are dealt out in order, so no seed changes them."""
    place = np.unique(groups, return_inverse=True)[1]
    return [place % count == fold for fold in range(min(count, int(place.max()) + 1))]
