"""Checks that pixels look like what they are said to be. A wrong band or scale gives plausible wrong numbers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..errors import PlotScoreError
from .bands import describe

# The bright end of a field's brightest band lies in this range when it is reflectance.
_BRIGHT_REFLECTANCE = (0.02, 2.0)
_WIDEST_BAND_RATIO = 60
_FEWEST_PIXELS = 200


def looks_like_reflectance(sample: Mapping[str, np.ndarray]) -> bool:
    bright = max((float(np.percentile(values, 98)) for values in sample.values() if values.size), default=0.0)
    return _BRIGHT_REFLECTANCE[0] <= bright <= _BRIGHT_REFLECTANCE[1]


def check_one_scale(flight: str, levels: Mapping[str, float]) -> None:
    lit = sorted((band for band, level in levels.items() if level > 0), key=levels.__getitem__)
    if lit and levels[lit[-1]] > levels[lit[0]] * _WIDEST_BAND_RATIO:
        dim, bright = (f"{describe([band])} is about {levels[band]:.3g}" for band in (lit[0], lit[-1]))
        raise PlotScoreError(
            f"The bands of {flight} are on different scales: {dim} and {bright}. "
            "Check the band order, and give each band its scale in the flights table."
        )


def check_band_order(flight: str, sample: Mapping[str, np.ndarray], is_reflectance: bool) -> None:
    if contradiction := _contradiction(sample, is_reflectance):
        raise PlotScoreError(
            f"The band order given for {flight} contradicts its pixels: {contradiction}. Correct BANDS or the flights "
            "table. If this crop or ground really looks so, tick 'Trust the band order' under Advanced."
        )


def _contradiction(sample: Mapping[str, np.ndarray], is_reflectance: bool) -> str | None:
    if "nir" not in sample or "red" not in sample or sample["nir"].size < _FEWEST_PIXELS:
        return None
    with np.errstate(all="ignore"):
        ndvi = np.nan_to_num((sample["nir"] - sample["red"]) / (sample["nir"] + sample["red"]))
    low, high = np.percentile(ndvi, (10, 95))
    if low < -0.3 and high < 0.05:
        return "the vegetation is darker in NIR than in red"

    def outshines(band: str, other: str, where: np.ndarray, by: float) -> bool:
        if band not in sample or other not in sample or where.mean() < 0.1:
            return False
        return bool(np.median(sample[band][where]) > by * np.median(sample[other][where]))

    if outshines("rededge", "nir", ndvi > 0.5, by=1.3):
        return "the vegetation is brighter in red edge than in NIR, so those two look swapped"
    # Without calibration, each band's own exposure can hide or fake these smaller differences.
    if is_reflectance and outshines("red", "green", ndvi > 0.6, by=1.2):
        return "the vegetation is brighter in red than in green"
    if is_reflectance and outshines("blue", "green", ndvi > 0.6, by=1.3):
        return "the vegetation is brighter in blue than in green"
    if is_reflectance and outshines("blue", "red", (ndvi > 0) & (ndvi < 0.5), by=1.25):
        return "the soil is brighter in blue than in red, so those two look swapped"
    return None
