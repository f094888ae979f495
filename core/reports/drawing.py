"""What the charts share: the SVG element, text and axes."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .page import Html, join, number, tag

WIDTH, LEFT, TOP, FOOT = 320, 62, 10, 46  # pixels: the plotting area, and the room round it
LETTER = 6.8  # about the width of one


def svg(width: float, height: float, label: str, *parts: object) -> Html:
    size = {"width": round(width), "height": round(height), "viewBox": f"0 0 {round(width)} {round(height)}"}
    return tag("svg", *parts, **size, role="img", aria_label=label, font_size=12, font_family="sans-serif")


def text(x: float, y: float, words: object, anchor: str = "middle") -> Html:
    return tag("text", words, x=round(x), y=round(y), text_anchor=anchor, fill="#444")


def box(x: float, y: float, width: float, height: float, fill: str, stroke: str = "none") -> Html:
    return tag("rect", x=round(x), y=round(y), width=f"{width:.1f}", height=f"{height:.1f}", fill=fill, stroke=stroke)


def line(xs: ArrayLike, ys: ArrayLike, colour: str, **attributes: object) -> Html:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.column_stack([xs, ys]))
    return tag("polyline", points=points, fill="none", stroke=colour, **attributes)


def shortened(words: object, letters: int = 44) -> str:
    return str(words) if len(str(words)) <= letters else f"{str(words)[: letters - 1]}…"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float

    @classmethod
    def around(cls, title: str, values: ArrayLike) -> Axis:
        known = np.asarray(values, float)[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        room = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.5
        return cls(title, low - room, high + room)

    def share(self, values: ArrayLike) -> np.ndarray:
        return (np.asarray(values, float) - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> np.ndarray:
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        return np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step


@dataclass(frozen=True)
class Frame:
    across: Axis
    up: Axis
    height: int

    def x(self, values: ArrayLike) -> np.ndarray:
        return LEFT + WIDTH * self.across.share(values)

    def y(self, values: ArrayLike) -> np.ndarray:
        return TOP + self.height * (1 - self.up.share(values))

    def diagonal(self) -> Html:
        return line([LEFT, LEFT + WIDTH], [TOP + self.height, TOP], "#888", stroke_dasharray="4,4")

    def draw(self, *parts: object, below: int = 0) -> Html:
        """The chart, with `below` pixels of room under it."""
        foot, marks = TOP + self.height, []
        for tick, x in zip(self.across.ticks, self.x(self.across.ticks), strict=True):
            marks += [line([x, x], [TOP, foot], "#eee"), text(x, foot + 16, number(tick, 5))]
        for tick, y in zip(self.up.ticks, self.y(self.up.ticks), strict=True):
            marks += [line([LEFT, LEFT + WIDTH], [y, y], "#eee"), text(LEFT - 5, y + 4, number(tick, 5), "end")]
        titles = join(
            text(LEFT + WIDTH / 2, foot + 36, shortened(self.across.title)),
            tag("g", text(0, 0, shortened(self.up.title)), transform=f"translate(12 {foot / 2}) rotate(-90)"),
        )
        label, border = (
            f"{self.up.title} against {self.across.title}",
            box(LEFT, TOP, WIDTH, self.height, "none", "#999"),
        )
        return svg(LEFT + WIDTH + 18, foot + FOOT + below, label, *marks, border, titles, *parts)
