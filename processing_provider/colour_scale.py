"""Dividing a column's scale into coloured classes."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qgis.core import QgsGradientColorRamp, QgsGradientStop, QgsSymbolLayerUtils
from qgis.PyQt.QtGui import QColor

# Viridis, which keeps its order under colour blindness and in grey print.
_RAMP = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
# ColorBrewer's RdBu, as in the reports.
_DIVERGING = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
_CLASSES = 7
_RATING_STEPS = range(3, 11)


@dataclass(frozen=True)
class ColourClass:
    """Values from `lower` up to, but not including, `upper`. The outer classes are open, so none is left out."""

    label: str
    lower: float
    upper: float
    colour: QColor


def ramp() -> QgsGradientColorRamp:
    stops = [QgsGradientStop(step / (len(_RAMP) - 1), QColor(colour)) for step, colour in enumerate(_RAMP)]
    return QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])


def colour_classes(lowest: float, highest: float) -> list[ColourClass]:
    """One class for each step of a rating such as 1 to 9, or else classes between round numbers."""
    if float(lowest).is_integer() and highest - lowest in _RATING_STEPS:
        steps = range(int(lowest), int(highest) + 1)
        labels, breaks = [str(step) for step in steps], [step + 0.5 for step in steps[:-1]]
    elif highest - lowest <= 1e-9 * abs(highest):
        labels, breaks = [f"{lowest:g}"], []
    else:
        pretty = (float(f"{edge:.10g}") for edge in QgsSymbolLayerUtils.prettyBreaks(lowest, highest, _CLASSES))
        breaks = [
            edge for edge in pretty if lowest + 1e-6 * (highest - lowest) < edge < highest - 1e-6 * (highest - lowest)
        ]
        breaks = breaks or [(lowest + highest) / 2]
        labels = _labels(breaks)
    edges, colours = [-math.inf, *breaks, math.inf], ramp()
    return [
        ColourClass(label, edges[number], edges[number + 1], colours.color(number / len(breaks) if breaks else 0.5))
        for number, label in enumerate(labels)
    ]


def diverging_classes(reach: float) -> list[ColourClass]:
    """For differences of up to `reach` either way: blue below zero, white round it, and red above."""
    step = float(f"{reach / _CLASSES:.1g}") or 1.0
    breaks = [float(f"{step * times:.10g}") for times in range(2 - _CLASSES, _CLASSES, 2)]
    edges = [-math.inf, *breaks, math.inf]
    return [ColourClass(*one) for one in zip(_labels(breaks), edges, edges[1:], map(QColor, _DIVERGING))]


def _labels(breaks: list[float]) -> list[str]:
    between = [f"{lower:g} to {upper:g}" for lower, upper in zip(breaks, breaks[1:])]
    return [f"under {breaks[0]:g}", *between, f"{breaks[-1]:g} or more"]
