"""The BLSTM as a predictor. Each patch of a plot gets a result, and the plot's is their mean.

The paper fine-tunes its CNN, so that the features come to tell of drought. Ours is frozen, and misses the slight
changes of colour that early stress brings. So on each flight the network also gets a reading of the patch's
statistics, by a ridge regression that is fitted to the trait.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...feedback import Feedback
from ...imagery.bands import OPTICAL
from ..pixel_statistics import PROFILE_SIZE, details, stretches, summary
from ..predictor import Learnt, Lesson
from ..season import Season
from ..standardise import centre_and_spread, standardise
from .backbone import FEATURES, Backbone, pretrained_weights
from .blstm import Blstm
from .blstm_training import EPOCHS, train_blstm
from .network import NetworkPredictor, best_device, one_thread_each, setting, watched_plots
from .ridge import fit_ridge

_FEWEST_PATCHES, _MOST_PATCHES = 4, 8
_PATCH = 24  # pixels a side, at the least; smaller patches are enlarged
_WHITE = 0.3  # reflectance
_IMAGENET_MEAN, _IMAGENET_SD = 0.45, 0.225
# The sizes at which the network gets them, so that many weak features do not drown one strong one.
_BACKBONE_GAIN, _READING_GAIN = 0.3, 10.0


@dataclass(frozen=True)
class Settings:
    across: int = setting(1, most=16)  # patches
    along: int = setting(4, most=16)
    zoom: int = setting(1, most=4)
    epochs: int = setting(EPOCHS, most=1000)


class BlstmPredictor(NetworkPredictor):
    SETTINGS = Settings
    centre: Tensor
    spread: Tensor
    reading: Tensor  # the regression's coefficients

    def __init__(self, flights: int, bands: int, indices: int, settings: Settings) -> None:
        super().__init__(flights, bands, indices, settings)
        statistics = (bands + indices) * PROFILE_SIZE
        self.backbone = Backbone().to(best_device())
        self.blstm = Blstm(FEATURES + 1)
        self.register_buffer("centre", torch.zeros(flights, 1, FEATURES + statistics))
        self.register_buffer("spread", torch.ones(flights, 1, FEATURES + statistics))
        self.register_buffer("reading", torch.zeros(flights, 1, statistics))

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        """A first run finds when to stop, on plots that it leaves out. The second learns from all the plots."""
        self = cls.untrained(lesson, **_patches_for(lesson))
        self.backbone.load_state_dict(pretrained_weights(lesson.backbone_folder, feedback))
        features = self.features(lesson.season, feedback.part(0, 0.6))
        own, watched = features[lesson.positions], watched_plots(lesson)
        sequences, target = self._prepare(own, lesson, ~watched)
        losses = train_blstm(self.blstm, sequences, target, watched, self.settings.epochs, feedback.part(0.6, 0.8))
        inner = np.where(watched, self.predict(own), np.nan)

        self.blstm = Blstm(FEATURES + 1)
        sequences, target = self._prepare(own, lesson, np.ones_like(watched))
        epochs = int(np.argmin([loss for *_, loss in losses])) + 1
        train_blstm(self.blstm, sequences, target, np.zeros_like(watched), epochs, feedback.part(0.8, 1))
        return Learnt(self, features, inner, losses)

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        """Shape (plots, flights, patches, features): the backbone's view of each patch, and then its statistics."""
        bands, device = list(season.bands), self.backbone.stem.weight.device
        optical = [band for band in bands if band in OPTICAL]
        colours = ["red", "green", "blue"] if {"red", "green", "blue"} <= set(bands) else optical[::-1][:3]
        grid, zoom = (self.settings.across, self.settings.along), self.settings.zoom

        @torch.no_grad()
        def of_patches(image: np.ndarray) -> np.ndarray:
            pixels = torch.from_numpy(image[:, [bands.index(band) for band in colours]].astype(np.float32))
            picture = ((pixels.clamp(min=0) / _WHITE).sqrt() - _IMAGENET_MEAN) / _IMAGENET_SD
            picture = torch.where(picture.isnan(), picture.nanmean(dim=(2, 3), keepdim=True), picture)
            maps = self.backbone(functional.interpolate(picture, scale_factor=zoom, mode="bilinear").to(device)).cpu()
            views = functional.adaptive_avg_pool2d(maps, grid).flatten(2).mT.numpy()
            statistics = [
                np.concatenate([summary(patch), details(patch, season.is_optical)], axis=-1).reshape(len(image), -1)
                for patch in _patches(season.channels(stretches(image)), grid)
            ]
            return np.concatenate([views, np.stack(statistics, axis=1)], axis=-1)

        with one_thread_each():
            return season.measure_once(f"patches {grid} at {zoom}", of_patches, feedback)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._patch_results(features).mean(axis=1))

    def evidence(self, season: Season, position: int, features: np.ndarray) -> np.ndarray:
        patches = self._patch_results(features[None]).reshape(self.settings.across, self.settings.along)
        return patches.repeat(_PATCH, axis=0).repeat(_PATCH, axis=1)

    @torch.no_grad()
    def _patch_results(self, features: np.ndarray) -> np.ndarray:
        mean, sd = self.trait.tolist()
        return np.asarray(self.blstm(self._sequences(features)).double().numpy() * sd + mean)

    def _prepare(self, features: np.ndarray, lesson: Lesson, kept: np.ndarray) -> tuple[Tensor, Tensor]:
        """Fit the scales and the reading to the plots `kept`. Returns the network's inputs and target for all."""
        self.centre, self.spread = map(torch.tensor, centre_and_spread(features[kept].mean(axis=2, keepdims=True)))
        self.fix_trait(lesson.scores[kept])
        mean, sd = self.trait.tolist()
        target = (lesson.scores - mean) / sd
        statistics = self._standard(features[kept])[..., FEATURES:].mean(dim=2, keepdim=True).numpy()
        self.reading = torch.tensor(fit_ridge(statistics, target[kept], lesson.groups[kept]).coefficients).float()
        return self._sequences(features), torch.tensor(target).float()

    def _standard(self, features: np.ndarray) -> Tensor:
        return torch.from_numpy(standardise(features, self.centre.numpy(), self.spread.numpy())).float()

    def _sequences(self, features: np.ndarray) -> Tensor:
        standard = self._standard(features)
        reading = (standard[..., FEATURES:] * self.reading).sum(dim=3, keepdim=True)
        return torch.cat([_BACKBONE_GAIN * standard[..., :FEATURES], _READING_GAIN * reading], dim=3).transpose(1, 2)


def _patches_for(lesson: Lesson) -> dict[str, int]:
    """Patches about as long as they are wide."""
    width, length = lesson.season.typical_size(lesson.positions)
    across = 1 if length / width >= _FEWEST_PATCHES - 1.5 else 2
    along = int(np.clip(round(across * length / width), _FEWEST_PATCHES // across, _MOST_PATCHES // across))
    return {"across": across, "along": along, "zoom": min(math.ceil(_PATCH * across / width), 4)}


def _patches(image: np.ndarray, grid: tuple[int, int]) -> list[np.ndarray]:
    """Row by row. They overlap by up to a pixel, so that none is empty."""
    cuts = (
        [slice(size * part // parts, math.ceil(size * (part + 1) / parts)) for part in range(parts)]
        for size, parts in zip(image.shape[2:], grid, strict=True)
    )
    return [image[..., rows, columns] for rows, columns in itertools.product(*cuts)]
