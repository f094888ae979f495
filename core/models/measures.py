"""How well predictions agree with what was observed."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from .card import Accuracy, Detection, Performance, Trait


def performance(trait: Trait, observed: np.ndarray, score: np.ndarray, chance: np.ndarray | None) -> Performance:
    """`chance` is the probability of yes, or of being affected at all."""
    if chance is None:
        return Performance(accuracy(observed, score))
    affected = is_yes(trait, observed)
    severity = None if trait.labels else accuracy(observed[affected], score[affected])
    return Performance(accuracy(observed, score), detection(affected, chance), severity)


def is_yes(trait: Trait, observed: np.ndarray) -> np.ndarray:
    return observed > (trait.unaffected or 0)


def accuracy(observed: np.ndarray, predicted: np.ndarray) -> Accuracy:
    errors = predicted - observed
    ranks = pd.DataFrame({"observed": observed, "predicted": predicted}).corr(method="spearman")
    return Accuracy(
        r2=float(1 - np.mean(errors**2) / observed.var()) if observed.var() else 0.0,
        rmse=math.sqrt(np.mean(errors**2)),
        mae=float(np.abs(errors).mean()),
        rank_correlation=float(np.nan_to_num(ranks.to_numpy()[0, 1])),
    )


def detection(truly: np.ndarray, chance: np.ndarray) -> Detection:
    said = chance >= 0.5
    hits, yeses, noes = int(np.sum(said & truly)), int(truly.sum()), int(np.sum(~truly))
    pairs_in_order = pd.Series(chance).rank().to_numpy()[truly].sum() - yeses * (yeses + 1) / 2
    return Detection(
        accuracy=float(np.mean(said == truly)),
        precision=hits / max(int(said.sum()), 1),
        recall=hits / max(yeses, 1),
        f1=2 * hits / max(int(said.sum()) + yeses, 1),
        auc=float(pairs_in_order / (yeses * noes)) if yeses and noes else 0.5,
    )
