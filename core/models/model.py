"""A trained model, its file, and the scores that it gives."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..columns import FLAG, join_flags
from ..errors import PlotScoreError
from ..imagery.bands import HEIGHT
from .calibration import calibrated, chance_of
from .card import CARD_KEY, Card, Member, read_card
from .ensemble import Ensemble, Part
from .pixel_statistics import SUMMARY_SIZE
from .predictor import predictor_type, shaped
from .season import Season
from .typical import Typical

UNLIKE = "unlike the training plots"

# Imagery may be missing as long as that moves a score by no more than the model's usual error.
_BEARABLE_SHIFT = 1.0
# A plot this many times beyond the limit for a flag, such as bare soil among crops, gets no score at all.
_TOO_STRANGE = 1.75
_LARGEST_WEIGHT = 1e15
_FLOATS = ("F16", "F32", "F64")


@dataclass(frozen=True)
class Model:
    card: Card
    ensemble: Ensemble
    typical: Typical

    @classmethod
    def load(cls, path: Path) -> Model:
        card = read_card(path)
        inputs = card.inputs

        def restore(number: int, member: Member) -> Part:
            sizes = len(member.flights), len(inputs.bands), len(inputs.indices)
            own = _under(f"{number}.", tensors)
            predictor = predictor_type(member.architecture).restore(own, member.settings, *sizes)
            return Part(member.architecture, member.weight, member.flights, predictor)

        try:
            tensors = _sound_tensors(path)
            parts = [restore(number, member) for number, member in enumerate(card.members)]
            shape = len(inputs.flights), len(inputs.channels), SUMMARY_SIZE
            typical = Typical(**shaped(_under("typical.", tensors), centre=shape, spread=shape, limit=(1,)))
        except (SafetensorError, KeyError, ValueError) as error:
            raise PlotScoreError(f"The model file {path.name} is damaged or incomplete ({error}).") from error
        return cls(card, Ensemble(parts), typical)

    def save(self, path: Path) -> None:
        tensors = {f"typical.{name}": tensor for name, tensor in asdict(self.typical).items()}
        for number, part in enumerate(self.ensemble.parts):
            tensors |= {f"{number}.{name}": tensor for name, tensor in part.predictor.store()[0].items()}
        contiguous = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
        path.write_bytes(save(contiguous, metadata={CARD_KEY: self.card.to_json()}))

    def on_scale(self, raw: np.ndarray) -> np.ndarray:
        """The score for each raw prediction, in an array of any shape."""
        trait = self.card.trait
        return chance_of(self.card.calibration.odds, raw) if trait.labels else raw.clip(trait.lowest, trait.highest)

    def can_score(self, present: np.ndarray, has_height: np.ndarray) -> np.ndarray:
        """Whether the flights marked along the last axis, and their heights, are enough."""
        used = np.array([flight.reliance > 0 for flight in self.card.inputs.flights])
        bearable = self._shift(present, has_height) <= _BEARABLE_SHIFT * self.card.validation.model.accuracy.rmse
        return np.asarray(bearable & present.any(axis=-1) & (2 * present[..., used].sum(axis=-1) >= used.sum()))

    def score_table(
        self, raw: np.ndarray, season: Season, held_out: pd.DataFrame | None = None, shift: float = 0.0
    ) -> pd.DataFrame:
        """Predictions as users get them: on the trait's scale, with intervals, and withheld or flagged if unsound.

        `held_out` replaces some rows. `shift` is the SD of the further error that other flights bring.
        """
        trait, present = self.card.trait, season.present
        has_height = present
        if HEIGHT in season.bands:
            has_height = np.isfinite(season.statistics[:, :, list(season.bands).index(HEIGHT), 0])
        distance, enough = self.typical.distance(season), self.can_score(present, has_height)
        alike = enough & (distance <= _TOO_STRANGE * self.typical.limit)
        scored = alike & np.isfinite(raw)
        table = calibrated(
            trait, self.card.calibration, raw, distance, np.hypot(shift, self._shift(present, has_height))
        )
        if held_out is not None:
            table.update(held_out)
        table[~scored] = np.nan
        reasons = {
            "too little imagery to score": ~enough,
            f"too {UNLIKE} to score": enough & ~alike,
            "the model gives no number": alike & ~scored,
            UNLIKE: scored & (distance > self.typical.limit),
            "height missing": self._lacks_height(present, has_height),
        }
        if trait.labels:
            table["label"] = (table.pop("chance") >= 0.5).map(dict(enumerate(trait.labels)).get).where(scored)
        else:
            beyond = np.abs(raw - table["score"]) > table["uncertainty"].clip(self.card.calibration.interval)
            reasons["beyond the scores that the model learnt from"] = beyond.to_numpy()
        table[FLAG] = [join_flags(*(text for text, rows in reasons.items() if rows[row])) for row in range(len(raw))]
        return table

    def _lacks_height(self, present: np.ndarray, has_height: np.ndarray) -> np.ndarray:
        expected = [flight.has_height and flight.reliance > 0 for flight in self.card.inputs.flights]
        return np.asarray((present & expected & ~has_height).any(axis=-1))

    def _shift(self, present: np.ndarray, has_height: np.ndarray) -> np.ndarray:
        of_flights = ~present @ np.array([flight.reliance for flight in self.card.inputs.flights])
        return np.asarray(of_flights + self._lacks_height(present, has_height) * self.card.sensitivity.without_height)


def _sound_tensors(path: Path) -> dict[str, np.ndarray]:
    """Raises ValueError on values that no training gives."""
    tensors = {}
    with safe_open(path, "numpy") as file:
        for name in file.keys():  # noqa: SIM118 (it is no dict)
            kind = name.rpartition(".")[2]
            if file.get_slice(name).get_dtype() not in (["I64"] if kind == "num_batches_tracked" else _FLOATS):
                raise ValueError("some weights are of the wrong type")
            tensor = tensors[name] = file.get_tensor(name)
            if not float(np.abs(tensor).max(initial=0)) < _LARGEST_WEIGHT:
                raise ValueError("some weights are not numbers, or are absurdly large")
            if (kind in ("spread", "limit") and (tensor <= 0).any()) or (kind == "running_var" and (tensor < 0).any()):
                raise ValueError("some spreads are zero or less")
    return tensors


def _under(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
