"""Telling a raster's bands from its metadata and its name. Where that cannot be done, it is not guessed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import rasterio
from rasterio.io import DatasetReader

from .bands import role_named
from .grid import Grid
from .indices import catalogue
from .raster import grid_of, reading
from .sampling import is_alpha, stored_sample

# Set on every raster that PlotScore derives, so that none is later taken for a flight.
RESULT_TAG = "PLOTSCORE_RESULT"
_PIX4DFIELDS_FOUR_BANDS = ("green", "red", "rededge", "nir")


@dataclass(frozen=True)
class Recognised:
    path: Path
    grid: Grid
    count: int  # bands, not counting a last one that is alpha
    has_alpha: bool
    bands: tuple[str, ...] | None  # None where the file does not say
    basis: str
    captured: str  # the time of capture in the metadata, if any can be trusted
    is_result: bool


def recognise(path: Path) -> Recognised:
    with reading(path), rasterio.open(path) as dataset:
        tags = dataset.tags()
        tagged = dataset.colorinterp[-1].name == "alpha"
        has_alpha = dataset.count > 1 and is_alpha(stored_sample(dataset)[-1], tagged)
        count = dataset.count - has_alpha
        bands, basis = _bands(dataset, count, path.name.lower())
        # Other software stamps the time of processing, which may be weeks after the flight.
        from_odm = tags.get("TIFFTAG_SOFTWARE", "").lower().startswith(("odm", "opendronemap"))
        captured = tags.get("TIFFTAG_DATETIME", "") if from_odm or path.name.startswith("odm_") else ""
        return Recognised(path, grid_of(dataset), count, has_alpha, bands, basis, captured, RESULT_TAG in tags)


def _bands(dataset: DatasetReader, count: int, name: str) -> tuple[tuple[str, ...] | None, str]:
    described = tuple(filter(None, (role_named(text or "") for text in dataset.descriptions[:count])))
    if len(set(described)) == count:
        return described, "band names"
    if count == 1:
        role = _role_in_name(name)
        return ((role,), "file name") if role else (None, "")
    colours = tuple(filter(None, (role_named(colour.name) for colour in dataset.colorinterp[:count])))
    # Programs tag any first three bands as red, green and blue, so this counts only when it covers them all.
    if len(set(colours) - {"alpha"}) == count and not described:
        return colours, "colour tags"
    if count == 4 and ".data." in name:
        return _PIX4DFIELDS_FOUR_BANDS, "Pix4Dfields's order"
    return None, ""


def index_in_name(path: Path) -> str | None:
    """The index that a ready-made map's name says it holds."""
    words = [word for word in re.findall(r"[a-z]+", path.stem.lower()) if len(word) > 2 and word in catalogue()]
    return next((catalogue()[word].name for word in reversed(words) if catalogue()[word].title), None)


def _role_in_name(name: str) -> str | None:
    """The last word of the name that is a band or an index: `Green_Farm_red edge.tif` is red edge."""
    for word in reversed(re.findall(r"red[ _-]?edge|[a-z]+", name)):
        if len(word) > 2 and (role := role_named(word)) not in (None, "alpha", "skip", "value"):
            return role
        if len(word) > 2 and word in catalogue():
            return "value"
    return None
