"""TriNet as a predictor: trained in two stages, stored, and run on whatever processor is best."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import PlotScoreError
from ..feedback import Feedback
from .backbone import pretrained_weights
from .card import Inputs
from .predictor import Lesson, Tensors
from .season import Season, statistics_shape
from .standardise import centre_and_spread, standardise
from .trinet import Encoder, Regressor, Settings
from .trinet_encoder_training import train_encoder
from .trinet_regressor_training import train_regressor

_NARROWEST = 24  # pixels; narrower plots are enlarged
_SMALL_IMAGE = 64 * 64  # pixels; features of smaller images are noisy enough to be worth a second view


def best_device() -> torch.device:
    """The encoder runs here. The regressor is too small to gain from a GPU."""
    if torch.cuda.is_available():
        # Full precision and fixed algorithms: scores must match the CPU's, and a seed must fix the model.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class TriNetPredictor(nn.Module):
    centre: Tensor
    spread: Tensor
    trait: Tensor

    def __init__(self, flights: int, channels: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(flights, channels, settings).to(best_device())
        self.regressor = Regressor(flights, settings)
        self.register_buffer("centre", torch.zeros(flights, settings.chunks, settings.features))
        self.register_buffer("spread", torch.ones(flights, settings.chunks, settings.features))
        self.register_buffer("trait", torch.zeros(2))  # the scores' mean and SD

    @classmethod
    def learn(cls, lesson: Lesson, feedback: Feedback) -> tuple[Self, np.ndarray]:
        season = lesson.season
        backbone = pretrained_weights(lesson.backbone_folder, feedback)
        torch.manual_seed(lesson.seed)
        self = cls(season.present.shape[1], len(season.bands) + len(season.indices), _settings_for(lesson))
        self.encoder.backbone.load_state_dict(backbone)
        train_encoder(self.encoder, lesson, np.random.default_rng(lesson.seed), feedback.part(0, 0.6))
        features = self.features(season, feedback.part(0.6, 0.9))

        centre, spread = centre_and_spread(features[lesson.positions])
        mean, sd = lesson.scores.mean(), lesson.scores.std() or 1.0
        self.centre, self.spread = torch.tensor(centre), torch.tensor(spread)
        self.trait = torch.tensor([mean, sd], dtype=torch.float32)
        inputs, target = standardise(features[lesson.positions], centre, spread), (lesson.scores - mean) / sd
        train_regressor(
            self.regressor, inputs, target, lesson.groups, self.settings.tuning_steps, feedback.part(0.9, 1)
        )
        return self, features

    @classmethod
    def restore(cls, tensors: Tensors, settings: Mapping[str, float], inputs: Inputs) -> Self:
        self = cls(*statistics_shape(inputs)[:2], Settings.of(settings))
        try:
            self.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
        except RuntimeError as error:
            raise ValueError("its weights do not fit its card") from error
        return self.eval()

    def store(self) -> tuple[Tensors, dict[str, float]]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}, asdict(self.settings)

    @torch.no_grad()
    def features(self, season: Season, feedback: Feedback) -> np.ndarray:
        device = self.encoder.centre.device
        features = np.full((len(season), *self.centre.shape), np.nan, np.float32)
        for position, (image, present) in enumerate(zip(season.images, season.present, strict=True)):
            if present.any():
                images = torch.from_numpy(season.channels(image[present])).to(device)
                flights = torch.tensor(np.flatnonzero(present), device=device)
                encoded = self.encoder(images, flights, self.settings.zoom)
                if self.settings.views == 2:
                    encoded = (encoded + self.encoder(images.flip(2, 3), flights, self.settings.zoom).flip(1)) / 2
                features[position, present] = encoded.cpu().numpy()
            feedback.progress((position + 1) / len(season))
        return features

    @torch.no_grad()
    def predict(self, features: np.ndarray) -> np.ndarray:
        standard = standardise(features, self.centre.numpy(), self.spread.numpy())
        mean, sd = self.trait.tolist()
        return np.asarray(self.regressor(torch.tensor(standard)).double().numpy() * sd + mean)


def _settings_for(lesson: Lesson) -> Settings:
    width, length = np.median([lesson.season.images[position].shape[2:] for position in lesson.positions], axis=0)
    by_size = {"zoom": min(math.ceil(_NARROWEST / width), 4), "views": 2 if width * length < _SMALL_IMAGE else 1}
    try:
        return Settings.of({**by_size, **lesson.settings})
    except ValueError as error:
        raise PlotScoreError(f"{error}.") from error
