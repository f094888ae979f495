"""The report of `explainmodel`: example plots beside their maps, and the flights that the model relies on."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..imagery.bands import OPTICAL
from ..models.card import Card
from ..models.description import card_table
from ..models.model import Model
from .charts import bars
from .page import Html, figure, note, number, page, paragraph, section, table

_SHOWN = 4  # plots at each end of the scale
_LONGEST_SIDE = 240  # pixels on the page


@dataclass(frozen=True)
class _Example:
    name: str
    score: float
    picture: np.ndarray  # (3, width, length), from blue to red
    local: np.ndarray


@dataclass
class Examples:
    """Keeps the highest and the lowest of the plots that it is offered, as on the flight that matters most."""

    card: Card
    kept: list[_Example] = field(default_factory=list)

    @property
    def flight(self) -> int:
        return int(np.argmax([flight.reliance for flight in self.card.inputs.flights]))

    def offer(self, name: str, score: float, image: np.ndarray, local: np.ndarray) -> None:
        colours = [number for number, band in enumerate(self.card.inputs.bands) if band in OPTICAL][:3]
        self.kept.append(_Example(name, score, image[self.flight, colours], local))
        self.kept.sort(key=lambda example: -example.score)
        del self.kept[_SHOWN:-_SHOWN]


def explanation_report(model: Model, examples: Examples) -> str:
    card, trait, networks = model.card, model.card.trait, model.ensemble.networks
    pixels = np.concatenate([one.picture[np.isfinite(one.picture)] for one in examples.kept] + [np.array([1e-3])])
    white = float(np.percentile(pixels, 99))

    def row(example: _Example) -> list[object]:
        share = (example.local.astype(float) - trait.lowest) / (trait.highest - trait.lowest)
        picture = _bytes((np.moveaxis(example.picture, 0, -1).astype(float).clip(0) / white) ** 0.7)
        return [
            example.name,
            number(example.score),
            _image(picture),
            _image(cv2.applyColorMap(_bytes(share), cv2.COLORMAP_VIRIDIS)),
        ]

    names = " and ".join(dict.fromkeys(part.architecture for part in networks))
    weight = sum(part.weight for part in networks) / sum(part.weight for part in model.ensemble.parts)
    flights = [flight.date or "undated" for flight in card.inputs.flights]
    return page(
        f"Where the model sees {trait.name}",
        paragraph(
            f"The map shows how the model's {names} network shares out each plot's score, from {trait.lowest:g} (dark) "
            f"to {trait.highest:g} (yellow). It should be bright where you can see the trait yourself. If it is bright "
            "on alleys, shadows or weeds, distrust the scores, and train again with a margin."
        ),
        note(f"The network makes up {weight:.0%} of this model. The rest has no map.") if weight < 0.995 else None,
        section(
            "The highest and lowest scores",
            table(["Plot", "Score", flights[examples.flight], "Map"], map(row, examples.kept)),
        ),
        section(
            "The flights that it relies on",
            figure(
                bars(flights, [flight.reliance for flight in card.inputs.flights], "Change in the score"),
                "How far scores move when one flight is hidden from the model.",
            ),
        ),
        section("The model", Html(card_table(card))),
    )


def _bytes(shares: np.ndarray) -> np.ndarray:
    return np.asarray((255 * np.nan_to_num(shares).clip(0, 1)).round().astype(np.uint8))


def _image(pixels: np.ndarray) -> Html:
    height, width = np.round(np.array(pixels.shape[:2]) * _LONGEST_SIDE / max(pixels.shape[:2])).astype(int)
    encoded = base64.b64encode(cv2.imencode(".png", pixels)[1].data).decode()
    return Html(f'<img src="data:image/png;base64,{encoded}" width="{width}" height="{height}" alt="">')
