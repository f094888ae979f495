"""The BLSTM as a predictor. Each patch of a plot gets a result, and the plot's is their mean."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...feedback import Feedback
from ...imagery.bands import OPTICAL
from ..pixel_statistics import DARKEST
from ..predictor import Learnt, Lesson
from ..season import Season
from ..standardise import centre_and_spread, standardise
from .backbone import FEATURES, Backbone, pretrained_weights
from .blstm import Blstm
from .network import NetworkPredictor, best_device, one_thread_each, setting, watched_plots

_FEWEST_PATCHES, _MOST_PATCHES = 4, 8
_PATCH = 24  # pixels a side, at the least; smaller patches are enlarged
_WHITE = 0.3  # reflectance
_IMAGENET_MEAN, _IMAGENET_SD = 0.45, 0.225
# As published.
_RATE, _DECAY, _EPOCHS = 1e-3, 1e-6, 50
_BATCH = 64
_MOST_BATCHES = 40  # in an epoch
_PATIENCE = 10  # epochs
_FLIGHT_DROPOUT = 0.05


@dataclass(frozen=True)
class Settings:
    across: int = setting(1, most=16)  # patches
    along: int = setting(4, most=16)
    zoom: int = setting(1, most=4)
    epochs: int = setting(_EPOCHS, most=1000)
    is_yes_no: int = setting(0, most=1, least=0)


class BlstmPredictor(NetworkPredictor):
    SETTINGS = Settings
    centre: Tensor
    spread: Tensor

    def __init__(self, flights: int, bands: int, indices: int, settings: Settings) -> None:
        super().__init__(flights, bands, indices, settings)
        self.backbone = Backbone().to(best_device())
        self.blstm = Blstm(FEATURES + bands)
        self.register_buffer("centre", torch.zeros(flights, 1, FEATURES + bands))
        self.register_buffer("spread", torch.ones(flights, 1, FEATURES + bands))

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> Learnt:
        self = cls.untrained(lesson, is_yes_no=bool(lesson.trait.labels), **_patches_for(lesson))
        self.backbone.load_state_dict(pretrained_weights(lesson.backbone_folder, feedback))
        features = self.features(lesson.season, feedback.part(0, 0.4))
        patches = features[lesson.positions].swapaxes(1, 2)
        centre, spread = centre_and_spread(patches.reshape(-1, *self.centre.shape))
        self.centre, self.spread = torch.tensor(centre), torch.tensor(spread)
        if not self.settings.is_yes_no:
            self.fix_trait(lesson.scores)
        watched = watched_plots(lesson)
        losses = self._train(features[lesson.positions], lesson.scores, watched, feedback.part(0.4, 1))
        return Learnt(self, features, np.where(watched, self.predict(features[lesson.positions]), np.nan), losses)

    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        """Shape (plots, flights, patches, features): the backbone's view of each patch, and each band's mean."""
        bands, device = list(season.bands), self.backbone.stem.weight.device
        optical = [band for band in bands if band in OPTICAL]
        colours = ["red", "green", "blue"] if {"red", "green", "blue"} <= set(bands) else optical[::-1][:3]
        grid, zoom = (self.settings.across, self.settings.along), self.settings.zoom

        @torch.no_grad()
        def of_patches(image: np.ndarray) -> np.ndarray:
            pixels = torch.from_numpy(image.astype(np.float32))
            picture = (pixels[:, [bands.index(band) for band in colours]].clamp(min=0) / _WHITE).sqrt()
            picture = (picture - _IMAGENET_MEAN) / _IMAGENET_SD
            picture = torch.where(picture.isnan(), picture.nanmean(dim=(2, 3), keepdim=True), picture)
            maps = self.backbone(functional.interpolate(picture, scale_factor=zoom, mode="bilinear").to(device)).cpu()
            share, total = (
                functional.adaptive_avg_pool2d(one, grid) for one in (1.0 - pixels.isnan().float(), pixels.nan_to_num())
            )
            means = total / share
            means[:, season.is_optical] = means[:, season.is_optical].clamp(min=DARKEST).log()
            return torch.cat([functional.adaptive_avg_pool2d(maps, grid), means], dim=1).flatten(2).mT.numpy()

        with one_thread_each():
            return season.measure_once(f"patches {grid} at {zoom}", of_patches, feedback)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._patch_results(features).mean(axis=1))

    def evidence(self, season: Season, position: int, features: np.ndarray) -> np.ndarray:
        patches = self._patch_results(features[None]).reshape(self.settings.across, self.settings.along)
        return patches.repeat(_PATCH, axis=0).repeat(_PATCH, axis=1)

    @torch.no_grad()
    def _patch_results(self, features: np.ndarray) -> np.ndarray:
        results = self.blstm(self._sequences(features).flatten(0, 1)).unflatten(0, (len(features), -1))
        results = results.sigmoid() if self.settings.is_yes_no else results * self.trait[1] + self.trait[0]
        return np.asarray(results.double().numpy())

    def _sequences(self, features: np.ndarray) -> Tensor:
        return torch.tensor(standardise(features, self.centre.numpy(), self.spread.numpy())).transpose(1, 2)

    def _train(
        self, features: np.ndarray, scores: np.ndarray, watched: np.ndarray, feedback: Feedback
    ) -> list[tuple[int, float, float]]:
        """Keeps the weights of the epoch that did best on the watched plots, and returns the losses."""
        sequences = self._sequences(features)
        target = (torch.tensor(scores, dtype=torch.float32) - self.trait[0]) / self.trait[1]
        error = functional.binary_cross_entropy_with_logits if self.settings.is_yes_no else functional.mse_loss
        (inputs, wanted), (unseen, unseen_wanted) = (
            (sequences[plots].flatten(0, 1), target[plots].repeat_interleave(sequences.shape[1]))
            for plots in (~watched, watched)
        )
        optimiser = torch.optim.RMSprop(self.blstm.parameters(), _RATE, alpha=0.9)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 / (1 + _DECAY * step))
        losses: list[tuple[int, float, float]] = []
        best, best_epoch, kept = math.inf, 0, self.blstm.state_dict()
        for epoch in range(self.settings.epochs):
            self.train()
            recent = []
            for batch in torch.randperm(len(inputs)).split(_BATCH)[:_MOST_BATCHES]:
                flown = torch.rand(len(batch), inputs.shape[1], 1) > _FLIGHT_DROPOUT * (inputs.shape[1] > 2)
                loss = error(self.blstm(inputs[batch] * flown), wanted[batch])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                recent.append(loss.item())
            self.eval()
            with torch.no_grad():
                # Judged by whole plots, as patches err more than their mean does.
                given, due = (one.view(watched.sum(), -1).mean(dim=1) for one in (self.blstm(unseen), unseen_wanted))
                losses.append((schedule.last_epoch, float(np.mean(recent)), error(given, due).item()))
            if losses[-1][2] < best:
                best, best_epoch, kept = losses[-1][2], epoch, copy.deepcopy(self.blstm.state_dict())
            if epoch - best_epoch >= _PATIENCE:
                break
            feedback.progress((epoch + 1) / self.settings.epochs)
        self.blstm.load_state_dict(kept)
        return losses


def _patches_for(lesson: Lesson) -> dict[str, int]:
    """Patches about as long as they are wide."""
    width, length = lesson.season.typical_size(lesson.positions)
    across = 1 if length / width >= _FEWEST_PATCHES - 1.5 else 2
    along = int(np.clip(round(across * length / width), _FEWEST_PATCHES // across, _MOST_PATCHES // across))
    return {"across": across, "along": along, "zoom": min(math.ceil(_PATCH * across / width), 4)}
