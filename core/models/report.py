"""The training report: one self-contained HTML page."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np

from .card import Card
from .description import card_table

_STYLE = """
body { font: 15px/1.5 sans-serif; max-width: 44em; margin: 2em auto; padding: 0 1em; color: #222; background: #fff }
th, td { padding: .2em .8em .2em 0; text-align: left; vertical-align: top }
h2 { font-size: 1.15em; margin-top: 1.8em }
svg text { font-size: 13px; fill: #444 }
"""
_MEASURES = {
    "r2": "R² (1 is perfect; 0 is no better than the average score)",
    "rank_correlation": "Rank correlation",
    "rmse": "Root mean square error",
    "mae": "Mean absolute error",
}
_SAME_ACCURACY = 0.04  # of R²; other folds alone move it this much
_SIDE, _BORDER = 360, 50  # of the chart, in pixels


def training_report(trained: Any, lesson: Any, outlines: Any, trials: Any) -> str:
    card, observed, predicted = trained.model.card, lesson.scores, trained.held_out.scores["score"].to_numpy()
    validation, target = card.validation, escape(card.trait.name)
    models = {card.architecture: validation.model.accuracy, "Baseline": validation.baseline.accuracy}
    headings = "".join(f"<th>{name}</th>" for name in models)
    measures = "".join(
        f"<tr><td>{title}</td>{''.join(f'<td>{getattr(one, name):.3g}</td>' for one in models.values())}</tr>"
        for name, title in _MEASURES.items()
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>PlotScore model of {target}</title><style>{_STYLE}</style></head>
<body><h1>Model of {target}</h1>
<p><b>{validation.model.verdict}</b> {_against_baseline(card)}</p>
{card_table(card, with_verdict=False)}
<h2>Accuracy on plots that the model had not seen</h2>
<p>The {validation.groups} groups were dealt into {validation.folds} sets, and each set was scored by a model trained
on the others. These figures hold for this trial. On another field or season, check some plots by eye.</p>
<table><tr><th></th>{headings}</tr>{measures}</table>
<h2>Predicted against observed</h2>
{_scatter(card, observed, predicted)}
</body></html>
"""


def _against_baseline(card: Card) -> str:
    if card.architecture == "Baseline":
        return ""
    gain = card.validation.model.accuracy.r2 - card.validation.baseline.accuracy.r2
    if abs(gain) < _SAME_ACCURACY:
        return "It is about as accurate as the baseline, a simple regression on index statistics."
    if gain > 0:
        return "It is more accurate than the baseline, a simple regression on index statistics."
    return "The Baseline architecture is more accurate on this trait, so prefer that."


def _scatter(card: Card, observed: np.ndarray, predicted: np.ndarray) -> str:
    def place(values: np.ndarray) -> np.ndarray:
        return np.asarray(10 + (values - card.trait.lowest) / (card.trait.highest - card.trait.lowest) * (_SIDE - 20))

    dots = "".join(
        f'<circle cx="{x:.1f}" cy="{_SIDE - y:.1f}" r="3.5"/>'
        for x, y in zip(place(observed), place(predicted), strict=True)
    )
    ticks = np.linspace(card.trait.lowest, card.trait.highest, 5)
    labels = "".join(
        f'<text x="{at:.0f}" y="{_SIDE + 18}" text-anchor="middle">{tick:.4g}</text>'
        f'<text x="-6" y="{_SIDE - at + 4:.0f}" text-anchor="end">{tick:.4g}</text>'
        for tick, at in zip(ticks, place(ticks), strict=True)
    )
    size = _SIDE + 2 * _BORDER
    return f"""<svg width="{size}" height="{size - _BORDER}" viewBox="{-_BORDER - 20} -2 {size} {size - _BORDER}">
<rect width="{_SIDE}" height="{_SIDE}" fill="none" stroke="#999"/>
<line x1="0" y1="{_SIDE}" x2="{_SIDE}" y2="0" stroke="#999" stroke-dasharray="4"/>
<g fill="#31688e" fill-opacity=".45">{dots}</g>{labels}
<text x="{_SIDE // 2}" y="{_SIDE + 40}" text-anchor="middle">Observed</text>
<text transform="translate(-54 {_SIDE // 2}) rotate(-90)" text-anchor="middle">Predicted</text></svg>"""
