"""One row of values for each plot, however many lines the field book has for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..errors import listing
from .book import Book
from .names import id_key
from .values import Value


@dataclass(frozen=True)
class Entry:
    values: dict[str, Value]
    conflicts: list[str]  # the columns in which its lines disagree, which are left empty
    repeats: int  # how many lines it has, or in the long form the most for one trait

    @property
    def flag(self) -> str | None:
        if self.conflicts:
            return f"field book rows disagree on {listing(self.conflicts)}"
        return f"{self.repeats} rows in the field book" if self.repeats > 1 else None


def merge(book: Book, values: Mapping[str, Mapping[int, Value]], lines: Sequence[int], ids: Sequence[str]) -> Entry:
    """What the lines agree on. An empty cell disagrees with nothing, and in `ids` columns 007 agrees with 7."""
    agreed, conflicts = {}, []
    for name, cells in values.items():
        given = [cells[line] for line in lines if line in cells]
        if len({id_key(str(value)) if name in ids else value for value in given}) > 1:
            conflicts.append(name)
        elif given:
            agreed[name] = given[0]
    return Entry(agreed, conflicts, max(Counter(map(book.traits.get, lines)).values(), default=0))
