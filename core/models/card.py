"""A model's card: what it predicts, the imagery that it needs, and how well it validated.

QGIS reads cards too, so this module uses the standard library alone.
"""

from __future__ import annotations

import datetime
import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Optional

from .. import limits
from ..decoding import decode
from ..errors import PlotScoreError
from ..imagery.bands import HEIGHT, MEASURED, OPTICAL
from ..imagery.indices import catalogue
from .grades import FAIR, grade_of, verdict_on

FORMAT = 1
CARD_KEY = "plotscore"
_LARGEST_HEADER = 2_000_000  # bytes
_MOST_MEMBERS = 64
_MOST_MEMBER_FLIGHTS = 10 * limits.FLIGHTS  # over all members
_MOST_ENLARGEMENT = 10  # from the flights' pixels to the model's
_MOST_INDICES = 64
_MOST_TEXT = 300  # characters
# Where each kind of member is found in `architectures`.
MEMBER_TYPES = {
    "Baseline": "linear.Baseline",
    "Relevance": "linear.Relevance",
    "Similarity": "similarity.Similarity",
    "TriNet": "trinet_predictor.TriNetPredictor",
    "3D-CNN": "cnn_predictor.CnnPredictor",
    "2D-CNN": "cnn_predictor.OneFlightCnnPredictor",
    "BLSTM": "blstm_predictor.BlstmPredictor",
}


@dataclass(frozen=True)
class Trait:
    name: str
    lowest: float
    highest: float
    # What no and yes are called, for a yes/no trait. Its score is the probability of yes.
    labels: list[str] = field(default_factory=list)
    # For a trait such as lodging, which many plots do not have at all: their score.
    unaffected: Optional[float] = None


@dataclass(frozen=True)
class TrainingFlight:
    date: Optional[datetime.date]
    sown: Optional[datetime.date]
    pixel_metres: float
    is_reflectance: bool
    levels: dict[str, float]  # each optical band's median
    has_height: bool
    reliance: float = 0.0  # how far scores move without this flight: root mean square, in the trait's unit


@dataclass(frozen=True)
class Inputs:
    """How plots are turned into images for the model."""

    bands: list[str]
    indices: list[str]
    pixel_metres: float
    margin: float
    unit: float  # the optical bands are divided by this
    flights: list[TrainingFlight]
    # The flights of any other trials that were pooled with that one.
    pooled: list[TrainingFlight] = field(default_factory=list)

    @property
    def channels(self) -> list[str]:
        return [*self.bands, *self.indices]


@dataclass(frozen=True)
class Member:
    """A model's score is the weighted sum of its members'. Member n's tensors are named `n.*`."""

    architecture: str
    weight: float
    settings: dict[str, float]
    # Where each of its own flights is among the model's: 1.5 is midway from the second to the third, and -1 is absent.
    flights: list[float]


@dataclass(frozen=True)
class Accuracy:
    r2: float
    rmse: float
    mae: float
    rank_correlation: float


@dataclass(frozen=True)
class Detection:
    """Of yes against no, where a probability of a half or more is yes."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float


@dataclass(frozen=True)
class Performance:
    accuracy: Accuracy
    # For a yes/no trait, or one that many plots do not have.
    detection: Optional[Detection] = None
    severity: Optional[Accuracy] = None  # among the plots that have it
    # For pooled trials: the R² or AUC with no credit for telling one trial from another.
    within_trials: Optional[float] = None

    @property
    def is_yes_no(self) -> bool:
        return self.detection is not None and self.severity is None

    @property
    def skill(self) -> float:
        """The figure that it is judged by: R², or the AUC of a yes/no trait."""
        if self.within_trials is not None:
            return self.within_trials
        return self.detection.auc if self.detection and self.is_yes_no else self.accuracy.r2

    @property
    def headline(self) -> str:
        where = "" if self.within_trials is None else " within trials"
        return f"{'AUC' if self.is_yes_no else 'R²'} {self.skill:.2f}{where}"

    @property
    def is_dependable(self) -> bool:
        return grade_of(self.skill, self.is_yes_no) >= FAIR

    @property
    def verdict(self) -> str:
        return verdict_on(grade_of(self.skill, self.is_yes_no), self.is_yes_no)


@dataclass(frozen=True)
class Validation:
    held_out: str  # what the groups were, in words
    plots: int
    groups: int
    folds: int
    model: Performance
    baseline: Performance


@dataclass(frozen=True)
class Calibration:
    """From the members' sum to what users get. calibration.py has the formulas."""

    interval: float  # half the width of the average 90% interval
    spread: list[float]  # how that varies with the score and with how unusual the plot is
    odds: list[float]  # the log odds of yes: intercept, slope, their variances and their covariance


