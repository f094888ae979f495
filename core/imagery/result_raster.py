"""A job's own GeoTIFF: checked before the work, and put in place only once it is whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter

from ..errors import PlotScoreError
from ..feedback import Feedback
from ..files import refuse_overwriting, staged_file
from .grid import Grid
from .reader import Flight
from .recognise import RESULT_TAG
from .writing import add_overviews, create_raster


def check_destination(output: Path, flights: Sequence[Flight], *other_inputs: Path | None) -> None:
    if output.suffix.lower() not in (".tif", ".tiff"):
        raise PlotScoreError(f"The raster is a GeoTIFF, so its name must end in .tif, unlike {output.name}.")
    paths = [path for flight in flights for raster in flight.rasters for path in raster.paths]
    refuse_overwriting(output, [*paths, *filter(None, other_inputs)])


@contextmanager
def result_raster(
    output: Path,
    kind: str,
    grid: Grid,
    names: Sequence[str],
    feedback: Feedback,
    dtype: str = "float32",
    nodata: float = np.nan,
) -> Iterator[DatasetWriter]:
    with staged_file(output, feedback) as path:
        with create_raster(path, grid, names, dtype, nodata) as dataset:
            dataset.update_tags(**{RESULT_TAG: kind})
            yield dataset
        add_overviews(path, Resampling.average if dtype == "float32" else Resampling.mode)
    # Statistics and overviews that QGIS kept beside an earlier file of this name would be shown for the new one.
    for sidecar in (".aux.xml", ".ovr"):
        output.with_name(output.name + sidecar).unlink(missing_ok=True)
