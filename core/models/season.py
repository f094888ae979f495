"""What a model sees: each plot's images through the season, and the channels computed from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..imagery.indices import index_named
from ..parallel import parallel_map
from .card import Inputs

# Models use the first 13 of these that the imagery allows. All are bounded on soil and on canopy.
_INDICES = (
    *("NDVI", "GNDVI", "NDRE", "EVI", "OSAVI", "MCARI1", "BNDVI", "VI700", "NGRDI", "GLI", "NDYI", "IKAW", "WDRVI"),
    *("EVI2", "RGBVI", "MGRVI", "RCC", "GCC", "BCC", "NormG", "NormR"),
)
_MOST_INDICES = 13
_INDEX_BOUND = 3.0
_ENOUGH_PIXELS = 4096
_PERCENTILES = (0.1, 0.5, 0.9)


def model_indices(bands: Sequence[str], is_reflectance: bool) -> list[str]:
    usable = [index for index in map(index_named, _INDICES) if index.fits(bands)]
    return [index.name for index in usable if is_reflectance or index.scale_power == 0][:_MOST_INDICES]


@dataclass(frozen=True)
class Season:
    """Each plot's image has shape (flights, bands, width, length), and is NaN where there is no data."""

    images: Sequence[np.ndarray]
    bands: Sequence[str]
    indices: Sequence[str]

    def __len__(self) -> int:
        return len(self.images)

    def channels(self, image: np.ndarray) -> np.ndarray:
        """The bands of (part of) an image followed by the indices, as float32. Indices are never stored."""
        bands = np.moveaxis(image.astype(np.float32), -3, 0)
        pixels = dict(zip(self.bands, bands, strict=True))
        indices = [index_named(name).formula(pixels).clip(-_INDEX_BOUND, _INDEX_BOUND) for name in self.indices]
        return np.stack([*bands, *indices], axis=-3)

    @cached_property
    def statistics(self) -> np.ndarray:
        """Shape (plots, flights, channels, 5): mean, SD, and the 10th, 50th and 90th percentile."""
        return np.stack(parallel_map(lambda image: _statistics(self.channels(_thinned(image))), self.images))

    @property
    def present(self) -> np.ndarray:
        """Shape (plots, flights): whether the plot has an image on that flight."""
        return np.asarray(np.isfinite(self.statistics[:, :, 0, 0]))


def statistics_shape(inputs: Inputs) -> tuple[int, int, int]:
    """The shape of one plot's statistics."""
    return len(inputs.flights), len(inputs.bands) + len(inputs.indices), 2 + len(_PERCENTILES)


def _thinned(image: np.ndarray) -> np.ndarray:
    """Every nth pixel along a large plot, which is the way that crop rows run. The statistics need no more."""
    return image[..., :: max(image.shape[2] * image.shape[3] // _ENOUGH_PIXELS, 1)]


def _statistics(channels: np.ndarray) -> np.ndarray:
    ordered = np.sort(channels.reshape(*channels.shape[:2], -1))  # NaN sorts last
    has_data = np.isfinite(ordered)
    count = has_data.sum(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        mean = ordered.sum(axis=-1, keepdims=True, where=has_data) / count
        sd = np.sqrt(np.square(ordered - mean.astype(np.float32)).sum(axis=-1, keepdims=True, where=has_data) / count)
    percentiles = np.take_along_axis(ordered, ((count - 1).clip(0) * _PERCENTILES).round().astype(int), axis=-1)
    return np.concatenate([mean, sd, percentiles], axis=-1, dtype=np.float32)
