"""Height above the ground, as one more band of each flight that has a DSM."""

from __future__ import annotations

import copy
import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..parallel import parallel_map
from .bands import HEIGHT
from .elevation import Elevation
from .flight_ground import Ground, Reference, bare_surface, ground_under
from .flights import FlightFile
from .grid import Grid
from .raster import Raster
from .reader import Flight, Mosaic, flight_on
from .warping import smooth_warp


@dataclass(frozen=True)
class GroundChoice:
    """By default the ground is a DTM among the flights, or else a bare-soil flight, or else the alleys."""

    raster: Path | None = None  # a DTM, or a DSM of bare soil
    bare_date: datetime.date | None = None
    alleys_only: bool = False
    # Whether each flight is levelled on its own bare ground.
    correct: bool = True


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
        reference = Reference("its DTM", Elevation(flight, "dtm").coarse()) if has_own else shared
        extended = copy.copy(flight)
        extended.mosaics = [*flight.mosaics, Heights(dsm, ground_under(dsm, reference, choice.correct))]
        extended.bands = (*flight.bands, HEIGHT)
        return extended

    measured = dict(zip(wanting, parallel_map(measure, wanting, feedback), strict=True))
    _report(list(measured.values()), feedback)
    return [measured.get(flight, flight) for flight in flights]


def require_height(flights: Sequence[Flight], feedback: Feedback, choice: GroundChoice) -> list[Flight]:
    """As `with_height`, for work that is pointless unless some flight has heights."""
    if not any("dsm" in flight.bands for flight in flights):
        raise PlotScoreError(
            "Height needs a DSM, and the imagery has none. Export one from the photogrammetry program, and add it "
            "to the flights with the band 'dsm'."
        )
    flights = with_height(flights, feedback, choice)
    if not any(map(has_ground, flights)):
        raise PlotScoreError(
            "No ground is visible in the DSM, so height cannot be measured. Use a DSM that takes in some bare soil. "
            "If it is already a height model, or shares its datum with a DTM, choose not to level the flights."
        )
    return flights


def has_ground(flight: Flight) -> bool:
    return HEIGHT in flight.bands and bool(np.isfinite(heights_of(flight).ground.level.values).any())


def heights_of(flight: Flight) -> Heights:
    """The height band of a flight that `with_height` gave one."""
    return next(mosaic for mosaic in flight.mosaics if isinstance(mosaic, Heights))


def _shared_reference(flights: Sequence[Flight], choice: GroundChoice) -> Reference | None:
    if sum(map(bool, (choice.raster, choice.bare_date, choice.alleys_only))) > 1:
        raise PlotScoreError("Choose one source of ground: a raster, the date of a bare-soil flight, or the alleys.")
    if choice.alleys_only:
        return None
    if choice.raster:
        terrain = Flight([Raster(FlightFile(choice.raster, ("dtm",)))])
        if not any(flight.grid.share_inside(terrain.grid) for flight in flights):
            raise PlotScoreError(f"{choice.raster.name} does not cover the flights. Check its place and its CRS.")
        return Reference(choice.raster.name, Elevation(terrain, "dtm").coarse())
    if choice.bare_date:
        bare = flight_on(choice.bare_date, flights)
        if "dsm" not in bare.bands:
            raise PlotScoreError(f"There is no DSM for {bare.name}, so it cannot give the ground. Choose another date.")
        return Reference(f"the bare soil of {bare.date}", Elevation(bare, "dsm").coarse())
    for flight in flights:
        if "dtm" in flight.bands:
            return Reference(f"the DTM of {flight.name}", Elevation(flight, "dtm").coarse())
    # Only the first flight can be of bare soil: later on, a level brown field is stubble or ripe crop.
    first, *later = (flight for flight in flights if "dsm" in flight.bands)
    surface = bare_surface(first) if later else None
    return Reference(f"the bare soil of {first.date}", surface) if surface else None


def _report(flights: Sequence[Flight], feedback: Feedback) -> None:
    errors: dict[str, list[str]] = {}
    for flight in flights:
        heights = heights_of(flight)
        ground = heights.ground
        if ground.bare:
            errors.setdefault(ground.source, []).append(f"{100 * ground.error:.1f}")
        if ground.flag:
            remedy = " If they are in metres, give the DSM a scale of 1." if heights.dsm.unit_is_guessed else ""
            feedback.warn(f"Height on {flight.name}: {ground.flag}.{remedy}")
    for source, sizes in errors.items():
        feedback.info(f"The ground is from {source}. Remaining error, flight by flight: {', '.join(sizes)} cm.")
