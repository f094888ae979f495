"""Other people's files, as they are. These skip where the data is absent."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio

from plotscore.core.errors import PlotScoreError
from plotscore.core.jobs.index_raster import index_raster
from plotscore.core.jobs.plot_indices import plot_indices
from support import REAL_DATA, needs_real_data, rasters

pytestmark = needs_real_data


def test_ndvi_agrees_with_another_projects_result(tmp_path):
    folder = REAL_DATA / "odd-rasters" / "d2s"
    with pytest.raises(PlotScoreError, match="order of the 5 bands"):
        index_raster(rasters(folder / "test_multispectral.tif"), tmp_path / "ndvi.tif")
    index_raster(rasters(folder / "test_multispectral.tif", bands="blue,green,red,nir,rededge"), tmp_path / "ndvi.tif")
    with rasterio.open(tmp_path / "ndvi.tif") as ours, rasterio.open(folder / "ndvi_validation.tif") as theirs:
        np.testing.assert_allclose(ours.read(1), theirs.read(1), atol=1e-5)


def test_a_season_of_rgba_soybean_needs_no_settings():
    folder = REAL_DATA / "soy-season"
    table = plot_indices(gpd.read_file(folder / "Labmert_test_grid.geojson"), rasters(*folder.glob("*.tif"))).table
    assert len(table) == 40 * 7 and table.ngrdi_mean.notna().all()
    cover = table.groupby("date").cover.mean()
    assert cover.iloc[0] > 0.5 and cover.iloc[-1] < 0.1
