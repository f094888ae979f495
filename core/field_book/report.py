"""What found no partner or more than one, on either side: flags, warnings and counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import listing
from ..feedback import Feedback
from .choices import UNMATCHED
from .matching import Match
from .merging import Entry

FILLER = "filler in the field map"
_MOST_LISTED = 20


@dataclass(frozen=True)
class Outcome:
    """How one plot fared."""

    label: str
    entry: Entry
    is_filler: bool
    is_duplicate: bool  # another plot has the same key
    had_value: bool  # in a column that this book fills in, so it is not missed

    @property
    def is_matched(self) -> bool:
        return self.entry.repeats > 0

    @property
    def flags(self) -> list[str | None]:
        absence = None if self.is_matched else FILLER if self.is_filler else None if self.had_value else UNMATCHED
        return [absence, "same identity as another plot" if self.is_duplicate else None, self.entry.flag]


def duplicates(match: Match, dates: Sequence[str]) -> list[bool]:
    """Which plots share their key. In a result with a row per date, only those that share the date too."""
    identities = list(zip(match.plot_keys, dates, strict=True))
    counts = Counter(identities)
    return [bool(key) and counts[key, date] > 1 for key, date in identities]


def report(outcomes: Sequence[Outcome], match: Match, feedback: Feedback) -> dict[str, int]:
    """Warn of each kind of fault, and return the counts."""
    placed = match.shared_keys()
    unused = [f"{key or 'no id'} (line {line})" for line, key in match.line_keys.items() if key not in placed]
    faults = {
        "unmatched_count": (
            "Plots that are not in the field book",
            [one.label for one in outcomes if not one.is_matched and not one.is_filler],
        ),
        "unused_count": ("Field book rows that have no plot", unused),
        "duplicate_count": (
            "Plots with the same identity as another, and so with the same values",
            [one.label for one in outcomes if one.is_duplicate],
        ),
        "repeated_count": (
            "Plots with several rows in the field book",
            [one.label for one in outcomes if one.entry.repeats > 1],
        ),
        "conflict_count": (
            "Plots whose rows disagree, and are left empty where they do",
            [f"{one.label} ({listing(one.entry.conflicts, 3)})" for one in outcomes if one.entry.conflicts],
        ),
    }
    matched = sum(one.is_matched for one in outcomes)
    feedback.info(f"Matched {matched} of {len(outcomes)} plots, using {match.describe()}.")
    for note in match.notes:
        feedback.warn(note)
    for title, labels in faults.values():
        if labels:
            feedback.warn(f"{title} ({len(labels)}): {listing(dict.fromkeys(labels), _MOST_LISTED)}.")
    return {"matched_count": matched} | {name: len(labels) for name, (_, labels) in faults.items()}
