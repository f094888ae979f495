"""A quick look at a raster's pixels, however large the file."""

from __future__ import annotations

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window

PATCH = 64  # pixels a side
_ENOUGH_PATCHES = 5


def patch_corners(width: int, height: int, across: int) -> list[tuple[int, int]]:
    """Column and row of patches spread evenly over a raster."""
    cols, rows = (
        sorted({max(0, min(int((step + 0.5) * size / across) - PATCH // 2, size - PATCH)) for step in range(across)})
        for size in (width, height)
    )
    return [(col, row) for row in rows for col in cols]


def stored_sample(dataset: DatasetReader) -> np.ndarray:
    """Stored values of shape (bands, pixels). Looks at more places when most of the file is blank."""
    for across in (4, 12):
        corners = patch_corners(dataset.width, dataset.height, across)
        patches = [dataset.read(window=Window(col, row, PATCH, PATCH)) for col, row in corners]
        with_detail = sum(len(np.unique(patch[0])) > 1 for patch in patches)
        if with_detail >= min(_ENOUGH_PATCHES, len(patches)):
            break
    return np.hstack([patch.reshape(dataset.count, -1) for patch in patches])


def is_alpha(values: np.ndarray, tagged: bool) -> bool:
    """Whether a band is transparency. The tag alone is not enough: GDAL puts it on any fourth 8-bit band."""
    full = (values == 255) | (values == 65535) | ((values == 1) & (tagged or values.dtype.kind == "f"))
    empty = ~(values > 0)
    if tagged:
        return bool((full | empty).mean() > 0.8)
    return bool(full.any() and (full | empty).mean() > 0.98)