@dataclass(frozen=True)
class Sensitivity:
    """How far scores move, as a root mean square in the trait's unit."""

    other_light: float
    per_day: float  # between a flight and the model's own
    without_height: float


@dataclass(frozen=True)
class Card:
    trait: Trait
    architecture: str  # as the user chose it
    inputs: Inputs
    members: list[Member]
    calibration: Calibration
    sensitivity: Sensitivity
    validation: Validation
    seed: int
    format: int = FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, allow_nan=False)


def read_card(path: Path) -> Card:
    """The card of a model file. A safetensors file starts with the length of a JSON header, and then that header."""
    if not path.is_file():
        raise PlotScoreError(f"There is no model file at {path}.")
    limits.refuse_beyond(path.stat().st_size, limits.MODEL_BYTES, f"bytes in {path.name}")
    try:
        with path.open("rb") as file:
            header = file.read(min(int.from_bytes(file.read(8), "little"), _LARGEST_HEADER))
        tensors = dict(json.loads(header))
        fields = json.loads(tensors.pop("__metadata__")[CARD_KEY])
        is_newer = fields["format"] > FORMAT
        is_whole = all(8 + len(header) + one["data_offsets"][1] <= path.stat().st_size for one in tensors.values())
    except OSError as error:
        raise PlotScoreError(f"{path.name} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise PlotScoreError(
            f"{path.name} is not a PlotScore model, or is only the start of one. 'Train a model' makes one."
        ) from error
    if is_newer:
        raise PlotScoreError(f"{path.name} was made by a newer version of PlotScore. Update the plugin to use it.")
    if not is_whole:
        raise PlotScoreError(f"The model file {path.name} is incomplete. Copy or download it again.")
    try:
        card: Card = decode(Card, fields)
        _check(card)
    except (ValueError, RecursionError) as error:
        raise PlotScoreError(f"The model file {path.name} is damaged: {error}.") from error
    if unknown := {member.architecture for member in card.members} - set(MEMBER_TYPES):
        raise PlotScoreError(f"{path.name} is a {unknown.pop()[:40]!a} model. Update the plugin to use it.")
    return card


def _check(card: Card) -> None:
    inputs, trait, calibration = card.inputs, card.trait, card.calibration
    flights, members = [*inputs.flights, *inputs.pooled], card.members
    names = trait.name, *trait.labels, card.architecture, card.validation.held_out
    sound = {
        "format and version": card.format >= 1,
        "bands": 0 < len(inputs.bands) == len(set(inputs.bands) & {*MEASURED, HEIGHT})
        and HEIGHT not in inputs.bands[:-1]
        and len(set(inputs.bands) & set(OPTICAL)) >= 3,
        "indices": len(inputs.indices) <= _MOST_INDICES
        and all(
            name.lower() in catalogue() and catalogue()[name.lower()].fits(inputs.bands) for name in inputs.indices
        ),
        "flights": 0 < len(inputs.flights) <= limits.FLIGHTS
        and len(flights) <= limits.RASTER_FILES
        and all(flight.pixel_metres > 0 <= flight.reliance for flight in flights),
        "pixel size and margin": 1e-4 < inputs.pixel_metres < 1e4
        and statistics.median([one.pixel_metres for one in inputs.flights] or [0])
        <= _MOST_ENLARGEMENT * inputs.pixel_metres
        and 0 <= inputs.margin < 1e4
        and inputs.unit > 1e-30,
        "members": len(members) <= _MOST_MEMBERS
        and sum(len(member.flights) for member in members) <= _MOST_MEMBER_FLIGHTS
        and any(member.weight > 0 for member in members)
        and all(member.weight >= 0 < len(member.flights) <= limits.FLIGHTS for member in members)
        and all(-1 <= place <= len(inputs.flights) - 1 for member in members for place in member.flights),
        "scale and labels": trait.lowest < trait.highest
        and len(set(trait.labels)) == len(trait.labels) in (0, 2)
        and (trait.unaffected is None or trait.unaffected < trait.highest),
        "intervals": min(calibration.interval, *asdict(card.sensitivity).values()) >= 0
        and len(calibration.spread) == (0 if trait.labels else 4)
        and len(calibration.odds) == (5 if trait.labels or trait.unaffected is not None else 0),
        "names": all(len(name) <= _MOST_TEXT and name == name.encode(errors="ignore").decode() for name in names),
    }
    for part, is_sound in sound.items():
        if not is_sound:
            raise ValueError(f"its {part} make no sense")
