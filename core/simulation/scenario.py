"""The layout and conditions of a simulated trial.

Field coordinates are metres: `across` runs along a row of plots, and `along` runs along each plot.
"""

from __future__ import annotations

import datetime
import math
from dataclasses import dataclass

import numpy as np

CRS = "EPSG:32632"
_ORIGIN = (562_300.0, 5_708_400.0)
SOWN = datetime.date(2026, 3, 20)
# Days after sowing.
RUST_SCORED = 96
STORM = 101
DROUGHT_STARTS = 62


@dataclass(frozen=True)
class Scenario:
    """Every genotype is sown once in each of four blocks of columns, of which the second and third are kept dry."""

    rows: int
    cols: int
    plot_width: float
    plot_length: float
    pixel: float
    flight_days: tuple[int, ...]
    angle: float = 17.0  # degrees anticlockwise from east
    gap: float = 0.45  # between plots in a row
    alley: float = 1.0  # between rows
    sowing_error: float = 0.05  # standard deviation, metres
    flight_offset: float = 0.03  # standard deviation, metres
    empty_share: float = 0.01
    weed_share: float = 0.03
    unscored_share: float = 0.15
    scattered_drought: bool = False  # each genotype is kept dry in two blocks of its own, chosen at random

    @property
    def pitch(self) -> np.ndarray:
        return np.array([self.plot_width + self.gap, self.plot_length + self.alley])

    @property
    def size(self) -> np.ndarray:
        return np.asarray(self.pitch * (self.cols, self.rows))

    def to_map(self, across: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return _ORIGIN[0] + across * cos - along * sin, _ORIGIN[1] + across * sin + along * cos

    def to_field(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        east, north = (x - _ORIGIN[0]).astype(np.float32), (y - _ORIGIN[1]).astype(np.float32)
        return east * cos + north * sin, north * cos - east * sin


def date_of(day: int) -> datetime.date:
    return SOWN + datetime.timedelta(day)


_SEVEN_FLIGHTS = (35, 56, 72, 84, 96, 104, 116)
SIZES = {
    "tiny": Scenario(4, 12, 1.2, 3.0, 0.06, (35, 78, 96, 104)),
    "small": Scenario(8, 32, 1.4, 4.0, 0.05, (35, 66, 84, 96, 104)),
    "medium": Scenario(10, 52, 1.5, 6.0, 0.04, _SEVEN_FLIGHTS, angle=-9.0),
    "paper": Scenario(7, 152, 1.6, 9.3, 0.025, _SEVEN_FLIGHTS, angle=4.0, gap=0.25),
}
# Three flights before the drought and six during it, all before the storm.
DROUGHT = Scenario(10, 48, 1.4, 4.0, 0.05, (43, 50, 57, 64, 71, 78, 85, 92, 99), scattered_drought=True)
