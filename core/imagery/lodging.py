"""Whether a change in the canopy is lodging, where, and how far the stems lean."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from .canopy_change import Change, ColourChange, average, disc

# A stem that leans keeps the cosine of its height. Severity is 1, 2 or 3 from 0°, 30° and 60° (Varela et al. 2022).
_SEVERITY_STEPS = (math.cos(math.radians(30)), math.cos(math.radians(60)))
_STUBBLE = 0.35  # of the crop's height
_LEAST_SHARE = 0.002  # of the crop; less is no event
_CLEAR_BRIGHTENING = 0.03
# On the scale from standing (0) to plainly fallen (1): where leaning starts, with little noise and with much;
# and the noise at which colour tells nothing.
_LEANING_FROM, _NOISIEST_COLOUR = (0.2, 0.45), 0.7
_FITTED_CELLS = 50_000


class Evidence(Enum):
    NONE = "no height was lost"
    BRIGHTER = "the crop lost height and brightened, as fallen stems do"
    HEIGHT = "the crop lost height"
    SLIGHT = "the crop lost little more height than DSMs err by"
    RIPENING = "the crop lost height where it ripened or thinned"
    BLURRED = "the crop lost height on a much coarser DSM"
    HARVEST = "the crop seems to have been cut"


@dataclass(frozen=True)
class Fall:
    """What the loss of height between two flights amounts to."""

    change: Change
    evidence: Evidence
    lost: np.ndarray  # cells lower than DSM noise can explain
    cut: np.ndarray  # cells that were harvested
    may_be_cut: np.ndarray  # cells as low as stubble, and not known to be green

    @property
    def is_storm(self) -> bool:
        return self.evidence in (Evidence.BRIGHTER, Evidence.HEIGHT)

    @property
    def size(self) -> float:
        """The share of the crop's height that went. It counts for more when colour bears it out."""
        lost = float(np.where(self.lost, 1 - self.change.kept, 0)[self.change.is_inner].mean())
        return lost * (3 if self.evidence is Evidence.BRIGHTER else 1)


def judge(change: Change, storm_is_known: bool = False) -> Fall:
    kept, inner = change.kept, change.is_inner
    # Nothing but noise makes crop taller than expected, so that side of the spread measures it.
    noise = float(np.percentile(kept[inner], 90) - 1)
    lost = _patches(kept < 1 - np.clip(3 * noise, 0.12, 0.3), change)
    cut, may_be_cut = _harvest(change, lost, storm_is_known)
    lost &= ~cut
    deep = lost & (kept < 1 - np.clip(6 * noise, 0.5 if change.coarse else 0.2, 0.5))

    brightening = _unripe_brightening(change.colour, lost & inner) if change.colour else 0.0
    if lost[inner].mean() < _LEAST_SHARE:
        evidence = Evidence.HARVEST if cut[inner].mean() > _LEAST_SHARE else Evidence.NONE
    elif brightening > _CLEAR_BRIGHTENING:
        evidence = Evidence.BRIGHTER
    elif brightening < -_CLEAR_BRIGHTENING / 2 and (change.blurred or not storm_is_known):
        evidence = Evidence.RIPENING
    elif change.blurred:
        evidence = Evidence.BLURRED
    else:
        evidence = Evidence.HEIGHT if storm_is_known or deep[inner].mean() >= _LEAST_SHARE else Evidence.SLIGHT
    return Fall(change, evidence, lost, cut, may_be_cut)


def severity_map(fall: Fall) -> np.ndarray:
    """0 where the crop stands, 1 to 3 where it is down, and NaN where there is none."""
    change = fall.change
    is_crop = np.isfinite(change.kept) & ~fall.cut
    if not fall.is_storm:
        return np.where(is_crop, 0, np.nan).astype(np.float32)
    loss = np.where(is_crop, 1 - change.kept, 0).astype(np.float32)
    deepest = cv2.dilate(loss, disc(0.3 / change.grid.pixel_metres))
    # Smoothing spreads a patch; its true edge is where the loss is half of that inside.
    down = fall.lost & (loss > deepest / 2)
    severity = np.where(down, severity_of(1 - deepest), 0)
    if change.colour and fall.evidence is Evidence.BRIGHTER:
        leaning = ~fall.lost & _looks_fallen(fall, change.colour)
        severity = np.where(leaning, severity_of(change.kept), severity)
    return np.where(is_crop, severity * _patches(severity > 0, change), np.nan).astype(np.float32)


