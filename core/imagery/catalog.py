"""From loose raster files to the rows of a flights table."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .. import limits
from ..dates import AmbiguousDate, find_dates
from ..errors import PlotScoreError, listing
from ..feedback import Feedback
from ..parallel import parallel_map
from .bands import OPTICAL, SURFACES, describe, measured, parse_bands
from .flights import FlightFile, parse_scale
from .recognise import Recognised, index_in_name, recognise

_SUFFIXES = {".tif", ".tiff", ".vrt", ".jp2", ".img"}
# Files of one flight that share more of their ground than this are rivals, not blocks of one mosaic.
SAME_GROUND = 0.5
# A folder of plot images holds this file.
IMAGE_SET_MARKER = "plotscore-images.json"
_FOLDERS_SEARCHED_FOR_A_DATE = 5


def find_rasters(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise PlotScoreError(f"There is no folder at {folder}.")
    image_sets = {marker.parent for marker in folder.rglob(IMAGE_SET_MARKER)}
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and image_sets.isdisjoint(path.parents)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not paths:
        raise PlotScoreError(f"There are no orthomosaics ({', '.join(sorted(_SUFFIXES))}) in {folder} or below it.")
    return paths


def catalog(
    paths: Sequence[Path], bands: str, scale: str, feedback: Feedback, from_folder: bool = False
) -> list[FlightFile]:
    """Rows for these files. A folder also holds previews and copies, which are left out."""
    limits.refuse_beyond(len(paths), limits.RASTER_FILES, "raster files", "Choose a folder further down.")
    found = parallel_map(recognise, list(dict.fromkeys(path.absolute() for path in paths)), feedback)
    if from_folder:
        found = _without_previews(found, feedback)
    found = _with_given_bands(found, parse_bands(bands))
    if unknown := [raster for raster in found if not raster.bands]:
        # Stitching software leaves other maps beside the bands, such as its own indices.
        has_bands = any(not set(raster.bands or ()).isdisjoint(OPTICAL) for raster in found)
        if not (from_folder and has_bands and all(raster.count == 1 for raster in unknown)):
            raise PlotScoreError(_ask_for_bands(unknown, parse_bands(bands)))
        names = listing(dict.fromkeys(raster.path.name for raster in unknown))
        feedback.warn(f"Left out {names}: nothing says what they hold. If one is a band or a DSM, add it to the table.")
        found = [raster for raster in found if raster.bands]
    dated = list(zip(found, _dates(found, feedback), strict=True))
    files = []
    for raster, date in dated:
        assert raster.bands is not None  # nosec B101
        if better := next((other for other, day in dated if day == date and _replaces(other, raster)), None):
            feedback.info(f"Left out {raster.path.name}: {better.path.name} covers the same ground.")
            continue
        roles = (*raster.bands, "alpha") if len(raster.bands) == raster.count and raster.has_alpha else raster.bands
        is_optical = any(role in OPTICAL for role in roles)
        files.append(FlightFile(raster.path, roles, date, parse_scale(scale, roles) if is_optical else ()))
        feedback.info(f"{raster.path.name}: {date or 'no date'}; {describe(roles)} (from {raster.basis}).")
    if len(ready_made := {index_in_name(file.path) for file in files if "value" in file.bands} - {None}) > 1:
        raise PlotScoreError(f"These are maps of different indices ({listing(ready_made)}). Take one index at a time.")
    return sorted(files, key=lambda file: (file.date or datetime.date.max, file.path))


def _without_previews(found: list[Recognised], feedback: Feedback) -> list[Recognised]:
    paths = {raster.path for raster in found}
    kept = []
    for raster in found:
        name = raster.path.name
        twins = {raster.path.with_name(name.replace(*change)) for change in ((".rgb.", ".data."), (".original.", "."))}
        if raster.is_result:
            feedback.info(f"Left out {name}: it is a result of PlotScore, not a flight.")
        elif twin := (twins - {raster.path}) & paths:
            feedback.info(f"Left out {name}: {twin.pop().name} holds the values.")
        else:
            kept.append(raster)
    if not kept:
        raise PlotScoreError("The folder holds only results of PlotScore, and no orthomosaics.")
    return kept


def _with_given_bands(found: list[Recognised], given: tuple[str, ...]) -> list[Recognised]:
    """Apply the user's bands to the files that name none or, if all do, to those that they fit."""

    def fits(raster: Recognised) -> bool:
        return bool(given) and len(given) in (raster.count, raster.count + raster.has_alpha)

    if len(given) == len(found) > 1 and all(raster.count == 1 and not raster.bands for raster in found):
        return [replace(one, bands=(role,), basis="BANDS") for one, role in zip(found, given, strict=True)]
    chosen = [raster for raster in found if fits(raster) and not raster.bands] or [
        raster for raster in found if fits(raster) and (len(found) == 1 or raster.count > 1)
    ]
    if given and not chosen and (all(raster.bands for raster in found) or len(found) == 1):
        counts = listing(sorted({raster.count for raster in found}))
        raise PlotScoreError(f"BANDS names {len(given)} bands, but the rasters have {counts}, not counting alpha.")
    found = [replace(raster, bands=given, basis="BANDS") if raster in chosen else raster for raster in found]
    if all(raster.count == 1 and not raster.bands for raster in found):
        return [replace(raster, bands=("value",), basis="its being a single band") for raster in found]
    return found


