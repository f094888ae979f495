"""The verdict that opens a report: how good the scores are, and what they are fit for."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..errors import listing
from ..models.bootstrap import Estimate
from ..models.grades import FAIR, GOOD, GRADE_NAMES, WEAK, grade_of, verdict_on
from .comparison import Comparison
from .page import decimal, number
from .selection import Selection, selection

_LINES_FOR_RANKING, _LINES_FOR_DISCARDING = 0.7, 0.5  # the least rank correlations
_OFF_SCALE = 0.1  # of R², that rescaling the scores would gain
_BACKWARDS = -0.5  # correlation
_LEAST_GAIN = 0.01  # of R² or AUC; less is no reason to choose, however sure
_FEW_GROUPS = 20


@dataclass(frozen=True)
class Judgement:
    headline: str
    accuracy: str
    use: str
    finds: str
    cautions: list[str]
    selection: Selection | None


def judge(comparison: Comparison, groups_are_lines: bool) -> Judgement:
    skill = comparison.figures["skill"]
    grade, least = (_grade(comparison, one) for one in (skill.value, skill.interval[0]))
    headline = verdict_on(grade, bool(comparison.trait.labels))
    if comparison.trait.labels:
        use, finds = _use_of_labels(comparison, grade, least), _labels_found(comparison)
        return Judgement(headline, _accuracy(comparison), use, finds, _cautions(comparison, grade), None)
    correlation = comparison.figures["correlation"]
    rescaled = [max(one, 0) ** 2 for one in (correlation.value, correlation.interval[0])]
    cautions = _cautions(comparison, grade)
    if rescaled[0] - skill.value > _OFF_SCALE and _grade(comparison, rescaled[0]) > max(grade, WEAK):
        grade, least = (_grade(comparison, one) for one in rescaled)
        headline = (
            f"{GRADE_NAMES[grade]} for putting plots in order, but the values are shifted or on another scale, so do "
            "not read them as the observed ones."
        )
    chosen = selection(comparison, groups_are_lines)
    return Judgement(headline, _accuracy(comparison), _use(chosen, grade, least), _found(chosen), cautions, chosen)


def against_baseline(model: Comparison, baseline: Comparison) -> str:
    gain = model.figures["skill"] - baseline.figures["skill"]
    low, high = gain.interval
    figures = (
        f"The baseline, a simple regression on index statistics, has {model.skill_name} "
        f"{decimal(baseline.figures['skill'].value)} on the same plots; the difference is {with_interval(gain)}."
    )
    if low > 0 and gain.value >= _LEAST_GAIN:
        return f"It is better than the baseline. {figures}"
    if high < 0 and gain.value <= -_LEAST_GAIN:
        return f"It is worse than the baseline, so prefer the Baseline architecture. {figures}"
    return f"It is not clearly better or worse than the baseline. {figures}"


def expected(count: float) -> str:
    """A count that may be an average."""
    return f"{count:,.0f}" if count >= 10 else f"{round(count, 1):g}"


def with_interval(estimate: Estimate) -> str:
    low, high = estimate.interval
    return decimal(estimate.value) + (
        f" (90% interval {decimal(low)} to {decimal(high)})" if math.isfinite(low) else ""
    )


def _grade(comparison: Comparison, skill: float) -> int:
    return grade_of(skill, bool(comparison.trait.labels))


def _accuracy(comparison: Comparison) -> str:
    figures, name = comparison.figures, comparison.skill_name
    words = f"On {len(comparison.observed):,} plots, the {name} is {with_interval(figures['skill'])}"
    if not comparison.trait.labels:
        words += f", and a score is off by {number(figures['mae'].value, 2)} on average"
    if comparison.is_pooled:
        pooled = decimal(figures["auc" if comparison.trait.labels else "r2"].value)
        words += f". With the trials taken together it is {pooled}, but that counts telling one trial from another"
    if comparison.detector and not comparison.trait.labels:
        words += f". It finds {figures['recall'].value:.0%} of the plots that are affected at all"
    return f"{words}."


def _use(chosen: Selection, grade: int, least: int) -> str:
    if grade < FAIR:
        return "Not fit for keeping or discarding lines."
    if least < WEAK:
        return "Not yet fit for keeping or discarding lines: there are too few scored plots to be sure of it."
    if not chosen.rank_correlation >= _LINES_FOR_DISCARDING:
        return f"Not fit for keeping or discarding lines: it puts the {chosen.unit} in a different order."
    if grade == GOOD and least >= FAIR and chosen.rank_correlation >= _LINES_FOR_RANKING:
        return "Fit for ranking lines, and for discarding the worst. Check close calls by eye."
    return "Fit for discarding the worst lines, but not for choosing among the rest."


def _found(chosen: Selection) -> str:
    top, foot = chosen.highest, chosen.lowest
    return (
        f"Picking the highest 20% of {chosen.unit}, it gets {expected(top.right)} of {top.count:,} right, where chance "
        f"would get {expected(top.by_chance)}. Picking the lowest 20%, it gets {expected(foot.right)}, where chance "
        f"would get {expected(foot.by_chance)}."
    )


def _use_of_labels(comparison: Comparison, grade: int, least: int) -> str:
    share, figures = comparison.observed.mean(), comparison.figures
    if grade < FAIR:
        return "Not fit for labelling plots."
    if least < WEAK:
        return "Not yet fit for labelling plots: there are too few scored plots to be sure of it."
    # Halving the mistakes of always giving the commoner label.
    if grade == GOOD and least >= FAIR and 1 - figures["accuracy"].value <= min(share, 1 - share) / 2:
        return "Fit for labelling plots. Check doubtful ones by eye."
    return "Fit for choosing which plots to check by eye, but not for labelling them unchecked."


def _labels_found(comparison: Comparison) -> str:
    truly, said = comparison.truly, comparison.predicted >= 0.5
    return (
        f"It finds {np.sum(truly & said):,} of the {truly.sum():,} plots that are '{comparison.trait.labels[1]}', and "
        f"wrongly calls {np.sum(~truly & said):,} of the other {np.sum(~truly):,} so. "
        f"That is {np.mean(truly == said):.0%} right, where "
        f"always giving the commoner label is {max(truly.mean(), 1 - truly.mean()):.0%} right."
    )


def _cautions(comparison: Comparison, grade: int) -> list[str]:
    cautions, figures = [], comparison.figures
    if (groups := len(np.unique(comparison.groups))) < _FEW_GROUPS:
        cautions.append(f"With few groups to draw from ({groups}), the figures are less sure than their intervals say.")
    if math.isnan(figures["skill"].value):
        cautions.append("Within each trial, all plots were observed the same, so nothing shows that it can rank them.")
    elif comparison.is_pooled and grade >= FAIR:
        skills = {name: comparison.only(plots).skill for name, plots in comparison.by_trial.items()}
        if weak := [name for name, one in skills.items() if math.isfinite(one) and _grade(comparison, one) < FAIR]:
            cautions.append(f"The verdict does not hold in {listing(weak)}, where the scores are weak or worse.")
    if comparison.trait.labels and 2 * figures["skill"].value - 1 < _BACKWARDS:
        cautions.append(f"The scores run backwards. Check that they stand for '{comparison.trait.labels[1]}'.")
    if not comparison.trait.labels and figures["correlation"].value < _BACKWARDS:
        cautions.append("The scores run backwards: they are high where the observed ones are low.")
    if "coverage" in figures and figures["coverage"].interval[1] < 0.86:
        cautions.append(
            f"The scores' 90% intervals are too narrow: they hold {figures['coverage'].value:.0%} of plots."
        )
    return cautions
