"""What a trait's name gives away about it. Standard library only."""

from __future__ import annotations

import re

_DISEASES = r"rust|disease|blight|mildew|septoria"


def is_usually_unwanted(name: str) -> bool:
    return _has(name, f"{_DISEASES}|lodg|sever|audpc|damage|incidence") and not _has(name, "resist|toler")


def is_lodging(name: str) -> bool:
    return _has(name, r"lodg|ldg|lager|verse|acam|allett")


def is_plainly_not_lodging(name: str) -> bool:
    return _has(name, rf"{_DISEASES}|yield|yld|height|^ht$|matur|^mat_|drought|treatment") and not is_lodging(name)


def _has(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, name, re.IGNORECASE))
