"""The one error type that users see, and help with wording it."""

from __future__ import annotations

from collections.abc import Iterable


class PlotScoreError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items as a sentence would: "a, b and c", or "a, b and 5 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
