"""Writing one plot image, as a GeoTIFF of its values or a PNG to look at."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import tifffile
from rasterio.io import MemoryFile
from rasterio.transform import Affine

from .bands import OPTICAL
from .reader import Flight
from .recognise import RESULT_TAG

# GeoTIFF's three CRS tags, and GDAL's metadata and nodata tags.
_SHARED_TAGS = (34735, 34736, 34737, 42112, 42113)
_TRANSFORM_TAG = 34264
_COLOUR_BANDS = (("red", "green", "blue"), ("nir", "red", "green"))
# Reflectances that are shown at full brightness. They are fixed, so that pictures of any date can be compared.
_WHITE = {"nir": 0.7, "rededge": 0.5}
_VISIBLE_WHITE = 0.25
_GAMMA = 1 / 1.6


class GeoTiffWriter:
    """Writes many small GeoTIFFs with the same bands and CRS.

    GDAL looks the CRS up afresh for every file, which takes ten times as long as making the image. So it encodes
    the tags once, and tifffile writes each image with them.
    """

    def __init__(self, bands: Sequence[str], crs: str | None) -> None:
        with MemoryFile() as template:
            size = {"width": 1, "height": 1, "count": len(bands), "transform": Affine.scale(2, -2)}
            with template.open(driver="GTiff", dtype="float32", nodata=np.nan, crs=crs, **size) as dataset:
                dataset.descriptions = tuple(bands)
                dataset.update_tags(**{RESULT_TAG: "plot image"})
            with tifffile.TiffFile(io.BytesIO(template.read())) as tiff:
                tags = [tag for tag in tiff.pages.first.tags if tag.code in _SHARED_TAGS]
                self._tags = [(tag.code, tag.dtype, tag.count, tag.value, True) for tag in tags]

    def write(self, path: Path, image: np.ndarray, transform: Affine) -> None:
        a, b, c, d, e, f = transform[:6]
        placement = (_TRANSFORM_TAG, "d", 16, (a, b, 0, c, d, e, 0, f, 0, 0, 0, 0, 0, 0, 0, 1), True)
        tifffile.imwrite(
            path,
            image if len(image) > 1 else image[0],
            photometric="minisblack",
            planarconfig="separate" if len(image) > 1 else None,
            metadata=None,
            extratags=[*self._tags, placement],
        )


def picture_bands(flight: Flight) -> tuple[str, ...]:
    """True colour if the camera has it, or else colour infrared, or else one band in grey."""
    return next((bands for bands in _COLOUR_BANDS if set(bands) <= set(flight.bands)), flight.bands[:1])


def picture(image: np.ndarray, bands: Sequence[str], flight: Flight) -> np.ndarray:
    """8-bit RGBA, stretched in the same way for every plot of the flight."""
    rasters = [raster for raster in flight.rasters if bands[0] in raster.sample or bands[-1] in raster.sample]
    with np.errstate(invalid="ignore"):
        if all(raster.is_picture for raster in rasters):
            brightness = image / 255
        elif flight.is_reflectance and bands[0] in OPTICAL:
            white = np.array([_WHITE.get(band, _VISIBLE_WHITE) for band in bands])
            brightness = (image.clip(0) / white[:, None, None]) ** _GAMMA
        else:
            sample = np.hstack([raster.sample.get(band, []) for raster in rasters for band in bands])
            low, high = np.percentile(sample, (0.5, 99.5)) if sample.size else (0, 1)
            brightness = (image - low) / ((high - low) or 1)
    colour = np.broadcast_to(np.nan_to_num(brightness).clip(0, 1), (3, *image.shape[1:]))
    return np.asarray((np.dstack([*colour, np.isfinite(image).all(axis=0)]) * 255).round().astype(np.uint8))


def write_png(path: Path, rgba: np.ndarray) -> None:
    # Not cv2.imwrite, which cannot open paths with accents on Windows.
    path.write_bytes(cv2.imencode(".png", cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA))[1].tobytes())
