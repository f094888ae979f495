"""A hand-made trial of block-shaped plots, whose heights are known exactly."""

import numpy as np
import shapely

from support import NORTH, WEST, plots_of, write_raster

CELL = 0.1
ROWS, COLS = 4, 8
SHAPE = (240, 200)
SOUTH, EAST = np.indices(SHAPE) * CELL
HEIGHTS = np.random.default_rng(0).uniform(0.6, 1.0, ROWS * COLS)
TERRAIN = 120 + 0.08 * EAST - 0.03 * SOUTH + 0.15 * np.sin(SOUTH / 8)
_LEAF, _SOIL, _STRAW = (0.07, 0.035, 0.5), (0.11, 0.14, 0.22), (0.15, 0.19, 0.34)


def cells(plot):
    row, col = divmod(plot, COLS)
    return np.s_[20 + 50 * row : 60 + 50 * row, 20 + 20 * col : 35 + 20 * col]


def plots():
    return plots_of(
        *(
            shapely.box(
                WEST + cols.start * CELL, NORTH - rows.stop * CELL, WEST + cols.stop * CELL, NORTH - rows.start * CELL
            )
            for rows, cols in map(cells, range(len(HEIGHTS)))
        )
    )


def crop(heights=HEIGHTS):
    values = np.zeros(SHAPE)
    for plot, height in enumerate(heights):
        values[cells(plot)] = height
    return values


def dsm(folder, day, canopy, offset=0.0, tilt=0.0, name="dsm", **profile):
    noise = np.random.default_rng(day).normal(0, 0.005, SHAPE)
    values = (TERRAIN + offset + tilt * SOUTH + canopy + noise).astype("float32")
    return write_raster(folder / f"2026-06-{day:02d}_{name}.tif", [values], pixel=CELL, **profile)


def ortho(folder, day, is_crop, ripe=False):
    noise = np.random.default_rng(day).uniform(0.95, 1.05, (3, *SHAPE))
    bands = [np.where(is_crop, leaf, soil) for leaf, soil in zip(_STRAW if ripe else _LEAF, _SOIL, strict=True)]
    path = folder / f"2026-06-{day:02d}_ortho.tif"
    return write_raster(path, (bands * noise).astype("float32"), names=("green", "red", "nir"), pixel=CELL)
