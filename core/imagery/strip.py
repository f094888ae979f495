"""One plot's pictures across the flights, and the ground that they show: from the worker to the dock."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..decoding import decode

# The worker finishes this many strips at a time, at most.
LARGEST_BATCH = 16


@dataclass(frozen=True)
class Picture:
    date: str  # ISO, or empty
    jpeg: str  # in base 64, or empty where the flight has no imagery


@dataclass(frozen=True)
class Placement:
    """A rectangle on the ground: a corner and two sides in the plots' CRS, and those sides' lengths in metres."""

    top_left: list[float]
    across: list[float]
    down: list[float]
    length: float
    width: float

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """How far across and down the picture a point lies, from 0 to 1."""
        x, y = x - self.top_left[0], y - self.top_left[1]
        (across_x, across_y), (down_x, down_y) = self.across, self.down
        area = across_x * down_y - across_y * down_x
        return (x * down_y - y * down_x) / area, (y * across_x - x * across_y) / area

    def shift(self, right: float, down: float) -> tuple[float, float]:
        """So many metres right and down the picture, in map units."""
        right, down = right / self.length, down / self.width
        return right * self.across[0] + down * self.down[0], right * self.across[1] + down * self.down[1]


@dataclass(frozen=True)
class Strip:
    placement: Placement
    pictures: list[Picture]
    # When each raster was last changed, by path.
    sources: dict[str, int]

    @property
    def is_up_to_date(self) -> bool:
        return all(changed_at(Path(path)) == changed for path, changed in self.sources.items())


def changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def strip_path(folder: Path, key: int) -> Path:
    return folder / f"{key}.json"


def write_strip(path: Path, strip: Strip | None) -> None:
    """None stands for a plot without a usable outline. The file appears whole, as the dock may read it at once."""
    unfinished = path.with_suffix(".part")
    unfinished.write_text(json.dumps(strip and asdict(strip)))
    unfinished.replace(path)


def read_strip(path: Path) -> Strip | None:
    stored = json.loads(path.read_text())
    return stored and decode(Strip, stored)
