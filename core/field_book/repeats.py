"""Repeated scores of one trait in the Field Book app's long export."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..columns import free_name
from ..errors import listing
from ..feedback import Feedback
from .book import Book
from .choices import FIRST, LATEST, MEAN, setting
from .merging import Entry
from .values import Value


def settle_repeats(
    book: Book,
    values: Mapping[str, Mapping[int, Value]],
    lines: Sequence[Sequence[int]],
    entries: Sequence[Entry],
    rule: str,
    feedback: Feedback,
) -> tuple[list[Entry], dict[str, list[Value]]]:
    """The entries with differing repeats settled by `rule`, and further columns that keep every one of them."""
    settled, columns = list(entries), dict[str, list[Value]]()
    disputed = {name for entry in entries for name in entry.conflicts}
    for trait in [name for name in dict.fromkeys(book.traits.values()) if name in disputed]:
        scores = values[trait]
        taken = [_in_order(book, [line for line in some if line in scores]) for some in lines]
        names = []
        for suffix, chosen in _spread(book, taken).items():
            names.append(free_name(f"{trait}_{suffix}", [*values, *columns]))
            columns[names[-1]] = [None if line is None else scores[line] for line in chosen]
        for plot, entry in enumerate(settled):
            if (
                trait in entry.conflicts
                and (value := _chosen([scores[line] for line in taken[plot]], rule)) is not None
            ):
                others = [name for name in entry.conflicts if name != trait]
                settled[plot] = replace(entry, values=entry.values | {trait: value}, conflicts=others)
        said = f"Some plots have differing scores of {trait}. All are kept, in {listing(names)}."
        if any(trait in entry.conflicts for entry in settled):
            feedback.warn(f"{said} To put one of them in '{trait}', choose under {setting('REPEATS')}.")
        else:
            feedback.info(f"{said} '{trait}' has their {rule.lower()}.")
    return settled, columns


def _in_order(book: Book, lines: list[int]) -> list[int]:
    if all(line in book.times for line in lines):
        return sorted(lines, key=lambda line: book.times[line].timestamp())
    return lines


def _spread(book: Book, taken: Sequence[list[int]]) -> dict[str, list[int | None]]:
    """Each plot's line in each further column: by day if no plot was scored twice in one, and otherwise by count."""
    by_day = [{f"{book.times[line]:%Y_%m_%d}": line for line in some if line in book.times} for some in taken]
    if list(map(len, by_day)) == list(map(len, taken)):
        return {day: [days.get(day) for days in by_day] for day in sorted(set().union(*by_day))}
    most = max(map(len, taken))
    return {f"repeat{at + 1}": [some[at] if at < len(some) else None for some in taken] for at in range(most)}


def _chosen(scores: Sequence[Value], rule: str) -> Value:
    numbers = [one for one in scores if isinstance(one, float)]
    if rule == MEAN and len(numbers) == len(scores):
        return statistics.fmean(numbers)
    return {FIRST: scores[0], LATEST: scores[-1]}.get(rule)
