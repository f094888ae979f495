"""One trait in one field: line values, heritability and the field's trend, or the reason that there can be none."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from .mixed_model import MixedModel, line_means
from .surface import indicators, random_terms, slopes

# Replicates to spare once the lines, treatments and slopes have each taken one.
_FEWEST_SPARE = 5
# Plots that repeat a line, for them to show the field's roughness on their own.
_MANY_REPEATS = 100
OUTLIER = 3.5  # standard deviations


class Unsupported(Exception):
    """The design cannot support an estimate."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"{reason}. {advice}")
        self.reason = reason  # short enough for a flag


@dataclass(frozen=True)
class Field:
    """The plots that have a value. Lines are numbered from zero, without gaps."""

    values: np.ndarray
    lines: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    treatments: np.ndarray
    blocks: np.ndarray
    checks: np.ndarray  # a mask of the lines


@dataclass(frozen=True)
class Estimates:
    """Line values are for the field's average plot, averaged over the treatments."""

    h2: float
    blue: np.ndarray
    blue_se: np.ndarray
    blup: np.ndarray
    gain: np.ndarray  # the BLUE minus the mean of the checks', or without checks of all the lines'
    gain_se: np.ndarray
    freedom: float  # degrees of it, for the standard errors
    trend: np.ndarray  # for each plot; zero on average
    residuals: np.ndarray
    outliers: np.ndarray
    settled: bool


def estimate(field: Field) -> Estimates:
    """Lines are random for heritability, BLUPs and the trend, and fixed for BLUEs. Raises Unsupported."""
    levels = sum(len(np.unique(one)) for one in (field.rows, field.cols, field.blocks, field.treatments))
    limits.refuse_beyond(levels, limits.TRIAL_LEVELS, "rows, columns, blocks and treatments in one trial")
    _check_plots(field)
    treatments, planes = indicators(field.treatments), slopes(field.rows, field.cols)
    treatments = treatments[:, 1:] - treatments[:, :1]
    fixed = _separable(field, treatments, planes - planes.mean(axis=0))
    middle, unit = field.values.mean(), field.values.std()
    terms = random_terms(field.rows, field.cols, field.blocks)
    model = MixedModel((field.values - middle) / unit, field.lines, fixed, terms)

    random, settled = model.fit(random_lines=True)
    if np.median(model.counts) > 1 and np.sum(model.counts - 1) >= _MANY_REPEATS:
        best, also_settled = model.fit(random_lines=False)
    else:  # new variances from so few replicates would overfit, and make the standard errors too small
        best, also_settled = replace(model.solve(random.ratios, 0.0), variance=random.variance), True
    against = field.checks / field.checks.sum() if field.checks.any() else np.full(len(best.lines), 1 / len(best.lines))
    of_place = slice(treatments.shape[1], None)
    return Estimates(
        h2=float(np.clip(random.line_dimension / (len(random.lines) - 1), 0, 1)),
        blue=middle + unit * best.lines,
        blue_se=unit * model.errors(best, np.zeros_like(against)),
        blup=middle + unit * random.lines,
        gain=unit * (best.lines - against @ best.lines),
        gain_se=unit * model.errors(best, against),
        freedom=max(best.freedom, 1.0),
        trend=unit * model.design[:, of_place] @ random.effects[of_place],
        residuals=unit * random.residuals,
        outliers=_outliers(random.residuals, random.variance * (1 - model.leverages(random)), random.freedom),
        settled=settled and also_settled,
    )


def _check_plots(field: Field) -> None:
    if not len(field.values):
        raise Unsupported("no values", "No plot has a value, a line, a row and a column.")
    places, counts = np.unique(np.column_stack([field.rows, field.cols]), axis=0, return_counts=True)
    if counts.max() > 1:
        row, col = places[counts.argmax()]
        raise Unsupported(
            "several plots have the same row and column",
            f"Row {row:g}, column {col:g} has {counts.max()}. Number rows and columns across the whole field, or, for "
            "several sites or seasons, choose the column that names the trial (TRIAL). Several flights need a "
            "column called date.",
        )
    if np.ptp(field.values) <= 1e-12 * np.abs(field.values).max():
        raise Unsupported("every plot has the same value", "There is nothing to tell the lines apart by.")
    if field.lines.max() == 0:
        raise Unsupported("there is only one line", "Choose the column that names each plot's line (GENOTYPE).")
    if field.lines.max() + 1 == len(field.lines):
        raise Unsupported(
            "no line is replicated",
            "Differences between lines cannot be told from those between plots. Some lines, such as checks, must be "
            "sown several times under one name.",
        )
    if not np.ptp(field.rows) or not np.ptp(field.cols):
        raise Unsupported("the plots lie in a single row or column", "The spatial model needs at least two of each.")


def _separable(field: Field, treatments: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """The fixed effects, if replicates tell them from the lines. A slope that only repeats others is left out."""

    def within(matrix: np.ndarray) -> np.ndarray:
        return np.asarray(matrix - line_means(matrix, field.lines)[field.lines])

    if _rank(within(treatments)) < treatments.shape[1]:
        raise Unsupported(
            "lines are confounded with treatments",
            "The treatments have no lines in common to compare them by. To rank the lines within each treatment, "
            "choose its column as the trial (TRIAL). If a column called treatment holds something else, rename it.",
        )
    fixed = treatments
    for plane in planes.T:
        wider = np.column_stack([fixed, plane])
        fixed = wider if _rank(wider - wider.mean(axis=0)) == wider.shape[1] else fixed
    repeats = len(field.lines) - field.lines.max() - 1
    if repeats < fixed.shape[1] + _FEWEST_SPARE:
        raise Unsupported(
            "too few replicated plots",
            f"The number of plots that repeat a line is {repeats}, and this model needs at least "
            f"{fixed.shape[1] + _FEWEST_SPARE}.",
        )
    if _rank(within(fixed)) < fixed.shape[1]:
        raise Unsupported(
            "lines are confounded with their place in the field",
            "Each line's plots keep to one row or column, or to one pattern, so a slope across the field cannot be "
            "told from differences between lines. Replicates must be randomised.",
        )
    if not _rank(within(field.values[:, None] / field.values.std())):
        raise Unsupported(
            "replicates never differ",
            "Every plot of a line has the same value, so the error cannot be measured. Use each plot's own value.",
        )
    with_values = np.column_stack([fixed, field.values / field.values.std()])
    if _rank(with_values - with_values.mean(axis=0)) == fixed.shape[1]:
        raise Unsupported("the values only repeat the row, column or treatment", "Choose a column that was measured.")
    return fixed


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=1e-7)) if matrix.size else 0


def _outliers(residuals: np.ndarray, variances: np.ndarray, freedom: float) -> np.ndarray:
    """Each residual is set against the error of the other plots, or in a small trial a wild one would hide itself."""
    squares = residuals**2 / np.maximum(variances, 1e-12)
    return np.asarray(squares * (freedom - 1) > OUTLIER**2 * np.maximum(freedom - squares, 1))
