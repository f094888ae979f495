"""Numbers as people type them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+")
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 is about one, or over a thousand


def parse_number(text: str) -> float:
    """A finite number written with a decimal point or a decimal comma. Raises ValueError for anything else."""
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise ValueError(f"'{text}' is not a number")
    return float(plain)


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses in a way that only a decimal mark can be used."""
    return {found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell)) and not EITHER_WAY.fullmatch(cell)}


def as_text(value: object) -> str:
    """A number as a spreadsheet shows it, with 7.0 as "7"; anything else as it is."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
