"""A made-up trial that is the same, to the last bit, wherever it is written. Never change it.

It owes nothing to the simulator or to a random number generator, either of which may change.
"""

import json
import shutil
import zlib
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from rasterio.transform import from_origin
from safetensors import safe_open
from safetensors.numpy import save_file

HERE = Path(__file__).parent
_ROWS, _COLS, _HIGH, _WIDE, _PIXEL = 5, 8, 28, 16, 0.1
_WEST, _NORTH, _CRS = 500_000, 5_700_000, "EPSG:32632"
# Green, red and NIR, in ten-thousandths: of a healthy crop, and the change for each point of disease.
_HEALTHY, _PER_POINT = np.array([700, 400, 5000]), np.array([15, 60, -200])


def scramble(name, shape):
    """Whole numbers from 0 to 999 with no visible order."""
    values = np.arange(np.prod(shape), dtype=np.uint64) + np.uint64(zlib.crc32(name.encode()))
    for _ in range(2):
        values = values * np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(29)
    return (values % np.uint64(1000)).astype(np.int64).reshape(shape)


def write_trial(folder):
    """Write the rasters and a copy of flights.csv, and return the plots."""
    disease = 1 + scramble("disease", (_ROWS, _COLS)) * 9 // 1000
    for name, share in (("early", 1), ("late", 2)):
        points = (disease * share).repeat(_HIGH, 0).repeat(_WIDE, 1)
        points = points * scramble(f"{name} spots", points.shape) // 1000
        values = _HEALTHY[:, None, None] + _PER_POINT[:, None, None] * points
        values = values * (9500 + scramble(name, values.shape)) // 10000
        grid = {"crs": _CRS, "transform": from_origin(_WEST, _NORTH, _PIXEL, _PIXEL)}
        with rasterio.open(folder / f"{name}.tif", "w", "GTiff", *values.shape[::-1], dtype="uint16", **grid) as file:
            file.write(values.astype("uint16"))
    shutil.copy(HERE / "flights.csv", folder)
    corners = [
        (_WEST + (col * _WIDE + 2) * _PIXEL, _NORTH - (row * _HIGH + 2) * _PIXEL) for row, col in np.ndindex(5, 8)
    ]
    shapes = [shapely.box(x, y - 2.4, x + 1.2, y) for x, y in corners]
    score = disease.ravel() + (scramble("eye", disease.size) - 500) / 1000
    columns = {"disease": score, "sick": np.where(score > 5, "yes", "no")}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=_CRS)


def made_up_weights(name, shape):
    """Of a size that carries a signal through a layer."""
    reach = np.sqrt(6 / np.prod(shape[1:])) if len(shape) > 1 else 0.05
    return ((scramble(name, shape) / 500 - 1) * reach).astype("float32")


def completed(outline, path):
    """Write the model file of which `outline` lacks the large tensors, with those made up."""
    with safe_open(outline, "numpy") as file:
        metadata, tensors = file.metadata(), {name: file.get_tensor(name) for name in list(file.keys())}
    for name, shape in json.loads(metadata.pop("left out")).items():
        tensors[name] = made_up_weights(name.rpartition("backbone.")[2], shape)
    save_file(tensors, path, metadata)
    return path
