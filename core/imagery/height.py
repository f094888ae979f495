"""Height above the ground, as one more band of each flight that has a DSM."""

from __future__ import annotations

import copy
import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..columns import join_flags
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..parallel import parallel_map
from .bands import HEIGHT
from .elevation import CoarseMap, Elevation
from .flights import FlightFile
from .grid import Grid
from .ground_level import find_ground
from .raster import Raster
from .reader import Flight, Mosaic, flight_on
from .statistics import vegetation_rule
from .warping import smooth_warp

NO_GROUND = "no ground is visible"

# A flight is of bare soil when hardly any of it is green and hardly any stands above ridges and clods.
_BARE_COVER, _BARE_RELIEF = 0.1, 0.2
# With more of it green, no soil shows; unless something stands well above the rest, as over grass alleys.
_CLOSED_COVER, _CLOSED_RELIEF = 0.97, 0.3
_TALLEST_CROP = 6.0  # metres


@dataclass(frozen=True)
class GroundChoice:
    """By default the ground is a DTM among the flights, or else a bare-soil flight, or else the alleys."""

    raster: Path | None = None  # a DTM, or a DSM of bare soil
    bare_date: datetime.date | None = None
    alleys_only: bool = False
    # Whether each flight is levelled on its own bare ground.
    correct: bool = True


@dataclass(frozen=True)
class Ground:
    """The ground under one flight, in that flight's own elevations."""

    level: CoarseMap
    source: str
    bare: CoarseMap | None = None  # where soil was seen, unless the flight was not levelled
    error: float = np.nan  # metres
    flag: str | None = None


class Heights(Mosaic):
    """A DSM less its ground."""

    def __init__(self, dsm: Elevation, ground: Ground) -> None:
        self.dsm, self.ground = dsm, ground
        self.blocks, self.bands, self.grid = (), (HEIGHT,), dsm.grid

    def read(self, grid: Grid, bands: Sequence[str] = (HEIGHT,)) -> np.ndarray:
        if self.grid.offset_of(grid):
            return np.asarray(self.dsm.read(grid) - self.ground.level.on(grid))[None]
        own = self.grid.around(grid.corners, grid.crs, padding=3)
        return smooth_warp(self.read(own), own.to_pixels(grid.corners, grid.crs), grid.width, grid.height)


def with_height(
    flights: Sequence[Flight], feedback: Feedback = LOG, choice: GroundChoice | None = None
) -> list[Flight]:
    """The flights, with a band `height` in metres added to each that has a DSM. It is NaN where ground is unknown."""
    choice = choice or GroundChoice()
    wanting = [flight for flight in flights if "dsm" in flight.bands and HEIGHT not in flight.bands]
    if not wanting:
        return list(flights)
    shared = _shared_reference(flights, choice)

    def measure(flight: Flight) -> Flight:
        dsm = Elevation(flight, "dsm")
        has_own = "dtm" in flight.bands and not (choice.raster or choice.bare_date or choice.alleys_only)
        reference = _Reference("its DTM", Elevation(flight, "dtm").coarse()) if has_own else shared
        extended = copy.copy(flight)
        extended.mosaics = [*flight.mosaics, Heights(dsm, _ground(dsm, reference, choice.correct))]
        extended.bands = (*flight.bands, HEIGHT)
        return extended

    measured = dict(zip(wanting, parallel_map(measure, wanting, feedback), strict=True))
    for flight in measured.values():
        _report(flight, feedback)
    return [measured.get(flight, flight) for flight in flights]


def heights_of(flight: Flight) -> Heights:
    """The height band of a flight that `with_height` gave one."""
    return next(mosaic for mosaic in flight.mosaics if isinstance(mosaic, Heights))


@dataclass(frozen=True)
class _Reference:
    name: str
    level: CoarseMap


def _shared_reference(flights: Sequence[Flight], choice: GroundChoice) -> _Reference | None:
    if sum(map(bool, (choice.raster, choice.bare_date, choice.alleys_only))) > 1:
        raise PlotScoreError("Choose one source of ground: a raster, the date of a bare-soil flight, or the alleys.")
    if choice.alleys_only:
        return None
    if choice.raster:
        terrain = Flight([Raster(FlightFile(choice.raster, ("dtm",)))])
        return _Reference(choice.raster.name, Elevation(terrain, "dtm").coarse())
    if choice.bare_date:
        bare = flight_on(choice.bare_date, flights)
        if "dsm" not in bare.bands:
            raise PlotScoreError(f"There is no DSM for {bare.name}, so it cannot give the ground. Choose another date.")
        return _Reference(f"the bare soil of {bare.date}", Elevation(bare, "dsm").coarse())
    for flight in flights:
        if "dtm" in flight.bands:
            return _Reference(f"the DTM of {flight.name}", Elevation(flight, "dtm").coarse())
    # Only the first flight can be of bare soil: later on, a level brown field is stubble or ripe crop.
    first, *later = (flight for flight in flights if "dsm" in flight.bands)
    if not later or _green_share(first) > _BARE_COVER:
        return None
    surface = Elevation(first, "dsm").coarse()
    if np.isnan(surface.values).all():
        return None
    relief = _relief(surface.values - find_ground(surface.values, surface.grid.pixel_metres).surface)
    return _Reference(f"the bare soil of {first.date}", surface) if relief < _BARE_RELIEF else None


def _ground(dsm: Elevation, reference: _Reference | None, correct: bool) -> Ground:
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
    flag = None
    if _green_share(dsm.flight) > _CLOSED_COVER:
        if _relief(elevation - level) < _CLOSED_RELIEF:
            if reference and "dtm" in dsm.flight.bands:  # made with the DSM, so it shares its errors
                return _uncorrected(dsm, surface, reference)
            return Ground(unknown, "nothing", flag=NO_GROUND)
        flag = "no soil is visible, so height is above the lowest vegetation"
    source = reference.name if reference else "the alleys"
    flag = join_flags(flag, _unit_flag(dsm))
    return Ground(CoarseMap(grid, level), source, CoarseMap(grid, is_bare), found.error, flag)


def _uncorrected(dsm: Elevation, surface: CoarseMap, reference: _Reference | None) -> Ground:
    flag = join_flags("not levelled on bare ground", _unit_flag(dsm))
    if reference:
        return Ground(reference.level, reference.name, flag=flag)
    if abs(np.nanmedian(surface.values)) > _TALLEST_CROP:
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


def _report(flight: Flight, feedback: Feedback) -> None:
    heights = heights_of(flight)
    ground = heights.ground
    if ground.bare:
        feedback.info(
            f"Ground for {flight.name} is from {ground.source}. Remaining error: {100 * ground.error:.1f} cm."
        )
    if ground.flag:
        remedy = " If they are in metres, give the DSM a scale of 1." if heights.dsm.unit_is_guessed else ""
        feedback.warn(f"Height on {flight.name}: {ground.flag}.{remedy}")
