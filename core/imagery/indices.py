"""Spectral indices by name: the catalogue in indices.csv, plain bands, and the user's own formulas."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..errors import PlotScoreError
from .bands import MEASURED, OPTICAL, role_named
from .formula import Formula

# What is measured when the user chooses nothing: the first that the camera supports.
_DEFAULTS = ("NDVI", "NGRDI", *MEASURED)
_OWN_FORMULA = re.compile(r"(?P<name>[^\W\d]\w{0,39})\s*=(?P<expression>.*)")


@dataclass(frozen=True)
class Index:
    name: str
    expression: str
    title: str = ""
    reference: str = ""
    is_own: bool = False

    @cached_property
    def formula(self) -> Formula:
        return Formula.parse(self.expression, formula_named)

    @cached_property
    def scale_power(self) -> float | None:
        """The power p for which brightening all optical bands k times multiplies the index by k**p.

        It is 0 for ratios such as NDVI and 1 for differences. Indices such as EVI have none: they mean
        something only on reflectance.
        """
        import numpy as np

        leaf = dict(zip(MEASURED, (0.031, 0.083, 0.047, 0.23, 0.52, 0.11, 25.0, 1.5, 0.5, 0.7), strict=True))
        gains = np.array([1.0, 2.0, 4.0])
        values = self.formula({band: level * gains ** (band in OPTICAL) for band, level in leaf.items()})
        with np.errstate(all="ignore"):
            first, second = np.log2(values[1:] / values[:-1])
        return round(float(first), 6) if abs(first - second) < 1e-9 else None

    def fits(self, bands: Collection[str]) -> bool:
        return all(band in bands for band in self.formula.bands)


@cache
def catalogue() -> dict[str, Index]:
    """Every index and plain band by lower-case name, the most used first."""
    with Path(__file__).with_name("indices.csv").open(encoding="utf-8", newline="") as file:
        indices = [Index(**row, is_own=False) for row in csv.DictReader(file)]
    bands = [Index(band, band) for band in MEASURED]
    return {index.name.lower(): index for index in indices[:10] + bands + indices[10:]}


def formula_named(name: str) -> Formula | None:
    index = catalogue().get(name.lower())
    return index.formula if index else None


def index_named(name: str) -> Index:
    index = catalogue().get(name.strip().lower()) or catalogue().get(role_named(name) or "")
    if index is None:
        raise PlotScoreError(f"'{name}' is neither a band nor an index of the catalogue.")
    return index


def choose_indices(names: Sequence[str], formulas: str, bands: Collection[str]) -> list[Index]:
    """The indices that the user asked for or, if none, the usual one for a camera with these bands."""
    chosen = {index.name.lower(): index for index in map(index_named, names)}
    for line in filter(None, map(str.strip, re.split(r"[;\n]", formulas))):
        match = _OWN_FORMULA.fullmatch(line)
        if match is None:
            raise PlotScoreError(f"Give the formula '{line}' a one-word name, as in: ratio = nir / red")
        name = match["name"]
        if name.lower() in chosen or name.lower() in catalogue():
            raise PlotScoreError(f"The name '{name}' is taken by another index or band. Give your formula its own.")
        chosen[name.lower()] = Index(name, match["expression"].strip(), is_own=True)
    return list(chosen.values()) or [index for index in map(index_named, _DEFAULTS) if index.fits(bands)][:1]
