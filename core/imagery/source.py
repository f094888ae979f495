"""Where a job's imagery comes from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Imagery:
    """A flights table, or else raster files with the `bands` and `scale` of those that do not state their own."""

    flights: Path | None = None
    rasters: Sequence[Path] = ()
    bands: str = ""
    scale: str = ""
    # Skips the check that the pixels look like the bands that they are said to be.
    trust_bands: bool = False
    # Where the table's relative paths start, if not in its own folder.
    folder: Path | None = None
    # Only the table's rows of this trial.
    only_trial: str = ""
