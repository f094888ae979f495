"""Moving a block of plots on to their canopies: the block, then its rows and columns, then single plots.

Each axis is fitted on profiles of greenness through the plots. What a plot's profile should look like is learnt from
the trial itself, so polygons may be tight round the crop or take in the alleys, and plots may show their crop rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .canopy_map import CanopyMap
from .field_frame import Block

# A plot with less cover than this, where a typical one has 1, is as good as empty.
EMPTY_BELOW = 0.35

# Profiles have this many samples to one pitch (the step from plot to plot), and every shift below counts in them.
_STEPS = 96
_HALF = _STEPS // 2
_OFFSETS = np.arange(-3 * _HALF, 3 * _HALF + 1)
_MIDDLE = 3 * _HALF
_PROFILE_BAND = 0.5  # of the plot's other side
_EDGE_BLUR = 0.09  # metres; enough to merge a cereal's drill rows
# The cost of moving a whole pitch away from the neighbours, where a typical plot's fit scores 1.
_STIFFNESS = 3.0
# A plot is placed by itself only if both its edges are at least this sharp, compared with a typical plot's.
_FAINTEST_EDGE = 0.3
# Gaps between plots count as seen when they are this deep: in cover, and in standard errors of the mean profile.
_FAINTEST_GAP = 0.08
_LEAST_CLARITY = 4.0
_LEAST_CONTRAST = 0.03  # of greenness, between soil and crop


@dataclass(frozen=True)
class Alignment:
    """In metres, along the axes of the block's frame."""

    shifts: np.ndarray  # (plots, 2)
    turn: float  # of the whole block, anticlockwise
    visible: np.ndarray  # (2,) whether gaps could be seen along each axis; if not, nothing moved along it
    by_itself: np.ndarray  # (plots, 2) whether the plot's own edges placed it
    cover: np.ndarray  # (plots,) greenness once moved, from 0 on soil to about 1 on a typical plot; NaN if no imagery
    canopy_size: np.ndarray  # width and length of the typical canopy
    is_halfway: bool  # the block lay about midway between two positions


def align_block(block: Block, canopy: CanopyMap) -> Alignment:
    pitch = block.pitch
    cell = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 13)] * 2), axis=-1) * pitch
    seen = canopy.at(block.centres[:, None, None] + cell)
    soil, crop = np.nanpercentile(seen, (3, 70)) if np.isfinite(seen).any() else (0, 0)
    cover = canopy.as_cover(soil, max(crop, soil + _LEAST_CONTRAST))
    axes = [_Axis(block, cover, canopy, axis) for axis in (0, 1)]
    shifts = np.zeros_like(block.centres)
    for _ in range(2):  # each axis is seen better once the other is in place
        for axis in reversed(axes):
            shifts[:, axis.index] = axis.fit_block(shifts)
    visible = np.array([axis.is_visible(shifts) and crop - soil > _LEAST_CONTRAST for axis in axes])
    shifts *= visible
    design = np.column_stack([block.centres, np.ones(len(shifts))])
    turn = -np.linalg.lstsq(design, shifts[:, 0], rcond=1e-3)[0][1] if block.lines(1).max() >= 2 else 0.0
    is_halfway = bool((np.abs(np.median(shifts, axis=0)) > 0.44 * pitch).any())

    by_itself, canopy_size = np.zeros(shifts.shape, bool), block.size.copy()
    for axis in reversed(axes):
        if visible[axis.index]:
            shifts[:, axis.index], by_itself[:, axis.index] = axis.fit_plots(shifts)
            canopy_size[axis.index] = axis.canopy_size(shifts)
    inside = cover.averaged(*0.8 * np.minimum(canopy_size, block.size)).at(block.centres + shifts)
    typical = max(float(np.nanmedian(inside)), 0.1) if np.isfinite(inside).any() else 1.0
    return Alignment(shifts, float(turn), visible, by_itself, inside / typical, canopy_size, is_halfway)


