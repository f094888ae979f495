"""What turns a file's stored values into reflectance, °C or metres."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from rasterio.io import DatasetReader

from .bands import OPTICAL, measured
from .flights import FlightFile

_ZERO_CELSIUS = 273.15
PLAUSIBLE_CELSIUS = (-30.0, 85.0)
_METASHAPE_FULL_REFLECTANCE = 32768


def band_scales(
    dataset: DatasetReader, file: FlightFile, roles: Sequence[str], stored: np.ndarray
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Scale and offset for each band: from the table, or else from the file, or else none.

    A single number in the table is meant for the optical bands, when the file has others too.
    """
    has_optical = any(role in OPTICAL for role in roles)
    pairs = []
    for band, role in enumerate(roles):
        single_applies = role in OPTICAL or (not has_optical and bool(measured([role])))
        scale, offset = (
            numbers[band] if band < len(numbers) > 1 else numbers[0] if len(numbers) == 1 and single_applies else None
            for numbers in (file.scale, file.offset)
        )
        if scale is None and offset is None:
            pairs.append(_recognised(dataset, band, role, stored[band]))
        else:
            pairs.append((scale or 1.0, offset or 0.0))
    scales, offsets = zip(*pairs, strict=True)
    return scales, offsets


def _recognised(dataset: DatasetReader, band: int, role: str, stored: np.ndarray) -> tuple[float, float]:
    scale, offset = dataset.scales[band], dataset.offsets[band]
    if role == "thermal":
        return _to_celsius(stored[(stored > 0) & (stored != dataset.nodata) & (stored != 65535)], scale, offset)
    software = dataset.tags().get("TIFFTAG_SOFTWARE", "").lower()
    from_metashape = ("metashape" in software or "agisoft" in software) and dataset.dtypes[band] == "uint16"
    # Metashape's 16-bit RGB pictures are not reflectance; its multispectral files are.
    if (
        role in OPTICAL
        and from_metashape
        and dataset.count >= 4
        and dataset.colorinterp[0].name != "red"
        and scale == 1
    ):
        return 1 / _METASHAPE_FULL_REFLECTANCE, offset
    return scale, offset


def _to_celsius(stored: np.ndarray, scale: float, offset: float) -> tuple[float, float]:
    """A field's temperatures in kelvin, or in hundredths of a kelvin, cannot be mistaken for any other unit."""
    if stored.size and stored.dtype != np.uint8:
        typical = float(np.median(stored)) * scale + offset
        for unit in (1.0, 0.01):
            if PLAUSIBLE_CELSIUS[0] < typical * unit - _ZERO_CELSIUS < PLAUSIBLE_CELSIUS[1]:
                return scale * unit, offset * unit - _ZERO_CELSIUS
    return scale, offset
