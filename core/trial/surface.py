"""The field's part of the model: the PS-ANOVA surface, and row, column and block effects.

Rodríguez-Álvarez et al. 2018, doi:10.1016/j.spasta.2017.10.003. A P-spline with a penalty on second differences is a
straight line plus random bends. The product of two is a bilinear part plus five random terms, each with its variance.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.interpolate import BSpline

_DEGREE = 3
_FEWEST_TO_BEND = 4  # rows or columns
_MOST_SEGMENTS = 60
# Where the product of the two splines would have more coefficients, it is made from coarser ones.
_MOST_PRODUCTS = 600


def slopes(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The surface's fixed part: along the rows, along the columns, and their product."""
    down, across = _line(rows), _line(cols)
    return np.hstack([down, across, down * across])


def random_terms(rows: np.ndarray, cols: np.ndarray, blocks: np.ndarray) -> list[np.ndarray]:
    """For each term, a matrix with a row per plot, whose coefficients are independent and have one variance."""
    segments = [min(math.ceil(len(np.unique(places)) / 2), _MOST_SEGMENTS) for places in (rows, cols)]
    terms = smooth_terms(rows, cols, *segments)
    # Between two rows, the slope already says all that there is to say.
    terms += [indicators(places) for places in (rows, cols) if len(np.unique(places)) > 2]
    terms.append(indicators(blocks))
    centred = [term - term.mean(axis=0) for term in terms]
    return [term / size for term in centred if (size := np.linalg.norm(term) / math.sqrt(len(rows))) > 1e-9]


def smooth_terms(rows: np.ndarray, cols: np.ndarray, row_segments: int, col_segments: int) -> list[np.ndarray]:
    """The bends along each direction, their change along the other, and the bends of both together."""
    down, across = (
        bends / np.sqrt(penalties) for bends, penalties in (_bends(rows, row_segments), _bends(cols, col_segments))
    )
    product = _product(rows, cols, row_segments, col_segments)
    return [down, across, down * _line(cols), across * _line(rows), product]


def indicators(labels: np.ndarray) -> np.ndarray:
    """A column of zeros and ones for each distinct label."""
    return np.asarray(labels[:, None] == np.unique(labels), float)


def _line(places: np.ndarray) -> np.ndarray:
    return np.asarray((2 * (places - places.min()) / np.ptp(places) - 1)[:, None])


def _bends(places: np.ndarray, segments: int) -> tuple[np.ndarray, np.ndarray]:
    """The B-splines, turned so that their penalty is diagonal, without the two that it leaves free; and the penalty."""
    if len(np.unique(places)) < _FEWEST_TO_BEND:
        return np.empty((len(places), 0)), np.empty(0)
    knots = np.arange(-_DEGREE, segments + _DEGREE + 1, dtype=float)
    splines = BSpline.design_matrix((places - places.min()) / np.ptp(places) * segments, knots, _DEGREE)
    differences = np.diff(np.eye(segments + _DEGREE), 2, axis=0)
    penalties, turn = np.linalg.eigh(differences.T @ differences)
    return splines @ turn[:, 2:], penalties[2:]


def _product(rows: np.ndarray, cols: np.ndarray, row_segments: int, col_segments: int) -> np.ndarray:
    while (row_segments + 1) * (col_segments + 1) > _MOST_PRODUCTS:
        row_segments, col_segments = math.ceil(row_segments / 2), math.ceil(col_segments / 2)
    (down, down_penalties), (across, across_penalties) = _bends(rows, row_segments), _bends(cols, col_segments)
    products = down[:, :, None] * across[:, None, :] / np.sqrt(down_penalties[:, None] + across_penalties)
    return np.asarray(products.reshape(len(rows), -1))
