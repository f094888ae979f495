"""How far each flight sits from a reference flight, measured on patches of greenness."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .canopy import Survey
from .reader import Flight

REACH = 2.0  # metres; the farthest that is searched
_BLUR = 0.1  # metres; rounds the flat peak that a canopy's growth would give
_WEAKEST_MATCH = 0.25  # correlation
# A trial repeats itself, so the best offset must beat those a plot away, by this many standard errors.
_CLEAR_LEAD = 2.5
_SAME_PEAK = 0.35  # metres
_WIDEST_SCATTER = 0.15  # metres, between the patches' own offsets
_FEWEST_PATCHES = 3


@dataclass(frozen=True)
class Offset:
    """The move, in metres along the survey's axes, that brings a flight on to the reference; or why there is none."""

    move: np.ndarray | None
    doubt: str = ""


def measure_offsets(survey: Survey, reference: Flight) -> dict[Flight, Offset]:
    """Works outwards from the reference, matching each flight to it and to the last flight that was placed."""
    flights = list(survey.patches)
    patches = {flight: _prepared(survey.patches[flight], survey.pixel) for flight in flights}
    offsets = {reference: Offset(np.zeros(2))}
    place = flights.index(reference)
    for outwards in (flights[place + 1 :], flights[:place][::-1]):
        target = patches[reference]
        for flight in outwards:
            offsets[flight] = _match(patches[flight], target, survey.pixel)
            if (move := offsets[flight].move) is not None:
                target = (patches[reference] + _moved(patches[flight], move / survey.pixel)) / 2
    return offsets


def _prepared(patches: np.ndarray, pixel: float) -> np.ndarray:
    """Smoothed and standardised, with zero where there is no imagery."""
    masked = np.ma.masked_invalid(patches)
    standard = (masked - masked.mean(axis=(1, 2), keepdims=True)) / (masked.std(axis=(1, 2), keepdims=True) + 1e-6)
    return np.stack([cv2.GaussianBlur(one, (0, 0), _BLUR / pixel) for one in standard.filled(0).astype(np.float32)])


def _moved(patches: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return np.stack([cv2.warpAffine(one, np.column_stack([np.eye(2), pixels]), one.shape[::-1]) for one in patches])


def _match(patches: np.ndarray, target: np.ndarray, pixel: float) -> Offset:
    reach = round(REACH / pixel)
    inner = patches[:, reach:-reach, reach:-reach]
    usable = (np.mean(inner != 0, axis=(1, 2)) > 0.5) & (np.mean(target != 0, axis=(1, 2)) > 0.5)
    if usable.sum() < _FEWEST_PATCHES:
        return Offset(None, "it shares too little ground with the reference flight")
    surfaces = np.stack(
        [
            cv2.matchTemplate(whole, part, cv2.TM_CCOEFF_NORMED)
            for whole, part in zip(target[usable], inner[usable], strict=True)
        ]
    )
    mean = surfaces.mean(axis=0)
    row, col = np.unravel_index(mean.argmax(), mean.shape)
    if mean.max() < _WEAKEST_MATCH:
        return Offset(None, "the crop looks too unlike that on the reference flight")
    if not (0 < row < 2 * reach and 0 < col < 2 * reach):
        return Offset(None, f"it seems to sit more than {REACH:g} m away")

    rows, cols = np.indices(mean.shape)
    near = np.hypot(rows - row, cols - col) * pixel < _SAME_PEAK
    rivals = (mean == cv2.dilate(mean, np.ones((3, 3)))) & ~near
    leads = surfaces[:, row, col, None] - surfaces[:, rivals]
    if (leads.mean(axis=0) < _CLEAR_LEAD * leads.std(axis=0, ddof=1) / np.sqrt(len(leads))).any():
        return Offset(None, "it fits nearly as well a plot or a row further on")
    own_peaks = np.column_stack([rows[near], cols[near]])[surfaces[:, near].argmax(axis=1)]
    if np.median(np.hypot(*(own_peaks - (row, col)).T)) > max(_WIDEST_SCATTER / pixel, 1.5):
        return Offset(None, "different parts of the field need different shifts")
    peak = col + _between(mean[row, col - 1 : col + 2]), row + _between(mean[row - 1 : row + 2, col])
    return Offset((np.array(peak) - reach) * pixel)


def _between(three: np.ndarray) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    before, peak, after = three
    return float((after - before) / (4 * peak - 2 * before - 2 * after + 1e-12))
