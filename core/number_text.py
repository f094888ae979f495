"""Numbers as people type them."""

from __future__ import annotations

import math
import re

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def parse_number(text: str) -> float:
    """A finite number written with a decimal point or a decimal comma. Raises ValueError for anything else."""
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise ValueError(f"'{text}' is not a number")
    return float(plain)


def as_text(value: object) -> str:
    """A number as a spreadsheet shows it, with 7.0 as "7"; anything else as it is."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
