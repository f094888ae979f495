from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from geopandas import GeoDataFrame

from ..feedback import LOG, Feedback
from ..imagery.image_files import picture, picture_bands
from ..imagery.reader import Flight, open_flights
from ..imagery.rectify import PlotImage
from ..imagery.source import Imagery
from ..imagery.strip import LARGEST_BATCH, Picture, Placement, Strip, changed_at, strip_path, write_strip
from ..imagery.visiting import check_overlap, reading_order
from ..plots.frames import Frame, common_direction, plot_frame
from ..plots.outlines import plot_outlines

_SURROUNDINGS = 0.6  # on each side, in plot widths
_LONGEST_SIDE = 400  # pixels
_DIRECTION_SAMPLE = 50  # plots
_NO_DATA_GREY = 128
_JPEG_QUALITY = 88


@dataclass(frozen=True)
class Pictured:
    plot_count: int


def review_pictures(
    plots: GeoDataFrame, imagery: Imagery, folder: Path, keys: Sequence[int], feedback: Feedback = LOG
) -> Pictured:
    """Write a strip of pictures of each plot in `keys` and its surroundings. The first plots' are ready first."""
    outlines = plot_outlines(plots)
    flights = open_flights(imagery, feedback.part(0, 0))
    check_overlap(flights, outlines, feedback)
    sources = {str(raster.file.path): changed_at(raster.file.path) for flight in flights for raster in flight.rasters}
    pixel_size = min(flight.grid.pixel_metres for flight in flights)
    # From the whole layer, so that a plot lies the same way whichever plots are asked for.
    usable = [outline for outline in outlines if outline.shape]
    direction = common_direction([plot_frame(outline) for outline in usable[:: len(usable) // _DIRECTION_SAMPLE + 1]])
    outline_of = dict(zip(plots.index, outlines, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    done = 0
    for batch in _growing_batches(keys):
        images = {
            key: _with_surroundings(plot_frame(outline_of[key], direction), plots.geometry.loc[key], pixel_size)
            for key in batch
            if outline_of[key].shape
        }
        by_flight = [_pictures(flight, images) for flight in flights] if images else []
        for key in batch:
            pictures = [of_flight[key] for of_flight in by_flight if key in images]
            strip = Strip(_placement(images[key].frame), pictures, sources) if pictures else None
            write_strip(strip_path(folder, key), strip)
        done += len(batch)
        feedback.progress(done / len(keys))
    return Pictured(done)


def _growing_batches(keys: Sequence[int]) -> Iterator[Sequence[int]]:
    """Small batches come soon, and large ones open each file less often."""
    start, size = 0, 2
    while start < len(keys):
        yield keys[start : start + size]
        start, size = start + size, min(2 * size, LARGEST_BATCH)


def _with_surroundings(plot: Frame, as_drawn: shapely.Geometry, pixel_size: float) -> PlotImage:
    """A true rectangle, so that the plot's shape is not distorted, round every vertex that the dock will draw."""
    origin, scale = plot.corners[0], plot.outline.metres_per_unit
    east, north = (plot.corners[1] - origin) * scale
    across_and_down = np.array([(east, north), (north, -east)]) / np.hypot(east, north)
    vertices = (shapely.get_coordinates(as_drawn) - origin) * scale @ across_and_down.T
    left, top = vertices.min(axis=0) - _SURROUNDINGS * plot.width
    right, bottom = vertices.max(axis=0) + _SURROUNDINGS * plot.width
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ across_and_down / scale + origin
    frame = Frame(replace(plot.outline, shape=shapely.Polygon(corners)), corners, right - left, bottom - top)
    return PlotImage.at_resolution(frame, max(pixel_size, max(frame.length, frame.width) / _LONGEST_SIDE))


def _placement(frame: Frame) -> Placement:
    top_left, top_right, _, bottom_left = frame.corners
    across, down = top_right - top_left, bottom_left - top_left
    return Placement(top_left.tolist(), across.tolist(), down.tolist(), float(frame.length), float(frame.width))


def _pictures(flight: Flight, images: dict[int, PlotImage]) -> dict[int, Picture]:
    """On one core only. That keeps well ahead of a reviewer, and leaves the others to draw the map."""
    bands, keys = picture_bands(flight), list(images)
    jpegs = dict.fromkeys(keys, "")
    for position in reading_order(flight, [image.frame.outline for image in images.values()]):
        values, valid = images[keys[position]].read(flight, bands)
        if valid:
            jpegs[keys[position]] = _encoded(picture(values, bands, flight))
    flight.close()
    return {key: Picture(str(flight.date or ""), jpeg) for key, jpeg in jpegs.items()}


def _encoded(rgba: np.ndarray) -> str:
    colour = cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGR)
    colour[rgba[..., 3] == 0] = _NO_DATA_GREY
    return base64.b64encode(cv2.imencode(".jpg", colour, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].data).decode()
