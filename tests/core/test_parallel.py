import threading

import numpy as np
import pytest
import rasterio
from rasterio.env import get_gdal_config

from plotscore.core import parallel
from plotscore.core.imagery import block_cache
from plotscore.core.jobs.plot_indices import plot_indices
from support import box, plots_of, rasters, write_raster


@pytest.mark.parametrize(("outer", "share"), [(1, 6), (2, 3), (4, 1), (9, 1)])
def test_parallel_work_within_parallel_work_shares_the_cores(outer, share, monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 6)

    def threads_used(_):
        together = threading.Barrier(share, timeout=10)

        def thread(_):
            together.wait()
            return threading.current_thread()

        return len(set(parallel.parallel_map(thread, range(12))))

    assert parallel.parallel_map(threads_used, range(outer)) == [share] * outer


def test_the_block_cache_grows_to_hold_a_row_of_plots_on_a_striped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(block_cache, "_needs", {})  # or those of earlier tests would count too
    values = np.random.default_rng(0).uniform(0.2, 0.8, (300, 6000)).astype("float32")
    path = write_raster(tmp_path / "ndvi.tif", [values])
    with rasterio.Env(GDAL_CACHEMAX=200_000):
        plot_indices(plots_of(box(10, 20, 30, 250)), rasters(path, bands="value"), ["value"])
        assert values[20:270].nbytes <= get_gdal_config("GDAL_CACHEMAX") < 2 * values.nbytes
