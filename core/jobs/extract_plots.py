from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame

from ..choices import DEFAULT_IMAGE_FORMAT, IMAGE_FORMATS
from ..columns import DATE, FLAG, join_flags
from ..errors import PlotScoreError
from ..feedback import LOG, Feedback
from ..files import staged_folder
from ..imagery.catalog import IMAGE_SET_MARKER
from ..imagery.image_files import GeoTiffWriter, picture, picture_bands, write_png
from ..imagery.reader import Flight, open_flights
from ..imagery.rectify import PlotImage
from ..imagery.source import Imagery
from ..imagery.suitability import check_celsius
from ..imagery.visiting import check_overlap, coverage_flag, map_plots
from ..plots.attributes import plot_labels
from ..plots.frames import common_direction, plot_frame
from ..plots.outlines import Outline, plot_outlines
from ..tables import write_table

INDEX_TABLE = "index.csv"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Extracted:
    index: Path
    image_count: int


def extract_plots(
    plots: GeoDataFrame,
    imagery: Imagery,
    folder: Path,
    id_field: str = "",
    image_format: str = DEFAULT_IMAGE_FORMAT,
    margin: float = 0.0,
    pixel_size: float = 0.0,
    length: int = 0,
    width: int = 0,
    feedback: Feedback = LOG,
) -> Extracted:
    """Write an upright image of each plot on each flight, and a table of them.

    Images are `length` by `width` pixels if those are given. Otherwise their pixels measure `pixel_size` metres,
    by default as on the sharpest flight.
    """
    if image_format not in IMAGE_FORMATS:
        raise PlotScoreError(f"The format must be {' or '.join(IMAGE_FORMATS)}, not '{image_format}'.")
    if bool(length) != bool(width) or (length and pixel_size) or min(length, width, pixel_size) < 0:
        raise PlotScoreError("Give both the length and the width of the images, or a pixel size, or none of them.")
    if (folder / INDEX_TABLE).exists() and not (folder / IMAGE_SET_MARKER).exists():
        raise PlotScoreError(f"{folder} holds an {INDEX_TABLE} that is not PlotScore's. Choose another folder.")
    outlines = plot_outlines(plots, margin)
    flights = open_flights(imagery, feedback.part(0, 0.1))
    check_overlap(flights, outlines, feedback)
    if any(folder.resolve() in raster.file.path.resolve().parents for flight in flights for raster in flight.rasters):
        raise PlotScoreError(f"{folder} holds the flights themselves. Choose a new folder for the plot images.")
    pixel_size = pixel_size or min(flight.grid.pixel_metres for flight in flights)
    direction = common_direction([plot_frame(outline) for outline in outlines if outline.shape])
    frames = {position: plot_frame(outline, direction) for position, outline in enumerate(outlines) if outline.shape}
    images = {
        position: PlotImage(frame, length, width) if length else PlotImage.at_resolution(frame, pixel_size)
        for position, frame in frames.items()
    }
    labels = plot_labels(plots, id_field)
    rows = []
    with staged_folder(folder, feedback) as stage:
        writer = _Writer(stage, outlines, images, labels, _file_names(labels, list(plots.index)), image_format == "PNG")
        for flight, step in zip(flights, feedback.part(0.1, 1).parts(len(flights)), strict=True):
            rows += writer.write_flight(flight, step)
        write_table(stage / INDEX_TABLE, rows, user_text=["plot_id"])
        (stage / IMAGE_SET_MARKER).write_text(json.dumps({"format": _FORMAT_VERSION, "margin": margin}))
    return Extracted(folder / INDEX_TABLE, sum(bool(row["path"]) for row in rows))


@dataclass(frozen=True)
class _Writer:
    folder: Path
    outlines: Sequence[Outline]
    images: dict[int, PlotImage]
    labels: Sequence[str]
    names: Sequence[str]
    as_png: bool

    def write_flight(self, flight: Flight, feedback: Feedback) -> list[dict[str, object]]:
        """Write the flight's images, and return a row of the index for every plot."""
        bands = picture_bands(flight) if self.as_png else flight.bands
        if not self.as_png:
            check_celsius(flight)
        day = str(flight.date or "undated")
        (self.folder / day).mkdir()
        paths = [f"{day}/{name}.{'png' if self.as_png else 'tif'}" for name in self.names]
        geotiffs = GeoTiffWriter(bands, flight.grid.crs)

        def write(position: int) -> float | None:
            values, valid = self.images[position].read(flight, bands)
            if np.isnan(values).all():
                return None
            path = self.folder / paths[position]
            if self.as_png:
                write_png(path, picture(values, bands, flight))
            else:
                geotiffs.write(path, values, self.images[position].transform(flight.grid.crs))
            return valid

        written = map_plots(flight, self.outlines, write, feedback)
        rows: list[dict[str, object]] = []
        for position, outline in enumerate(self.outlines):
            valid = written.get(position)
            image = None if valid is None else self.images[position]
            rows.append(
                {
                    "plot_id": self.labels[position],
                    DATE: flight.date,
                    "path": image and paths[position],
                    "bands": ",".join(bands),
                    "length_px": image and image.length,
                    "width_px": image and image.width,
                    "length_m": image and round(image.frame.length, 3),
                    "width_m": image and round(image.frame.width, 3),
                    "valid": round(valid or 0, 4),
                    FLAG: join_flags(outline.flag, coverage_flag(valid or 0) if outline.shape else None),
                }
            )
        return rows


def _file_names(labels: Sequence[str], keys: Sequence[object]) -> list[str]:
    """Names that are safe on every system, and distinct even where letter case is ignored."""
    names, used = [], set()
    for label, key in zip(labels, keys, strict=True):
        name = "plot_" + re.sub(r"[^\w-]+", "_", label)[:60]
        while name.lower() in used:
            name += re.sub(r"\W+", "_", f"_{key}")
        used.add(name.lower())
        names.append(name)
    return names