class _Axis:
    def __init__(self, block: Block, cover: CanopyMap, greenness: CanopyMap, index: int) -> None:
        self.index, self._block = index, block
        self._step = block.pitch[index] / _STEPS
        band = np.where(np.arange(2) == index, self._step, _PROFILE_BAND * block.size)
        self._cover, self._greenness = cover.averaged(*band), greenness.averaged(*band)
        self._blur = min(max(_EDGE_BLUR, cover.pixel, 2 * self._step), block.size[index] / 8) / self._step

    def fit_block(self, shifts: np.ndarray) -> np.ndarray:
        """One smooth shift for all plots, of at most half a pitch: it may also turn and stretch the block."""
        unmoved = shifts * (np.arange(2) != self.index)
        profiles = _centred(self._profiles(unmoved))
        # Green in the middle and bare at both ends.
        phase = 2 * np.pi * np.arange(-_HALF, _HALF + 1) / _STEPS
        shape = np.cos(phase) - 3 * np.exp(-(((np.pi - np.abs(phase)) / 0.6) ** 2))
        scores = ndimage.correlate1d(profiles, shape - shape.mean(), mode="nearest")
        field = _smooth_field(scores, self._block.centres)

        # With evenly spaced crop rows, several positions fit. In the right one, a plot's two halves are most alike.
        mean = _around(scores, field, _HALF).mean(axis=0)[:-1]
        peaks = (mean >= np.roll(mean, 1)) & (mean > np.roll(mean, -1)) & (mean > mean.min() + 0.4 * np.ptp(mean))
        if peaks.sum() > 1:
            greenness = _centred(self._profiles(unmoved, self._greenness))
            options = [field + offset - _HALF for offset in np.flatnonzero(peaks)]
            field = min(options, key=lambda option: _unevenness(_around(greenness, option, _HALF)))
            field -= _STEPS * round(np.median(field) / _STEPS)
        return np.asarray(field.clip(-_HALF, _HALF) * self._step)

    def is_visible(self, shifts: np.ndarray) -> bool:
        profiles = _centred(self._profiles(shifts)[:, _MIDDLE - _HALF : _MIDDLE + _HALF + 1])
        smooth = ndimage.gaussian_filter1d(profiles, self._blur)
        mean = smooth.mean(axis=0)
        depth = mean.max() - max(mean[0], mean[-1])
        return bool(depth > max(_LEAST_CLARITY * smooth.std(axis=0).mean() / np.sqrt(len(smooth)), _FAINTEST_GAP))

    def fit_plots(self, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns, and then single plots. Also says which plots had edges clear enough to go by."""
        slopes = np.nan_to_num(ndimage.gaussian_filter1d(self._profiles(shifts), self._blur, order=1))
        start, moves = shifts[:, self.index] / self._step, np.zeros(len(shifts))
        for _ in range(2):  # the pattern sharpens once the plots are in place
            edges = _edge_scores(slopes, moves)
            scores = edges.sum(axis=0)
            reach = _reach(_around(scores, moves, _HALF).mean(axis=0))
            lines = np.zeros(len(shifts))
            for members in (self._block.lines(self.index), self._block.lines(1 - self.index)):
                totals = np.zeros((members.max() + 1, 2 * reach + 1))
                np.add.at(totals, members, _around(scores, lines, reach))
                # A short or empty line has little say, and so stays with the block.
                lines = np.rint(lines) + _best_move(totals / (np.bincount(members)[:, None] + 1))[members]
            own = np.rint(lines) + _best_move(_around(scores, lines, reach))
            sharpest = np.minimum(*(_around(edge, own, round(self._blur)).max(axis=1) for edge in edges))
            by_itself = (2 * sharpest > _FAINTEST_EDGE) & (np.abs(start + own) < _HALF)
            moves = np.where(by_itself, own, lines)
        return (start + moves).clip(-_HALF, _HALF) * self._step, by_itself

    def canopy_size(self, shifts: np.ndarray) -> float:
        """From edge to edge, where the mean profile is halfway between the gap and the crop."""
        profiles = np.ma.masked_invalid(self._profiles(shifts)[:, _MIDDLE - _HALF : _MIDDLE + _HALF + 1])
        mean = profiles.mean(axis=0).filled(0)
        green = np.flatnonzero(mean + mean[::-1] >= mean.min() + np.percentile(mean, 80))
        return float((np.ptp(green) + 1) * self._step)

    def _profiles(self, shifts: np.ndarray, canopy: CanopyMap | None = None) -> np.ndarray:
        line = np.outer(_OFFSETS * self._step, np.arange(2) == self.index)
        return (canopy or self._cover).at((self._block.centres + shifts)[:, None] + line)


def _centred(profiles: np.ndarray) -> np.ndarray:
    """Less their mean, so that missing imagery can count as zero."""
    masked = np.ma.masked_invalid(profiles)
    return np.asarray((masked - masked.mean(axis=1, keepdims=True)).filled(0))


def _around(table: np.ndarray, shifts: np.ndarray, reach: int) -> np.ndarray:
    """Each plot's row of the table, from `reach` before its shift to `reach` after."""
    columns = _MIDDLE + np.rint(shifts).astype(int)[:, None] + np.arange(-reach, reach + 1)
    return np.take_along_axis(table, columns.clip(0, table.shape[1] - 1), axis=1)


def _smooth_field(scores: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The best shifts that vary bilinearly between the block's four corners."""
    x, y = ((centres - centres.min(axis=0)) / (np.ptp(centres, axis=0) + 1.0)).T
    weights = np.column_stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
    candidates, plots = np.arange(-_HALF, _HALF + 1), np.arange(len(scores))[:, None]

    def totals(fields: np.ndarray) -> np.ndarray:
        return np.asarray(scores[plots, _MIDDLE + np.rint(fields).astype(int)].sum(axis=0))

    def improved(corners: np.ndarray) -> np.ndarray:
        for corner in [0, 1, 2, 3] * 4:
            fields = (weights @ corners)[:, None] + weights[:, [corner]] * (candidates - corners[corner])
            corners[corner] = candidates[totals(fields).argmax()]
        return np.asarray(weights @ corners)

    in_range = scores[:, _MIDDLE + candidates]
    level = improved(np.full(4, candidates[in_range.sum(axis=0).argmax()]))
    tilted = improved(candidates[((weights**4).T @ in_range).argmax(axis=1)])
    level_score, tilted_score = totals(np.column_stack([level, tilted]))
    return tilted if tilted_score > 1.1 * level_score else level


def _unevenness(profiles: np.ndarray) -> float:
    return float(np.abs(profiles[:, :_HALF].mean(axis=1) - profiles[:, -_HALF:].mean(axis=1)).mean())


def _edge_scores(slopes: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """How well each half of the typical plot's pattern fits at each shift. A typical plot scores 0.5 for each."""
    mean = _around(slopes, moves, _HALF).mean(axis=0)
    pattern = (mean - mean[::-1]) / 2  # a symmetric pattern centres the polygon on the canopy
    pattern /= pattern @ pattern + 1e-12
    first_half = np.arange(len(pattern)) < _HALF
    return np.stack(
        [ndimage.correlate1d(slopes, pattern * half, mode="constant") for half in (first_half, ~first_half)]
    )


def _reach(mean_scores: np.ndarray) -> int:
    """How far a plot may move by itself: short of halfway to any other position that fits, such as the next crop row."""
    outward = (mean_scores[_HALF:] + mean_scores[_HALF::-1]) / 2
    rivals = np.flatnonzero(
        (outward > 0.4 * outward[0]) & (outward > np.minimum.accumulate(outward) + 0.1 * outward[0])
    )
    return max(int(rivals[outward[rivals].argmax()] * 0.4), 2) if rivals.size else int(0.45 * _STEPS)


def _best_move(scores: np.ndarray) -> np.ndarray:
    """The peak of each row, counted from its middle and between samples, preferring small moves."""
    reach = scores.shape[1] // 2
    costs = _STIFFNESS * (np.arange(-reach, reach + 1) / _STEPS) ** 2
    best = (scores - costs).argmax(axis=1).clip(1, 2 * reach - 1)
    before, peak, after = np.take_along_axis(scores - costs, best[:, None] + np.arange(-1, 2), axis=1).T
    return np.asarray(best - reach + ((after - before) / (4 * peak - 2 * before - 2 * after + 1e-12)).clip(-0.5, 0.5))
