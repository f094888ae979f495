from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ..columns import CONCERN, FLAG, join_flags
from ..errors import listing
from ..feedback import LOG, Feedback
from ..imagery.plot_finding import find_plots, warn_of_flights_apart
from ..imagery.reader import Flight, open_flights
from ..imagery.source import Imagery
from ..imagery.statistics import plot_pixels
from ..imagery.visiting import WELL_COVERED, map_plots
from ..plots import checks
from ..plots.checks import Finding
from ..plots.outlines import Outline, plot_outlines


@dataclass(frozen=True)
class Checked:
    table: pd.DataFrame  # indexed like the plots: concern and flag
    flagged_count: int
    # The earlier flags that this result replaces, as the plots may have been mended since.
    outdated: str = (
        r".* (off its canopy|overlaps another plot|than its neighbours|of the usual canopy)"
        r"|little or no crop|up to \d+% without imagery on .*"
    )


def check_plots(
    plots: GeoDataFrame, imagery: Imagery, date: datetime.date | None = None, feedback: Feedback = LOG
) -> Checked:
    """Rate how much each plot needs a look, from 0 to 1, and say why."""
    outlines = plot_outlines(plots)
    flights = open_flights(imagery, feedback.part(0, 0.05))
    found = find_plots(outlines, flights, date, feedback.part(0.05, 0.4))
    findings = [Finding(at, 0.5 if one.shape else 1, one.flag) for at, one in enumerate(outlines) if one.flag]
    for block, alignment in found.blocks:
        if alignment.visible.any():
            findings += checks.off_canopy(block, alignment) + checks.empty(block, alignment)
    if not (found.blocks and found.blocks[0][1].visible.all()):
        feedback.warn(
            f"The plots are too few, or their gaps too faint on {found.flight.name}, to check in full that they lie "
            "on their canopies."
        )
    warn_of_flights_apart(found, feedback)
    findings += checks.odd_in_size(outlines)
    findings += checks.overlapping(outlines, checks.combined(findings, len(plots)))
    findings += _without_imagery(outlines, flights, feedback.part(0.4, 1))

    flags: list[str | None] = [None] * len(plots)
    for finding in sorted(findings, key=lambda finding: -finding.concern):
        if finding.concern >= checks.WORTH_SAYING:
            flags[finding.position] = join_flags(flags[finding.position], finding.reason)
    table = pd.DataFrame({CONCERN: checks.combined(findings, len(plots)).round(4), FLAG: flags}, plots.index)
    feedback.info(f"{table[FLAG].count()} of {len(plots)} plots are worth a look.")
    return Checked(table, int(table[FLAG].count()))


def _without_imagery(outlines: Sequence[Outline], flights: Sequence[Flight], feedback: Feedback) -> list[Finding]:
    steps = feedback.parts(len(flights))
    valid = np.column_stack([_valid(outlines, flight, step) for flight, step in zip(flights, steps, strict=True)])
    dates = np.array([str(flight.date or "the flight") for flight in flights])
    return [
        Finding(
            position,
            checks.concern_of(1 - shares.min(), 1 - WELL_COVERED),
            f"up to {1 - shares.min():.0%} without imagery on {listing(dates[shares <= WELL_COVERED], most=3)}",
        )
        for position, shares in enumerate(valid)
        if outlines[position].shape
    ]


def _valid(outlines: Sequence[Outline], flight: Flight, feedback: Feedback) -> list[float]:
    # One band of each optical file tells where it has data.
    firsts = [mosaic.bands[0] for mosaic in flight.mosaics]
    bands = [band for band in firsts if band in flight.optical_bands] or flight.bands[:1]

    def share(position: int) -> float:
        return float(np.isfinite(list(plot_pixels(flight, outlines[position], bands)[0].values())).all(axis=0).mean())

    shares = map_plots(flight, outlines, share, feedback)
    return [shares.get(position, 0.0) for position in range(len(outlines))]
