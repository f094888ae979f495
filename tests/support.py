"""Small rasters and plots with known values."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from rasterio.enums import ColorInterp
from rasterio.transform import from_origin

from plotscore.core.feedback import Feedback
from plotscore.core.imagery.source import Imagery

ROOT = Path(__file__).resolve().parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="the real trials are not on this machine")

CRS = "EPSG:32632"
WEST, NORTH, PIXEL = 500_000.0, 5_700_000.0, 0.05
FIVE = ("blue", "green", "red", "rededge", "nir")
_LEAF, _SOIL = (0.03, 0.07, 0.035, 0.2, 0.5), (0.08, 0.11, 0.14, 0.18, 0.22)


def scene(seed=0, shape=(200, 240)):
    """Reflectance by band: stripes of crop on soil, with noise."""
    random = np.random.default_rng(seed)
    cover = (np.arange(shape[1]) // 10 % 3 > 0) * random.uniform(0.8, 1, shape)
    return {
        band: ((leaf * cover + soil * (1 - cover)) * random.uniform(0.9, 1.1, shape)).astype("float32")
        for band, leaf, soil in zip(FIVE, _LEAF, _SOIL, strict=True)
    }


def write_raster(path, bands, names=None, colours=None, tags=None, pixel=PIXEL, west=WEST, north=NORTH, **profile):
    values = np.stack(list(bands))
    profile = {"crs": CRS, "transform": from_origin(west, north, pixel, pixel), "photometric": "minisblack", **profile}
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=values.dtype, **profile) as dataset:
        if colours:
            dataset.colorinterp = [ColorInterp[colour] for colour in colours]
        dataset.write(values)
        dataset.update_tags(**tags or {})
        if names:
            dataset.descriptions = names
    return path


def write_scene(path, bands, **options):
    return write_raster(path, bands.values(), names=tuple(bands), **options)


def rasters(*paths, **options):
    return Imagery(rasters=paths, **options)


def box(left, top, width, height):
    """A rectangle given in pixels of the standard grid."""
    return shapely.box(
        WEST + left * PIXEL, NORTH - (top + height) * PIXEL, WEST + (left + width) * PIXEL, NORTH - top * PIXEL
    )


def plots_of(*shapes, crs=CRS, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def real_trial(name):
    """Plots, imagery, the step from plot to plot along the map's axes, and those axes' angle in degrees."""
    folder = REAL_DATA / f"{name}-season"
    if name == "soy":
        return (
            gpd.read_file(folder / "Labmert_test_grid.geojson"),
            rasters(*folder.glob("*.tif")),
            np.array([4.88, 1.52]),
            -3.3,
        )
    imagery = rasters(*folder.glob("5band/*.tif"), bands="red,green,blue,rededge,nir")
    return gpd.read_file(folder / "Shapefile"), imagery, np.array([1.6, 3.97]), 0.0


def tilted_plots():
    return plots_of(*(shapely.affinity.rotate(box(30.3 + 45 * step, 40.7, 24, 90), 17) for step in range(4)))


class Heard:
    """Collects what a job reports."""

    def __init__(self):
        self.messages = []
        self.feedback = Feedback(lambda kind, value: self.messages.append((kind, value)))

    def all(self, wanted):
        return [value for kind, value in self.messages if kind == wanted]

    def text(self, wanted):
        return "\n".join(self.all(wanted))