def severity_of(kept: np.ndarray) -> np.ndarray:
    """The severity of fallen crop that has this share of its standing height."""
    return np.asarray(1 + np.digitize(kept, _SEVERITY_STEPS))


def _harvest(change: Change, lost: np.ndarray, storm_is_known: bool) -> tuple[np.ndarray, np.ndarray]:
    """The cells that were cut, and those that may have been."""
    inner, colour = change.is_inner, change.colour
    low = change.kept < _STUBBLE
    cut = np.zeros_like(low)
    if colour:
        low &= ~(colour.cover_after > 0.3)
        cut = low & (colour.cover_before > 0.8) & (colour.cover_after < 0.1)
    # A storm leaves crop at every angle; a combine leaves only stubble. Without colour, it must be most of the field.
    share = low[inner].mean()
    if not storm_is_known and share > max(0.8 * lost[inner].mean(), _LEAST_SHARE if colour else 0.5):
        cut = low
    return cv2.dilate(cut.view(np.uint8), disc(0.3 / change.grid.pixel_metres)).view(bool), low


def _unripe_brightening(colour: ColourChange, cells: np.ndarray) -> float:
    """Fallen stems brighten in every band. Ripening and disease darken NIR, and brighten red more than green."""
    bands = colour.brightening
    values = (bands["nir"] if "nir" in bands else bands["green"] - bands["red"] / 2)[cells]
    return float(np.nanmean(values)) if np.isfinite(values).any() else 0.0


def _looks_fallen(fall: Fall, colour: ColourChange) -> np.ndarray:
    """A slight lean costs less height than the DSM's noise, but changes colour as the plainly fallen crop did."""
    before, change = (np.stack(list(bands.values()), axis=-1) for bands in (colour.before, colour.brightening))
    usable = fall.change.is_inner & np.isfinite(before + change).all(axis=-1)
    standing, fallen = (_thinned(usable & cells) for cells in (~fall.lost & ~fall.cut, fall.lost))
    if len(standing[0]) < 1000:
        return fall.lost
    # How standing crop changes depends on how ripe or diseased it was, which its earlier colour shows.
    before -= before[standing].mean(axis=0)
    usual = np.linalg.lstsq(_terms(before[standing]), change[standing], rcond=1e-4)[0]
    for row_before, row_change in zip(before, change, strict=True):
        row_change -= _terms(row_before) @ usual
    # Fisher's discriminant on what is left.
    signature, spread = change[fallen].mean(axis=0), np.cov(change[standing].T)
    weights = np.linalg.solve(spread + (1e-3 * spread.trace() + 1e-8) * np.eye(len(spread)), signature)
    likeness = average(change @ (weights / (weights @ signature)), ~fall.lost, 0.05 / fall.change.grid.pixel_metres)
    low, middle = np.percentile(likeness[standing], (16, 50))
    if middle - low > _NOISIEST_COLOUR:
        return fall.lost
    return np.asarray(likeness - middle > np.clip(2.5 * (middle - low), *_LEANING_FROM))


def _terms(values: np.ndarray) -> np.ndarray:
    """Those of a quadratic in the columns of `values`."""
    columns = [np.ones(len(values)), *values.T]
    return np.column_stack([one * other for one, other in itertools.combinations_with_replacement(columns, 2)])


def _thinned(cells: np.ndarray) -> tuple[np.ndarray, ...]:
    return tuple(axis[:: 1 + len(axis) // _FITTED_CELLS] for axis in np.nonzero(cells))


def _patches(cells: np.ndarray, change: Change) -> np.ndarray:
    """`cells` without specks and slivers."""
    return cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, disc(0.1 / change.grid.pixel_metres)).view(bool)
