"""Growing GDAL's cache of decoded blocks to what the files in hand need.

A tiled file needs little. A striped one needs its whole width, or it would be decoded again for every plot.
"""

from __future__ import annotations

import threading
from weakref import WeakKeyDictionary

import numpy as np
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ..parallel import CORES

STRIP_WIDTH = 2048  # pixels; tiled files are read down strips this wide
_SLACK = 1.25
_MOST_BYTES = 400e6 * CORES

# By thread, and then by bands: a thread reads a flight's bands together, but its blocks one after another.
_needs: WeakKeyDictionary[threading.Thread, dict[tuple[str, ...], int]] = WeakKeyDictionary()
_lock = threading.Lock()


def make_room(dataset: DatasetReader, bands: tuple[str, ...], window: Window) -> None:
    """For this thread to read a row of such windows."""
    block_height, block_width = dataset.block_shapes[0]
    width = min(dataset.width, max(block_width, STRIP_WIDTH + window.width))
    need = width * (window.height + 2 * block_height) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    with _lock:
        own = _needs.setdefault(threading.current_thread(), {})
        if need > own.get(bands, 0):
            own[bands] = need
            wanted = int(min(_SLACK * sum(sum(one.values()) for one in _needs.values()), _MOST_BYTES))
            set_gdal_config("GDAL_CACHEMAX", max(wanted, get_gdal_config("GDAL_CACHEMAX")))
