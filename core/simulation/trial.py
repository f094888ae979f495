"""Writing a simulated trial as the files that an agronomist would have, with the truth beside them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame
from rasterio.transform import from_origin

from ..feedback import LOG, Feedback
from ..imagery.flights import FlightFile, write_flights
from ..imagery.grid import Grid
from ..imagery.recognise import RESULT_TAG
from ..imagery.writing import create_raster, fill_raster
from .crop import observe, sow, truth
from .scenario import CRS, SOWN, STORM, Scenario, date_of
from .scene import BANDS, Ground, Scene

PLOTS, FLIGHTS, FIELD_BOOK, FIELD_MAP, TRUTH = (
    "plots.gpkg",
    "flights.csv",
    "field_book.csv",
    "field_map.csv",
    "truth.gpkg",
)
TRUE_OFFSETS = "true_offsets.csv"
TRUE_LEAN = "true_lean.tif"
IMAGERY = "flights"

_DESIGN = ["plot_id", "row", "col", "genotype", "block", "treatment"]
_HEADLAND = 3.0  # metres of imagery round the plots
_FULL_REFLECTANCE = 32768
_SURFACE_SMOOTHING = 0.09  # metres
_SURFACE_PADDING = 12  # pixels


def write_trial(folder: Path, scenario: Scenario, seed: int, feedback: Feedback = LOG) -> None:
    plots = sow(scenario, np.random.default_rng([seed, 0]))
    field_book = plots[_DESIGN].join(observe(plots, scenario, np.random.default_rng([seed, 1])))
    field_book.sort_values("plot_id").to_csv(folder / FIELD_BOOK, index=False)
    field_map = plots.pivot(index="row", columns="col", values="plot_id")
    field_map.to_csv(folder / FIELD_MAP, index=False, header=False)
    planned = _rectangles(scenario, plots["across"], plots["along"])
    GeoDataFrame(field_book, geometry=planned, crs=CRS).to_file(folder / PLOTS)
    as_sown = _rectangles(scenario, plots["across"] + plots["across_error"], plots["along"] + plots["along_error"])
    GeoDataFrame(plots[[*_DESIGN, "empty"]].join(truth(plots)), geometry=as_sown, crs=CRS).to_file(folder / TRUTH)

    ground = Ground(np.random.default_rng([seed, 2]))
    (folder / IMAGERY).mkdir()
    files, offsets = [], []
    for day, step in zip(scenario.flight_days, feedback.parts(len(scenario.flight_days)), strict=True):
        scene = Scene(scenario, plots, ground, day, np.random.default_rng([seed, 3, day]))
        files += _write_flight(folder, scene, seed, step)
        offsets.append((date_of(day), *-scene.offset.round(4)))
    pd.DataFrame(offsets, columns=["date", "dx", "dy"]).to_csv(folder / TRUE_OFFSETS, index=False)
    write_flights(files, folder / FLIGHTS, folder)
    as_flattened = Scene(replace(scenario, flight_offset=0), plots, ground, STORM, np.random.default_rng(seed))
    _write_lean(folder / TRUE_LEAN, as_flattened)


def flight_files(day: int) -> tuple[Path, Path]:
    """The orthomosaic and the DSM of a day's flight, relative to the trial's folder."""
    return Path(IMAGERY, f"{date_of(day)}_multispectral.tif"), Path(IMAGERY, f"{date_of(day)}_dsm.tif")


def _rectangles(scenario: Scenario, across: pd.Series, along: pd.Series) -> np.ndarray:
    corners = scenario.to_map(
        across.to_numpy()[:, None] + np.array([-0.5, 0.5, 0.5, -0.5]) * scenario.plot_width,
        along.to_numpy()[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * scenario.plot_length,
    )
    return np.asarray(shapely.polygons(np.stack(corners, axis=-1)))


def _write_flight(folder: Path, scene: Scene, seed: int, feedback: Feedback) -> list[FlightFile]:
    scenario = scene.scenario
    # The drone never flies twice at quite the same height.
    pixel = scenario.pixel * np.random.default_rng([seed, 4, scene.day]).uniform(0.97, 1.03)

    def photograph(grid: Grid) -> np.ndarray:
        across, along, flown = _field_coordinates(scene, grid)
        sensor = np.random.default_rng([seed, 5, scene.day, *(int(100 * metres) for metres in grid.corners[0])])
        stored = scene.reflectance(across, along, sensor) * _FULL_REFLECTANCE
        return np.where(flown, stored.clip(1, 65534), 65535).astype(np.uint16)

    def survey(grid: Grid) -> np.ndarray:
        pad = _SURFACE_PADDING
        padded = grid.window(-pad, -pad, grid.width + 2 * pad, grid.height + 2 * pad)
        across, along, flown = _field_coordinates(scene, padded)
        surface = cv2.GaussianBlur(scene.surface(across, along), (0, 0), _SURFACE_SMOOTHING / grid.transform.a)
        return np.where(flown, surface, -10000).astype(np.float32)[None, pad:-pad, pad:-pad]

    optical_path, dsm_path = flight_files(scene.day)
    optical = FlightFile(folder / optical_path, BANDS, date_of(scene.day), sown=SOWN)
    dsm = replace(optical, path=folder / dsm_path, bands=("dsm",))
    with create_raster(optical.path, _grid(scenario, pixel), BANDS, "uint16", 65535, interleave="pixel") as dataset:
        dataset.scales = (1 / _FULL_REFLECTANCE,) * len(BANDS)
        fill_raster(dataset, photograph, feedback.part(0, 0.85))
    with create_raster(dsm.path, _grid(scenario, 2 * pixel), dsm.bands, nodata=-10000) as dataset:
        fill_raster(dataset, survey, feedback.part(0.85, 1))
    return [replace(optical, scale=(1 / _FULL_REFLECTANCE,)), dsm]


def _write_lean(path: Path, scene: Scene) -> None:
    def render(grid: Grid) -> np.ndarray:
        return np.nan_to_num(scene.lean(*_field_coordinates(scene, grid)[:2]), nan=255).round().astype(np.uint8)[None]

    with create_raster(path, _grid(scene.scenario, 2 * scene.scenario.pixel), ["lean"], "uint8", 255) as dataset:
        dataset.update_tags(**{RESULT_TAG: "truth"})
        fill_raster(dataset, render, LOG)


def _grid(scenario: Scenario, pixel: float) -> Grid:
    right, top = scenario.size + _HEADLAND
    x, y = scenario.to_map(np.array([-_HEADLAND, right] * 2), np.repeat([-_HEADLAND, top], 2))
    return Grid(CRS, from_origin(x.min(), y.max(), pixel, pixel), int(np.ptp(x) / pixel), int(np.ptp(y) / pixel))


def _field_coordinates(scene: Scene, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each pixel truly is in the field, and whether the flight covered it."""
    x = grid.transform.c + (np.arange(grid.width) + 0.5) * grid.transform.a - scene.offset[0]
    y = grid.transform.f + (np.arange(grid.height)[:, None] + 0.5) * grid.transform.e - scene.offset[1]
    across, along = scene.scenario.to_field(x, y)
    right, top = scene.scenario.size + _HEADLAND
    return across, along, (np.minimum(across, along) > -_HEADLAND) & (across < right) & (along < top)
