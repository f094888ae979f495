"""What the columns of a long result, and of its season traits, are called. Standard library only."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Sequence

from ..columns import GENOTYPES, called, free_name

# Each trait of a season, with its short name for a shapefile.
SUMMARIES = {
    "auc": "auc",
    "avg": "avg",
    "max": "max",
    "peak": "peak",
    "peak_date": "pkdat",
    "peak_day": "pkday",
    "growth": "grow",
    "senescence": "senes",
}
CROSSINGS = {"rise_date": "updat", "rise_day": "upday", "fall_date": "dndat", "fall_day": "dnday"}


def genotype_column(names: Iterable[str]) -> str:
    """The column that names each plot's line, or an empty string."""
    return next(iter(called(names, GENOTYPES)), "")


def identity_columns(names: Sequence[str]) -> list[str]:
    """Columns in which the rows of one plot cannot differ."""
    return list(filter(None, [genotype_column(names), *(one for one in names if one.lower() in ("row", "col"))]))


def result_names(traits: Sequence[str], dates: Sequence[datetime.date], short: bool) -> dict[tuple[str, str], str]:
    """A name for each trait's summaries and ISO dates. Short names fit a shapefile's ten bytes."""
    is_one_year = len({date.year for date in dates}) == 1
    pattern = "%Y%m%d" if not short else "%m%d" if is_one_year else "%y%m%d"
    endings = {kind: brief if short else kind for kind, brief in {**SUMMARIES, **CROSSINGS}.items()}
    endings.update({date.isoformat(): date.strftime(pattern) for date in dates})
    stems: dict[str, str] = {}
    for trait in traits:
        plain = re.sub(r"[^A-Za-z0-9]", "", trait) or "t"
        stems[trait] = free_name(plain, stems.values(), 4 if is_one_year else 3) if short else trait
    return {(trait, kind): f"{stem}_{end}" for trait, stem in stems.items() for kind, end in endings.items()}
