"""Simulated trials for finding plots on, and ways to spoil their grids."""

from dataclasses import dataclass, replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.features import rasterize
from rasterio.vrt import WarpedVRT

from plotscore.core.imagery.flights import read_flights, write_flights
from plotscore.core.imagery.source import Imagery
from plotscore.core.plots.field_frame import rotation
from plotscore.core.simulation.scenario import Scenario
from plotscore.core.simulation.trial import write_trial

AWKWARD = Scenario(8, 20, 1.4, 4.0, 0.05, (35, 60, 84, 104), empty_share=0.05, weed_share=0.08)


@dataclass
class Trial:
    scenario: Scenario
    folder: Path

    def __post_init__(self):
        self.planned, self.truth = (gpd.read_file(self.folder / name) for name in ("plots.gpkg", "truth.gpkg"))
        self.offsets = pd.read_csv(self.folder / "true_offsets.csv", index_col="date")
        self.as_flown = Imagery(self.folder / "flights.csv")
        # Each flight is moved by its true offset, so that the truth is where the crop is seen to be.
        rows = read_flights(self.as_flown.flights)
        write_flights(
            [replace(row, **self.offsets.loc[str(row.date)]) for row in rows], self.folder / "true.csv", self.folder
        )
        self.in_place = Imagery(self.folder / "true.csv")

    def displaced(self, shares, turn=0.0):
        return displaced(self.planned, shares * self.scenario.pitch, self.scenario.angle, turn)


def simulate(folder, scenario=AWKWARD, seed=1):
    write_trial(folder, scenario, seed)
    return Trial(scenario, folder)


def displaced(plots, metres, angle=0.0, turn=0.0):
    """The grid moved along axes at `angle`, and turned about its middle; both in degrees."""
    moved = plots.rotate(turn, plots.union_all().centroid).translate(*metres @ rotation(-np.radians(angle)))
    return plots.set_geometry(moved)


def iou(one, other):
    return (one.intersection(other).area / one.union(other).area).to_numpy()


def with_faults(plots, scenario, seed=0, share=0.05):
    """A copy in which some plots are off their canopy, on a neighbour, or of the wrong size; and which they are."""
    random, spoilt = np.random.default_rng(seed), plots.copy()
    chosen = random.choice(len(plots), round(share * len(plots)), replace=False)
    size = np.array([scenario.plot_width, scenario.plot_length])
    for number, position in enumerate(chosen):
        shape, sign = plots.geometry[position], random.choice((-1, 1))
        moves = [(random.uniform(0.25, 0.5), 0), (0, random.uniform(0.2, 0.4)), (random.uniform(0.9, 1.3), 0)]
        if number % 4 < 3:
            move = (sign * size * moves[number % 4]) @ rotation(-np.radians(scenario.angle))
            spoilt.loc[position, "geometry"] = shapely.affinity.translate(shape, *move)
        else:
            spoilt.loc[position, "geometry"] = shapely.affinity.scale(shape, *[1 + sign * random.uniform(0.1, 0.3)] * 2)
    return spoilt, chosen


def lodged_and_standing(folder, explanation):
    """For each partly lodged plot of a simulated trial, a raster's mean over its lodged and over its standing crop."""
    truth = gpd.read_file(folder / "truth.gpkg")
    with rasterio.open(explanation) as found, rasterio.open(folder / "true_lean.tif") as true:
        with WarpedVRT(true, transform=found.transform, width=found.width, height=found.height) as on_same_grid:
            lean = on_same_grid.read(1)
        values = found.read(1)
        plot = rasterize(zip(truth.geometry, truth.index, strict=True), found.shape, fill=-1, transform=found.transform)
    seen = np.isfinite(values) & (lean < 255) & np.isin(plot, truth.index[truth.lodged_pct.between(20, 80)])
    means = pd.Series(values[seen]).groupby([plot[seen], lean[seen] < 9]).mean()
    return means.unstack().dropna().to_numpy()
