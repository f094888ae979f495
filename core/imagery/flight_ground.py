"""The ground under one flight: a reference surface, or the alleys, levelled on the soil that the flight shows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..columns import join_flags
from ..errors import PlotScoreError
from .coarse import CoarseMap
from .elevation import Elevation
from .ground_level import find_ground
from .reader import Flight
from .statistics import vegetation_rule

NO_GROUND = "no ground is visible"

# A flight is of bare soil when hardly any of it is green and hardly any stands above ridges and clods.
_BARE_COVER, _BARE_RELIEF = 0.1, 0.2
# With more of it green, no soil shows; unless something stands well above the rest, as over grass alleys.
_CLOSED_COVER, _CLOSED_RELIEF = 0.97, 0.3
TALLEST_CROP = 6.0  # metres


@dataclass(frozen=True)
class Ground:
    """The ground under one flight, in that flight's own elevations."""

    level: CoarseMap
    source: str
    bare: CoarseMap | None = None  # where soil was seen, unless the flight was not levelled
    error: float = np.nan  # metres
    flag: str | None = None
    # Nothing is green or stands up: bare soil, unless it is stubble or a closed, ripe canopy.
    looks_bare: bool = False


@dataclass(frozen=True)
class Reference:
    name: str
    level: CoarseMap


def bare_surface(flight: Flight) -> CoarseMap | None:
    """The flight's DSM, if it is of bare soil."""
    if _green_share(flight) > _BARE_COVER:
        return None
    surface = Elevation(flight, "dsm").coarse()
    if np.isnan(surface.values).all():
        return None
    above = surface.values - find_ground(surface.values, surface.grid.pixel_metres).surface
    return surface if _relief(above) < _BARE_RELIEF else None


def ground_under(dsm: Elevation, reference: Reference | None, correct: bool) -> Ground:
    surface = dsm.coarse()
    grid, elevation = surface.grid, surface.values
    unknown = CoarseMap(grid, np.full(grid.shape, np.nan, np.float32))
    if np.isnan(elevation).all():
        return Ground(unknown, "nothing", flag="the DSM is empty")
    base = reference.level.on(grid) if reference else unknown.values
    covered = np.isfinite(elevation - base)
    if not covered.any():
        reference = None
    if not correct:
        return _uncorrected(dsm, surface, reference)

    found = find_ground(elevation - base if reference else elevation, grid.pixel_metres)
    level, is_bare = found.surface + (base if reference else 0), found.is_bare
    if reference and np.isnan(level).any():
        beyond = find_ground(elevation, grid.pixel_metres)
        level, is_bare = np.where(np.isnan(level), beyond.surface, level), np.where(covered, is_bare, beyond.is_bare)
    flag, green = None, _green_share(dsm.flight)
    if green > _CLOSED_COVER:
        if _relief(elevation - level) < _CLOSED_RELIEF:
            if reference and "dtm" in dsm.flight.bands:  # made with the DSM, so it shares its errors
                return _uncorrected(dsm, surface, reference)
            return Ground(unknown, "nothing", flag=NO_GROUND)
        flag = "no soil is visible, so height is above the lowest vegetation"
    source = reference.name if reference else "the alleys"
    flag = join_flags(flag, _unit_flag(dsm))
    looks_bare = not green > _BARE_COVER and _relief(elevation - level) < _BARE_RELIEF / 2
    return Ground(CoarseMap(grid, level), source, CoarseMap(grid, is_bare), found.error, flag, looks_bare)


def _uncorrected(dsm: Elevation, surface: CoarseMap, reference: Reference | None) -> Ground:
    flag = join_flags("not levelled on bare ground", _unit_flag(dsm))
    if reference:
        return Ground(reference.level, reference.name, flag=flag)
    if abs(np.nanmedian(surface.values)) > TALLEST_CROP:
        raise PlotScoreError(
            f"The DSM of {dsm.flight.name} holds elevations, and there is no DTM or bare-soil flight to subtract. "
            "Give one, or let each flight be levelled on bare ground."
        )
    return Ground(CoarseMap(surface.grid, np.zeros_like(surface.values)), "the DSM's own zero", flag=flag)


def _unit_flag(dsm: Elevation) -> str | None:
    return "elevations taken to be in feet" if dsm.unit_is_guessed else None


def _relief(heights: np.ndarray) -> float:
    return float(np.nanpercentile(heights, 90))


def _green_share(flight: Flight) -> float:
    """NaN where the flight has no colour to tell by."""
    rule = vegetation_rule(flight)
    green = rule(flight.sample) if rule else np.array([])
    return float(np.nanmean(green)) if np.isfinite(green).any() else np.nan
