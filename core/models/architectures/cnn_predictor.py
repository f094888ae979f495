"""The 3D-CNN and the 2D-CNN as predictors, on small images of one size."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...feedback import Feedback
from ..measures import is_yes
from ..pixel_statistics import DARKEST
from ..predictor import Learnt, Lesson
from ..season import Season
from ..standardise import standardise
from .cnn import Cnn
from .linear import Baseline
from .network import NetworkPredictor, best_device, setting, watched_plots

# What the network learns: a number, yes or no, or both whether a plot is affected and how badly.
_NUMBER, _YES_NO, _TWO_STAGE = range(3)
_PIXELS = 24 * 24
_STEPS, _FEWEST_STEPS, _MOST_EPOCHS = 800, 150, 80
_BATCH = 32
_RATE = 0.01
_WATCHED_FOR = 0.75  # of the steps. In the rest, the network learns from the watched plots too.
_CHECKS = 20
_FLIGHT_DROPOUT = 0.05


@dataclass(frozen=True)
class Settings:
    width: int = setting(24, most=128, least=8)  # of the images, in pixels
    length: int = setting(24, most=128, least=8)
    steps: int = setting(_STEPS, most=100_000, least=8)
    task: int = setting(_NUMBER, most=_TWO_STAGE, least=0)


class CnnPredictor(NetworkPredictor):
    SETTINGS = Settings
    centre: Tensor
    spread: Tensor
    unaffected: Tensor

    def __init__(self, flights: int, bands: int, indices: int, settings: Settings) -> None:
        super().__init__(flights, bands, indices, settings)
        self.cnn = Cnn(flights, bands)
        self.register_buffer("centre", torch.zeros(flights, bands, 1, 1))
        self.register_buffer("spread", torch.ones(flights, bands, 1, 1))
        self.register_buffer("unaffected", torch.zeros(()))

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        trait = lesson.trait
        task = _YES_NO if trait.labels else _NUMBER if trait.unaffected is None else _TWO_STAGE
        self = cls.untrained(lesson, task=task, **_sizes_for(lesson))
        features = self.features(lesson.season, feedback.part(0, 0.05))
        for flight, band in np.ndindex(self.centre.shape[:2]):
            pixels = features[lesson.positions, flight, band].astype(np.float32)
            if (pixels := pixels[np.isfinite(pixels)]).size:
                self.centre[flight, band], self.spread[flight, band] = float(pixels.mean()), float(pixels.std()) + 1e-4
        affected = is_yes(trait, lesson.scores) if task != _NUMBER else np.ones(len(lesson.scores), bool)
        self.fix_trait(lesson.scores[affected] if affected.any() else lesson.scores)
        self.unaffected.fill_(trait.unaffected or 0)
        inner, losses = self._train(lesson, features[lesson.positions], affected, feedback.part(0.05, 1))
        return Learnt(self, features, inner, losses)

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        """Logarithms of the optical bands, so that a change of light or a ratio of bands is a difference."""
        size, is_optical = (self.settings.length, self.settings.width), season.is_optical

        def shrunk(image: np.ndarray) -> np.ndarray:
            planes = image.reshape(-1, *image.shape[2:]).astype(np.float32)
            small = np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes])
            small = small.reshape(*image.shape[:2], *small.shape[1:])
            small[:, is_optical] = np.log(small[:, is_optical].clip(DARKEST))
            return small.astype(np.float16)

        return season.measure_once(f"images of {size}", shrunk, feedback)

    @torch.no_grad()
    def predict(self, features: np.ndarray) -> np.ndarray:
        scores = [self._score(self.cnn.maps(batch)) for batch in self._inputs(features).split(2 * _BATCH)]
        return np.asarray(torch.cat(scores).cpu().double().numpy())

    def evidence(self, season: Season, position: int, features: np.ndarray) -> np.ndarray:
        """Grad-CAM: the last maps, each weighted by how much the score gains from it."""
        maps = self.cnn.maps(self._inputs(features[None])).detach().requires_grad_()
        (slopes,) = torch.autograd.grad(self._score(maps).sum(), maps)
        return np.asarray((slopes.sum(dim=(2, 3), keepdim=True) * maps).sum(dim=(0, 1)).detach().numpy())

    def _inputs(self, features: np.ndarray) -> Tensor:
        centre, spread = self.centre.cpu().numpy(), self.spread.cpu().numpy()
        return torch.from_numpy(standardise(features, centre, spread)).to(self.centre.device)

    def _score(self, maps: Tensor) -> Tensor:
        odds, severity = self.cnn.heads(maps)
        if self.settings.task == _YES_NO:
            return odds.sigmoid()
        severity = severity * self.trait[1] + self.trait[0]
        if self.settings.task == _NUMBER:
            return severity
        return self.unaffected + odds.sigmoid() * (severity - self.unaffected).clamp(min=0)

    def _loss(self, images: Tensor, scores: Tensor, affected: Tensor) -> Tensor:
        odds, severity = self.cnn.heads(self.cnn.maps(images))
        of_detection = functional.binary_cross_entropy_with_logits(odds, affected)
        errors = severity - (scores - self.trait[0]) / self.trait[1]
        of_severity = (affected * errors**2).sum() / affected.sum().clamp(min=1)
        return {_NUMBER: of_severity, _YES_NO: of_detection, _TWO_STAGE: of_severity + of_detection}[self.settings.task]

    def _train(
        self, lesson: Lesson, features: np.ndarray, affected: np.ndarray, feedback: Feedback
    ) -> tuple[np.ndarray, list[tuple[int, float, float]]]:
        """Returns the predictions for the watched plots, from before the network saw them, and the losses."""
        device = best_device() if torch.cuda.is_available() else "cpu"  # Apple's GPU has no 3D pooling
        self.to(device)
        images, watched, steps = self._inputs(features), watched_plots(lesson), self.settings.steps
        targets = torch.tensor(np.stack([lesson.scores, affected]), dtype=torch.float32, device=device)
        optimiser = torch.optim.AdamW(self.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps, pct_start=0.25)
        rng, last_watched = np.random.default_rng(lesson.seed), round(_WATCHED_FOR * steps)
        inner, losses, recent = np.full(len(images), np.nan), [], []
        for step in range(1, steps + 1):
            batch = rng.choice(np.flatnonzero(~watched | (step > last_watched)), _BATCH)
            loss = self.train()._loss(_augmented(images[batch], rng), *targets[:, batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            recent.append(loss.item())
            self.eval()
            if step % math.ceil(steps / _CHECKS) == 0:
                with torch.no_grad():
                    some = np.flatnonzero(watched)[: 4 * _BATCH]
                    unseen = self._loss(images[some], *targets[:, some]).item() if step <= last_watched else math.nan
                losses.append((step, float(np.mean(recent)), unseen))
                recent = []
            if step == last_watched:
                inner[watched] = self.predict(features[watched])
            feedback.progress(step / steps)
        self.cpu()
        return inner, losses


class OneFlightCnnPredictor(CnnPredictor):
    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        """It takes the flight on which the baseline does best."""
        single = [replace(lesson, season=lesson.season.at([flight])) for flight in range(lesson.season.shape[0])]
        best = int(np.argmin([np.square(Baseline.learn(one, Feedback()).inner - one.scores).sum() for one in single]))
        return replace(super().learn(single[best], feedback), flights=[best])


def _sizes_for(lesson: Lesson) -> dict[str, int]:
    """Images keep the plots' shape. More flights get fewer steps, so that training takes about as long."""
    size = lesson.season.typical_size(lesson.positions)
    width, length = (4 * (size * math.sqrt(_PIXELS / size.prod()) / 4).round()).clip(8, 128).astype(int).tolist()
    steps = min(_STEPS * 2 // max(lesson.season.shape[0], 2), _MOST_EPOCHS * len(lesson.scores) // _BATCH)
    return {"width": width, "length": length, "steps": max(steps, _FEWEST_STEPS)}


def _augmented(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Flipped at random, and with the odd flight of a long season missing."""
    images = images.flip([axis for axis in (3, 4) if rng.random() < 0.5])
    if images.shape[1] <= 2:
        return images
    flown = torch.tensor(rng.random(images.shape[:2]) > _FLIGHT_DROPOUT, device=images.device)
    return images * flown[..., None, None, None]
