"""Recognising the columns of a user's plots, and adding result columns to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .errors import PlotScoreError, listing

FLAG = "flag"
DATE = "date"
# A reviewer's decision on a plot. Excluded plots stay out of training and analysis.
REVIEW, ACCEPTED, EXCLUDED = "review", "accepted", "excluded"
CONCERN = "concern"
PREDICTED_SUFFIX = "_predicted"
_SEPARATOR = "; "

# What columns are usually called, as `spelling` gives them, with the surest first.
ROWS = ("row", "rownumber", "rowno", "reihe", "fila", "linha", "ligne")
COLS = ("col", "column", "colnumber", "columnnumber", "colno", "spalte", "columna", "coluna", "colonne")
RANGES = ("range", "rangenumber", "rangeno")
GENOTYPES = (
    *("genotype", "line", "geno", "gen", "variety", "cultivar", "accession", "accessionname", "germplasm"),
    *("germplasmname", "name", "entry"),
)


def name_key(name: str) -> str:
    """The same for names, such as those of lines or trials, that differ only in case or spacing."""
    return "".join(name.casefold().split())


def flag_reasons(flag: str | None) -> list[str]:
    return [reason for reason in (flag or "").split(_SEPARATOR) if reason]


def join_flags(*flags: str | None) -> str | None:
    """All the reasons in `flags`, each once, or None when there are none."""
    reasons = [reason for flag in flags for reason in flag_reasons(flag)]
    return _SEPARATOR.join(dict.fromkeys(reasons)) or None


def flag_without(flag: str | None, pattern: str) -> str | None:
    return join_flags(*(reason for reason in flag_reasons(flag) if not re.fullmatch(pattern, reason)))


def free_name(name: str, taken: Iterable[str], longest: int = 255) -> str:
    """`name`, or else `name_1`, `name_2`, ...: the first that fits and is not taken, ignoring case."""
    used = {other.lower() for other in taken}
    candidate, number = name[:longest], 0
    while candidate.lower() in used:
        number += 1
        candidate = f"{name[: longest - len(str(number)) - 1]}_{number}"
    return candidate


def output_names(theirs: Sequence[str], ours: Sequence[str], longest: int = 255) -> list[str]:
    """Distinct names for the user's columns followed by ours. Ours keep their plain names in a clash."""
    our_names: list[str] = []
    for name in ours:
        our_names.append(free_name(name, our_names, longest))
    their_names: list[str] = []
    for position, name in enumerate(theirs):
        taken = [*our_names, *their_names]
        if free_name(name, taken, longest) != name:
            taken += theirs[position + 1 :]
        their_names.append(free_name(name, taken, longest))
    return their_names + our_names


def spelling(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def called(names: Iterable[str], spellings: Sequence[str]) -> list[str]:
    """Those of `names` that have one of the spellings, in the order of the spellings."""
    known = [name for name in names if spelling(name) in spellings]
    return sorted(known, key=lambda name: spellings.index(spelling(name)))


def find_column(names: Sequence[str], wanted: str, place: str = "the plots") -> str:
    """The column that the user means by `wanted`."""
    found = [wanted] if wanted in names else called(names, [spelling(wanted)])
    if len(found) != 1:
        raise PlotScoreError(f"There is no column '{wanted}' in {place}, only {listing(names, 30)}.")
    return found[0]


def find_id_field(names: Iterable[str]) -> str:
    """The column that is plainly the plots' id, or an empty string."""
    return next(iter(called(names, ("plotid", "plot", "plotname", "id"))), "")
