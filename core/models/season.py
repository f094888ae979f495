"""What a model sees: each plot's images through the season, and the channels computed from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ..feedback import LOG, Feedback
from ..imagery.bands import OPTICAL
from ..imagery.indices import index_named
from ..parallel import parallel_map
from .pixel_statistics import details, stretches, summary, thinned

# Models use the first 13 of these that the imagery allows. All are bounded on soil and on canopy.
_INDICES = (
    *("NDVI", "GNDVI", "NDRE", "EVI", "OSAVI", "MCARI1", "BNDVI", "VI700", "NGRDI", "GLI", "NDYI", "IKAW", "WDRVI"),
    *("EVI2", "RGBVI", "MGRVI", "RCC", "GCC", "BCC", "NormG", "NormR"),
)
_MOST_INDICES = 13
_INDEX_BOUND = 3.0

# From one plot's image to numbers for each of its flights, NaN for a flight that it lacks.
Measure = Callable[[np.ndarray], np.ndarray]


def model_indices(bands: Sequence[str], is_reflectance: bool) -> list[str]:
    usable = [index for index in map(index_named, _INDICES) if index.fits(bands)]
    return [index.name for index in usable if is_reflectance or index.scale_power == 0][:_MOST_INDICES]


class Season:
    """Each plot's image has shape (flights, bands, width, length), and is NaN where there is no data."""

    def __init__(self, images: Sequence[np.ndarray], bands: Sequence[str], indices: Sequence[str]) -> None:
        self.images, self.bands, self.indices = images, bands, indices
        self._measured: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.images)

    def channels(self, image: np.ndarray) -> np.ndarray:
        """The bands of (part of) an image followed by the indices, as float32. Indices are never stored."""
        channels = np.empty((*image.shape[:-3], len(self.bands) + len(self.indices), *image.shape[-2:]), np.float32)
        channels[..., : len(self.bands), :, :] = image
        planes = np.moveaxis(channels, -3, 0)
        pixels = dict(zip(self.bands, planes, strict=False))
        for name, plane in zip(self.indices, planes[len(self.bands) :], strict=True):
            index_named(name).formula(pixels).clip(-_INDEX_BOUND, _INDEX_BOUND, out=plane)
        return channels

    def measure(self, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        """Shape (plots, flights, ...)."""
        return np.stack(parallel_map(lambda at: of_image(self.images[at]), range(len(self)), feedback))

    def measure_once(self, name: str, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        """For a measure that owes nothing to the scores and treats all flights alike, so that folds can share it."""
        if name not in self._measured:
            self._measured[name] = self.measure(of_image, feedback)
        return self._measured[name]

    @property
    def statistics(self) -> np.ndarray:
        """Shape (plots, flights, channels, 5): mean, SD, and the 10th, 50th and 90th percentile."""
        return self.measure_once("statistics", lambda image: summary(self.channels(thinned(image))))

    @property
    def profile(self) -> np.ndarray:
        """The statistics; then those of the plot's greener half; then its roughness."""
        more = self.measure_once("details", lambda image: details(self.channels(stretches(image)), self.is_optical))
        return np.concatenate([self.statistics, more], axis=-1)

    @property
    def is_optical(self) -> np.ndarray:
        return np.isin(self.bands, OPTICAL)

    @property
    def present(self) -> np.ndarray:
        """Shape (plots, flights): whether the plot has an image on that flight."""
        return np.asarray(np.isfinite(self.statistics[:, :, 0, 0]))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of flights and of channels."""
        return len(self.images[0]), len(self.bands) + len(self.indices)

    def typical_size(self, positions: np.ndarray) -> np.ndarray:
        """The median width and length of these plots' images."""
        return np.asarray(np.median([self.images[position].shape[2:] for position in positions[:200]], axis=0))

    def at(self, places: Sequence[float]) -> Season:
        """The season at other times. Place 2.25 is a quarter of the way from flight 2 to flight 3, and -1 is none."""
        return self if list(places) == list(range(self.shape[0])) else _Retimed(self, np.array(places, float))

    def only(self, bands: Collection[str]) -> Season:
        """The season as a camera with just these of its bands sees it, with the indices that those allow."""
        return self if set(self.bands) <= set(bands) else _Narrowed(self, [one for one in self.bands if one in bands])


class Pooled(Season):
    """The plots of several trials at the same times of their seasons. `order` picks from one trial after another."""

    def __init__(self, trials: Sequence[Season], order: np.ndarray) -> None:
        plots = [(trial, position) for trial in trials for position in range(len(trial))]
        ordered = [plots[number] for number in order]
        images = _Lazy(len(order), lambda position: ordered[position][0].images[ordered[position][1]])
        super().__init__(images, trials[0].bands, trials[0].indices)
        self._trials, self._order = trials, order

    def measure(self, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        steps = zip(self._trials, feedback.parts(len(self._trials)), strict=True)
        return np.concatenate([trial.measure(of_image, step) for trial, step in steps])[self._order]

    def measure_once(self, name: str, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        return np.concatenate([trial.measure_once(name, of_image) for trial in self._trials])[self._order]

    def at(self, places: Sequence[float]) -> Season:
        return Pooled([trial.at(places) for trial in self._trials], self._order)


class _Retimed(Season):
    """Measures are interpolated between flights. Images are not, as that would smooth their texture away."""

    def __init__(self, source: Season, places: np.ndarray) -> None:
        images = _Lazy(len(source), lambda position: _pick(source.images[position], places.round().astype(int)))
        super().__init__(images, source.bands, source.indices)
        self._source, self._places = source, places

    def measure(self, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        return self._blend(
            lambda flights: self._source.measure(lambda image: of_image(_pick(image, flights)), feedback)
        )

    def measure_once(self, name: str, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        if name not in self._measured:
            values = self._source.measure_once(name, of_image, feedback).swapaxes(0, 1)
            self._measured[name] = self._blend(lambda flights: _pick(values, flights).swapaxes(0, 1))
        return self._measured[name]

    def at(self, places: Sequence[float]) -> Season:
        return self._source.at(places_within(places, self._places))

    def _blend(self, on_flights: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        before, share = on_flights(np.floor(self._places).astype(int)), self._places % 1
        if not share.any():
            return before
        share = share.reshape(-1, *[1] * (before.ndim - 2)).astype(before.dtype)
        return np.asarray(before + share * (on_flights(np.ceil(self._places).astype(int)) - before))


class _Narrowed(Season):
    def __init__(self, source: Season, bands: Sequence[str]) -> None:
        indices = [name for name in source.indices if index_named(name).fits(bands)]
        self._source = source
        self._channels = [[*source.bands, *source.indices].index(name) for name in (*bands, *indices)]
        super().__init__(_Lazy(len(source), lambda position: self._narrow(source.images[position])), bands, indices)

    def measure(self, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        return self._source.measure(lambda image: of_image(self._narrow(image)), feedback)

    def measure_once(self, name: str, of_image: Measure, feedback: Feedback = LOG) -> np.ndarray:
        if name == "statistics" and name not in self._measured:  # each channel's owe nothing to the others
            self._measured[name] = self._source.statistics[:, :, self._channels]
        return super().measure_once(name, of_image, feedback)

    def _narrow(self, image: np.ndarray) -> np.ndarray:
        return image[:, self._channels[: len(self.bands)]]


class _Lazy(Sequence[np.ndarray]):
    """Images that are copied only when asked for."""

    def __init__(self, count: int, image_at: Callable[[int], np.ndarray]) -> None:
        self._count, self._image_at = count, image_at

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        return self._image_at(position)


def places_within(places: Sequence[float], outer: np.ndarray) -> list[float]:
    """Places among some flights, which themselves lie at `outer` among others, as places among those others."""
    own = np.array(places, float)
    before, after = outer[np.floor(own).astype(int)], outer[np.ceil(own).astype(int)]
    return list(np.where((own < 0) | (before < 0) | (after < 0), -1, before + own % 1 * (after - before)).tolist())


def _pick(by_flight: np.ndarray, flights: np.ndarray) -> np.ndarray:
    picked = by_flight[flights]
    picked[flights < 0] = np.nan
    return picked
