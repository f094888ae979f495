from datetime import date

import numpy as np
import pytest
import rasterio

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.index_raster import index_raster
from support import PIXEL, WEST, rasters, scene, write_scene


def test_values_layout_and_overviews(tmp_path):
    bands = scene(shape=(600, 2300))
    bands["red"][:5] = -10000
    flight = write_scene(tmp_path / "2026-06-05.tif", bands, nodata=-10000)
    result = index_raster(rasters(flight), tmp_path / "out.tif", ["NDVI"], "ratio = nir / green")
    with rasterio.open(tmp_path / "out.tif") as out, rasterio.open(flight) as source:
        assert list(out.descriptions) == result.names == ["NDVI 2026-06-05", "ratio 2026-06-05"]
        assert (out.transform, out.crs, out.shape) == (source.transform, source.crs, source.shape)
        assert out.profile["tiled"] and out.profile["compress"] == "deflate" and out.overviews(1)[:3] == [2, 4, 8]
        ndvi, ratio = out.read()
    assert np.isnan(ndvi[:5]).all()
    np.testing.assert_allclose(ndvi[5:], ((bands["nir"] - bands["red"]) / (bands["nir"] + bands["red"]))[5:], rtol=1e-6)
    np.testing.assert_allclose(ratio, bands["nir"] / bands["green"], rtol=1e-6)


def test_flights_share_the_finest_grid_unless_one_is_chosen(tmp_path):
    fine, coarse = scene(1), scene(2, (100, 120))
    season = rasters(
        write_scene(tmp_path / "2026-06-05.tif", fine),
        write_scene(tmp_path / "2026-06-12.tif", coarse, pixel=2 * PIXEL, west=WEST + 10 * PIXEL),
    )
    index_raster(season, tmp_path / "out.tif", ["nir"])
    with rasterio.open(tmp_path / "out.tif") as out:
        np.testing.assert_array_equal(out.read(1)[:, :240], fine["nir"])
        np.testing.assert_array_equal(out.read(2)[:, 10:], coarse["nir"].repeat(2, 0).repeat(2, 1))
    assert index_raster(season, tmp_path / "out.tif", date=date(2026, 6, 12)).names == ["NDVI 2026-06-12"]
    with pytest.raises(PlotScoreError, match="no flight on 2026-06-13"):
        index_raster(season, tmp_path / "out.tif", date=date(2026, 6, 13))


def test_the_input_is_never_overwritten(tmp_path):
    flight = write_scene(tmp_path / "a.tif", scene())
    with pytest.raises(PlotScoreError, match="one of the inputs"):
        index_raster(rasters(flight), flight)