def _ask_for_bands(unknown: Sequence[Recognised], given: Sequence[str]) -> str:
    count = max(raster.count for raster in unknown)
    names = listing((raster.path.name for raster in unknown if raster.count == count), most=3)
    if count == 1:
        return (
            f"Nothing says what {names} holds. Put the band in the file name (as in field_nir.tif or field_dsm.tif), "
            "give it in BANDS, or leave the file out."
        )
    mismatch = f" BANDS names {len(given)}." if given else ""
    return (
        f"The order of the {count} bands in {names} is not recorded, and cameras differ.{mismatch} Give it in BANDS, "
        "for example blue,green,red,rededge,nir (MicaSense through Metashape) or green,red,rededge,nir (Mavic 3M)."
    )


def _dates(found: Sequence[Recognised], feedback: Feedback) -> list[datetime.date | None]:
    """Each file's date: from its name, or else its time of capture, or else the nearest folder that has one."""
    dates: list[datetime.date | None] = [None] * len(found)
    places = [
        [raster.path.stem, raster.captured, *reversed(raster.path.parent.parts), *[""] * _FOLDERS_SEARCHED_FOR_A_DATE]
        for raster in found
    ]
    for place in range(2 + _FOLDERS_SEARCHED_FOR_A_DATE):
        texts = ["" if date else texts[place] for date, texts in zip(dates, places, strict=True)]
        try:
            dates = [date or new for date, new in zip(dates, find_dates(texts), strict=True)]
        except AmbiguousDate as error:
            if len(found) > 1:
                raise
            feedback.warn(f"{error} It is left without a date.")
            break
    return dates


def _replaces(better: Recognised, other: Recognised) -> bool:
    """Whether `better` makes `other`, of the same date, needless: as reflectance does a colour picture."""
    ours, theirs = (set(measured(raster.bands or ())) for raster in (better, other))
    if theirs == {"value"}:
        same_kind = not ours.isdisjoint(OPTICAL)
    else:
        same_kind = bool(ours & theirs) and ours.isdisjoint(SURFACES) == theirs.isdisjoint(SURFACES)
    return same_kind and _rank(better) > _rank(other) and other.grid.share_inside(better.grid) > SAME_GROUND


def _rank(raster: Recognised) -> tuple[bool, ...]:
    """How good a source of values a file is, the weightiest point first."""
    name = raster.path.name.lower()
    return (
        raster.bands != ("value",),
        set(measured(raster.bands or ())) != {"red", "green", "blue"},
        "_mosaic_" not in name,  # Pix4Dmapper's mosaics are colour-balanced
        "_index_" not in name,
        raster.path.parent.name.lower() != "tiles",
        raster.path.suffix.lower() == ".vrt",
    )
