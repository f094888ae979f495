"""Keeping a result with a row per plot and date from being measured again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..columns import DATE
from .outlines import Outline, refuse_repeated


def refuse_long(columns: Iterable[str], outlines: Sequence[Outline]) -> None:
    """Its rows would be multiplied, and its own values would stand beside dates that are not theirs."""
    if DATE in map(str.lower, columns):
        refuse_repeated(outlines)
