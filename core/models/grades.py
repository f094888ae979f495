"""What a model's accuracy means for a breeder, in a word and in a sentence. Standard library only."""

from __future__ import annotations

NOT_USABLE, WEAK, FAIR, GOOD = range(4)
GRADE_NAMES = ("Not usable", "Weak", "Fair", "Good")
_LEAST_R2 = (0.15, 0.4, 0.7)
_FOR_NUMBERS = (
    "it does little or no better than giving every plot the average score.",
    "do not keep or discard lines on these scores alone.",
    "it tells the best plots from the worst, but not close ones apart.",
    "it ranks plots much as the visual scores do.",
)
_FOR_LABELS = (
    "it tells the two labels apart little or no better than guessing.",
    "do not label plots on these scores alone.",
    "it gets most labels right, but makes many mistakes.",
    "it tells the two labels apart well.",
)


def grade_of(skill: float, is_yes_no: bool) -> int:
    """`skill` is R², or the AUC of a yes/no trait."""
    like_r2 = max(2 * skill - 1, 0) ** 2 if is_yes_no else skill
    return sum(like_r2 >= least for least in _LEAST_R2)


def verdict_on(grade: int, is_yes_no: bool) -> str:
    return f"{GRADE_NAMES[grade]}: {(_FOR_LABELS if is_yes_no else _FOR_NUMBERS)[grade]}"
