"""The roles that a raster band can play, and the names that people and software give them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..errors import PlotScoreError, listing

OPTICAL = ("blue", "green", "red", "rededge", "nir", "pan")
SURFACES = ("dsm", "dtm")
# `value` is a band that is used as it stands, such as a ready-made NDVI.
MEASURED = (*OPTICAL, "thermal", *SURFACES, "value")
# Above the ground. It is worked out from a DSM, and is no role of a file.
HEIGHT = "height"
ROLES = (*MEASURED, "alpha", "skip")

_LABELS = {"rededge": "red edge", "nir": "NIR", "dsm": "DSM", "dtm": "DTM"}
_OTHER_NAMES = {
    "b": "blue",
    "g": "green",
    "r": "red",
    "re": "rededge",
    "nearinfrared": "nir",
    "nearir": "nir",
    "panchro": "pan",
    "panchromatic": "pan",
    "lwir": "thermal",
    "tir": "thermal",
    "thermalir": "thermal",
    "dem": "dsm",
    "surface": "dsm",
    "transparency": "alpha",
}


def role_named(name: str) -> str | None:
    """The role that a name such as "Red edge" or "NIR (842 nm)" stands for."""
    word = re.sub(r"\d+\s*nm|[^a-z]", "", name.lower())
    return word if word in ROLES else _OTHER_NAMES.get(word)


def parse_bands(text: str) -> tuple[str, ...]:
    """The roles in a list such as "blue, green, red, red edge, NIR"."""
    joined = re.sub(r"(red|near)[ _-]+(edge|infrared)", r"\1\2", text.lower())
    roles: list[str] = []
    for name in re.findall(r"[^\s,;|]+", joined):
        role = role_named(name)
        if role is None:
            raise PlotScoreError(f"'{name}' is not a band. Use {', '.join(ROLES)}.")
        if role in roles and role != "skip":
            raise PlotScoreError(f"'{text}' names the {describe([role])} band twice.")
        roles.append(role)
    return tuple(roles)


def measured(roles: Iterable[str]) -> tuple[str, ...]:
    """The roles that carry measurements, each once, in the order of the spectrum."""
    return tuple(sorted(set(roles).intersection(MEASURED), key=MEASURED.index))


def describe(roles: Iterable[str]) -> str:
    return listing((_LABELS.get(role, role) for role in roles), most=len(ROLES))
