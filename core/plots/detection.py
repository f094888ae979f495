"""Finding a trial's angle, rows and columns in a map of greenness."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

from ..errors import PlotScoreError
from .field_frame import rotation

_BLUR = 0.1  # metres; merges a cereal's drill rows, but not its plots
_ANGLE_POINTS = 40_000
_SHALLOWEST_GAP = 0.3  # of a typical one
_FAINTEST_GAP = 0.012  # in greenness
# Strips closer together than this may be the rows of a row crop.
_NARROWEST_SURE_PLOT = 1.1  # metres
_MOST_CROP_ROWS = 8
_UNEVEN = 0.3  # how far a strip's width may differ from the usual one


@dataclass(frozen=True)
class Hint:
    """What the user knows about one direction. Zero is unknown."""

    count: int = 0
    size: float = 0.0
    crop_rows: int = 0


class CannotTell(PlotScoreError):
    """The plots cannot be made out on this flight."""


def trial_angle(points: np.ndarray, greenness: np.ndarray) -> float:
    """The angle, within a quarter turn, along which crop and soil fall into the sharpest strips."""
    chosen = np.random.default_rng(0).permutation(len(points))[:_ANGLE_POINTS]
    points, values = points[chosen], greenness[chosen] - greenness.mean()

    def sharpness(angle: float) -> float:
        total = 0.0
        for positions in (points @ rotation(angle)).T:
            bins = ((positions - positions.min()) / 0.1).astype(int)
            sums = np.bincount(bins, values) / np.sqrt(np.bincount(bins) + 1)
            total += np.square(ndimage.gaussian_filter1d(sums, 1.5, order=1)).sum()
        return total

    # A step turns the far end of the trial by about half an alley.
    step = min(1.0 / np.hypot(*np.ptp(points, axis=0)), math.radians(1))
    rough = max(np.arange(0, math.pi / 2, step), key=sharpness)
    return float(max(rough + np.linspace(-step, step, 21), key=sharpness))


def green_strips(positions: np.ndarray, greenness: np.ndarray, pixel: float) -> np.ndarray:
    """Start and end of each strip of crop in a profile across the trial."""
    profile = ndimage.gaussian_filter1d(greenness, max(_BLUR / pixel, 0.7))
    gaps, found = signal.find_peaks(-profile, prominence=_FAINTEST_GAP)
    if not gaps.size:
        return np.empty((0, 2))
    depths = np.sort(found["prominences"])
    least_depth = max(_SHALLOWEST_GAP * depths[np.searchsorted(np.cumsum(depths), depths.sum() / 2)], _FAINTEST_GAP)
    gaps = gaps[found["prominences"] >= least_depth]
    if len(gaps) > 2:  # of two dips that are unusually close, only the deeper is a gap
        gaps = signal.find_peaks(-profile, prominence=least_depth, distance=0.6 * np.median(np.diff(gaps)))[0]
    strips, heights = [], []
    for start, end in itertools.pairwise([0, *gaps, len(profile) - 1]):
        part = profile[start : end + 1]
        top, peak = np.median(part[part >= (part.max() + max(part[0], part[-1])) / 2]), part.argmax()
        # An edge is where greenness is halfway from the strip's down to that of the gap beside it.
        first, last = (np.argmax(side >= (side.min() + top) / 2) for side in (part[: peak + 1], part[peak:][::-1]))
        strips.append((positions[start + first] - pixel / 2, positions[end - last] + pixel / 2))
        heights.append(top - profile.min())
    return _unmerged(np.array(strips)[np.array(heights) > 0.3 * np.median(heights)])


def _unmerged(strips: np.ndarray) -> np.ndarray:
    """Split the few strips that are just as wide as two or three, where canopies have closed a gap."""
    if len(strips) < 4:
        return strips
    step, width = spacing(strips), np.median(strips[:, 1] - strips[:, 0])
    split = []
    for start, end in strips:
        more = (end - start - width) / step
        count = round(more) + 1 if more > 0.5 and abs(more - round(more)) < 0.4 else 1
        middles = (start + end) / 2 + (np.arange(count) - (count - 1) / 2) * step
        split += [(start, end)] if count == 1 else [(middle - width / 2, middle + width / 2) for middle in middles]
    return np.array(split) if len(split) < 1.4 * len(strips) else strips


def without_scraps(strips: np.ndarray) -> np.ndarray:
    """Less the narrow strips at either end, where the outline cuts through a neighbour or takes in a verge."""
    if not len(strips):
        return strips
    widths = strips[:, 1] - strips[:, 0]
    whole = np.flatnonzero(widths > 0.6 * np.median(widths))
    return strips[whole[0] : whole[-1] + 1]


def plot_strips(strips: np.ndarray, hint: Hint, what: str) -> np.ndarray:
    """Join strips of crop into `what`, the trial's rows or columns of plots."""
    if len(strips) < (1 if hint.count == 1 else 2):
        raise CannotTell(f"no gaps between {what} can be seen (if there is only one, give that count)")
    widths = strips[:, 1] - strips[:, 0]
    if np.abs(widths / np.median(widths) - 1).max() > _UNEVEN + 0.15 / np.median(widths):
        raise CannotTell(f"the {what} come out from {widths.min():.1f} to {widths.max():.1f} m wide, not all alike")
    steps = np.diff(strips.mean(axis=1))
    if steps.size and steps.max() > 2.6 * np.median(steps):
        raise CannotTell(f"there is a gap of {steps.max():.1f} m between the {what}, so outline each block by itself")
    each = _strips_in_a_plot(strips, hint)
    if len(strips) % each or (hint.count and len(strips) != each * hint.count):
        wanted = f"{hint.count} {what}" if hint.count else f"plots of {each}"
        raise CannotTell(f"the outline holds {len(strips)} strips of crop, which do not make {wanted}")
    return np.column_stack([strips[::each, 0], strips[each - 1 :: each, 1]])


def spacing(strips: np.ndarray) -> float:
    return float(np.median(np.diff(strips.mean(axis=1)))) if len(strips) > 1 else math.inf


def _strips_in_a_plot(strips: np.ndarray, hint: Hint) -> int:
    step = spacing(strips)
    if hint.count:
        return max(len(strips) // hint.count, 1)
    if hint.size:
        return max(round(hint.size / step + 0.2), 1)
    # Drill rows closer than the blur have already merged, whatever their number.
    if hint.crop_rows and (step < _NARROWEST_SURE_PLOT or (hint.crop_rows <= 4 and step < 1.6)):
        return hint.crop_rows
    if step >= _NARROWEST_SURE_PLOT:
        return 1
    steps = np.diff(strips.mean(axis=1))
    for each in range(2, min(_MOST_CROP_ROWS, len(strips) // 2) + 1):
        between_plots = np.arange(len(steps)) % each == each - 1
        if len(strips) % each == 0 and steps[between_plots].min() > 1.2 * steps[~between_plots].max():
            return each
    raise CannotTell(
        f"there are strips of crop {step:.2f} m apart, which could be plots or the crop rows inside them; "
        "say how many crop rows a plot has (CROP_ROWS)"
    )
