"""A model's card: what it predicts, the imagery that it needs, and how well it validated.

QGIS reads cards too, so this module uses the standard library alone.
"""

from __future__ import annotations

import datetime
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from .. import limits
from ..choices import ARCHITECTURES
from ..decoding import decode
from ..errors import PlotScoreError
from ..imagery.bands import MEASURED
from ..imagery.indices import catalogue

FORMAT = 1
CARD_KEY = "plotscore"
_LARGEST_HEADER = 5_000_000  # bytes
_MOST_MEMBERS = 64
_MOST_INDICES = 64


@dataclass(frozen=True)
class TrainingFlight:
    date: Optional[datetime.date]
    sown: Optional[datetime.date]
    pixel_metres: float
    is_reflectance: bool
    levels: dict[str, float]  # each optical band's median
    unit: float  # the optical bands are divided by this
    reliance: float = 0.0  # how far scores move without this flight: root mean square, in the trait's unit


@dataclass(frozen=True)
class Inputs:
    """How plots are turned into images for the model."""

    bands: list[str]
    indices: list[str]
    pixel_metres: float
    margin: float
    flights: list[TrainingFlight]


@dataclass(frozen=True)
class Member:
    """A model's score is the weighted sum of its members'. Member n's tensors are named `n.*`."""

    architecture: str
    weight: float
    settings: dict[str, float]


@dataclass(frozen=True)
class Accuracy:
    r2: float
    rmse: float
    mae: float
    rank_correlation: float


@dataclass(frozen=True)
class Validation:
    held_out: str  # what the groups were, in words
    plots: int
    groups: int
    folds: int
    accuracy: Accuracy
    baseline: Accuracy


@dataclass(frozen=True)
class Calibration:
    interval: float  # half the width of the 90% interval
    farthest_plot: float  # plots farther than this from the average training plot are flagged


@dataclass(frozen=True)
class Card:
    target: str
    lowest: float
    highest: float
    inputs: Inputs
    members: list[Member]
    calibration: Calibration
    validation: Validation
    seed: int
    format: int = FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, allow_nan=False)

    @property
    def architecture(self) -> str:
        return " + ".join(dict.fromkeys(member.architecture for member in self.members))

    @property
    def is_dependable(self) -> bool:
        return self.validation.accuracy.r2 >= 0.4

    @property
    def verdict(self) -> str:
        """What the validation means for a breeder, in a sentence."""
        r2 = self.validation.accuracy.r2
        if r2 >= 0.7:
            return "Good: it ranks plots much as the visual scores do."
        if self.is_dependable:
            return "Fair: it tells the best plots from the worst, but not close ones apart."
        if r2 >= 0.15:
            return "Weak: do not keep or discard lines on these scores alone."
        return "Not usable: it does little or no better than giving every plot the average score."


def read_card(path: Path) -> Card:
    """The card of a model file. A safetensors file starts with the length of a JSON header, and then that header."""
    if not path.is_file():
        raise PlotScoreError(f"There is no model file at {path}.")
    limits.refuse_beyond(path.stat().st_size, limits.MODEL_BYTES, f"bytes in {path.name}")
    try:
        with path.open("rb") as file:
            header = file.read(min(int.from_bytes(file.read(8), "little"), _LARGEST_HEADER))
        fields = json.loads(json.loads(header)["__metadata__"][CARD_KEY])
        is_newer = fields["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise PlotScoreError(f"{path.name} is not a PlotScore model. 'Train a model' makes one.") from error
    if is_newer:
        raise PlotScoreError(f"{path.name} was made by a newer version of PlotScore. Update the plugin to use it.")
    try:
        card: Card = decode(Card, fields)
        _check(card)
    except ValueError as error:
        raise PlotScoreError(f"The model file {path.name} is damaged: {error}.") from error
    if unknown := {member.architecture for member in card.members} - set(ARCHITECTURES):
        raise PlotScoreError(f"{path.name} is a {unknown.pop()[:40]} model. Update the plugin to use it.")
    return card


def _check(card: Card) -> None:
    inputs = card.inputs
    sound = {
        "bands": 0 < len(inputs.bands) == len(set(inputs.bands) & set(MEASURED)),
        "indices": len(inputs.indices) <= _MOST_INDICES
        and all(
            name.lower() in catalogue() and catalogue()[name.lower()].fits(inputs.bands) for name in inputs.indices
        ),
        "flights": 0 < len(inputs.flights) <= limits.FLIGHTS
        and all(min(flight.pixel_metres, flight.unit) > 0 <= flight.reliance for flight in inputs.flights),
        "pixel size and margin": 1e-4 < inputs.pixel_metres < 1e4 and inputs.margin >= 0,
        "members": 0 < len(card.members) <= _MOST_MEMBERS,
        "scale and interval": card.lowest < card.highest
        and card.calibration.interval >= 0 < card.calibration.farthest_plot,
    }
    for part, is_sound in sound.items():
        if not is_sound:
            raise ValueError(f"its {part} make no sense")
