"""Statistics of one plot's channels, of shape (flights, channels, width, length). NaN is left out."""

from __future__ import annotations

import numpy as np

_ENOUGH_PIXELS = 4096
_PERCENTILES = (0.1, 0.5, 0.9)
_LAGS = (1, 4)  # pixels
_STRETCH = 16  # pixels
DARKEST = 1e-3  # reflectance
SUMMARY_SIZE = 2 + len(_PERCENTILES)
PROFILE_SIZE = 2 * SUMMARY_SIZE + len(_LAGS)
WHOLE_PLOT = [*range(SUMMARY_SIZE), *range(2 * SUMMARY_SIZE, PROFILE_SIZE)]  # the profile less the greener half


def thinned(image: np.ndarray) -> np.ndarray:
    """Every nth pixel along a large plot, which is the way that crop rows run. The statistics need no more."""
    return image[..., :: max(image.shape[2] * image.shape[3] // _ENOUGH_PIXELS, 1)]


def summary(channels: np.ndarray) -> np.ndarray:
    """Mean, SD, and the 10th, 50th and 90th percentile."""
    ordered = np.sort(channels.reshape(*channels.shape[:2], -1))  # NaN sorts last
    count = np.isfinite(ordered).sum(axis=-1, keepdims=True)
    mean = _mean(ordered)
    sd = np.sqrt(_mean(np.square(ordered - mean)))
    percentiles = np.take_along_axis(ordered, ((count - 1).clip(0) * _PERCENTILES).round().astype(int), axis=-1)
    return np.concatenate([mean, sd, percentiles], axis=-1)


def stretches(image: np.ndarray) -> np.ndarray:
    """Evenly spaced stretches of a large plot, end to end. Unlike `thinned`, it keeps neighbours together."""
    every = image.shape[2] * image.shape[3] // _ENOUGH_PIXELS
    return image if every < 2 else image[..., np.arange(image.shape[3]) // _STRETCH % every == 0]


def details(channels: np.ndarray, is_optical: np.ndarray) -> np.ndarray:
    """The summary of the plot's greener half, by the first index; and the plot's roughness at two distances.

    `is_optical` has an entry for each band. The indices follow the bands.
    """
    bands = len(is_optical)
    greenness = channels[:, [min(bands, channels.shape[1] - 1)]]
    greener = summary(np.where(greenness >= summary(greenness)[..., 3, None, None], channels, np.nan))
    # On these scales a step is a ratio, whatever the light and however green the plot.
    logs, optical = channels.copy(), np.flatnonzero(is_optical)
    logs[:, optical] = np.log(channels[:, optical].clip(DARKEST))
    logs[:, bands:] = np.arctanh(channels[:, bands:].clip(-0.99, 0.99))
    roughness = [np.log(_step(logs, lag) + _step(logs.swapaxes(2, 3), lag) + 1e-5) for lag in _LAGS]
    return np.concatenate([greener, *roughness], axis=-1)


def _step(channels: np.ndarray, lag: int) -> np.ndarray:
    return _mean(np.abs(channels[..., lag:] - channels[..., :-lag]).reshape(*channels.shape[:2], -1))


def _mean(values: np.ndarray) -> np.ndarray:
    has_data = np.isfinite(values)
    total = (values if has_data.all() else np.where(has_data, values, 0)).sum(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.asarray(total / has_data.sum(axis=-1, keepdims=True), np.float32)
