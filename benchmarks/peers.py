"""The same work done with other tools. Run as `peers.py NAME PLOTS OUTPUT RASTER...`, so that start-up counts too."""

from __future__ import annotations

import sys
from pathlib import Path


def exactextract_statistics(plots: str, output: str, raster: str) -> None:
    import geopandas
    from exactextract import exact_extract

    exact_extract(raster, geopandas.read_file(plots), ["mean", "stdev", "median"], output="pandas").to_csv(output)


def rasterio_plot_images(plots: str, output: str, *rasters: str) -> None:
    for raster in rasters:
        _warp_each_plot(plots, output, raster)


def _warp_each_plot(plots: str, output: str, raster: str) -> None:
    import geopandas
    import numpy as np
    import rasterio
    from rasterio.warp import Resampling, reproject

    Path(output).mkdir(exist_ok=True)
    with rasterio.open(raster) as source:
        for number, shape in enumerate(geopandas.read_file(plots).geometry):
            origin, across, _, along = np.array(shape.exterior.coords)[:4]
            length, width = (round(np.hypot(*(corner - origin)) / source.res[0]) for corner in (along, across))
            steps = np.column_stack([(along - origin) / length, (across - origin) / width, origin])
            profile = {
                "count": source.count,
                "dtype": "float32",
                "crs": source.crs,
                "transform": rasterio.Affine(*steps.flat),
            }
            path = Path(output, f"{Path(raster).stem}_{number}.tif")
            with rasterio.open(path, "w", "GTiff", length, width, **profile) as image:
                bands = source.indexes
                reproject(rasterio.band(source, bands), rasterio.band(image, bands), resampling=Resampling.cubic)


def decoding(plots: str, output: str, *rasters: str) -> None:
    """The least that any tool must do."""
    import rasterio

    for raster in rasters:
        with rasterio.open(raster, num_threads="all_cpus") as source:
            source.read()


if __name__ == "__main__":
    {"statistics": exactextract_statistics, "images": rasterio_plot_images, "decoding": decoding}[sys.argv[1]](
        *sys.argv[2:]
    )
