"""Adding a field book's values to a column that the plots have already, as in a second round of scoring."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import listing
from ..feedback import Feedback
from ..number_text import as_text, parse_number
from ..tables import is_missing
from .values import Value

_ROUNDING = 1e-9  # spreadsheets and the app keep ten digits or more


@dataclass(frozen=True)
class Filled:
    """One column, plot by plot, before and in the book."""

    name: str
    old: list[Value]
    new: list[Value]

    @property
    def changed(self) -> list[bool]:
        return [None not in (old, new) and not is_same(old, new) for old, new in zip(self.old, self.new, strict=True)]

    @property
    def values(self) -> list[Value]:
        """The book's value, or else the earlier one. If either has words, all are text."""
        kept = [
            new if old is None or is_changed else old
            for old, new, is_changed in zip(self.old, self.new, self.changed, strict=True)
        ]
        has_words = any(isinstance(one, str) for one in kept)
        return [as_text(one) if has_words and one is not None else one for one in kept]

    @property
    def replaced(self) -> list[Value]:
        return [old if is_changed else None for old, is_changed in zip(self.old, self.changed, strict=True)]

    def report(self, plots: Sequence[int], labels: Sequence[str], kept_in: str, feedback: Feedback) -> None:
        pairs, changed = [(self.old[plot], self.new[plot]) for plot in plots], self.changed
        added = sum(old is None and new is not None for old, new in pairs)
        stayed = sum(old is not None and new is None for old, new in pairs)
        feedback.info(
            f"Filled in '{self.name}'. Plots with a new value: {added}; with only their earlier one: {stayed}."
        )
        if changes := [
            f"{labels[at]} ({as_text(self.old[at])} to {as_text(self.new[at])})" for at in plots if changed[at]
        ]:
            feedback.warn(
                f"Plots whose '{self.name}' is replaced by the field book's ({len(changes)}): {listing(changes, 20)}. "
                f"Their earlier values are in '{kept_in}'. If the book has another date or unit, rename its column "
                "and join it again, or the two will be mixed."
            )


def earlier_values(column: pd.Series, new: Sequence[Value]) -> list[Value]:
    """A column of the plots as the book would hold it. Among numbers, a text such as NA is no value."""
    among_numbers = not any(isinstance(one, str) for one in new)

    def value(cell: Any) -> Value:
        if isinstance(cell, str):
            return None if not cell.strip() or (among_numbers and is_missing(cell)) else cell
        if pd.isna(cell):
            return None
        return float(cell) if isinstance(cell, int | float) else str(cell)

    return list(map(value, column.tolist()))


def is_same(old: object, new: object) -> bool:
    """Two texts must agree to the letter, as 12.1 and 12.10 are different lines."""
    if isinstance(old, str) and isinstance(new, str):
        return old.strip() == new
    with suppress(ValueError):
        return math.isclose(parse_number(str(old)), parse_number(str(new)), rel_tol=_ROUNDING)
    return str(old) == str(new)
